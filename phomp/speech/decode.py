"""Turn a CTC model's emissions into text."""

import math
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, get_args

import numpy as np

from phomp.core.errors import PhompError, needing_paper_engine
from phomp.core.ngram import KenlmBinary
from phomp.speech import language_models
from phomp.speech.hypothesis import Found, Hypothesis, written
from phomp.speech.normalize import spaced
from phomp.speech.options import OPEN_VOCAB, Engine, SearchOptions, Weights
from phomp.speech.search.engine import CompiledEngine
from phomp.speech.search.tables import LanguageModel, OpenVocabulary

if TYPE_CHECKING:
    from phomp.speech.paper_engine import PaperEngine

FRAME_S = 0.02
_TRIES_A_TEXT = 10


class Decoder:
    """CTC beam search, with or without a language model.

    Among `labels`, "" is the blank and " " the word boundary. A subword that starts a word starts
    with a space or "▁". A KenLM binary always goes through the engine "pyctcdecode".

    >>> Decoder(["", "a", " "]).decode(np.log(np.eye(3)[[1, 0, 1, 2, 1]] + 1e-9)).text
    'aa a'
    """

    def __init__(
        self,
        labels: Sequence[str],
        lm: LanguageModel | None = None,
        beam_width: int = Weights.beam_width,
        alpha: float = Weights.alpha,
        beta: float = Weights.beta,
        *,
        engine: Engine = "numba",
    ) -> None:
        self.options = SearchOptions(beam_width, alpha, beta)
        self.labels, self.lm, self.engine = _spaced(labels), lm, engine
        if engine not in get_args(Engine):
            raise PhompError(f"The engine is {' or '.join(get_args(Engine))}.")
        self._engine: CompiledEngine | PaperEngine
        if not isinstance(lm, OpenVocabulary) and (
            engine != "numba" or isinstance(lm, KenlmBinary)
        ):
            with needing_paper_engine("The paper's engine"):
                from phomp.speech import paper_engine
            self._engine = paper_engine.PaperEngine(self.labels, lm, self.options)
        else:
            self._engine = CompiledEngine(self.labels, lm, self.options)

    @staticmethod
    def open_vocabulary(
        labels: Sequence[str],
        lines: language_models.Text,
        beam_width: int = Weights.beam_width,
        alpha: float = Weights.open_alpha,
        beta: float = Weights.open_beta,
    ) -> "Decoder":
        """A decoder for which a word that is not in `lines` costs what its spelling costs."""
        models = language_models.from_lines(language_models.text_lines(lines), _spaced(labels))
        return Decoder(labels, models.by_decoder[OPEN_VOCAB], beam_width, alpha, beta)

    def decode(self, log_probs: np.ndarray, frame_s: float = FRAME_S) -> Hypothesis:
        """The best text for log-probabilities of shape (frames, labels)."""
        return self.n_best(log_probs, 1, frame_s)[0]

    def decode_batch(
        self, batch: Iterable[np.ndarray], frame_s: float = FRAME_S
    ) -> list[Hypothesis]:
        """`decode` for each clip, on all cores."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(partial(self.decode, frame_s=frame_s), batch))

    def n_best(
        self, log_probs: np.ndarray, n: int = 5, frame_s: float = FRAME_S
    ) -> list[Hypothesis]:
        """Up to `n` different texts, best first. The first is that of `decode`."""
        if not isinstance(n, int | np.integer) or n < 1:
            raise PhompError("Ask for one text or more.")
        log_probs = self._checked(log_probs)
        best: dict[str, Hypothesis] = {}
        for found in islice(self._engine.search(log_probs), n * _TRIES_A_TEXT):
            hypothesis = self._hypothesis(found, frame_s, is_fused=self.lm is not None)
            best.setdefault(hypothesis.text, hypothesis)
            if len(best) == n:
                break
        return list(best.values())

    def greedy(self, log_probs: np.ndarray, frame_s: float = FRAME_S) -> Hypothesis:
        """The text of each frame's best label; the search settings play no part."""
        log_probs = self._checked(log_probs)
        path = log_probs.argmax(axis=1)
        # Merge repeats first: a blank between equal labels marks a doubled letter.
        writes = np.array([*map(bool, self.labels)])[path] & (np.diff(path, prepend=-1) != 0)
        score = float(log_probs[np.arange(len(path)), path].sum(dtype=float))
        found = written(path[writes], np.flatnonzero(writes), score, log_probs, self.labels)
        return self._hypothesis(found, frame_s, is_fused=False)

    def lm_scores(self, words: Sequence[str]) -> np.ndarray:
        """log P_lm of each word and of the end, in nats, with what unknown words cost."""
        if not set("".join(self.labels)).issuperset("".join(words)):
            raise PhompError("The labels cannot write those words. Bring them to their alphabet.")
        return self._engine.lm_scores(words)

    def _hypothesis(self, found: Found, frame_s: float, *, is_fused: bool) -> Hypothesis:
        if not math.isfinite(found.score):
            raise PhompError("The scores hold NaN or infinity. Give log-probabilities.")
        words, align = found.words, partial(found.align, frame_s)
        lm_score = sum(self._engine.lm_scores(words).tolist()) if is_fused else 0.0
        fused = self.options.alpha * lm_score + self.options.beta * len(words) if is_fused else 0
        return Hypothesis(" ".join(words), found.score, found.score - fused, lm_score, align)

    def _checked(self, log_probs: np.ndarray) -> np.ndarray:
        # Numba would compile the search again for another layout, or a read-only array.
        scores = np.require(log_probs, np.float32, ["C", "W", "E"])
        if scores.ndim != 2 or scores.shape[1] != len(self.labels):
            raise PhompError(
                f"Expected scores of shape (frames, {len(self.labels)}), got {scores.shape}."
            )
        may_be_probs = len(scores) and scores[0].min() >= 0 and scores.min() >= 0
        if may_be_probs and np.allclose(scores.sum(axis=1), 1, atol=0.01):
            raise PhompError("These are probabilities. Give their logarithms.")
        return scores


def _spaced(labels: Sequence[str]) -> tuple[str, ...]:
    if "" not in labels:
        raise PhompError('The labels have no blank. Write it as "".')
    return tuple(map(spaced, labels))
