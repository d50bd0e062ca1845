"""The sound of clips."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from phomp.core.errors import PhompError
from phomp.speech.audio import cut_stretch, read_audio
from phomp.speech.corpus.records import Clip, Skipped, stretch_id


def read_clips(
    clips: Iterable[Clip], sample_rate: int
) -> Iterator[tuple[Clip, np.ndarray | Skipped]]:
    """Each clip with its samples, or why it has none. A recording's stretches come together."""
    by_recording = defaultdict(list)
    for clip in clips:
        by_recording[clip.path].append(clip)
    for path, its_clips in by_recording.items():
        try:
            samples = read_audio(path, sample_rate)
        except PhompError as error:
            yield from ((clip, Skipped(clip.id, str(error))) for clip in its_clips)
        else:
            yield from ((clip, _part(clip, samples, sample_rate)) for clip in its_clips)


def fingerprint(clip: Clip) -> str:
    """A hash of the recording's bytes and the stretch: the same under any name or folder."""
    recording = stretch_id(file_digest(clip.path), clip.start_s, clip.end_s)
    return hashlib.sha256(recording.encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    try:
        status = path.stat()
        return _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError as error:
        raise PhompError(f"Cannot read {path.name}: {error.strerror}. Check the file.") from error


@lru_cache(maxsize=4096)  # a long recording is hashed once for all its stretches
def _digest(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _part(clip: Clip, samples: np.ndarray, sample_rate: int) -> np.ndarray | Skipped:
    if clip.start_s is None:
        return samples
    try:
        return cut_stretch(samples, sample_rate, clip.start_s, clip.end_s)
    except PhompError as error:
        return Skipped(clip.id, str(error))
