"""Cut a long recording into overlapping windows for the acoustic model.

A wav2vec2 model gains from hearing more of one voice, but it normalises over all that it hears, so
a louder voice or another microphone in the same window costs words. Windows are therefore long,
except that they end in a pause across which the sound changes.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

WHOLE_S = 40
"""A recording up to this long is one window."""
# Lengths in steps of 20 ms.
_STEPS_A_SECOND = 50
_SHORTEST, _LONGEST = 60, 1000
_COMPARED = 100
_PAUSE = 40
_OVERLAP, _OVERLAP_AT_CHANGE = 50, 8
_PAUSE_DEPTH_DB = 18
_CHANGE_DB = 5.5
_BANDS = 12


class Window(NamedTuple):
    samples: np.ndarray
    start: int
    """Where in the recording the samples start: a multiple of the model's hop."""


def windows(pieces: Iterable[np.ndarray], sample_rate: int, hop: int) -> Iterator[Window]:
    """Holds one window and one piece at a time. `hop` is the model's samples a frame."""
    step = sample_rate // _STEPS_A_SECOND
    held, start, overlap = np.empty(0, np.float32), 0, 0
    needed = (_LONGEST + _COMPARED) * step
    for piece in pieces:
        held = np.concatenate([held, piece]) if len(held) else piece
        while len(held) > (needed if start else WHOLE_S * sample_rate):
            cut, overlap = _next_cut(held[:needed].reshape(-1, step), 2 * overlap + _SHORTEST)
            yield Window(held[: (cut + overlap) * step + 2 * hop], start)
            passed = (cut - overlap) * step // hop * hop
            held, start = held[passed:], start + passed
    yield Window(held, start)


def _next_cut(steps: np.ndarray, earliest: int) -> tuple[int, int]:
    """The step at which the window ends, and how far it and the next one reach across."""
    from scipy.signal import find_peaks  # slow to import, and a short clip does without

    power = np.abs(np.fft.rfft(steps * np.hanning(steps.shape[1]))) ** 2
    edges = np.unique(np.geomspace(2, power.shape[1] - 8, _BANDS + 1).astype(int))
    bands = 10 * np.log10(np.add.reduceat(power, edges, axis=1)[:, :-1] + 1e-8)
    quiet = -maximum_filter1d(np.sort(bands, axis=1)[:, -3:].mean(axis=1), _PAUSE)
    pauses = find_peaks(quiet, prominence=_PAUSE_DEPTH_DB)[0]
    pauses = pauses[(pauses >= earliest) & (pauses <= _LONGEST)]
    changes = np.array([_change(bands, pause) for pause in pauses])
    if (changes > _CHANGE_DB).any():
        # A change also shows at the pauses just before it, but less.
        is_near = pauses < pauses[changes > _CHANGE_DB][0] + _COMPARED
        return int(pauses[changes[is_near].argmax()]), _OVERLAP_AT_CHANGE
    return _LONGEST // 2 + int(quiet[_LONGEST // 2 : _LONGEST].argmax()), _OVERLAP


def _change(bands: np.ndarray, pause: int) -> float:
    """How much each band's floor and peak differ across a pause, in decibels."""
    sides = (bands[max(pause - _COMPARED, 0) : pause], bands[pause : pause + _COMPARED])
    before, after = (np.percentile(side, [15, 95], axis=0) for side in sides)
    return float(np.sqrt(np.mean((before - after) ** 2)))
