"""Each clip's emissions and a small copy of its sound, kept in a folder so that a run can go on."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from phomp.core import processes
from phomp.core.errors import PhompError
from phomp.core.paths import replacing
from phomp.core.progress import Progress
from phomp.speech.audio import save_mp3
from phomp.speech.corpus import Clip, Skipped, fingerprint, read_clips

if TYPE_CHECKING:
    from phomp.speech.listener import Listener


class Heard(NamedTuple):
    clip: Clip
    emissions: Path
    sound: Path

    def log_probs(self) -> np.ndarray:
        try:
            return np.load(self.emissions)
        except (OSError, ValueError, EOFError) as error:
            raise PhompError(f"{self.emissions} is damaged. Delete it and run again.") from error


def hear(
    clips: Sequence[Clip], listener: "Listener", folder: Path, progress: Progress, message: str
) -> tuple[list[Heard], list[Skipped]]:
    """Files are named after the recording's bytes and the model, so none can be stale."""
    heard, skipped = {}, []
    version = hashlib.sha256(listener.version.encode()).hexdigest()[:16]
    for clip in clips:
        progress(message, None)
        try:
            name = "-".join(map(str, fingerprint(clip)))
            heard[clip] = Heard(clip, folder / f"{name}-{version}.npy", folder / f"{name}.mp3")
        except PhompError as error:
            skipped.append(Skipped(clip.id, str(error)))
    own = {clip: heard[clip] for clip in processes.own_share(list(heard))}
    broken = dict(processes.gathered(list(_fill(own, listener, progress, message))))
    usable = {clip: each for clip, each in heard.items() if clip not in broken}
    # Machines that share no folder do not see each other's files.
    broken |= _fill(usable, listener, progress, message)
    return [each for clip, each in heard.items() if clip not in broken], [
        *skipped,
        *broken.values(),
    ]


def _fill(
    wanted: dict[Clip, Heard], listener: "Listener", progress: Progress, message: str
) -> Iterator[tuple[Clip, Skipped]]:
    """Make the files that are missing. Gives the clips that cannot be read."""
    missing = [c for c, to in wanted.items() if not (to.emissions.exists() and to.sound.exists())]
    sounds = read_clips(missing, listener.sample_rate, progress, message)
    for done, (clip, samples) in enumerate(sounds):
        if isinstance(samples, Skipped):
            yield clip, samples
            continue
        with replacing(wanted[clip].sound) as draft:
            save_mp3(draft, samples, listener.sample_rate)
        report = partial(_report, progress, message, done / len(missing))
        with replacing(wanted[clip].emissions) as draft:
            np.save(draft, listener.listen(samples, report).log_probs)


def _report(progress: Progress, message: str, share: float, *within_clip: object) -> None:
    progress(message, share)
