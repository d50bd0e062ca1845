"""A corpus and its clips."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

Split = Literal["train", "dev", "test"]


@dataclass(frozen=True)
class Clip:
    """A transcribed recording, or a stretch of one."""

    id: str
    """Unique in its corpus: the listed path, with "#start-end" for a stretch."""
    path: Path
    sentence: str
    speaker: str = ""
    split: Split = "train"
    start_s: float | None = None
    end_s: float | None = None


class Skipped(NamedTuple):
    name: str
    reason: str


@dataclass(frozen=True)
class Corpus:
    name: str
    clips: tuple[Clip, ...]
    skipped: tuple[Skipped, ...]
    has_own_split: bool
    """False where the split is seeded, into train and dev."""
    note: str
    """For the user: how it was read and split."""

    def split(self, name: str) -> list[Clip]:
        return [clip for clip in self.clips if clip.split == name]


class Listed(NamedTuple):
    """A clip as its source gives it, with its split as the source spells it."""

    clip: Clip
    split_label: str


class Reading(NamedTuple):
    """What a corpus's tables or transcripts hold, with notes for the user."""

    found: list[Listed | Skipped]
    notes: list[str]
    code_page: str | None

    @property
    def has_clips(self) -> bool:
        return any(isinstance(each, Listed) and each.clip.sentence for each in self.found)


def stretch_id(recording: str, start_s: float | None, end_s: float | None) -> str:
    """
    >>> stretch_id("story.wav", 1.5, 12.0004), stretch_id("story.wav", None, None)
    ('story.wav#1.5-12', 'story.wav')
    """
    if start_s is None:
        return recording
    start, end = ("" if time is None else f"{round(time, 3):.10g}" for time in (start_s, end_s))
    return f"{recording}#{start}-{end}"
