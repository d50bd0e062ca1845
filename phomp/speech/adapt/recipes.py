"""The two ways to train a head: ours, and the n-gram paper's."""

import math
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from itertools import accumulate
from typing import NamedTuple, cast

import numpy as np
import torch
from scipy.ndimage import convolve1d
from torch.optim import swa_utils

from phomp.core.progress import Progress
from phomp.speech.adapt.augment import Augmenter, at_other_speeds
from phomp.speech.adapt.encoder import Encoder
from phomp.speech.adapt.features import Example, FeatureFile
from phomp.speech.adapt.head import Head
from phomp.speech.adapt.learner import BATCH_FRAMES, Fit, Learner, batches, fit
from phomp.speech.adapt.material import Material
from phomp.speech.adapt.settings import Effort
from phomp.speech.corpus import Clip, split_clips

_HELD_OUT_SHARE, _HELD_OUT_S = 0.15, 300
_PROBED_LAYERS, _PROBED_S, _LONG_CLIP_S = 12, 240, 30
_PROBE_RATE, _PROBE_WEIGHT_DECAY = 4e-3, 1.5
_SHARED_PROBE = 4  # times as long as each layer's own
_CONVOLUTIONS = 3
_RATE, _WEIGHT_DECAY, _WARM_UP_STEPS = 5e-3, 0.7, 20
_CHECKS, _PATIENCE = 10, 3
_COOLING = 0.4  # of all training
_PAPER_EPOCHS, _PAPER_RATE, _PAPER_WARM_UP_STEPS = 10, 3e-4, 100
_PAPER_BATCH = 8  # transformers' default; the paper gives none


class Trained(NamedTuple):
    head: Head
    layer: int
    steps: int
    held_out_cer: float | None


class Trainer:
    def __init__(
        self, material: Material, encoder: Encoder, file: FeatureFile, seed: int, progress: Progress
    ) -> None:
        self._material, self._encoder, self._file = material, encoder, file
        self._seed, self._progress = seed, progress
        self._random = np.random.default_rng(seed)

    def as_in_the_paper(self) -> Trained:
        """Section 3.2: a linear layer on the encoder's last, with nothing chosen or varied."""
        layer = self._encoder.depth
        examples = [each[0] for each in self._listen(layer, copies=0).values()]
        width = examples[0].width
        as_given = (torch.zeros(width), torch.ones(width))
        head = self._new_head(as_given, convolutions=0).to(self._file.device)
        torch.nn.init.zeros_(head.output.bias)
        learner = Learner(head, self._file, weight_decay=0)
        steps = [
            order[start : start + _PAPER_BATCH]
            for order in (self._random.permutation(len(examples)) for _ in range(_PAPER_EPOCHS))
            for start in range(0, len(order), _PAPER_BATCH)
        ]
        for step, indices in enumerate(steps):
            self._progress("Training", step / len(steps))
            decay = (len(steps) - step) / max(1, len(steps) - _PAPER_WARM_UP_STEPS)
            share = step / _PAPER_WARM_UP_STEPS if step < _PAPER_WARM_UP_STEPS else decay
            learner.step([examples[index] for index in indices], _PAPER_RATE * share, None)
        return Trained(head, layer, len(steps), None)

    def by_default(self, effort: Effort) -> Trained:
        """Train until held-out clips gain no more, then cool down on all clips."""
        clips, duration_s = self._material.clips, sum(self._material.durations_s.values())
        share = min(_HELD_OUT_SHARE, _HELD_OUT_S / duration_s)
        rest, held_out = split_clips(clips, share, self._seed)
        layer = self._choose_layer(rest, held_out, effort)
        versions = self._listen(layer, min(effort.copies, int(effort.copied_s / duration_s)))
        frames = effort.epochs * sum(each[0].frames for each in versions.values())
        frames = min(max(frames, effort.min_frames), effort.max_frames)

        head = self._new_head(self._file.moments([versions[c][0] for c in rest]), _CONVOLUTIONS)
        learner = Learner(head, self._file, _WEIGHT_DECAY)
        # At a constant rate the weights jitter; their average shows what cooling would give.
        average = swa_utils.AveragedModel(head, multi_avg_fn=swa_utils.get_ema_multi_avg_fn(0.97))
        examples = [example for clip in rest for example in versions[clip]]
        checked = [versions[clip][0] for clip in held_out]
        augmenter = Augmenter(self._file, examples, head, self._random)
        fits: list[Fit] = []
        steps = 0
        while len(fits) < _CHECKS and not has_stalled(fits):
            for batch, done in batches(examples, frames * (1 - _COOLING) / _CHECKS, self._random):
                self._progress("Training", (len(fits) + done) / _CHECKS)
                steps += 1
                learner.step(batch, _RATE * min(steps / _WARM_UP_STEPS, 1), augmenter)
                average.update_parameters(head)
            fits.append(fit(cast(Head, average.module), self._file, checked, self._material.labels))

        examples = [example for each in versions.values() for example in each]
        for batch, done in batches(examples, frames * _COOLING * len(fits) / _CHECKS, self._random):
            self._progress("Finishing the training", done)
            steps += 1
            learner.step(batch, _RATE * (1 - done), augmenter)
        return Trained(head, layer, steps, fits[-1].cer)

    def _choose_layer(self, rest: list[Clip], held_out: list[Clip], effort: Effort) -> int:
        """The layer whose linear probe has the least loss on held-out clips."""
        depth = self._encoder.depth
        layers = sorted(range(depth, 0, -math.ceil(depth / _PROBED_LAYERS)))
        taught, checked = self._sample(rest), self._sample(held_out)
        heard = {
            clip: [self._file.add(each, labels) for each in self._encoder.hear(samples, layers)]
            for clip, samples, labels in self._material.read(
                taught + checked, "Listening with every layer", self._progress
            )
        }
        # Probes that start apart settle on different alignments, which matter more than the layer.
        mixed = [example for clip in taught for example in heard[clip]]
        start = self._new_head(self._file.moments(mixed), convolutions=0)
        self._train_probe(start, mixed, _SHARED_PROBE * effort.probe_frames, "Training a probe")
        losses = []
        for index, layer in enumerate(layers):
            examples, probe = [heard[clip][index] for clip in taught], deepcopy(start)
            probe.mean, probe.spread = self._file.moments(examples)
            self._train_probe(probe, examples, effort.probe_frames, f"Trying layer {layer}")
            unseen = [heard[clip][index] for clip in checked]
            losses.append(fit(probe, self._file, unseen, self._material.labels).loss)
        # Neighbouring layers are alike, so each steadies the other's figure.
        return layers[convolve1d(losses, [1, 2, 1], mode="nearest").argmin()]

    def _train_probe(self, probe: Head, examples: list[Example], frames: int, message: str) -> None:
        learner = Learner(probe, self._file, _PROBE_WEIGHT_DECAY)
        # A long clip fills several batches' worth of frames, and still makes only one step.
        longer = np.clip(np.mean([each.frames for each in examples]) / BATCH_FRAMES, 1, 4)
        # The same batches for every layer.
        for batch, done in batches(examples, frames * longer, np.random.default_rng(self._seed)):
            self._progress(message, done)
            learner.step(batch, _PROBE_RATE * (1 - done), None)

    def _listen(self, layer: int, copies: int) -> dict[Clip, list[Example]]:
        """Each clip's features as recorded, then at other speeds."""
        self._encoder.keep(layer)
        clips, heard = self._material.clips, defaultdict(list)
        for clip, samples, labels in self._material.read(clips, "Listening", self._progress):
            for version in (samples, *at_other_speeds(samples, copies, self._random)):
                heard[clip].append(self._file.add(self._encoder.hear(version, [layer])[0], labels))
                self._progress("Listening", (len(heard) - 1) / len(clips))
        return heard

    def _sample(self, clips: list[Clip]) -> list[Clip]:
        """A few minutes of clips, long ones only for lack of others."""
        drawn = [clips[index] for index in self._random.permutation(len(clips))]
        drawn.sort(key=lambda clip: self._material.durations_s[clip] > _LONG_CLIP_S)
        starts_s = accumulate((self._material.durations_s[clip] for clip in drawn), initial=0.0)
        return [clip for clip, start_s in zip(drawn, starts_s, strict=False) if start_s < _PROBED_S]

    def _new_head(self, moments: tuple[torch.Tensor, torch.Tensor], convolutions: int) -> Head:
        random = torch.Generator().manual_seed(self._seed)
        return Head(moments, len(self._material.labels), convolutions, random)


def has_stalled(fits: Sequence[Fit]) -> bool:
    """Whether the last few checks set no record. On few clips, either measure alone is noisy.

    >>> has_stalled([Fit(1.0, 30), Fit(1.1, 31), Fit(1.2, 29), Fit(1.3, 30)])
    False
    >>> has_stalled([Fit(1.0, 30), Fit(1.1, 31), Fit(1.2, 30), Fit(1.3, 30)])
    True
    """
    return bool(fits and np.argmin(fits, axis=0).max() < len(fits) - _PATIENCE)
