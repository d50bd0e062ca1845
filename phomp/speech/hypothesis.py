"""What a decoder found, and when each word was said."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import regex

from phomp.speech.normalize import UNSPACED

_CLINGS = r"[\p{M}\p{P}\p{Lm}]"
_UNSPACED_BREAK = regex.compile(rf"(?!{_CLINGS})(?:(?={UNSPACED})|(?<={UNSPACED}{_CLINGS}*))")


class Word(NamedTuple):
    text: str
    start_s: float
    end_s: float
    confidence: float
    """The acoustic probability of its least sure label."""


class Attached(Word):
    """Follows the last word with no space: scripts without spaces are timed by the character."""


class Found(NamedTuple):
    """A search's result. `align` times its words, given the length of a frame in seconds."""

    words: list[str]
    score: float
    align: Callable[[float], tuple[Word, ...]]


@dataclass(frozen=True)
class Hypothesis:
    """`score` is `acoustic_score` + α · `lm_score` + β · words, in nats."""

    text: str
    score: float
    acoustic_score: float
    lm_score: float
    align: Callable[[], tuple[Word, ...]] = field(repr=False, compare=False)

    @cached_property
    def words(self) -> tuple[Word, ...]:
        return self.align()


def written(
    columns: np.ndarray,
    frames: np.ndarray,
    score: float,
    log_probs: np.ndarray,
    labels: Sequence[str],
) -> Found:
    """The result of writing the labels of these columns at these frames."""
    words = "".join([labels[column] for column in columns.tolist()]).split()
    return Found(words, score, partial(_timed_words, columns, frames, log_probs, labels))


def _timed_words(
    columns: np.ndarray,
    frames: np.ndarray,
    log_probs: np.ndarray,
    labels: Sequence[str],
    frame_s: float,
) -> tuple[Word, ...]:
    """A label lasts while it is its frames' best, and at most until the next one."""
    if not len(frames):
        return ()
    order = np.arange(len(frames))
    starts = np.maximum.accumulate(frames - order) + order  # no two labels in one frame
    starts = np.minimum(starts, len(log_probs) - len(order) + order)
    span = np.arange(starts[0], len(log_probs))
    own = log_probs[span, columns[np.searchsorted(starts, span, "right") - 1]]
    peaks = np.exp(np.maximum.reduceat(own, starts - starts[0]).clip(max=0))
    fades = np.union1d(span[own < log_probs[starts[0] :].max(axis=1)], [*starts, len(log_probs)])
    ends = fades[np.searchsorted(fades, starts, "right")]

    words: list[Word] = []
    is_open = False
    times = zip(
        (starts * frame_s).round(4).tolist(), (ends * frame_s).round(4).tolist(), strict=True
    )
    for column, (start_s, end_s), peak in zip(columns, times, peaks.tolist(), strict=True):
        for place, piece in enumerate(labels[column].split(" ")):
            is_open &= place == 0
            if not piece:
                continue
            if not is_open:
                words.append(Word(piece, start_s, end_s, peak))
            elif _UNSPACED_BREAK.match(text := (word := words[-1]).text + piece, len(word.text)):
                words.append(Attached(piece, start_s, end_s, peak))
            else:
                confidence = min(word.confidence, peak)
                words[-1] = word._replace(text=text, end_s=end_s, confidence=confidence)
            is_open = True
    return tuple(words)
