"""Delete a visitor's recording once no open page holds it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import gradio as gr
from gradio.utils import get_upload_folder

_UPLOADS = Path(get_upload_folder()).resolve()
_GRACE_S = 15
_held: dict[str, str] = {}
_lock = threading.Lock()


def hold(path: str | None, request: gr.Request) -> None:
    """This page has a new recording, or none, in place of its last."""
    _swap(request.session_hash, path)


def let_go(request: gr.Request) -> None:
    hold(None, request)


@contextmanager
def holding(path: str) -> Iterator[None]:
    """For the length of one call."""
    _swap(holder := uuid4().hex, path)
    try:
        yield
    finally:
        _swap(holder, None)


def is_upload(path: str) -> bool:
    return Path(path).resolve().is_relative_to(_UPLOADS) and Path(path).is_file()


def _swap(holder: str, path: str | None) -> None:
    with _lock:
        last = _held.pop(holder, None)
        if path:
            _held[holder] = path
    if last:
        # Gradio files an upload by its content, so another page may be about to hold this one.
        timer = threading.Timer(_GRACE_S, _delete_if_free, [last])
        timer.daemon = True
        timer.start()


def _delete_if_free(path: str) -> None:
    with _lock:
        if path not in _held.values() and is_upload(path):
            Path(path).unlink(missing_ok=True)
