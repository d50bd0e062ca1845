"""The Speech tab."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import partial
from typing import Any

import gradio as gr

from phomp.core.errors import PhompError
from phomp.speech.examples import Example, examples
from phomp.speech.options import DECODER_NAMES, Engine
from phomp.ui import limits, uploads
from phomp.ui.common import (
    AT_ONCE,
    SPEECH,
    check_offered,
    html,
    import_libraries,
    problem,
    render,
    reporter,
)
from phomp.ui.jobs import Cancelled
from phomp.ui.offered import speech_models
from phomp.ui.speech_controls import model_controls, search_controls, text_controls
from phomp.ui.speech_desk import Desk, Order

_EXPLAINED_FIRST = "5-gram"


def build(app: gr.Blocks, *, local: bool) -> None:
    html(render("speech_guide.html"))
    audio = gr.Audio(
        sources=["upload", "microphone"],
        type="filepath",
        format=None,
        label="Speech",
        buttons=[],
        elem_id="speech-audio",
    )
    with gr.Row(elem_classes="examples"):
        html("<span class='hint'>Synthesised examples:</span>", scale=0, min_width=150)
        buttons = {each: gr.Button(each.title, size="sm", min_width=130) for each in examples()}
    with gr.Row(elem_classes="actions"):
        run = gr.Button("Transcribe", variant="primary", elem_id="speech-run", min_width=120)
        cancel = gr.Button("Cancel", scale=0, min_width=100, elem_id="speech-cancel")
        reference = gr.Textbox(
            label="Reference",
            placeholder="What was said, for error rates (optional)",
            container=False,
            max_lines=4,
            scale=3,
            min_width=260,
            elem_id="speech-reference",
        )
    results = html(elem_id="speech-results", min_height=90)
    with gr.Accordion("Search settings", open=False):
        search = search_controls()
    with gr.Column(visible=False) as details:
        explained = gr.Radio(
            [*DECODER_NAMES[1:], "custom"],
            value=_EXPLAINED_FIRST,
            label="Why did it choose these words?",
            elem_id="speech-explained",
        )
        why = html(elem_id="speech-why")
        with gr.Row(elem_classes="actions"):
            saved = gr.Dropdown(
                [],
                label="Whose words go into text and subtitles",
                filterable=False,
                elem_id="speech-saved",
            )
            save = gr.Button("Save for editors, players, Praat and ELAN", elem_id="speech-save")
        files = gr.File(label="Downloads", visible=False, interactive=False, elem_id="speech-files")
    with gr.Accordion("Your own text or n-gram model", open=False):
        sources = text_controls()
    with gr.Accordion("Acoustic model, language and tuned settings", open=False):
        hearing, settings_file = model_controls(search[1:], local=local)
    chart = gr.Plot(show_label=False, visible=False, elem_id="speech-chart")
    desk = gr.State(Desk())  # copied for each visitor

    def hidden(message: str = "") -> dict[Any, Any]:
        return {results: message, details: gr.Column(visible=False), chart: gr.Plot(visible=False)}

    def show(desk: Desk, work: Callable[[], None], reference: str, name: str) -> Iterator[Any]:
        try:
            with desk.in_use:  # a slider may move during a transcription
                work()
        except Cancelled:
            desk.put_away()
            yield hidden("Cancelled.")
        except PhompError as error:
            desk.put_away()
            yield hidden(problem(error))
        if not (shown := desk.shown):
            yield gr.skip()
            return
        names = list(shown.lineup.decoders)
        name = name if name in names else names[-1]
        yield {
            results: desk.page(reference),
            details: gr.Column(visible=True),
            explained: gr.Radio(choices=names, value=name),
            why: desk.why(name),
            files: gr.File(None, visible=False),
        }
        if figure := desk.new_figure():
            yield {chart: gr.Plot(figure, visible=True)}

    def transcribe(
        desk: Desk, reference: str, name: str, progress: gr.Progress = gr.Progress(), *settings: Any
    ) -> Iterator[Any]:
        order = Order(*settings[: len(fields(Order))])
        engine, *weights = settings[len(fields(Order)) :]

        def work() -> None:
            if not order.audio:
                raise PhompError("Record, upload or pick an example, and let it upload.")
            check_offered(order.model, speech_models(), local=local)
            checked = limits.checked_weights(*weights, local=local)
            desk.get_ready()
            report = desk.start(limits.timed(reporter(progress), local=local))
            import_libraries(SPEECH)
            desk.transcribe(order, engine, checked, report, local=local)

        yield from show(desk, work, reference, name)
        if desk.shown:
            names, chosen = desk.choice_to_save(order)
            yield {saved: gr.Dropdown(choices=names, value=chosen)}

    def decode_again(
        desk: Desk, reference: str, name: str, engine: Engine, *weights: Any
    ) -> Iterator[Any]:
        if None not in weights:  # a slider's box is empty while a number is typed
            yield from show(
                desk,
                lambda: desk.decode_again(engine, limits.checked_weights(*weights, local=local)),
                reference,
                name,
            )

    def start_afresh(desk: Desk, typed: str) -> dict[Any, Any]:
        """The last recording's transcripts, and an example's sentence, are not the next one's."""
        desk.cancel()
        desk.put_away()
        is_an_examples = any(typed == each.sentence for each in examples())
        return {**hidden(), reference: "" if is_an_examples else gr.skip()}

    outputs = [results, details, explained, why, saved, files, chart]
    listening: dict[str, Any] = {
        "outputs": outputs,
        "show_progress_on": results,
        "concurrency_limit": 4,
        "api_visibility": "private",
        "trigger_mode": "always_last",
    }
    view = [desk, reference, explained]
    everything = [*view, audio, *hearing, *sources, settings_file, *search]
    run.click(transcribe, everything, **listening)
    cancel.click(Desk.cancel, desk, **AT_ONCE)
    for example, button in buttons.items():
        chosen = button.click(
            partial(_example, example=example), desk, [audio, reference], **AT_ONCE
        )
        chosen.then(transcribe, everything, **listening)
    moved = [control.change for control in search]
    gr.on(moved, decode_again, [*view, *search], show_progress="hidden", **listening)
    reference.change(_rescore, [desk, reference], results, trigger_mode="always_last", **AT_ONCE)
    explained.input(Desk.why, [desk, explained], why, **AT_ONCE)
    save.click(_save, [desk, saved], files, api_visibility="private")
    replaced = [audio.upload, audio.start_recording, audio.clear]
    gr.on(replaced, start_afresh, [desk, reference], [reference, *outputs], **AT_ONCE)
    if not local:
        gr.on([audio.upload, audio.stop_recording], uploads.hold, audio, **AT_ONCE)
        gr.on([audio.clear, *(each.click for each in buttons.values())], uploads.let_go, **AT_ONCE)
        app.unload(uploads.let_go)


def _example(desk: Desk, example: Example) -> tuple[str, str]:
    desk.put_away()
    return str(example.path), example.sentence


def _rescore(desk: Desk, reference: str) -> Any:
    return desk.page(reference) or gr.skip()


def _save(desk: Desk, name: str) -> Any:
    return gr.File(desk.save(name) or None, visible=bool(desk.shown))
