"""Turn a CTC model's emissions into text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from phomp.core.errors import PhompError
from phomp.core.ngram import NgramModel
from phomp.speech.options import SearchOptions
from phomp.speech.paper_engine import PaperEngine

_PAPER = SearchOptions()


@dataclass(frozen=True)
class Hypothesis:
    text: str


class Decoder:
    """CTC beam search, with or without a language model.

    Among `labels`, "" is the blank and " " the word boundary. A subword that starts a word starts
    with a space or "▁".

    >>> Decoder(["", "a", " "]).decode(np.log(np.eye(3)[[1, 0, 1, 2, 1]] + 1e-9)).text
    'aa a'
    """

    def __init__(
        self,
        labels: Sequence[str],
        lm: NgramModel | None = None,
        beam_width: int = _PAPER.beam_width,
        alpha: float = _PAPER.alpha,
        beta: float = _PAPER.beta,
    ) -> None:
        self.options = SearchOptions(beam_width, alpha, beta)
        self.lm = lm
        if "" not in labels:
            raise PhompError('The labels have no blank. Write it as "".')
        if lm is not None and lm.unit != "word":
            raise PhompError("That is a character model, and decoding needs a word model.")
        self._labels = [label.replace("▁", " ") for label in labels]
        self._distinct = list(dict.fromkeys(["", *self._labels]))
        self._engine = PaperEngine(self._distinct, lm if alpha or beta else None, self.options)

    def decode(self, log_probs: np.ndarray) -> Hypothesis:
        """The best text for log-probabilities of shape (frames, labels)."""
        return Hypothesis(self._engine.search(self._prepared(log_probs)))

    def greedy(self, log_probs: np.ndarray) -> Hypothesis:
        """The text of each frame's best label; the search settings play no part."""
        path = _checked(log_probs, len(self._labels)).argmax(axis=1).tolist()
        # Merge repeats first: a blank between equal labels marks a doubled letter.
        return Hypothesis(" ".join("".join(self._labels[i] for i, _ in groupby(path)).split()))

    def _prepared(self, log_probs: np.ndarray) -> np.ndarray:
        """One column for each distinct label, the blank's first."""
        scores = _checked(log_probs, len(self._labels))
        column_of = {label: column for column, label in enumerate(self._distinct)}
        columns = np.array([column_of[label] for label in self._labels])
        _, firsts = np.unique(columns, return_index=True)
        merged = scores[:, firsts]
        for twin in np.setdiff1d(np.arange(len(columns)), firsts):
            merged[:, columns[twin]] = np.logaddexp(merged[:, columns[twin]], scores[:, twin])
        return merged


def _checked(log_probs: np.ndarray, labels: int) -> np.ndarray:
    scores = np.asarray(log_probs, dtype=np.float32)
    if scores.ndim != 2 or scores.shape[1] != labels:
        raise PhompError(f"Expected scores of shape (frames, {labels}), got {scores.shape}.")
    if not np.isfinite(scores.max(axis=1)).all():
        raise PhompError("The scores hold NaN or infinity. Give log-probabilities.")
    if scores.size and scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=0.01):
        raise PhompError("These are probabilities. Give their logarithms.")
    return scores
