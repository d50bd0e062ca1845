"""Beam search as the paper ran it: pyctcdecode with kenlm."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import kenlm
import numpy as np
from pyctcdecode import Alphabet, BeamSearchDecoderCTC
from pyctcdecode.constants import AVG_TOKEN_LEN, DEFAULT_UNK_LOGP_OFFSET
from pyctcdecode.language_model import AbstractLanguageModel
from scipy.ndimage import uniform_filter1d

from phomp.core.errors import PhompError
from phomp.core.ngram import NgramModel
from phomp.speech.hypothesis import Found, Word
from phomp.speech.lexicon import Lexicon
from phomp.speech.options import SearchOptions
from phomp.speech.search.tables import Symbols

_MAX_FRAMES = 3000
_Span = tuple[str, int, int]


class PaperEngine:
    def __init__(
        self, labels: tuple[str, ...], lm: NgramModel | None, options: SearchOptions
    ) -> None:
        if lm is not None and lm.unit != "word":
            raise PhompError("That is a character model, and pyctcdecode needs a word model.")
        self._symbols = Symbols.of(labels)
        distinct = self._symbols.labels
        has_subwords = any(label[:1] == " " != label for label in distinct)
        spelled = [label.replace(" ", "▁") for label in distinct] if has_subwords else distinct
        self._alphabet = Alphabet(spelled, has_subwords)
        self._starts_word = np.array([label[:1] == " " for label in distinct])
        self._labels = labels
        self._fusion = _Fusion(lm, Lexicon.of(lm, labels), options) if lm else None
        self._options = options

    def search(self, log_probs: np.ndarray) -> Iterator[Found]:
        """From the best down. pyctcdecode keeps only texts that differ in their last words."""
        if not np.isfinite(log_probs.max(axis=1)).all():
            yield Found([], math.nan, lambda _: ())
        merged = np.full((len(self._starts_word), len(log_probs)), -np.inf, np.float32)
        np.logaddexp.at(merged, self._symbols.spellings.label_of_column, log_probs.T)
        options = self._options
        fusion = self._fusion if options.alpha or options.beta else None
        decoder = BeamSearchDecoderCTC(self._alphabet, fusion)
        endings: list[tuple[list[_Span], float]] = [([], 0.0)]
        try:
            for start, part in self._parts(merged.T):
                past, past_score = endings[0]
                endings = [
                    (past + [(w, start + a, start + b) for w, (a, b) in words], past_score + score)
                    for _, _, words, score, _ in decoder.decode_beams(
                        part, options.beam_width, prune_history=True
                    )
                ]
        finally:
            decoder.cleanup()  # the class would keep the language model for ever
        for spans, score in endings:
            words = [word for word, _, _ in spans]
            if fusion:
                score += options.alpha * self.lm_scores(words).sum() + options.beta * len(words)
            yield Found(words, float(score), partial(_timed_words, spans, log_probs, self._labels))

    def lm_scores(self, words: Sequence[str]) -> np.ndarray:
        return self._fusion.lm_scores(words) if self._fusion else np.zeros(len(words) + 1)

    def _parts(self, log_probs: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """pyctcdecode's time and memory are quadratic, so long input is cut in pauses."""
        best = log_probs.argmax(axis=1)
        fitness = uniform_filter1d((best == 0).astype(float), 51) + 2 * self._starts_word[best]
        start = 0
        while start < len(best):
            end = start + _MAX_FRAMES
            if end < len(best):
                end -= int(fitness[end : end - _MAX_FRAMES // 2 : -1].argmax())
            yield start, log_probs[start:end]
            start = end


def _timed_words(
    spans: list[_Span], log_probs: np.ndarray, labels: tuple[str, ...], frame_s: float
) -> tuple[Word, ...]:
    """pyctcdecode does not time labels, so each letter counts at its best within the word."""
    writers = cache(lambda letter: [n for n, label in enumerate(labels) if letter in label])
    words = []
    for text, start, end in spans:
        peaks = log_probs[start : max(end, start + 1)].max(axis=0)
        confidence = math.exp(min(0, *(peaks[writers(letter)].max() for letter in text)))
        words.append(Word(text, round(start * frame_s, 4), round(end * frame_s, 4), confidence))
    return tuple(words)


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
        known = self._lexicon.in_order
        place = bisect_left(known, partial_token)
        if place < len(known) and known[place].startswith(partial_token):
            return 0.0
        return self._look_ahead * max(1, len(partial_token) / AVG_TOKEN_LEN)

    def score(self, prev_state: Any, word: str, is_last_word: bool = False) -> tuple[float, Any]:
        # The word is empty when the audio ends after a word boundary.
        log_prob, state = self._after(prev_state, word) if word else (0.0, prev_state)
        log_prob += self._ending(state) if is_last_word else 0
        return self._options.alpha * log_prob + self._options.beta * bool(word), state

    def lm_scores(self, words: Sequence[str]) -> np.ndarray:
        scores, state = np.empty(len(words) + 1), self.get_start_state()
        for place, word in enumerate(words):
            scores[place], state = self._after(state, word)
        scores[-1] = self._ending(state)
        return scores

    def _after(self, state: Any, word: str) -> tuple[float, Any]:
        known, following = self._lexicon.words.get(word), kenlm.State()
        log10_prob = self._model.BaseScore(state, known or "<unk>", following)
        return (log10_prob + (0 if known else DEFAULT_UNK_LOGP_OFFSET)) * math.log(10), following

    def _ending(self, state: Any) -> float:
        return self._model.BaseScore(state, "</s>", kenlm.State()) * math.log(10)
