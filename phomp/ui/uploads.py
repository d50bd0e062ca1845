"""On a shared server, delete a visitor's files once no open page holds them."""

import shutil
import threading
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import gradio as gr
from gradio.utils import get_upload_folder

from phomp.core.errors import PhompError
from phomp.ui.closed_pages import ON_CLOSE, later
from phomp.ui.common import AT_ONCE

_UPLOADS = Path(get_upload_folder()).resolve()
_GRACE_S = 15
_held: dict[tuple[str, Hashable], Collection[Path]] = {}
"""By the page, and the place on it."""
_lock = threading.Lock()


def delete_after_use(app: gr.Blocks) -> None:
    """For every upload in the app. A `Job` does the same for what it gives to download."""
    for block in list(app.blocks.values()):
        if isinstance(block, gr.Audio | gr.File) and block.interactive is not False:
            hold_after(block.change, block)
    ON_CLOSE.append(_let_go)


def hold_after(listen: Callable[..., Any], place: gr.Audio | gr.File) -> None:
    """After each such event, the page holds what is then in that place, and no longer what was."""

    def hold(value: str | list[str] | None, request: gr.Request) -> None:
        paths = [value] if isinstance(value, str) else value or []
        _swap((request.session_hash, place), [Path(path) for path in paths if is_upload(path)])

    listen(hold, place, trigger_mode="always_last", **AT_ONCE)


def delete_with_page(folder: Path, request: gr.Request) -> None:
    _swap((request.session_hash, folder), [folder])


@contextmanager
def holding(path: str) -> Iterator[None]:
    """For the length of one call."""
    _swap(holder := (uuid4().hex, None), [Path(path)])
    try:
        yield
    finally:
        _swap(holder, [])


def is_upload(path: str) -> bool:
    return Path(path).resolve().is_relative_to(_UPLOADS) and Path(path).is_file()


def check_present(*paths: str | None) -> None:
    for path in filter(None, paths):
        if not Path(path).exists():
            raise PhompError(f"The server has deleted {Path(path).name}. Upload it again.")


def _let_go(page: str) -> None:
    for holder in [holder for holder in list(_held) if holder[0] == page]:
        _swap(holder, [])


def _swap(holder: tuple[str, Hashable], paths: Collection[Path]) -> None:
    with _lock:
        last = _held.pop(holder, ())
        if paths:
            _held[holder] = paths
    if last:
        # Gradio files an upload by its content, so another page may be about to hold this one.
        later(_GRACE_S, _delete_if_free, last)


def _delete_if_free(paths: Collection[Path]) -> None:
    with _lock:
        for path in set(paths).difference(*_held.values()):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
