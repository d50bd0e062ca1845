"""The Benchmark page of the Research tab."""

from typing import Any

import gradio as gr

from phomp.core.errors import PhompError
from phomp.symbolism.scores import BENCHMARK_MEASURES
from phomp.ui import limits
from phomp.ui.benchmark_shelf import Shelf
from phomp.ui.common import AT_ONCE, check_offered, html, problem, render, reporter
from phomp.ui.jobs import Cancelled
from phomp.ui.offered import causal_models


def build(tab: gr.Tab, *, local: bool) -> None:
    shelf = gr.State(Shelf())  # copied for each visitor
    html(render("benchmark_guide.html"))
    with gr.Row():
        chosen = gr.CheckboxGroup([], label="Results", scale=3, elem_id="benchmark-results")
        unrelated = gr.Checkbox(
            label="Leave out same-family pairs",
            info="-ash and -ick fit each other's contexts",
            elem_id="benchmark-unrelated",
        )
    means = html(elem_id="benchmark-means", min_height=90)
    with gr.Accordion("Run another model, or your own pairs", open=False):
        run, cancel, settings = _run_controls(local=local)
        status = html(elem_id="benchmark-status", min_height=60)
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
    prepare = gr.Button("Make the report and the CSV files", elem_id="benchmark-prepare")
    downloads = gr.File(
        label="Downloads", visible=False, interactive=False, elem_id="benchmark-files"
    )

    view = [shelf, chosen, unrelated, people]
    last: dict[str, Any] = {**AT_ONCE, "trigger_mode": "always_last"}
    tab.select(_open, shelf, [chosen], **AT_ONCE)
    changes = [chosen.change, unrelated.change, people.change]
    gr.on(changes, _tables, [*view, group], [means, tables, group, downloads], **last)
    gr.on(
        [*changes[:2], measure.change],
        _figures,
        [*view[:3], measure],
        [heat, forest, scatter],
        **last,
    )
    gr.on(
        [*changes[:2], measure.change, group.change],
        _items,
        [*view[:3], measure, group],
        items,
        **last,
    )
    prepare.click(_download, view, downloads, api_visibility="private")

    def run_sample(
        shelf: Shelf,
        shown: list[str],
        model: str,
        count: int,
        file: str | None,
        progress: gr.Progress = gr.Progress(),
    ) -> tuple[Any, ...]:
        try:
            check_offered(model or "", causal_models(), local=local)
            label, measure = shelf.run(
                model or "", count, file, limits.timed(reporter(progress), local=local), local=local
            )
        except Cancelled:
            return "Cancelled.", gr.skip(), gr.skip()
        except PhompError as error:
            return problem(error), gr.skip(), gr.skip()
        # A user's own pairs are not comparable with the shipped set.
        value = [label] if file else list(dict.fromkeys([*shown, label]))
        return "Done.", gr.CheckboxGroup(choices=list(shelf.results), value=value), measure

    run.click(Shelf.get_ready, shelf, **AT_ONCE).then(
        run_sample,
        [shelf, chosen, *settings],
        [status, chosen, measure],
        show_progress_on=status,
        concurrency_limit=2,
        api_visibility="private",
    )
    cancel.click(Shelf.cancel, shelf, **AT_ONCE)


def _run_controls(*, local: bool) -> tuple[gr.Button, gr.Button, list[Any]]:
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
    with gr.Row():
        run = gr.Button("Run", variant="primary", elem_id="benchmark-run")
        cancel = gr.Button("Cancel", elem_id="benchmark-cancel")
    return run, cancel, [model, count, file]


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
    drawn = shelf.figures(labels, unrelated, measure) if labels else [None] * 3
    return [gr.Plot(figure, visible=figure is not None) for figure in drawn]


def _items(shelf: Shelf, labels: list[str], unrelated: bool, measure: str, group: str) -> str:
    return shelf.items(labels, unrelated, measure, group) if labels and group else ""


def _download(shelf: Shelf, labels: list[str], unrelated: bool, people: str | None) -> Any:
    try:
        return gr.File(shelf.save(labels, unrelated, people), visible=True)
    except PhompError:  # the page already says what is wrong
        return gr.skip()
