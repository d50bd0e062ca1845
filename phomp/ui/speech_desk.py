"""One visitor's recording and transcripts, kept so that a new setting redoes only what it must."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phomp.core.errors import PhompError
from phomp.core.paths import existing_file
from phomp.core.progress import Progress
from phomp.core.tables import read_sentences
from phomp.speech.emissions import Emissions
from phomp.speech.options import DECODER_NAMES, Engine, Precision, Weights
from phomp.speech.settings import Settings
from phomp.ui import limits
from phomp.ui.common import render, scratch_folder

if TYPE_CHECKING:
    from phomp.core.ngram import NgramModel
    from phomp.speech.lineup import Lineup, Transcript
    from phomp.speech.normalize import Alphabet

_MAX_REFERENCE = 500_000
_TEXTS_LISTED = 6
_REASONS_SHOWN = 25


@dataclass(frozen=True)
class Order:
    """What to hear and read. Gradio files an upload by its content, so a path identifies it."""

    audio: str | None
    model: str
    language: str | None
    precision: Precision
    pasted: str | None
    text_file: str | None
    lm_file: str | None
    word_list: str | None
    settings_file: str | None

    @cached_property
    def tuned(self) -> Settings | None:
        return Settings.load(self.settings_file) if self.settings_file else None

    def sources(self, *, local: bool) -> dict[str, Any]:
        """A `Transcriber`'s text and models: those on the page, or else a settings file's."""
        saved = self.tuned.arguments if self.tuned else {}
        pasted = (self.pasted or "").strip().splitlines()
        lines = pasted + read_sentences(self.text_file) if self.text_file else pasted
        lm_file = self.lm_file or (saved.get("lm") if local else None)
        limits.check_ngram_file(lm_file, local=local)
        modified = existing_file(lm_file).stat().st_mtime_ns if lm_file else None
        return {
            "text": limits.checked_text(lines or saved.get("text") or (), local=local) or None,
            "lm": _ready_made(lm_file, modified) if lm_file else None,
            "word_list": (self.word_list or "").strip() or saved.get("word_list"),
        }


@dataclass(frozen=True)
class _Heard:
    audio: str
    version: str
    emissions: Emissions
    opening: np.ndarray
    sample_rate: int
    seconds: float


@dataclass(frozen=True)
class _Shown:
    lineup: "Lineup"
    transcripts: dict[str, "Transcript"]
    alphabet: "Alphabet"
    note: str
    heard: _Heard
    was_reused: bool


class Desk:
    def __init__(self) -> None:
        self.shown: _Shown | None = None
        self._heard: _Heard | None = None
        self._drawn: _Heard | None = None
        self._in_use = threading.Lock()

    def __deepcopy__(self, memo: dict) -> "Desk":
        """Gradio copies the empty desk for each visitor, and a lock cannot be copied."""
        return Desk()

    @contextmanager
    def working(self) -> Iterator[None]:
        """One job at a time: a slider may move during a transcription. A failure shows nothing."""
        with self._in_use:
            try:
                yield
            except Exception:
                self.put_away()
                raise

    def transcribe(
        self, order: Order, engine: Engine, weights: Weights, progress: Progress, *, local: bool
    ) -> tuple[list[str], str]:
        """Gives the decoders, and the one that tuned settings recommend or that is usually best."""
        from phomp.charts.speech import SHOWN_S
        from phomp.speech.transcribe import Transcriber

        transcriber = Transcriber(
            order.model or "",
            **order.sources(local=local),
            **vars(weights),
            language=order.language or None,
            engine=engine,
            precision=order.precision,
            store=local,
            progress=progress,
        )
        listener, lineup, audio = transcriber.listener, transcriber.lineup, str(order.audio)
        heard = earlier = self._heard
        if heard is None or (heard.audio, heard.version) != (audio, listener.version):
            started, rate = time.perf_counter(), listener.sample_rate
            recording = listener.open(audio, limits.RECORDING_MINUTES[local], progress)
            emissions = listener.listen(recording, progress)
            opening, seconds = (
                recording.opening[: SHOWN_S * rate].copy(),
                time.perf_counter() - started,
            )
            heard = self._heard = _Heard(audio, listener.version, emissions, opening, rate, seconds)
        transcripts = lineup.decode(heard.emissions, progress, _TEXTS_LISTED)
        progress("Comparing", 1)
        self.put_away()
        self.shown = _Shown(
            lineup, transcripts, listener.alphabet, transcriber.note, heard, heard is earlier
        )
        tuned = order.tuned.recommended if order.tuned else None
        return list(transcripts), lineup.choose(tuned if tuned in transcripts else None)

    def decode_again(self, engine: Engine, weights: Weights, progress: Progress) -> None:
        if shown := self.shown:
            lineup = replace(shown.lineup, weights=weights, engine=engine)
            transcripts = lineup.decode(shown.heard.emissions, progress, _TEXTS_LISTED)
            progress("Comparing", 1)
            if self.shown is shown:  # the recording may have been cleared meanwhile
                self.shown = replace(shown, lineup=lineup, transcripts=transcripts, was_reused=True)

    def check_kept(self, was_transcribed: bool) -> None:
        """An idle page gets a new desk, and still shows what was on the old one."""
        if was_transcribed and not self._heard:
            raise PhompError("The server no longer has these transcripts. Press Transcribe again.")

    def is_about_another(self, audio: str | None) -> bool:
        return bool(self.shown and self.shown.heard.audio != audio)

    def put_away(self) -> None:
        """The page shows no transcripts and no figure any more."""
        self.shown = self._drawn = None

    def page(self, reference: str | None) -> str:
        if not (shown := self.shown):
            return ""  # before any import, which could meet those of the warm-up
        from phomp.speech.comparison import compare
        from phomp.speech.error_rates import count_errors

        errors, fault = {}, ""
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

    def why(self, name: str) -> str:
        """One decoder's best texts, and what made it change greedy's words."""
        from phomp.speech.comparison import excerpt_of_changes
        from phomp.speech.reasons import reasons

        if not (shown := self.shown) or name not in shown.lineup.decoders:
            return ""
        decoder, transcript = shown.lineup.decoders[name], shown.transcripts[name]
        greedy, beam = (shown.transcripts[each].text for each in ("greedy", "beam"))
        found = reasons(decoder, greedy, transcript.text)
        by_sound = reasons(shown.lineup.decoders["beam"], greedy, beam)
        return render(
            "why.html",
            name=name,
            decoder=decoder,
            listed=[
                (each, excerpt_of_changes(transcript.text, each.text)) for each in transcript.n_best
            ],
            reasons=list(islice(found, _REASONS_SHOWN)),
            by_sound={(each.before, each.after) for each in by_sound},
            has_more=next(found, None) is not None,
        )

    def save(self, name: str, progress: Progress) -> list[str]:
        """Every format; text and subtitles hold this decoder's transcript."""
        from phomp.speech.export import FORMATS, save_transcripts

        if not (shown := self.shown):
            return []
        words = {decoder: each.words for decoder, each in shown.transcripts.items()}
        folder, duration_s = scratch_folder(self), shown.heard.emissions.duration_s
        audio = folder / Path(shown.heard.audio).name  # where ELAN will look: beside its file
        chosen = shown.lineup.choose(name)
        paths = save_transcripts(words, audio, duration_s, folder, FORMATS, chosen, progress)
        return list(map(str, paths))

    def new_figure(self) -> Any:
        """The recording's figure, unless the page has it already."""
        from phomp.charts.speech import spectrogram

        if not self.shown or (heard := self.shown.heard) is self._drawn:
            return None
        self._drawn = heard
        return spectrogram(heard.opening, heard.sample_rate, heard.emissions)


@lru_cache(maxsize=2)
def _ready_made(path: str, modified: int) -> "NgramModel":
    """A settings file may name one that is built again."""
    from phomp.core.ngram import NgramModel

    return NgramModel.load(path)
