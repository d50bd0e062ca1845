"""Delete a visitor's recording once no open page holds it."""

import threading
from pathlib import Path

import gradio as gr
from gradio.utils import get_upload_folder

_UPLOADS = Path(get_upload_folder()).resolve()
_held: dict[str, str] = {}
_lock = threading.RLock()


def hold(path: str | None, request: gr.Request) -> None:
    """This page has a new recording, or none, in place of its last."""
    with _lock:
        last = _held.pop(request.session_hash, None)
        if path:
            _held[request.session_hash] = path
        if last:
            discard(last)


def is_upload(path: str) -> bool:
    return Path(path).resolve().is_relative_to(_UPLOADS)


def discard(path: str) -> None:
    # Gradio files an upload by its content, so a class may share one.
    with _lock:
        if path not in _held.values() and is_upload(path):
            Path(path).unlink(missing_ok=True)


def let_go(request: gr.Request) -> None:
    hold(None, request)
