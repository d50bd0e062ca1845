"""The sound of clips."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from phomp.core.errors import PhompError
from phomp.core.progress import Progress, silent
from phomp.speech.adaptation_record import Fingerprint
from phomp.speech.audio import cut_stretch, read_audio
from phomp.speech.corpus.records import Clip, Skipped


def read_clips(
    clips: Sequence[Clip], sample_rate: int, progress: Progress = silent, message: str = ""
) -> Iterator[tuple[Clip, np.ndarray | Skipped]]:
    """Each clip with its samples, or why it has none. A recording's stretches come together."""
    by_recording = defaultdict(list)
    for clip in clips:
        by_recording[clip.path].append(clip)
    done = 0

    def report(*within_recording: object) -> None:
        progress(message, done / len(clips))

    for its_clips in by_recording.values():
        for each in _parts(its_clips, sample_rate, report):
            report()
            yield each
            done += 1


def fingerprint(clip: Clip) -> Fingerprint:
    return Fingerprint(file_digest(clip.path)[:32], clip.start_s or 0.0, clip.end_s)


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


def _parts(
    clips: list[Clip], sample_rate: int, progress: Progress
) -> Iterator[tuple[Clip, np.ndarray | Skipped]]:
    """Of one recording, which is freed before the next is read."""
    try:
        samples = read_audio(clips[0].path, sample_rate, progress=progress)
    except PhompError as error:
        return iter([(clip, Skipped(clip.id, str(error))) for clip in clips])
    return ((clip, _part(clip, samples, sample_rate)) for clip in clips)


def _part(clip: Clip, samples: np.ndarray, sample_rate: int) -> np.ndarray | Skipped:
    if clip.start_s is None:
        return samples
    try:
        return cut_stretch(samples, sample_rate, clip.start_s, clip.end_s)
    except PhompError as error:
        return Skipped(clip.id, str(error))
