"""One step of CTC training, and a head's errors on clips that it has not seen."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import jiwer
import numpy as np
import torch
from torch import Tensor, nn

from phomp.core.fast_layers import has_bfloat16
from phomp.speech.adapt.augment import Augmenter
from phomp.speech.adapt.features import Example, FeatureFile
from phomp.speech.adapt.head import Head

BATCH_FRAMES = 600
_CONSISTENCY = 0.2
_ROWS_MULTIPLE = 128  # oneDNN compiles a kernel for each new shape


class Fit(NamedTuple):
    loss: float
    """Nats a character."""
    cer: float


class Learner:
    def __init__(self, head: Head, file: FeatureFile, weight_decay: float) -> None:
        self.head, self._file = head, file
        groups = [
            {"params": [p for p in head.parameters() if p.ndim > 1], "weight_decay": weight_decay},
            {"params": [p for p in head.parameters() if p.ndim == 1], "weight_decay": 0},
        ]
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self._in_bfloat16 = file.device.type == "cpu" and has_bfloat16()

    def step(self, batch: Sequence[Example], rate: float, augmenter: Augmenter | None) -> None:
        clips = [self.head.standardise(self._file.read(example)) for example in batch]
        clips = list(map(augmenter.vary, clips)) if augmenter else clips
        frames = list(map(len, clips))
        # End to end, without padding: the head sees only a few frames across each seam.
        states = nn.functional.pad(torch.cat(clips), (0, 0, 0, -sum(frames) % _ROWS_MULTIPLE))
        with torch.autocast("cpu", enabled=self._in_bfloat16):
            outputs = (
                [self.head(augmenter.corrupt(states), augmenter.dropout) for _ in range(2)]
                if augmenter
                else [self.head(states)]
            )
        views = [output[: sum(frames)] for output in outputs]
        loss = torch.stack([_ctc_loss(view.split(frames), batch) for view in views]).sum()
        if augmenter:
            # CR-CTC: each view of a batch learns what the other one hears.
            for view, other in (views, views[::-1]):
                gap = nn.functional.kl_div(view, other.detach(), reduction="sum", log_target=True)
                loss = loss + _CONSISTENCY * gap
        (loss / (len(views) * _characters(batch))).backward()
        nn.utils.clip_grad_norm_(self.head.parameters(), 1.0)
        for group in self._optimizer.param_groups:
            group["lr"] = rate
        self._optimizer.step()
        self._optimizer.zero_grad()


def batches(
    examples: Sequence[Example], frames: float, random: np.random.Generator
) -> Iterator[tuple[list[Example], float]]:
    """Shuffled batches of this many frames in all, each with the share that came before it."""
    order = (index for _ in count() for index in random.permutation(len(examples)))
    seen = 0
    while seen < frames:
        batch, start = [], seen
        while seen - start < BATCH_FRAMES:
            batch.append(examples[next(order)])
            seen += batch[-1].frames
        yield batch, start / frames


@torch.no_grad()
def fit(head: Head, file: FeatureFile, examples: Sequence[Example], labels: Sequence[str]) -> Fit:
    loss, said, heard = 0.0, [], []
    for example in examples:
        log_probs = head(head.standardise(file.read(example)))
        loss += float(_ctc_loss([log_probs], [example]))
        path = log_probs.argmax(dim=1).unique_consecutive().tolist()
        said.append("".join(labels[index] for index in example.labels))
        heard.append(" ".join("".join(labels[index] for index in path).split()))
    return Fit(loss / _characters(examples), 100 * jiwer.process_characters(said, heard).cer)


def _ctc_loss(log_probs: Sequence[Tensor], examples: Sequence[Example]) -> Tensor:
    # On the CPU, since Apple's GPUs lack it. A copy sped up past its text counts for nothing.
    return nn.functional.ctc_loss(
        nn.utils.rnn.pad_sequence(list(log_probs)).cpu(),
        torch.tensor([index for example in examples for index in example.labels]),
        torch.tensor([len(clip) for clip in log_probs]),
        torch.tensor([len(example.labels) for example in examples]),
        reduction="sum",
        zero_infinity=True,
    )


def _characters(examples: Sequence[Example]) -> int:
    return sum(len(example.labels) for example in examples)
