"""Variations of a few clips, which keep a head from learning them by heart."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.signal import resample_poly
from torch import Tensor

from phomp.speech.adapt.features import Example, FeatureFile
from phomp.speech.adapt.head import Head

_SPEED_RANGE = 0.22
_STRETCH = 0.2
_VOICE_SHIFT = 0.7
_CROSSTALK = 0.7
_MASKED_SHARE = 0.12
_INPUT_DROPOUT, _HIDDEN_DROPOUT = 0.4, 0.15
_MASKS = 2048


def at_other_speeds(
    samples: np.ndarray, copies: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Slower and deeper to faster and higher: one copy from each equal part of the range."""
    for place in (np.arange(copies) + random.random(copies)) / copies:
        percent = round(100 * np.exp(_SPEED_RANGE * (2 * place - 1)))
        yield resample_poly(samples, percent, 100).astype(np.float32)


class Augmenter:
    """Changes features, shape (frames, width), after the encoder, where variety costs little."""

    def __init__(
        self,
        file: FeatureFile,
        examples: Sequence[Example],
        head: Head,
        random: np.random.Generator,
    ) -> None:
        self._file, self._examples, self._head, self._random = file, examples, head, random
        self._masks: dict[tuple[int, float], Tensor] = {}

    def vary(self, states: Tensor) -> Tensor:
        """One clip at another pace, moved by the difference between two other clips' voices."""
        frames = round(len(states) * self._random.uniform(1 - _STRETCH, 1 + _STRETCH))
        stretched = states[np.linspace(0, len(states) - 1, frames).round().astype(int)]
        return stretched + _VOICE_SHIFT * (self._any().mean(dim=0) - self._any().mean(dim=0))

    def corrupt(self, states: Tensor) -> Tensor:
        """Other clips mixed in, pairs of frames masked, and dropout. Time is left as it is."""
        others: list[Tensor] = []
        while sum(map(len, others)) < len(states):
            others.append(self._any())
        mixed = states.add(
            torch.cat(others)[: len(states)], alpha=_CROSSTALK * self._random.random()
        )
        starts = self._random.random(len(states)) < _MASKED_SHARE / 2
        mixed[np.flatnonzero(starts | np.roll(starts, 1))] = 0
        return self.dropout(mixed, _INPUT_DROPOUT)

    def dropout(self, states: Tensor, share: float = _HIDDEN_DROPOUT) -> Tensor:
        """Each frame takes a mask from a stock: on a CPU, new ones cost as much as the head."""
        key = (states.shape[1], share)
        if key not in self._masks:
            kept = self._random.random((_MASKS, states.shape[1])) >= share
            self._masks[key] = torch.from_numpy(kept / (1 - share)).to(states)
        drawn = torch.from_numpy(self._random.integers(_MASKS, size=len(states)))
        return states * self._masks[key].index_select(0, drawn.to(states.device))

    def _any(self) -> Tensor:
        example = self._examples[int(self._random.integers(len(self._examples)))]
        return self._head.standardise(self._file.read(example))
