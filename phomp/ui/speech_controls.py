"""The Speech tab's settings, which are folded away."""

from dataclasses import astuple
from typing import Any

import gradio as gr

from phomp.core.checkpoints import locate
from phomp.core.errors import PhompError
from phomp.speech.languages import adapter_languages, language_label
from phomp.speech.options import Weights
from phomp.speech.settings import Settings
from phomp.ui.common import check_offered, html, problem
from phomp.ui.limits import WIDEST_BEAM
from phomp.ui.offered import speech_models

_UNKNOWN_LANGUAGE = [("As the model's card says", ""), ("English", "en")]


def search_controls() -> list[Any]:
    """The engine, then a slider for each field of `Weights`."""
    start = Weights()
    with gr.Row():
        words = [
            gr.Slider(
                1, WIDEST_BEAM, start.beam_width, step=1, label="Beam width", elem_id="speech-width"
            ),
            gr.Slider(
                0, 4, start.alpha, step=0.05, label="α: n-gram weight", elem_id="speech-alpha"
            ),
            gr.Slider(-5, 5, start.beta, step=0.1, label="β: word bonus", elem_id="speech-beta"),
        ]
    with gr.Row():
        engines = [("Compiled", "numba"), ("The paper's pyctcdecode", "pyctcdecode")]
        engine = gr.Dropdown(engines, label="Search", filterable=False, elem_id="speech-engine")
        mixed = [
            gr.Slider(
                0,
                4,
                start.open_alpha,
                step=0.05,
                label="α of open-vocab",
                elem_id="speech-open-alpha",
            ),
            gr.Slider(-5, 5, start.open_beta, step=0.1, label="β of open-vocab"),
        ]
    return [engine, *words, *mixed]


def text_controls() -> list[Any]:
    pasted = gr.Textbox(
        label="Sentences for the 2-gram, the 5-gram and open-vocab",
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


def model_controls(sliders: list[gr.Slider], *, local: bool) -> tuple[list[Any], gr.File]:
    """The model, its language and its precision; and a settings file, which sets the controls."""
    with gr.Row():
        model = model_choice("speech-model", local=local)
        language = gr.Dropdown(
            _UNKNOWN_LANGUAGE, value="", label="Language", elem_id="speech-language"
        )
        precisions = [("bfloat16 where it is faster", "auto"), ("float32", "float32")]
        precision = gr.Dropdown(precisions, label="Precision", filterable=False)
    settings = gr.File(
        label="A tuned settings.json from the Language lab: its model, text and weights",
        height=130,
        elem_id="speech-settings",
    )
    fault = html(elem_id="speech-fault")

    def list_languages(name: str, file: str | None) -> tuple[Any, str]:
        try:
            check_offered(name or "", speech_models(), local=local)
            codes = adapter_languages(locate((name or "").strip()))
            saved = Settings.load(file).language if file else None
        except PhompError as error:
            return gr.Dropdown(choices=_UNKNOWN_LANGUAGE, value=""), problem(error)
        choices = sorted((language_label(code), code) for code in codes) or _UNKNOWN_LANGUAGE
        offered = [code for _, code in choices]
        value = next(code for code in (saved, "eng", offered[0]) if code in offered)
        return gr.Dropdown(choices=choices, value=value), ""

    def apply(file: str) -> tuple[Any, ...]:
        try:
            saved = Settings.load(file)
            check_offered(saved.model, speech_models(), local=local)
            for slider, value in zip(sliders, astuple(saved.weights), strict=True):
                if not slider.minimum <= value <= slider.maximum:
                    raise PhompError(
                        f"These settings have {value:g} for “{slider.label}”, which here goes from "
                        f"{slider.minimum} to {slider.maximum}. Use phomp transcribe --settings."
                    )
        except PhompError as error:
            return None, problem(error), *[gr.skip()] * (2 + len(sliders))
        return (
            gr.skip(),
            *list_languages(saved.model, file)[::-1],
            saved.model,
            *astuple(saved.weights),
        )

    model.change(list_languages, [model, settings], [language, fault], api_visibility="private")
    filled = [settings, fault, language, model, *sliders]
    settings.upload(apply, settings, filled, api_visibility="private")
    return [model, language, precision], settings


def model_choice(elem_id: str, *, local: bool) -> gr.Dropdown:
    return gr.Dropdown(
        [(label, name) for name, label in speech_models().items()],
        value=next(iter(speech_models())),
        label="CTC model" + ": choose one, or type a Hub name or a folder" * local,
        allow_custom_value=local,
        scale=2,
        elem_id=elem_id,
    )
