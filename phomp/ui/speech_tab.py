"""The Speech tab."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gradio as gr

from phomp.core.checkpoints import locate
from phomp.core.errors import PhompError
from phomp.speech.examples import Example, examples
from phomp.speech.languages import adapter_languages, language_label
from phomp.speech.options import DEFAULT_MODEL, MODEL_LABELS, SearchOptions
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
from phomp.ui.speech_desk import Desk, Order

_UNKNOWN_LANGUAGE = [("As the model's card says", ""), ("English", "en")]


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
        sliders = _search_settings()
    with gr.Accordion("Your own text or n-gram model", open=False):
        sources = _text_settings()
    with gr.Accordion("Acoustic model and language", open=False):
        model, language = _model_settings(local=local)
    chart = gr.Plot(show_label=False, visible=False, elem_id="speech-chart")
    desk = gr.State(Desk())  # copied for each visitor

    def show(
        desk: Desk, order_of: Callable[[], Order | None], reference: str, progress: gr.Progress
    ) -> Iterator[tuple[Any, Any]]:
        try:
            with desk.in_use:  # a slider may move during a transcription
                if order := order_of():
                    if not order.audio:
                        raise PhompError("Record, upload or pick an example, and let it upload.")
                    check_offered(order.model, MODEL_LABELS, local=local)
                    progress(0, desc="Starting")
                    import_libraries(SPEECH)
                    desk.transcribe(order, reporter(progress), local=local)
            yield desk.page(reference) if order else gr.skip(), gr.skip()
            if order and (figure := desk.new_figure()):
                yield gr.skip(), gr.Plot(figure, visible=True)
        except PhompError as error:
            desk.put_away()
            yield problem(error), gr.Plot(visible=False)

    def transcribe(
        desk: Desk, reference: str, progress: gr.Progress = gr.Progress(), *settings: Any
    ) -> Iterator[tuple[Any, Any]]:
        yield from show(desk, lambda: Order(*settings), reference, progress)

    def decode_again(
        desk: Desk, reference: str, progress: gr.Progress = gr.Progress(), *settings: Any
    ) -> Iterator[tuple[Any, Any]]:
        yield from show(
            desk, lambda: desk.order and desk.order.searching(*settings), reference, progress
        )

    listening: dict[str, Any] = {
        "outputs": [results, chart],
        "show_progress_on": results,
        "concurrency_limit": 4,
        "trigger_mode": "always_last",
    }
    everything = [desk, reference, audio, model, language, *sources, *sliders]
    run.click(transcribe, everything, **listening, api_name="transcribe")
    listening["api_visibility"] = "private"
    for example, button in buttons.items():
        chosen = button.click(
            partial(_example, example=example), desk, [audio, reference], **AT_ONCE
        )
        chosen.then(transcribe, everything, **listening)
    moved = [slider.change for slider in sliders]
    gr.on(moved, decode_again, [desk, reference, *sliders], show_progress="hidden", **listening)
    reference.change(_rescore, [desk, reference], results, trigger_mode="always_last", **AT_ONCE)
    replaced = [audio.upload, audio.start_recording, audio.clear]
    gr.on(replaced, _start_afresh, [desk, reference], [reference, results, chart], **AT_ONCE)


def _example(desk: Desk, example: Example) -> tuple[str, str]:
    desk.put_away()
    return str(example.path), example.sentence


def _start_afresh(desk: Desk, reference: str) -> tuple[Any, ...]:
    """The last recording's transcripts, and an example's sentence, are not the next one's."""
    desk.put_away()
    is_an_examples = any(reference == each.sentence for each in examples())
    return "" if is_an_examples else gr.skip(), "", gr.Plot(visible=False)


def _rescore(desk: Desk, reference: str) -> Any:
    return desk.page(reference) if desk.order else gr.skip()


def _search_settings() -> list[gr.Slider]:
    paper = SearchOptions()
    with gr.Row():
        return [
            gr.Slider(1, 500, paper.beam_width, step=1, label="Beam width", elem_id="speech-width"),
            gr.Slider(
                0, 2, paper.alpha, step=0.05, label="α: n-gram weight", elem_id="speech-alpha"
            ),
            gr.Slider(-5, 5, paper.beta, step=0.1, label="β: word bonus", elem_id="speech-beta"),
        ]


def _text_settings() -> list[Any]:
    pasted = gr.Textbox(
        label="Sentences for the 2-gram and the 5-gram",
        info="They replace the built-in English text. Press Transcribe to use them.",
        lines=3,
        max_lines=8,
        elem_id="speech-text",
    )
    with gr.Row():
        text = gr.File(label="A text file of sentences", height=130, elem_id="speech-text-file")
        lm = gr.File(label="An ARPA or KenLM binary file", height=130, elem_id="speech-lm")
    word_list = gr.Textbox(
        label="Add a language's commonest words to your text",
        placeholder="A code that wordfreq knows, such as en, fi or tr (optional)",
        max_lines=1,
        elem_id="speech-word-list",
    )
    return [pasted, text, lm, word_list]


def _model_settings(*, local: bool) -> tuple[gr.Dropdown, gr.Dropdown]:
    with gr.Row():
        model = gr.Dropdown(
            [(label, name) for name, label in MODEL_LABELS.items()],
            value=DEFAULT_MODEL,
            label="CTC model" + ": choose one, or type a Hub name or a folder" * local,
            allow_custom_value=local,
            elem_id="speech-model",
        )
        language = gr.Dropdown(
            _UNKNOWN_LANGUAGE, value="", label="Language", elem_id="speech-language"
        )
    fault = html()

    def list_languages(name: str) -> tuple[Any, str]:
        try:
            check_offered(name or "", MODEL_LABELS, local=local)
            codes = adapter_languages(locate((name or "").strip()))
        except PhompError as error:
            return gr.Dropdown(choices=_UNKNOWN_LANGUAGE, value=""), problem(error)
        choices = sorted((language_label(code), code) for code in codes) or _UNKNOWN_LANGUAGE
        return gr.Dropdown(choices=choices, value="eng" if "eng" in codes else choices[0][1]), ""

    model.change(list_languages, model, [language, fault], api_visibility="private")
    return model, language
