"""From a recording to every decoder's transcript, with one acoustic pass."""

from typing import Any, Self

from phomp.core.errors import PhompError
from phomp.core.ngram import NgramModel
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, silent
from phomp.speech import language_models
from phomp.speech.language_models import Text
from phomp.speech.lineup import Lineup, Transcript
from phomp.speech.listener import Listener
from phomp.speech.options import DEFAULT_MODEL, Engine, Precision, Weights
from phomp.speech.search.engine import warm_up
from phomp.speech.settings import Settings


class Transcriber:
    """Transcribes with a CTC model from the Hub or a folder.

    `text` is a file, a list of sentences or a string of several lines, from which the 2-gram, the
    5-gram and open-vocab are built; an English model has a default. `word_list` names a language
    whose wordfreq list backs that text. `lm` is a ready-made model or its file, which adds
    `custom`. `language` chooses an MMS adapter; for other models, "en" says that they are English.
    Without `store`, nothing made from the text is kept on disk.
    """

    def __init__(
        self,
        model: StrPath = DEFAULT_MODEL,
        text: Text | None = None,
        *,
        lm: NgramModel | StrPath | None = None,
        language: str | None = None,
        word_list: str | None = None,
        beam_width: int = Weights.beam_width,
        alpha: float = Weights.alpha,
        beta: float = Weights.beta,
        open_alpha: float = Weights.open_alpha,
        open_beta: float = Weights.open_beta,
        engine: Engine = "numba",
        precision: Precision = "auto",
        store: bool = True,
        progress: Progress = silent,
    ) -> None:
        weights = Weights(beam_width, alpha, beta, open_alpha, open_beta)
        lines = None if text is None else language_models.text_lines(text)
        if word_list and lines is None:
            raise PhompError("A word list backs a text of your own. Give some sentences too.")
        custom = lm if lm is None or isinstance(lm, NgramModel) else NgramModel.load(lm)
        self.listener = Listener(model, language, precision, progress)
        labels = self.listener.labels

        progress("Preparing the search, which is slow only the first time", None)
        warm_up()
        progress("Building the n-gram models", None)
        if lines is not None:
            built = language_models.from_lines(lines, labels, word_list, store, progress)
        elif self.listener.is_english:
            built = language_models.default_english(labels)
        else:
            note = "The n-gram decoders need some text in the language of this model."
            built = language_models.LanguageModels({}, note)
        self.note = built.note
        models = {**built.by_decoder, **({"custom": custom} if custom else {})}
        self.lineup = Lineup(labels, models, weights, engine)
        self.decoders = self.lineup.decoders

    @classmethod
    def from_settings(cls, path: StrPath, **changes: Any) -> Self:
        """With the model, text and weights that `phomp evaluate --tune` saved."""
        return cls(**Settings.load(path).arguments | changes)

    def transcribe(
        self, audio: StrPath, progress: Progress = silent, *, n_best: int = 1
    ) -> dict[str, Transcript]:
        """Each decoder's transcript of an audio file, by the decoder's name."""
        emissions = self.listener.listen(self.listener.open(audio, progress=progress), progress)
        return self.lineup.decode(emissions, progress, n_best)
