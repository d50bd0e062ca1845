"""Put the tabs together and serve them."""

import os

import gradio as gr

from phomp.core.errors import PhompError
from phomp.core.paths import data_folder
from phomp.speech.examples import EXAMPLES_FOLDER
from phomp.ui import benchmark_page, pairs_tab, speech_tab, trials_tab
from phomp.ui.benchmark_shelf import prepare_opening_view
from phomp.ui.common import (
    AT_ONCE,
    SCORING,
    SPEECH,
    STATIC,
    html,
    import_libraries,
    render,
    stylesheet,
)

_LOOPBACK = ("127.0.0.1", "localhost", "::1", "[::1]")
_UPLOAD_LIMIT = {True: "4gb", False: "100mb"}
_UPLOADS_KEPT_S = 3600


def build(*, local: bool) -> gr.Blocks:
    """Only a `local` app lets its visitor name any model or folder."""
    kept = 24 * _UPLOADS_KEPT_S if local else _UPLOADS_KEPT_S
    with gr.Blocks(title="phomp", analytics_enabled=False, delete_cache=(600, kept)) as app:
        html(render("header.html"))
        with gr.Tabs(elem_id="tabs") as tabs:
            with gr.Tab("Minimal pairs", id="pairs"):
                pairs_tab.build(local=local)
            with gr.Tab("A/B trials", id="trials") as tab:
                trials_tab.build(app, tabs, tab)
            with gr.Tab("Speech", id="speech"):
                speech_tab.build(local=local)
            with gr.Tab("Research", id="research") as tab, gr.Tabs(), gr.Tab("Benchmark"):
                benchmark_page.build(tab, local=local)
        app.load(_warm_up, **AT_ONCE)
    return app


def _warm_up() -> None:
    """Runs once a page is up, while its visitor reads it."""
    prepare_opening_view()
    import_libraries((*SCORING, *SPEECH))


def launch(*, share: bool = False, host: str | None = None, port: int | None = None) -> None:
    """Serve the app until it is interrupted."""
    on_space = "SPACE_ID" in os.environ
    host = host or os.environ.get("GRADIO_SERVER_NAME") or "127.0.0.1"
    share = share or os.environ.get("GRADIO_SHARE", "").lower() == "true"
    local = host in _LOOPBACK and not share and not on_space
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    app = build(local=local)
    try:
        app.launch(
            share=share,
            server_name=host,
            server_port=port,
            theme=_theme(),
            head=f"<style>{stylesheet('shared.css', 'app.css')}</style>",
            favicon_path=STATIC / "icon.svg",
            footer_links=[],
            ssr_mode=False,
            run_history=False,
            enable_monitoring=False,
            max_file_size=_UPLOAD_LIMIT[local],
            allowed_paths=[str(EXAMPLES_FOLDER)],
            blocked_paths=[str(data_folder())],
        )
    except OSError as error:
        raise PhompError(f"Cannot listen on {host}. Choose a free port with --port.") from error


def _theme() -> gr.Theme:
    # System fonts: a web font would be a request to a third party.
    return gr.themes.Base(
        primary_hue="teal",
        neutral_hue="slate",
        radius_size="lg",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    ).set(
        button_primary_background_fill="*primary_700",
        button_primary_background_fill_hover="*primary_800",
        button_primary_background_fill_dark="*primary_700",
        button_primary_background_fill_hover_dark="*primary_600",
        button_secondary_background_fill="*neutral_100",
        button_secondary_background_fill_hover="*neutral_200",
        input_border_width="1px",
        color_accent="*primary_600",
        body_text_color_subdued="*neutral_500",
        block_title_text_color="*neutral_700",
    )
