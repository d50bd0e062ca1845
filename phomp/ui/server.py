"""Put the tabs together and serve them."""

import os
import sys
from typing import Any

import gradio as gr
from starlette.middleware import Middleware

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath, data_folder
from phomp.speech.examples import EXAMPLES_FOLDER
from phomp.study.settings import Settings, load_settings, researcher_secret
from phomp.ui import (
    api,
    benchmark_page,
    closed_pages,
    lab_page,
    limits,
    pairs_tab,
    researcher_page,
    sparsity_panel,
    speech_tab,
    study_page,
    trials_tab,
    uploads,
    warm_up,
)
from phomp.ui.common import (
    AT_ONCE,
    STATIC,
    html,
    render,
    stylesheet,
)
from phomp.ui.proxies import LOOPBACK, RefuseProxied
from phomp.ui.study_http import Host

_UPLOAD_LIMIT = {True: "4gb", False: "100mb"}
_SWEEP_EVERY_S = 600
_UPLOADS_KEPT_S = {True: 24 * 3600, False: 3600 - _SWEEP_EVERY_S}
_THREAD_TURN_S = 1e-4
# More than all jobs can take. At Gradio's default they would share the study's 40 threads.
_THREADS = 160


def build(*, local: bool, has_secret: bool = False) -> gr.Blocks:
    """Only a `local` app lets its visitor name any model or folder."""
    sweep = (_SWEEP_EVERY_S, _UPLOADS_KEPT_S[local])
    with gr.Blocks(title="phomp", analytics_enabled=False, delete_cache=sweep) as app:
        api.build(local=local)  # first, since a handler of the same name would take its name
        html(render("header.html"))
        with gr.Tabs(elem_id="tabs") as tabs:
            with gr.Tab("Minimal pairs", id="pairs"):
                pairs_tab.build(app, local=local)
            with gr.Tab("A/B trials", id="trials") as tab:
                trials_tab.build(app, tabs, tab)
            with gr.Tab("Speech", id="speech"):
                speech_tab.build(local=local)
            with gr.Tab("Research", id="research") as tab, gr.Tabs():
                with gr.Tab("Benchmark"):
                    benchmark_page.build(tab, local=local)
                with gr.Tab("Study"):
                    html(render("study_guide.html", has_secret=has_secret))
                with gr.Tab("Language lab") as tab, gr.Tabs():
                    with gr.Tab("Results by language"):
                        sparsity_panel.build(tab, local=local)
                    with gr.Tab("Your recordings"):
                        lab_page.build(local=local)
        closed_pages.watch(app, local=local)
        if not local:
            uploads.delete_after_use(app)
        app.load(lambda: warm_up.start(), **AT_ONCE)
    return app


def launch(
    *,
    share: bool = False,
    host: str | None = None,
    port: int | None = None,
    study: StrPath | None = None,
    limited: bool | None = None,
) -> None:
    """Serve the app until it is interrupted. It is `limited` if it seems to serve others."""
    settings, secret = load_settings(study), researcher_secret()
    is_public = "SPACE_ID" in os.environ or settings.recruitment == "prolific"
    host = host or os.environ.get("GRADIO_SERVER_NAME") or "127.0.0.1"
    share = share or os.environ.get("GRADIO_SHARE", "").lower() == "true"
    serves_others = share or is_public or host not in LOOPBACK
    local = not (serves_others if limited is None else limited)
    # Saving an answer gives up the interpreter lock dozens of times. At the default of 5 ms,
    # pyctcdecode or Numba's compiler would make each answer wait for seconds.
    sys.setswitchinterval(_THREAD_TURN_S)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not local:
        limits.tighten_for_sharing()
    app = build(local=local, has_secret=secret is not None)
    plain_pages = _study_pages(settings, secret)
    if local and limited is None:
        plain_pages["middleware"].append(Middleware(RefuseProxied))
    try:
        app.launch(
            share=share,
            server_name=host,
            server_port=port,
            app_kwargs=plain_pages,
            theme=_theme(),
            head=_head(),
            favicon_path=STATIC / "icon.svg",
            max_threads=_THREADS,
            footer_links=[],
            ssr_mode=False,
            run_history=False,
            enable_monitoring=False,
            max_file_size=_UPLOAD_LIMIT[local],
            allowed_paths=[str(EXAMPLES_FOLDER)],
            blocked_paths=[str(each) for each in (data_folder(), settings.durable_folder) if each],
        )
    except OSError as error:
        raise PhompError(f"Cannot listen on {host}. Choose a free port with --port.") from error


def _study_pages(settings: Settings, secret: str | None) -> dict[str, Any]:
    host = Host(settings)
    # The researcher should hear of a fault at the start, not from a participant. On a Space
    # nobody sees the start, so there the study's page says it.
    if settings != Settings() and "SPACE_ID" not in os.environ:
        joined = len(host.running().store.slots())
        print(f"* The study {settings.name} is at /study, with {joined} participants so far.")
    routes = study_page.routes(host) + (researcher_page.routes(host, secret) if secret else [])
    gate = Middleware(study_page.Gate, host, {route.path for route in routes})
    return {"routes": routes, "middleware": [gate] if settings.recruitment == "prolific" else []}


def _head() -> str:
    script = (STATIC / "recordings.js").read_text("utf-8")
    return f"<style>{stylesheet('shared.css', 'app.css')}</style><script>{script}</script>"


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
