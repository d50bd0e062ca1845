"""The part of the Language lab that goes from recordings to a recommendation."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gradio as gr

from phomp.core.errors import PhompError
from phomp.ui.common import AT_ONCE, html, problem, render, reporter
from phomp.ui.jobs import Cancelled
from phomp.ui.lab_bench import Bench, describe
from phomp.ui.offered import speech_models
from phomp.ui.speech_controls import model_choice

_PRIVATE: dict[str, Any] = {"api_visibility": "private"}


def build(*, local: bool) -> None:
    is_open = local or os.environ.get("PHOMP_LAB") == "1"
    html(render("lab_guide.html", is_open=is_open))
    if not is_open:
        return
    bench = gr.State(Bench())  # copied for each visitor
    corpus = _corpus_step(bench, local=local)

    html("<h2>2. A model that writes your language</h2>")
    with gr.Row():
        model = model_choice("lab-model", local=local)
        language = gr.Textbox(label="For MMS, a language code", max_lines=1, elem_id="lab-language")
        presets = [("Quick, on a CPU", "default"), ("The paper's recipe, for MMS", "paper")]
        preset = gr.Dropdown(presets, label="Training", filterable=False)
    adapt, stop_adapting, adapted = _job("Adapt it to the train split", "lab-adapt", "secondary")

    html("<h2>3. Compare the decoders</h2>")
    with gr.Accordion("More text, or a ready-made n-gram model", open=False):
        with gr.Row():
            text = gr.File(
                label="Sentences, in place of the train split", height=130, elem_id="lab-text"
            )
            lm = gr.File(label="An ARPA or KenLM binary file", height=130, elem_id="lab-lm")
        allow_leak = gr.Checkbox(
            label="Allow a model that has seen the sentences, and mark its result"
        )
    tune = gr.Checkbox(
        label="Tune α and β on other clips, and save the settings", elem_id="lab-tune"
    )
    evaluate, stop_evaluating, verdict = _job("Evaluate", "lab-evaluate", "primary")
    with gr.Column(visible=False) as results:
        plots = [gr.Plot(show_label=False, elem_id="lab-changes")]
        with gr.Row():
            plots += [
                gr.Plot(show_label=False, min_width=340, elem_id=f"lab-surface-{n}") for n in (1, 2)
            ]
        files = gr.File(label="Report, tables and settings", interactive=False, elem_id="lab-files")
        tables = html(elem_id="lab-tables")
        with gr.Row():
            orders = [
                ("Most errors first", "worst"),
                ("Fewest first", "best"),
                ("As listed", "listed"),
            ]
            order = gr.Dropdown(orders, label="Clips", filterable=False)
            page = gr.Number(1, label="Page", precision=0, elem_id="lab-page")
        clips = html(elem_id="lab-clips")

    def attempt(status: gr.HTML, job: Callable[[], dict[Any, Any]]) -> dict[Any, Any]:
        try:
            return job()
        except Cancelled:
            return {status: "Cancelled."}
        except PhompError as error:
            return {status: problem(error)}

    def run_adapt(values: dict[Any, Any], progress: gr.Progress = gr.Progress()) -> dict[Any, Any]:
        def job() -> dict[Any, Any]:
            own: Bench = values[bench]
            loaded = own.corpus(*[values[each] for each in corpus], local=local)
            choice = (
                values[model] or "",
                values[language].strip() or None,
                values[preset],
                values[corpus[-1]],
            )
            folder, told = own.adapt(loaded, *choice, reporter(progress), local=local)
            choices = [(label, name) for name, label in speech_models().items()]
            choices.append((f"Adapted to {loaded.name}", folder))
            return {adapted: told, model: gr.Dropdown(choices=choices, value=folder), language: ""}

        return attempt(adapted, job)

    def run_evaluate(
        values: dict[Any, Any], progress: gr.Progress = gr.Progress()
    ) -> dict[Any, Any]:
        def job() -> dict[Any, Any]:
            own: Bench = values[bench]
            setup = {
                "text": text,
                "lm": lm,
                "tune": tune,
                "allow_leak": allow_leak,
                "paper_cleanup": corpus[-1],
            }
            saved = own.evaluate(
                own.corpus(*[values[each] for each in corpus], local=local),
                reporter(progress),
                local=local,
                model=values[model] or "",
                language=values[language].strip() or None,
                **{name: values[control] for name, control in setup.items()},
            )
            told, figures, breakdown, pages = own.view()
            drawn = [gr.Plot(each, visible=each is not None) for each in [*figures, None, None]]
            return dict(zip(plots, drawn, strict=False)) | {
                verdict: told,
                results: gr.Column(visible=True),
                files: saved,
                tables: breakdown,
                page: gr.Number(1, label=f"Page, of {pages}"),
                clips: own.clips(1, values[order]),
            }

        return {results: gr.Column(visible=False)} | attempt(verdict, job)

    inputs = {bench, *corpus, model, language, preset, text, lm, allow_leak, tune, order}
    # One queue for both, so that a server's cores are never all in training.
    running = {"concurrency_id": "lab", "concurrency_limit": 1, **_PRIVATE}
    adapt.click(Bench.get_ready, bench, **AT_ONCE).then(
        run_adapt, inputs, [adapted, model, language], show_progress_on=adapted, **running
    )
    shown = [verdict, results, *plots, files, tables, page, clips]
    evaluate.click(Bench.get_ready, bench, **AT_ONCE).then(
        run_evaluate, inputs, shown, show_progress_on=verdict, **running
    )
    gr.on([stop_adapting.click, stop_evaluating.click], Bench.cancel, bench, **AT_ONCE)
    gr.on(
        [page.change, order.change],
        Bench.clips,
        [bench, page, order],
        clips,
        trigger_mode="always_last",
        **AT_ONCE,
    )


def _corpus_step(bench: gr.State, *, local: bool) -> list[Any]:
    html("<h2>1. Your recordings and their transcripts</h2>")
    with gr.Row():
        upload = gr.File(label="A zip of them", file_types=[".zip"], height=150, elem_id="lab-zip")
        with gr.Column():
            typed = gr.Textbox(
                label="Or their folder, table, TextGrid or ELAN file on this computer",
                max_lines=1,
                visible=local,
                elem_id="lab-path",
            )
            cleanup = gr.Checkbox(label="The paper's clean-up, which keeps case and full stops")
    tiers = gr.CheckboxGroup(
        [], label="Tiers with the transcript", visible=False, elem_id="lab-tiers"
    )
    about = html(elem_id="lab-corpus")
    controls = [upload, typed, tiers, cleanup]

    def list_tiers(own: Bench, file: str | None, path: str | None, ticked: list[str]) -> Any:
        names: list[str] = []
        with suppress(PhompError):  # the next step says what is wrong
            names = own.tiers(file, path, local=local)
        kept = [name for name in ticked or () if name in names]
        return gr.CheckboxGroup(choices=names, value=kept, visible=len(names) > 1)

    def summarise(own: Bench, file: str | None, path: str | None, *options: Any) -> str:
        try:
            return describe(own.corpus(file, path, *options, local=local)) if file or path else ""
        except PhompError as error:
            return problem(error)

    summing: dict[str, Any] = {
        "fn": summarise,
        "inputs": [bench, *controls],
        "outputs": about,
        **_PRIVATE,
    }
    chosen = [upload.change, typed.submit, typed.blur]
    gr.on(chosen, list_tiers, [bench, upload, typed, tiers], tiers, **_PRIVATE).then(**summing)
    gr.on([tiers.input, cleanup.change], **summing, trigger_mode="always_last")
    return controls


def _job(title: str, elem_id: str, variant: Any) -> tuple[gr.Button, gr.Button, gr.HTML]:
    with gr.Row(elem_classes="actions"):
        run = gr.Button(title, variant=variant, scale=3, elem_id=elem_id)
        cancel = gr.Button("Cancel", min_width=100, elem_id=f"{elem_id}-cancel")
    return run, cancel, html(elem_id=f"{elem_id}-status", min_height=60)
