"""The Language lab's first step: choose a corpus, and see what it holds."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import uuid4

import gradio as gr

from phomp.core.errors import PhompError
from phomp.core.progress import Progress
from phomp.ui import uploads
from phomp.ui.common import AT_ONCE, html, render
from phomp.ui.jobs import Job, Values, job_controls
from phomp.ui.lab_bench import Bench


def build(bench: gr.State, *, local: bool) -> list[Any]:
    """Gives the controls whose values `Bench.corpus` takes."""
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
    read, cancel, about = job_controls("Read them", "lab-corpus")
    controls = [upload, typed, tiers, cleanup]

    def summarise(values: Values, progress: Progress) -> Iterator[Values]:
        own, file, path = values[bench], values[upload], values[typed]
        names: list[str] = []
        with suppress(PhompError):  # loading says what is wrong
            names = own.tiers(file, path, progress, local=local)
        ticked = [name for name in values[tiers] or () if name in names]
        # A needless value would undo a tick made meanwhile.
        unticking = {"value": ticked} if len(ticked) < len(values[tiers] or ()) else {}
        yield {tiers: gr.update(choices=names, visible=len(names) > 1, **unticking)}
        if not (file or path):
            yield {about: render("lab_corpus.html")}
            return
        corpus = own.corpus(file, path, ticked, values[cleanup], progress, local=local)
        splits = Counter(clip.split for clip in corpus.clips)
        speakers = len({clip.speaker for clip in corpus.clips} - {""})
        yield {about: render("lab_corpus.html", corpus=corpus, splits=splits, speakers=speakers)}

    def unpack_until_closed(own: Bench, request: gr.Request) -> None:
        uploads.delete_with_page(own.folder, request)

    if not local:
        upload.upload(unpack_until_closed, bench, **AT_ONCE)
    # Of a zip and a path, the later one counts.
    upload.upload(lambda: "", None, typed, **AT_ONCE)
    typed.input(lambda: None, None, upload, **AT_ONCE)
    entered = gr.State(("", None))
    queued = AT_ONCE | {"queue": True}  # or the page would not learn that a state has changed
    typed.submit(_enter, typed, entered, **queued)
    typed.blur(_enter_if_new, [typed, entered], entered, **queued)
    # Not upload.change, which also comes with the first letter of a path.
    asked = [read.click, upload.upload, upload.clear, entered.change, tiers.input, cleanup.change]
    job = Job(summarise, [bench, *controls], [tiers], about, cancel, local, again=True)
    job.start_on(partial(gr.on, asked))
    return controls


def _enter(path: str) -> tuple[str, str]:
    return path, uuid4().hex


def _enter_if_new(path: str, last: tuple[str, str]) -> Any:
    """A click on Cancel leaves the box too, and must not start the job again."""
    return gr.skip() if path == last[0] else _enter(path)
