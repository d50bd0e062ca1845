"""The part of the Language lab that goes from recordings to a recommendation."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from phomp.core.progress import Progress
from phomp.ui import lab_corpus, limits
from phomp.ui.common import LATEST, downloads, html, render
from phomp.ui.jobs import Job, Values, job_controls
from phomp.ui.lab_bench import Bench
from phomp.ui.offered import speech_models
from phomp.ui.speech_controls import model_choice


def build(*, local: bool) -> None:
    is_open = limits.takes_corpora(local=local)
    html(render("lab_guide.html", is_open=is_open))
    if not is_open:
        return
    bench = gr.State(Bench())  # copied for each visitor
    corpus = lab_corpus.build(bench, local=local)

    html("<h2>2. A model that writes your language</h2>")
    with gr.Row():
        model = model_choice("lab-model", local=local)
        language = gr.Textbox(label="For MMS, a language code", max_lines=1, elem_id="lab-language")
        presets = [("Quick, on a CPU", "default"), ("The paper's recipe, for MMS", "paper")]
        preset = gr.Dropdown(presets, label="Training", filterable=False)
    adapt, stop_adapting, adapted = job_controls("Adapt it to the train split", "lab-adapt")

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
    evaluate, stop_evaluating, verdict = job_controls("Evaluate", "lab-evaluate", "primary")
    with gr.Column(visible=False) as results:
        plots = [gr.Plot(show_label=False, elem_id="lab-changes")]
        with gr.Row():
            plots += [
                gr.Plot(show_label=False, min_width=340, elem_id=f"lab-surface-{n}") for n in (1, 2)
            ]
        files = downloads("Report, tables and settings", "lab-files")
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

    def loaded(values: Values, progress: Progress) -> Any:
        return values[bench].corpus(*[values[each] for each in corpus], progress, local=local)

    def run_adapt(values: Values, progress: Progress) -> Iterator[Values]:
        clips = loaded(values, progress)
        start = (values[model] or "", values[language].strip() or None)
        training = (values[preset], values[corpus[-1]], progress)
        folder, told = values[bench].adapt(clips, *start, *training, local=local)
        choices = [(label, name) for name, label in speech_models().items()]
        choices.append((f"Adapted to {clips.name}", folder))
        yield {adapted: told, model: gr.Dropdown(choices=choices, value=folder), language: ""}

    def run_evaluate(values: Values, progress: Progress) -> Iterator[Values]:
        own: Bench = values[bench]
        setup = {"text": text, "lm": lm, "tune": tune, "allow_leak": allow_leak}
        saved = own.evaluate(
            loaded(values, progress),
            progress,
            local=local,
            model=values[model] or "",
            language=values[language].strip() or None,
            paper_cleanup=values[corpus[-1]],
            **{name: values[control] for name, control in setup.items()},
        )
        told, figures, breakdown, pages = own.view()
        drawn = [gr.Plot(each, visible=each is not None) for each in [*figures, None, None]]
        yield dict(zip(plots, drawn, strict=False)) | {
            verdict: told,
            results: gr.Column(visible=True),
            files: saved,
            tables: breakdown,
            page: gr.Number(1, label=f"Page, of {pages}"),
            clips: own.clips(1, values[order]),
        }

    inputs = [bench, *corpus, model, language, preset, text, lm, allow_leak, tune, order]
    # Few at once: each holds a model of its own, or a long recording, in memory.
    training = Job(run_adapt, inputs, [model, language], adapted, stop_adapting, local, at_once=2)
    training.start_on(adapt.click)
    shown = [*plots, tables, page, clips]
    testing = Job(
        run_evaluate,
        inputs,
        shown,
        verdict,
        stop_evaluating,
        local,
        [results],
        at_once=4,
        gives=[files],
    )
    testing.start_on(evaluate.click)
    gr.on([page.change, order.change], Bench.clips, [bench, page, order], clips, **LATEST)
