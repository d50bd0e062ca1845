"""Batches of passages, one a row after the start token, which is how the Scorer reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Self

import numpy as np
import torch
from tokenizers import Tokenizer

from phomp.core.progress import Progress, silent
from phomp.symbolism.pretraining.settings import Unit
from phomp.symbolism.pretraining.vocabulary import START_ID, as_read

PADDING = -100  # the target that cross_entropy ignores
_PASSAGES_AT_ONCE = 4096
_WIDTH_MULTIPLE = 4  # oneDNN compiles its kernels anew for each shape


@dataclass(frozen=True)
class Rows:
    """Token sequences as stretches of one array. A batch is an array of their numbers."""

    tokens: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def encode(
        cls, passages: Sequence[str], tokenizer: Tokenizer, unit: Unit, progress: Progress = silent
    ) -> Self:
        tokenizer.encode_special_tokens = True
        chunks = []
        lengths: list[int] = []
        for start in range(0, len(passages), _PASSAGES_AT_ONCE):
            progress("Tokenizing", start / len(passages))
            texts = list(as_read(passages[start : start + _PASSAGES_AT_ONCE], unit))
            ids = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
            chunks.append(np.fromiter(chain.from_iterable(ids), np.int32))
            lengths.extend(map(len, ids))
        return cls(np.concatenate(chunks), np.cumsum([0, *lengths[:-1]]), np.array(lengths))

    def cut(self, longest: int) -> "Rows":
        """The same tokens, with a longer row continued in further rows."""
        parts = -(-self.lengths // longest)
        done = longest * (np.arange(parts.sum()) - np.repeat(parts.cumsum() - parts, parts))
        left = np.repeat(self.lengths, parts) - done
        return Rows(self.tokens, np.repeat(self.starts, parts) + done, np.minimum(left, longest))

    def batches(self, batch_tokens: int, seed: Sequence[int]) -> list[np.ndarray]:
        """One pass, shuffled. Rows of like length go together, so little is padding."""
        random = np.random.default_rng(seed)
        order = random.permutation(len(self.lengths))
        widths = padded_width(self.lengths[order])
        batches = []
        for width in np.unique(widths):
            rows, size = order[widths == width], max(1, batch_tokens // width)
            batches.extend(np.split(rows, range(size, len(rows), size)))
        return [batches[index] for index in random.permutation(len(batches))]

    def endless_batches(self, batch_tokens: int, seed: int, skip: int) -> Iterator[np.ndarray]:
        passes = (self.batches(batch_tokens, (seed, number)) for number in count())
        return islice(chain.from_iterable(passes), skip, None)

    def count_targets(self, batch: np.ndarray) -> int:
        """Each row's tokens, and its end."""
        return int(self.lengths[batch].sum()) + len(batch)

    def tensors(self, batch: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """Inputs and targets, shape (rows, width). An empty batch gives one row of padding."""
        width = padded_width(self.lengths[batch].max(initial=0))
        inputs = np.full((max(1, len(batch)), width), START_ID, np.int64)
        targets = np.full_like(inputs, PADDING)
        for row, number in enumerate(batch):
            start, length = self.starts[number], self.lengths[number]
            inputs[row, 1 : length + 1] = targets[row, :length] = self.tokens[start:][:length]
            targets[row, length] = START_ID
        return torch.from_numpy(inputs), torch.from_numpy(targets)


def padded_width(lengths: np.ndarray) -> np.ndarray:
    """Room for the start token and this many more."""
    return (lengths // _WIDTH_MULTIPLE + 1) * _WIDTH_MULTIPLE
