"""The Benchmark page of the Research tab."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from phomp.core.errors import PhompError
from phomp.core.progress import Progress
from phomp.symbolism.scores import BENCHMARK_MEASURES
from phomp.ui import limits, uploads
from phomp.ui.benchmark_shelf import Shelf
from phomp.ui.common import LATEST, check_offered, downloads, html, problem, render
from phomp.ui.jobs import Job, Values, job_controls
from phomp.ui.offered import causal_models


def build(tab: gr.Tab, *, local: bool) -> None:
    shelf = gr.State(Shelf())  # copied for each visitor
    html(render("benchmark_guide.html"))
    with gr.Row():
        chosen = gr.CheckboxGroup([], label="Results", scale=3, elem_id="benchmark-results")
        unrelated = gr.Checkbox(
            label="Leave out same-family pairs",
            info="-ash and -ick fit each other's contexts",
            min_width=240,
            elem_id="benchmark-unrelated",
        )
    means = html(elem_id="benchmark-means", shows_progress=True)
    with gr.Accordion("Run another model, or your own pairs", open=False):
        settings = _run_settings(local=local)
        run, cancel, status = job_controls("Run", "benchmark-run", "primary")
    measure = gr.Radio(
        BENCHMARK_MEASURES, value="gloss", label="Measure", elem_id="benchmark-measure"
    )
    with gr.Row():
        heat = gr.Plot(show_label=False, scale=2, min_width=340, elem_id="benchmark-heat")
        forest = gr.Plot(show_label=False, scale=3, min_width=340, elem_id="benchmark-forest")
    scatter = gr.Plot(show_label=False, elem_id="benchmark-scatter")
    group = gr.Dropdown([], label="See the pairs of", elem_id="benchmark-group")
    items = html(elem_id="benchmark-items")
    tables = html(elem_id="benchmark-tables")
    with gr.Accordion("Compare with your own study", open=False):
        people = gr.File(
            label="A table of phonestheme and accuracy, or a study's trials.csv",
            height=130,
            elem_id="benchmark-people",
        )
    prepare, stop, writing = job_controls("Make the report and the CSV files", "benchmark-prepare")
    files = downloads("Downloads", "benchmark-files", visible=False)

    view = [shelf, chosen, unrelated, people]
    tab.select(_open, shelf, [chosen], **LATEST)
    changes = [chosen.change, unrelated.change, people.change]
    gr.on(
        changes,
        _tables,
        [*view, group],
        [means, tables, group, files],
        show_progress_on=means,
        **LATEST,
    )
    gr.on(
        [*changes[:2], measure.change],
        _figures,
        [*view[:3], measure],
        [heat, forest, scatter],
        **LATEST,
    )
    gr.on(
        [*changes[:2], measure.change, group.change],
        _items,
        [*view[:3], measure, group],
        items,
        **LATEST,
    )

    def run_sample(values: Values, progress: Progress) -> Iterator[Values]:
        own, (model, count, file) = values[shelf], map(values.__getitem__, settings)
        check_offered(model or "", causal_models(), local=local)
        uploads.check_present(file)
        label, headline = own.run(model or "", count, file, progress, local=local)
        # A user's own pairs are not comparable with the shipped set.
        ticked = [label] if file else list(dict.fromkeys([*values[chosen], label]))
        listed = gr.CheckboxGroup(choices=list(own.results), value=ticked)
        yield {status: "Done.", chosen: listed, measure: headline}

    def write_report(values: Values, progress: Progress) -> Iterator[Values]:
        own, *shown = map(values.__getitem__, view)
        yield {writing: "", files: gr.File(own.save(*shown, progress), visible=True)}

    running = Job(run_sample, [shelf, chosen, *settings], [chosen, measure], status, cancel, local)
    running.start_on(run.click)
    Job(write_report, view, [], writing, stop, local, at_once=4, gives=[files]).start_on(
        prepare.click
    )


def _run_settings(*, local: bool) -> list[Any]:
    with gr.Row():
        model = gr.Dropdown(
            [(label, name) for name, label in causal_models().items()],
            label="Model" + ": choose one, or type a Hub name or a folder" * local,
            allow_custom_value=local,
            elem_id="benchmark-model",
        )
        most = limits.PER_PHONESTHEME[local]
        count = gr.Slider(
            1, most, 5, step=1, label="Pairs a phonestheme", elem_id="benchmark-count"
        )
    file = gr.File(
        label="Your own pairs: CSV, TSV or JSON Lines", height=130, elem_id="benchmark-pairs"
    )
    return [model, count, file]


def _open(shelf: Shelf) -> Any:
    if shelf.results:
        return gr.skip()
    shelf.stock()
    return gr.CheckboxGroup(choices=list(shelf.results), value=list(shelf.results))


def _tables(
    shelf: Shelf, labels: list[str], unrelated: bool, people: str | None, group: str | None
) -> tuple[Any, ...]:
    try:
        means, tables, groups = shelf.tables(labels, unrelated, people)
    except PhompError as error:
        means, tables, groups = problem(error), problem(error) if people else "", []
    value = group if group in groups else next(iter(groups), None)
    return means, tables, gr.Dropdown(choices=groups, value=value), gr.File(None, visible=False)


def _figures(shelf: Shelf, labels: list[str], unrelated: bool, measure: str) -> list[Any]:
    drawn = shelf.figures(labels, unrelated, measure) if shelf.has(labels) else [None] * 3
    return [gr.Plot(figure, visible=figure is not None) for figure in drawn]


def _items(shelf: Shelf, labels: list[str], unrelated: bool, measure: str, group: str) -> str:
    return shelf.items(labels, unrelated, measure, group) if shelf.has(labels) and group else ""
