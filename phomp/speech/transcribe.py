"""From a recording to every decoder's transcript, with one acoustic pass."""

import os
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np

from phomp.core import hub
from phomp.core.errors import PhompError
from phomp.core.ngram import NgramModel
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, silent
from phomp.speech import language_models
from phomp.speech.acoustic import ACOUSTIC_MODELS, Emissions
from phomp.speech.audio import MAX_MINUTES, read_audio
from phomp.speech.decode import Decoder
from phomp.speech.language_models import Text
from phomp.speech.languages import is_english
from phomp.speech.normalize import Alphabet
from phomp.speech.options import DEFAULT_MODEL, SearchOptions

_PAPER = SearchOptions()


@dataclass(frozen=True)
class Transcript:
    text: str
    seconds: float
    """How long the decoder took, after the acoustic pass."""


class Transcriber:
    """Transcribes with a CTC model from the Hub or a folder.

    `text` is a file, a list of sentences or a string of several lines, from which the 2-gram and
    5-gram are built; an English model has a default. `word_list` names a language whose wordfreq
    list backs that text. `lm` is a ready-made model or its file, which adds `custom`.
    `language` chooses an MMS adapter; for other models, "en" says that they are English.
    """

    def __init__(
        self,
        model: StrPath = DEFAULT_MODEL,
        text: Text | None = None,
        *,
        lm: NgramModel | StrPath | None = None,
        language: str | None = None,
        word_list: str | None = None,
        beam_width: int = _PAPER.beam_width,
        alpha: float = _PAPER.alpha,
        beta: float = _PAPER.beta,
        progress: Progress = silent,
    ) -> None:
        self.options = SearchOptions(beam_width, alpha, beta)
        lines = None if text is None else language_models.text_lines(text)
        if word_list and lines is None:
            raise PhompError("A word list backs a text of your own. Give some sentences too.")
        custom = lm if lm is None or isinstance(lm, NgramModel) else NgramModel.load(lm)
        self._model = hub.load(ACOUSTIC_MODELS, os.fspath(model).strip(), progress)
        self._adapter = self._model.adapter_for(language)
        self.version = f"{self._model.checkpoint.version}/{self._adapter}"
        """Transcribers of one version hear the same in a recording."""
        self.sample_rate = self._model.sample_rate
        self.labels = self._model.labels(self._adapter, progress)
        self.alphabet = Alphabet(self.labels)

        progress("Building the n-gram models", None)
        if lines is not None:
            built = language_models.from_lines(lines, self.labels, word_list)
        elif is_english(self._model.checkpoint, self._adapter or language):
            built = language_models.default_english(self.labels)
        else:
            note = "The 2-gram and 5-gram need some text in the language of this model."
            built = language_models.LanguageModels({}, note)
        self.note = built.note
        models = {"beam": None, **built.by_decoder, **({"custom": custom} if custom else {})}
        self.decoders = {
            name: Decoder(self.labels, each, **asdict(self.options))
            for name, each in models.items()
        }

    def transcribe(self, audio: StrPath, progress: Progress = silent) -> dict[str, Transcript]:
        """Each decoder's transcript of an audio file, by the decoder's name."""
        return dict(self.decode(self.listen(self.read(audio), progress), progress))

    def read(self, audio: StrPath, max_minutes: float = MAX_MINUTES) -> np.ndarray:
        return read_audio(audio, self.sample_rate, max_minutes)

    def listen(self, samples: np.ndarray, progress: Progress = silent) -> Emissions:
        """The acoustic pass, over mono samples at `sample_rate`."""
        return self._model.emit(samples, self._adapter, progress)

    def decode(
        self, emissions: Emissions, progress: Progress = silent
    ) -> Iterator[tuple[str, Transcript]]:
        searches = {name: decoder.decode for name, decoder in self.decoders.items()}
        for name, search in {"greedy": self.decoders["beam"].greedy, **searches}.items():
            progress(f"Decoding: {name}", None)
            started = time.perf_counter()
            text = search(emissions.log_probs).text
            yield name, Transcript(text, time.perf_counter() - started)
