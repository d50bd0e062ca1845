"""One visitor's recording and transcripts, kept so that a new setting redoes only what it must."""

import threading
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from phomp.core.errors import PhompError
from phomp.core.progress import Progress
from phomp.core.tables import read_lines
from phomp.speech.options import DECODER_NAMES
from phomp.ui.common import render

if TYPE_CHECKING:
    from phomp.core.ngram import NgramModel
    from phomp.speech.acoustic import Emissions
    from phomp.speech.normalize import Alphabet
    from phomp.speech.transcribe import Transcript

_HOSTED_MINUTES = 10
_MAX_REFERENCE = 500_000


@dataclass(frozen=True)
class Order:
    """The tab's controls. Gradio files an upload by its content, so a path identifies it."""

    audio: str | None
    model: str
    language: str | None
    pasted: str | None
    text_file: str | None
    lm_file: str | None
    word_list: str | None
    beam_width: int
    alpha: float
    beta: float

    def searching(self, beam_width: int, alpha: float, beta: float) -> Self:
        return replace(self, beam_width=beam_width, alpha=alpha, beta=beta)

    @property
    def lines(self) -> list[str] | None:
        pasted = (self.pasted or "").strip().splitlines()
        return pasted + read_lines(self.text_file) if self.text_file else pasted or None


@dataclass(frozen=True)
class _Heard:
    source: tuple[str | None, ...]
    emissions: "Emissions"
    opening: np.ndarray
    sample_rate: int
    seconds: float


@dataclass(frozen=True)
class _Shown:
    transcripts: dict[str, "Transcript"]
    alphabet: "Alphabet"
    note: str
    heard: _Heard
    was_reused: bool


class Desk:
    def __init__(self) -> None:
        self.order: Order | None = None
        """What the transcripts on the page were made with."""
        self._heard: _Heard | None = None
        self._drawn: _Heard | None = None
        self.in_use = threading.Lock()

    def __deepcopy__(self, memo: dict) -> "Desk":
        """Gradio copies the empty desk for each visitor, and a lock cannot be copied."""
        return Desk()

    def transcribe(self, order: Order, progress: Progress, *, local: bool) -> None:
        from phomp.charts.speech import SHOWN_S
        from phomp.speech.audio import MAX_MINUTES
        from phomp.speech.transcribe import Transcriber

        transcriber = Transcriber(
            order.model or "",
            order.lines,
            lm=_ready_made(order.lm_file) if order.lm_file else None,
            language=order.language or None,
            word_list=(order.word_list or "").strip() or None,
            beam_width=order.beam_width,
            alpha=order.alpha,
            beta=order.beta,
            progress=progress,
        )
        source = (order.audio, transcriber.version)
        heard = earlier = self._heard
        if heard is None or heard.source != source:
            started, rate = time.perf_counter(), transcriber.sample_rate
            samples = transcriber.read(str(order.audio), MAX_MINUTES if local else _HOSTED_MINUTES)
            emissions = transcriber.listen(samples, progress)
            opening = samples[: SHOWN_S * rate].copy()
            heard = _Heard(source, emissions, opening, rate, time.perf_counter() - started)
        self._heard = heard
        transcripts = dict(transcriber.decode(heard.emissions, progress))
        self._shown = _Shown(
            transcripts, transcriber.alphabet, transcriber.note, heard, heard is earlier
        )
        self.order = order

    def put_away(self) -> None:
        """The page shows no transcripts and no figure any more."""
        self.order = self._drawn = None

    def page(self, reference: str | None) -> str:
        from phomp.speech.comparison import compare
        from phomp.speech.error_rates import count_errors

        shown, errors, fault = self._shown, {}, ""
        texts = {name: each.text for name, each in shown.transcripts.items()}
        try:
            if len(reference or "") > _MAX_REFERENCE:
                raise PhompError(f"A reference has {_MAX_REFERENCE:,} characters at most.")
            if reference and reference.strip():
                errors = {t: count_errors(reference, t, shown.alphabet) for t in {*texts.values()}}
        except PhompError as error:
            fault = str(error)
        return render(
            "transcripts.html",
            names=dict.fromkeys([*DECODER_NAMES, *texts]),
            shown=shown,
            compared=compare(texts),
            errors={name: errors[text] for name, text in texts.items() if errors},
            fault=fault,
        )

    def new_figure(self) -> Any:
        """The recording's figure, unless the page has it already."""
        from phomp.charts.speech import spectrogram

        heard = self._heard
        if heard is None or heard is self._drawn:
            return None
        self._drawn = heard
        return spectrogram(heard.opening, heard.sample_rate, heard.emissions)


@lru_cache(maxsize=2)
def _ready_made(path: str) -> "NgramModel":
    from phomp.core.ngram import NgramModel

    return NgramModel.load(path)
