"""The models on offer, and the decoders' names and settings. Quick to import."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal

from phomp.core.errors import PhompError

Precision = Literal["auto", "float32"]
"""With "auto", the acoustic model runs in bfloat16 on processors that have it."""
Engine = Literal["numba", "pyctcdecode"]

DEFAULT_MODEL = "facebook/wav2vec2-base-960h"
MODEL_LABELS = {
    DEFAULT_MODEL: "wav2vec2-base-960h (English)",
    "facebook/mms-1b-all": "MMS-1B (over 1,100 languages; 4 GB, non-commercial)",
}
NGRAM_ORDERS = {"2-gram": 2, "5-gram": 5}
OPEN_VOCAB = "open-vocab"
DECODER_NAMES = ("greedy", "beam", *NGRAM_ORDERS, OPEN_VOCAB)
MAX_BEAM_WIDTH = 100_000
MAX_MINUTES = 180


@dataclass(frozen=True)
class SearchOptions:
    """Maximise log P_ctc + alpha · log P_lm + beta · words. Defaults are the paper's."""

    beam_width: int = 50
    alpha: float = 0.2
    beta: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.beam_width, Integral) or not 1 <= self.beam_width <= MAX_BEAM_WIDTH:
            raise PhompError(f"The beam width is a whole number from 1 to {MAX_BEAM_WIDTH:,}.")
        if not isinstance(self.alpha, Real) or not 0 <= self.alpha < math.inf:
            raise PhompError("α, the language model's weight, is a number from 0 up.")
        if not isinstance(self.beta, Real) or not math.isfinite(self.beta):
            raise PhompError("β, the bonus for each word, is a number.")


@dataclass(frozen=True)
class Weights(SearchOptions):
    """The settings of all decoders: open-vocab has an α and a β of its own."""

    open_alpha: float = 1.0
    open_beta: float = 0.0

    def __post_init__(self) -> None:
        self.of("beam"), self.of(OPEN_VOCAB)

    def of(self, decoder: str) -> SearchOptions:
        if decoder == OPEN_VOCAB:
            return SearchOptions(self.beam_width, self.open_alpha, self.open_beta)
        return SearchOptions(self.beam_width, self.alpha, self.beta)
