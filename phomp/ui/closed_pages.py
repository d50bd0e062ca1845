"""End a closed page's jobs, and forget what its visitor made."""

import threading
from collections.abc import Callable
from datetime import datetime

import gradio as gr

from phomp.ui.common import AT_ONCE, STATIC

ON_CLOSE: list[Callable[[str], None]] = []
"""Each is called with the page's id."""
_IDLE_S = {True: 24 * 3600, False: 3600}


def watch(app: gr.Blocks, *, local: bool) -> None:
    """A page says when it closes. Gradio's `unload` also comes when a phone is only locked."""

    def end(page: str) -> None:
        for action in ON_CLOSE:
            action(page)
        if session := app.state_holder.session_data.get(page):
            # Gradio would keep these until 10,000 more pages had opened. The rest of the session
            # holds the choices of its lists, which a page that is still open needs.
            session.state_data.clear()  # and with their owners go the scratch folders
            session.config_values.clear()

    def end_once_idle(page: str) -> None:
        used = app.state_holder.time_last_used.get(page, datetime.min)
        if (left_s := _IDLE_S[local] - (datetime.now() - used).total_seconds()) > 0:
            later(left_s, end_once_idle, page)
        else:
            end(page)

    def closed(request: gr.Request) -> None:
        end(request.session_hash)

    def disconnected(request: gr.Request) -> None:
        end_once_idle(request.session_hash)

    gr.api(closed, api_name="closed", queue=False, api_visibility="undocumented")
    app.load(None, js=(STATIC / "closing.js").read_text("utf-8"), **AT_ONCE)
    app.unload(disconnected)


def later(seconds: float, action: Callable[..., None], *arguments: object) -> None:
    timer = threading.Timer(seconds, action, arguments)
    timer.daemon = True
    timer.start()
