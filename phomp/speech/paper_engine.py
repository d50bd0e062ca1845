"""Beam search as the paper ran it: pyctcdecode with kenlm."""

import math
from collections.abc import Iterator
from typing import Any

import kenlm
import numpy as np
from pyctcdecode import Alphabet, BeamSearchDecoderCTC
from pyctcdecode.constants import AVG_TOKEN_LEN, DEFAULT_UNK_LOGP_OFFSET
from pyctcdecode.language_model import AbstractLanguageModel
from scipy.ndimage import uniform_filter1d

from phomp.core.ngram import NgramModel
from phomp.speech.lexicon import Lexicon
from phomp.speech.options import SearchOptions

_MAX_FRAMES = 3000


class PaperEngine:
    """`labels` are distinct, with the blank first."""

    def __init__(self, labels: list[str], lm: NgramModel | None, options: SearchOptions) -> None:
        has_subwords = any(label[:1] == " " != label for label in labels)
        spelled = [label.replace(" ", "▁") for label in labels] if has_subwords else labels
        self._alphabet = Alphabet(spelled, has_subwords)
        self._starts_word = np.array([label[:1] == " " for label in labels])
        self._fusion = _Fusion(lm, Lexicon.of(lm, tuple(labels)), options) if lm else None
        self._beam_width = options.beam_width

    def search(self, log_probs: np.ndarray) -> str:
        decoder = BeamSearchDecoderCTC(self._alphabet, self._fusion)
        try:
            texts = [decoder.decode(part, self._beam_width) for part in self._parts(log_probs)]
        finally:
            decoder.cleanup()  # the class would keep the language model for ever
        return (" " if self._starts_word.any() else "").join(filter(None, texts))

    def _parts(self, log_probs: np.ndarray) -> Iterator[np.ndarray]:
        """pyctcdecode's time and memory are quadratic, so long input is cut in pauses."""
        best = log_probs.argmax(axis=1)
        fitness = uniform_filter1d((best == 0).astype(float), 51) + 2 * self._starts_word[best]
        start = 0
        while start < len(best):
            end = start + _MAX_FRAMES
            if end < len(best):
                end -= int(fitness[end : end - _MAX_FRAMES // 2 : -1].argmax())
            yield log_probs[start:end]
            start = end


class _Fusion(AbstractLanguageModel):
    """pyctcdecode's own scoring, with a word list that is quick to build, in the labels' case."""

    def __init__(self, lm: NgramModel, lexicon: Lexicon, options: SearchOptions) -> None:
        self._model, self._lexicon, self._options = lm.kenlm, lexicon, options
        # pyctcdecode's look-ahead ignores α. Here it fades with α below the paper's value.
        self._look_ahead = DEFAULT_UNK_LOGP_OFFSET * min(1, options.alpha / SearchOptions.alpha)

    @property
    def order(self) -> int:
        return self._model.order

    def get_start_state(self) -> Any:
        state = kenlm.State()
        self._model.BeginSentenceWrite(state)
        return state

    def score_partial_token(self, partial_token: str) -> float:
        if self._lexicon.has_prefix(partial_token):
            return 0.0
        return self._look_ahead * max(1, len(partial_token) / AVG_TOKEN_LEN)

    def score(self, prev_state: Any, word: str, is_last_word: bool = False) -> tuple[float, Any]:
        log10_prob, state = 0.0, prev_state
        if word:  # empty when the audio ends after a word boundary
            known, state = self._lexicon.words.get(word), kenlm.State()
            log10_prob = self._model.BaseScore(prev_state, known or "<unk>", state)
            log10_prob += 0 if known else DEFAULT_UNK_LOGP_OFFSET
        if is_last_word:
            log10_prob += self._model.BaseScore(state, "</s>", kenlm.State())
        options = self._options
        return options.alpha * log10_prob * math.log(10) + options.beta * bool(word), state
