"""The Word sparsity part of the Language lab page."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from phomp.core.errors import PhompError
from phomp.core.progress import Progress
from phomp.speech.measures import MEASURES
from phomp.ui import limits, uploads
from phomp.ui.common import LATEST, html, import_libraries, render
from phomp.ui.jobs import Job, Values

_LIBRARIES = ("charts.sparsity",)


def build(tab: gr.Tab, *, local: bool) -> None:
    html(render("sparsity_guide.html"))
    with gr.Accordion("Measure your own texts or results", open=False):
        with gr.Row():
            pasted = gr.Textbox(
                label="Paste a text, a sentence on each line",
                lines=5,
                max_lines=5,
                elem_id="sparsity-text",
            )
            files = gr.File(
                label="Or texts" + " and zipped corpora" * limits.takes_corpora(local=local),
                file_count="multiple",
                height=170,
                elem_id="sparsity-files",
            )
            results = gr.File(label="Or a languages.csv", height=170, elem_id="sparsity-results")
        with gr.Row(elem_classes="actions"):
            tokens = gr.Number(
                0,
                label="Tokens from each text",
                info="0 takes as many as the shortest has",
                precision=0,
                elem_id="sparsity-tokens",
            )
            run = gr.Button("Measure", variant="primary", elem_id="sparsity-run")
            cancel = gr.Button("Cancel", scale=0, min_width=100, elem_id="sparsity-cancel")
        own = html(elem_id="sparsity-own", shows_progress=True)
        zipf = gr.Plot(show_label=False, visible=False, elem_id="sparsity-zipf")
    measure = gr.Dropdown(
        [(label, name) for name, label in MEASURES.items()],
        value="ttr",
        label="The 5-gram's gain against",
        filterable=False,
        elem_id="sparsity-measure",
    )
    scatter = gr.Plot(show_label=False, elem_id="sparsity-scatter")
    tables = html(elem_id="sparsity-tables", shows_progress=True)

    inputs = [pasted, files, results, tokens]

    def measure_own(values: Values, progress: Progress) -> Iterator[Values]:
        markup, figure = _own(*map(values.__getitem__, inputs), progress=progress, local=local)
        yield {own: markup, zipf: gr.Plot(figure, visible=figure is not None)}

    tab.select(_tables, None, tables, **LATEST)
    changes = [tab.select, measure.change, results.change]
    gr.on(changes, _scatter, [measure, results], scatter, **LATEST)
    Job(measure_own, inputs, [], own, cancel, local, hides=[zipf]).start_on(run.click)


def _tables() -> str:
    import_libraries(_LIBRARIES)
    from phomp.charts.sparsity import table_values
    from phomp.speech.language_table import our_languages, paper_languages
    from phomp.speech.regression import regress

    values = {"ours": our_languages(), "regression": regress(paper_languages())}
    return render("sparsity_results.html", **values, **table_values())


def _scatter(measure: str, results: str | None) -> Any:
    import_libraries(_LIBRARIES)
    from phomp.charts.sparsity import PAPER, gain_against
    from phomp.speech.language_table import our_languages, paper_languages, read_languages

    tables = {PAPER: paper_languages(), "Ours": our_languages()}
    with suppress(PhompError):  # Measure says what is wrong
        tables["Yours"] = read_languages(results) if results else None
    return gain_against({name: each for name, each in tables.items() if each is not None}, measure)


def _own(
    pasted: str | None,
    files: list[str] | None,
    results: str | None,
    tokens: int | None,
    *,
    progress: Progress,
    local: bool,
) -> tuple[str, Any]:
    uploads.check_present(results, *files or ())
    if any(map(_is_zip, files or ())) and not limits.takes_corpora(local=local):
        raise PhompError("This server takes no zipped corpora. Upload the text, or its table.")
    import_libraries(_LIBRARIES, progress)
    from phomp.charts.sparsity import table_values, zipf
    from phomp.speech.corpus import unpack
    from phomp.speech.language_table import paper_languages, read_languages
    from phomp.speech.regression import regress
    from phomp.speech.survey import Text, read_texts, survey

    with TemporaryDirectory() as scratch:  # a zip's recordings must not stay
        paths = [
            unpack(file, Path(scratch, str(n)), limits.UNPACKED_GB[local], progress)
            if _is_zip(file)
            else Path(file)
            for n, file in enumerate(files or ())
        ]
        texts, lines = [], list[str]()
        for text in read_texts(paths, confined=True, progress=progress):
            texts.append(text)
            lines += text.lines
            limits.checked_text(lines, local=local)  # before the next one takes memory
    if pasted and pasted.strip():
        typed = unicodedata.normalize("NFC", pasted).strip().split("\n")
        texts.append(Text("Pasted text", [line for line in typed if line.strip()]))
        limits.checked_text(lines + typed, local=local)
    if not (texts or results):
        raise PhompError("Paste a text or upload a file, and wait for the upload to end.")
    yours = read_languages(results) if results else None
    regression, refusal = regress(paper_languages()), ""
    if yours is not None:
        try:
            regression = regress(yours)
        except PhompError as error:  # their table and their texts are still worth showing
            refusal = str(error)
    found = survey(texts, regression, tokens or None, progress=progress)
    values = {"survey": found, "yours": yours, "regression": regression, "refusal": refusal}
    figure = zipf(found.profiles) if texts else None
    return render("sparsity_own.html", **values, **table_values()), figure


def _is_zip(file: str) -> bool:
    return file.lower().endswith(".zip")
