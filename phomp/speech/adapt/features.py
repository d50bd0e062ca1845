"""The encoder's features, kept on disk so that memory does not grow with the corpus."""

from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

import torch
from torch import Tensor


class Example(NamedTuple):
    offset: int
    frames: int
    width: int
    labels: list[int]


class FeatureFile:
    def __init__(self, file: IO[bytes], device: torch.device) -> None:
        self._file, self.device = file, device

    def add(self, features: Tensor, labels: list[int]) -> Example:
        """Store features of shape (frames, width), in bfloat16."""
        offset = self._file.seek(0, 2)
        self._file.write(features.bfloat16().cpu().view(torch.uint8).numpy().tobytes())
        return Example(offset, features.shape[0], features.shape[1], labels)

    def read(self, example: Example) -> Tensor:
        self._file.seek(example.offset)
        stored = bytearray(self._file.read(2 * example.frames * example.width))
        return (
            torch.frombuffer(stored, dtype=torch.bfloat16).view(-1, example.width).to(self.device)
        )

    def moments(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """Each channel's mean and standard deviation."""
        sums = sum(self._power_sums(examples), torch.zeros(1, device=self.device))
        mean, square = sums / sum(example.frames for example in examples)
        return mean, (square - mean**2).clamp(min=1e-8).sqrt()

    def _power_sums(self, examples: Sequence[Example]) -> Iterator[Tensor]:
        for example in examples:
            features = self.read(example).float()
            yield torch.stack([features.sum(dim=0), features.square().sum(dim=0)])
