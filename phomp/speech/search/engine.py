"""The compiled search, and the n best texts that it leaves behind."""

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

import numpy as np

from phomp.core.ngram import NgramModel
from phomp.speech.hypothesis import Found, written
from phomp.speech.options import SearchOptions
from phomp.speech.search import compiled
from phomp.speech.search.tables import PLAIN, LanguageModel, OpenVocabulary, Symbols, tables_of

UNPRUNED_WIDTH = 1000
_LABEL_REACH_NATS = 5.0
_RECOMBINE_EVERY = 10
_DETOURS_TRIED = 64


class CompiledEngine:
    def __init__(
        self, labels: tuple[str, ...], lm: LanguageModel | None, options: SearchOptions
    ) -> None:
        self._labels, self._symbols = labels, Symbols.of(labels)
        self._tables = tables_of(lm, labels) if lm else PLAIN
        self._trust = lm.trust if isinstance(lm, OpenVocabulary) else 1.0
        alpha, beta = self._trust * float(options.alpha), float(options.beta)
        fusion = (self._tables, alpha, beta) if lm and (alpha or beta) else (PLAIN, 0.0, 0.0)
        self._settings = (self._symbols.spellings, *fusion, _limits(options.beam_width, fusion[1]))

    def search(self, log_probs: np.ndarray) -> Iterator[Found]:
        """From the best down; a text may come twice. Scores are NaN if a frame is not finite."""
        ends, scores, steps, detours = compiled.search(log_probs, *self._settings)

        def found(chain: np.ndarray, score: float) -> Found:
            taken = steps[chain]
            return written(
                self._symbols.columns[taken["label"]],
                taken["frame"],
                float(score),
                log_probs,
                self._labels,
            )

        best = scores.argmax()
        chain = compiled.trace(steps, int(ends[best]))
        yield found(chain, scores[best])

        # Any other text is an end of its own, or a detour from a text that came before it.
        ties = count()
        waiting = [
            (-scores[end], next(ties), int(ends[end]), chain[:0])
            for end in np.flatnonzero(np.isfinite(scores))
            if end != best
        ]
        heapq.heapify(waiting)
        cost, own = -scores[best], len(chain)
        while True:
            offered = detours[np.isin(detours["winner"], chain[:own])]
            for winner, loser, loss in np.sort(offered, order="loss")[:_DETOURS_TRIED].tolist():
                rest = chain[np.searchsorted(chain[:own], winner) + 1 :]
                heapq.heappush(waiting, (cost + loss, next(ties), loser, rest))
            if not waiting:
                return
            cost, _, last, rest = heapq.heappop(waiting)
            chain = np.concatenate([compiled.trace(steps, last), rest])
            own = len(chain) - len(rest)
            yield found(chain, -cost)

    def lm_scores(self, words: Sequence[str]) -> np.ndarray:
        """log P_lm of each word, and of the end."""
        symbols = self._symbols.encode(" ".join([*words, ""]))
        return self._trust * compiled.word_scores(self._tables, symbols)


@cache
def warm_up() -> None:
    """Compile the search, or load it from Numba's cache."""
    lm = NgramModel.train(["a"], order=1)
    engine = CompiledEngine(("", "a"), lm, SearchOptions())
    engine.lm_scores(next(engine.search(np.zeros((1, 2), np.float32))).words)


def _limits(width: int, alpha: float) -> compiled.Limits:
    """A wider beam looks further below the best, and so does a weightier language model."""
    if width >= UNPRUNED_WIDTH:
        return compiled.Limits(int(width), math.inf, math.inf, 2**62)
    reach = _LABEL_REACH_NATS + math.log(max(width / SearchOptions.beam_width, 1))
    reach += min(max(alpha - SearchOptions.alpha, 0), 3)
    return compiled.Limits(int(width), reach, 2 * reach, _RECOMBINE_EVERY)
