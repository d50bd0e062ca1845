"""Read any recording as mono samples."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath, existing_file

MAX_MINUTES = 180
MIN_DURATION_S = 0.1
_SILENCE = 2e-4  # peak to peak: a few steps of 16-bit audio
_OVERHANG_S = 0.25  # programs disagree a little on the length of a compressed recording
_BAD_PACKETS_FORGIVEN = 2  # tags, and the last packet of a recording that was cut off


def read_audio(path: StrPath, sample_rate: int, max_minutes: float = MAX_MINUTES) -> np.ndarray:
    """Float32 samples of a file's first sound track, with its channels mixed."""
    file = existing_file(path)
    name, pieces, length = file.name, [], 0
    if not file.stat().st_size:
        return _checked(np.empty(0), sample_rate, name)
    try:
        # A playlist would otherwise make FFmpeg open the files and addresses that it names.
        with (
            file.open("rb") as stream,
            av.open(stream, "r", container_options={"protocol_whitelist": "none"}) as container,
        ):
            if not container.streams.audio:
                raise PhompError(f"{name} has no sound track. Choose a recording.")
            for piece in _resampled(container, sample_rate):
                pieces.append(piece)
                length += len(piece)
                if length > max_minutes * 60 * sample_rate:
                    raise PhompError(
                        f"{name} is longer than the limit of {max_minutes:g} minutes. Cut it up."
                    )
    except PhompError:
        raise
    except (av.FFmpegError, OSError, ValueError) as error:
        raise PhompError(
            f"{name} is damaged or is not audio. Record it again, or save it as WAV or MP3."
        ) from error
    return _checked(np.concatenate(pieces or [np.empty(0)]), sample_rate, name)


def cut_stretch(
    samples: np.ndarray, sample_rate: int, start_s: float, end_s: float | None
) -> np.ndarray:
    """A copy of part of a recording, checked as a whole one is; without an end, all the rest."""
    duration_s = len(samples) / sample_rate
    end_s = duration_s if end_s is None else end_s
    if start_s >= duration_s or end_s > duration_s + _OVERHANG_S:
        raise PhompError(
            f"The recording ends at {duration_s:.1f} s, before this stretch does. "
            "Check that its times are in seconds and belong to this recording."
        )
    stretch = samples[round(start_s * sample_rate) : round(end_s * sample_rate)]
    return _checked(stretch.copy(), sample_rate, "The stretch")


def _resampled(container: Any, sample_rate: int) -> Iterator[np.ndarray]:
    resampler = av.AudioResampler("flt", "mono", sample_rate)
    bad_packets = 0
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            if (bad_packets := bad_packets + 1) > _BAD_PACKETS_FORGIVEN:
                raise
            continue
        for frame in frames:
            yield from (each.to_ndarray()[0] for each in resampler.resample(frame))
    yield from (each.to_ndarray()[0] for each in resampler.resample(None))


def _checked(samples: np.ndarray, sample_rate: int, name: str) -> np.ndarray:
    if not len(samples):
        raise PhompError(f"{name} is empty. Record a sentence or choose another file.")
    if len(samples) < MIN_DURATION_S * sample_rate:
        raise PhompError(f"{name} is too short to hold a word. Record for a second or more.")
    spread = np.ptp(samples)
    if not np.isfinite(spread):
        raise PhompError(f"{name} is damaged: some samples are not numbers. Export it again.")
    if spread < _SILENCE:
        raise PhompError(f"{name} is silent. Check the microphone and record again.")
    return samples
