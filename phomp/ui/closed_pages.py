"""Forget what a visitor made, some time after the page has closed."""

import threading

import gradio as gr

# A laptop that sleeps looks like a page that has closed.
_KEPT_S = {True: 24 * 3600, False: 600}


def forget_later(app: gr.Blocks, *, local: bool) -> None:
    """Gradio would keep a state that no handler returns until 10,000 more pages had opened."""

    def forget(page: str) -> None:
        if session := app.state_holder.session_data.get(page):
            session.state_data.clear()  # and with their owners go the scratch folders

    def closed(request: gr.Request) -> None:
        timer = threading.Timer(_KEPT_S[local], forget, [request.session_hash])
        timer.daemon = True
        timer.start()

    app.unload(closed)
