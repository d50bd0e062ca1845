"""Each clip's emissions and a small copy of its sound, kept in a folder so that a run can go on."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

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
            name = fingerprint(clip)
            heard[clip] = Heard(clip, folder / f"{name}-{version}.npy", folder / f"{name}.mp3")
        except PhompError as error:
            skipped.append(Skipped(clip.id, str(error)))
    missing = [
        c for c, each in heard.items() if not (each.emissions.exists() and each.sound.exists())
    ]
    total = len(heard)
    for done, (clip, samples) in enumerate(
        read_clips(missing, listener.sample_rate), total - len(missing)
    ):
        progress(message, done / total)
        if isinstance(samples, Skipped):
            skipped.append(samples)
            del heard[clip]
            continue
        with replacing(heard[clip].sound) as draft:
            save_mp3(draft, samples, listener.sample_rate)
        with replacing(heard[clip].emissions) as draft:
            np.save(draft, listener.listen(samples).log_probs)
    return list(heard.values()), skipped
