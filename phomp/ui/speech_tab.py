"""The Speech tab."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio as gr

from phomp.core.errors import PhompError
from phomp.core.progress import Progress
from phomp.speech.examples import Example, examples
from phomp.speech.options import DECODER_NAMES
from phomp.ui import limits, uploads
from phomp.ui.common import (
    AT_ONCE,
    LATEST,
    SPEECH,
    check_offered,
    downloads,
    html,
    import_libraries,
    problem,
    render,
)
from phomp.ui.jobs import Job, Values, job_controls
from phomp.ui.offered import speech_models
from phomp.ui.speech_controls import model_controls, search_controls, text_controls
from phomp.ui.speech_desk import Desk, Order

_EXPLAINED_FIRST = "5-gram"


def build(*, local: bool) -> None:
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
    results = html(elem_id="speech-results", shows_progress=True)
    with gr.Accordion("Search settings", open=False):
        engine, *sliders = search_controls()
    with gr.Column(visible=False) as details:
        explained = gr.Radio(
            [*DECODER_NAMES[1:], "custom"],
            value=_EXPLAINED_FIRST,
            label="Why did it choose these words?",
            elem_id="speech-explained",
        )
        why = html(elem_id="speech-why")
        saved = gr.Dropdown(
            [],
            label="Whose words go into text and subtitles",
            filterable=False,
            elem_id="speech-saved",
        )
        save, stop, saving = job_controls(
            "Save for editors, players, Praat and ELAN", "speech-save"
        )
        files = downloads("Downloads", "speech-files", visible=False)
    with gr.Accordion("Your own text or n-gram model", open=False):
        sources = text_controls()
    with gr.Accordion("Acoustic model, language and tuned settings", open=False):
        hearing, settings_file = model_controls(sliders, local=local)
    chart = gr.Plot(show_label=False, visible=False, elem_id="speech-chart")
    desk = gr.State(Desk())  # copied for each visitor
    was_transcribed = gr.Checkbox(visible=False)  # on the page, so that it outlasts the desk
    ordered = [audio, *hearing, *sources, settings_file]

    def show(values: Values) -> Iterator[Values]:
        own: Desk = values[desk]
        if not (shown := own.shown):
            yield gr.skip()
            return
        names = list(shown.lineup.decoders)
        name = values[explained] if values[explained] in names else names[-1]
        yield {
            results: own.page(values[reference]),
            details: gr.Column(visible=True),
            explained: gr.Radio(choices=names, value=name),
            why: own.why(name),
            files: gr.File(None, visible=False),
        }
        if figure := own.new_figure():
            yield {chart: gr.Plot(figure, visible=True)}

    def transcribe(values: Values, progress: Progress) -> Iterator[Values]:
        own, order = values[desk], Order(*map(values.__getitem__, ordered))
        with own.working():
            if not order.audio:
                raise PhompError("Record, upload or pick an example, and let it upload.")
            uploads.check_present(order.audio, order.text_file, order.lm_file, order.settings_file)
            check_offered(order.model, speech_models(), local=local)
            weights = limits.checked_weights(*map(values.get, sliders), local=local)
            import_libraries(SPEECH, progress)
            names, chosen = own.transcribe(order, values[engine], weights, progress, local=local)
        yield from show(values)
        yield {saved: gr.Dropdown(choices=names, value=chosen), was_transcribed: True}

    def decode_again(values: Values, progress: Progress) -> Iterator[Values]:
        if None in (moved := list(map(values.get, sliders))):  # a number is being typed
            yield gr.skip()
            return
        values[desk].check_kept(values[was_transcribed])
        with values[desk].working():
            weights = limits.checked_weights(*moved, local=local)
            values[desk].decode_again(values[engine], weights, progress)
        yield from show(values)

    def write_files(values: Values, progress: Progress) -> Iterator[Values]:
        values[desk].check_kept(values[was_transcribed])
        paths = values[desk].save(values[saved], progress)
        yield {saving: "", files: gr.File(paths or None, visible=bool(paths))}

    view = [desk, was_transcribed, reference, explained, engine, *sliders]
    shown = [explained, why, saved, files, was_transcribed]
    place = (shown, results, cancel, local, [details, chart])
    hearing_job = Job(transcribe, view + ordered, *place, again=True)
    decoding_job = Job(decode_again, view, *place, again=True)

    def start_afresh(own: Desk, typed: str, request: gr.Request) -> tuple[Any, ...]:
        """The last recording's transcripts, and an example's sentence, are not the next one's."""
        hearing_job.stop(request.session_hash)
        decoding_job.stop(request.session_hash)
        own.put_away()
        is_an_examples = any(typed == each.sentence for each in examples())
        return "" if is_an_examples else gr.skip(), "", *[gr.update(visible=False)] * 2

    picked = [
        button.click(
            partial(_example, example=example), desk, [audio, reference, chart], **AT_ONCE
        ).then
        for example, button in buttons.items()
    ]
    hearing_job.start_on(run.click, *picked)
    decoding_job.start_on(partial(gr.on, [each.change for each in (engine, *sliders)]))
    rescoring = [desk, was_transcribed, reference]
    reference.change(_rescore, rescoring, results, trigger_mode="always_last", **AT_ONCE)
    explained.input(Desk.why, [desk, explained], why, **LATEST)
    writing = Job(
        write_files, [desk, was_transcribed, saved], [], saving, stop, local, gives=[files]
    )
    writing.start_on(save.click)
    saved.input(lambda: gr.File(None, visible=False), None, files, **AT_ONCE)
    replaced = [audio.upload, audio.start_recording, audio.clear]
    gr.on(
        replaced, start_afresh, [desk, reference], [reference, results, details, chart], **AT_ONCE
    )
    audio.change(_put_away_if_trimmed, [desk, audio], [results, details, chart], **AT_ONCE)


def _example(desk: Desk, example: Example) -> tuple[str, str, Any]:
    desk.put_away()
    return str(example.path), example.sentence, gr.update(visible=False)


def _put_away_if_trimmed(desk: Desk, audio: str | None) -> Any:
    if not desk.is_about_another(audio):
        return gr.skip()
    desk.put_away()
    return "", *[gr.update(visible=False)] * 2


def _rescore(desk: Desk, was_transcribed: bool, reference: str) -> Any:
    try:
        desk.check_kept(was_transcribed)
    except PhompError as error:
        return problem(error)
    return desk.page(reference) or gr.skip()
