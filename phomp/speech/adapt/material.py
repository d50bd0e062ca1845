"""The clips that can teach a head, with their transcripts as labels."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from phomp.core.errors import PhompError
from phomp.core.progress import Progress
from phomp.speech.adapt.encoder import Encoder
from phomp.speech.adapt.spelling import labels_for
from phomp.speech.corpus import Clip, Corpus, Skipped, read_clips
from phomp.speech.normalize import Alphabet

MAX_CLIP_MINUTES = 5  # the loss needs memory for frames × letters
MIN_CLIPS = 3
_FAULTS_NAMED = 5


class Material:
    """A corpus's training split. Every recording is read once, to find those that cannot serve."""

    def __init__(
        self, corpus: Corpus, encoder: Encoder, paper_cleanup: bool, progress: Progress
    ) -> None:
        self._sample_rate = encoder.sample_rate
        self.skipped = list(corpus.skipped)
        self.durations_s: dict[Clip, float] = {}
        listed = corpus.split("train")
        alphabet = Alphabet(labels_for([c.sentence for c in listed], as_written=paper_cleanup))
        message = "Checking the recordings"
        for clip, samples in read_clips(listed, self._sample_rate, progress, message):
            if isinstance(samples, Skipped):
                self.skipped.append(samples)
            elif fault := _fault(alphabet.normalize(clip.sentence), samples, encoder):
                self.skipped.append(Skipped(clip.id, fault))
            else:
                self.durations_s[clip] = len(samples) / self._sample_rate
        self.clips = list(self.durations_s)
        require_enough(corpus.name, self.clips, self.skipped)
        self.labels = labels_for([c.sentence for c in self.clips], as_written=paper_cleanup)
        self._alphabet = Alphabet(self.labels)
        self._indices = {label: index for index, label in enumerate(self.labels)}

    def read(
        self, clips: Sequence[Clip], message: str, progress: Progress
    ) -> Iterator[tuple[Clip, np.ndarray, list[int]]]:
        """Each clip with its samples and its labels."""
        for clip, samples in read_clips(clips, self._sample_rate, progress, message):
            if isinstance(samples, Skipped):
                raise PhompError(f"{clip.id} changed during the run. {samples.reason}")
            text = self._alphabet.normalize(clip.sentence)
            yield clip, samples, [self._indices[char] for char in text]


def require_enough(name: str, clips: Sequence[Clip], skipped: Sequence[Skipped]) -> None:
    if len(clips) < MIN_CLIPS:
        problem = (
            f"Adapting needs {MIN_CLIPS} usable clips or more in the train split, "
            f"and {name} has {len(clips)}. Add transcribed recordings."
        )
        faults = [f"{clip}: {reason}" for clip, reason in skipped[:_FAULTS_NAMED]]
        raise PhompError("\n".join([problem, *faults]))


def _fault(text: str, samples: np.ndarray, encoder: Encoder) -> str | None:
    duration_s = len(samples) / encoder.sample_rate
    if not text:
        return "Its transcript has no letters. Write what was said."
    if duration_s > 60 * MAX_CLIP_MINUTES:
        return f"It is longer than {MAX_CLIP_MINUTES} minutes. Cut it into sentences."
    # A doubled letter needs a blank frame in the middle.
    if encoder.frames(samples) < len(text) + sum(a == b for a, b in pairwise(text)):
        return (
            f"{duration_s:.1f} s is too short for {len(text):,} characters. "
            "Check that the transcript belongs to it."
        )
    return None
