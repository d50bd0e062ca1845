"""Read any recording as mono samples."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath, existing_file
from phomp.core.progress import Progress, silent
from phomp.speech.options import MAX_MINUTES

MIN_DURATION_S = 0.1
_SILENCE = 2e-4  # peak to peak: a few steps of 16-bit audio
_OVERHANG_S = 0.25  # programs disagree a little on the length of a compressed recording
_QUICK_MP3 = {"compression_level": "7"}
# Tags, the seams of MP3 files joined end to end, and the end of a recording that was cut off.
_BAD_PACKETS_FORGIVEN, _BAD_SHARE_FORGIVEN = 2, 0.02
_LOWEST_RATE = 1000  # below any speech; a packet would grow without bound as it is resampled


class Recording(NamedTuple):
    """Mono float32 samples that need not all be in memory."""

    length: int
    opening: np.ndarray
    """All the samples, or the first minutes of a long recording."""
    pieces: Callable[[], Iterable[np.ndarray]]

    @classmethod
    def of(cls, samples: np.ndarray) -> "Recording":
        return cls(len(samples), samples, lambda: [samples])


def read_audio(
    path: StrPath, sample_rate: int, max_minutes: float = MAX_MINUTES, progress: Progress = silent
) -> np.ndarray:
    """Float32 samples of a file's first sound track, with its channels mixed."""
    return open_recording(path, sample_rate, max_minutes, math.inf, progress).opening


def open_recording(
    path: StrPath,
    sample_rate: int,
    max_minutes: float = MAX_MINUTES,
    held_minutes: float = 5,
    progress: Progress = silent,
) -> Recording:
    """Check a whole file first, so that a fault at its end costs no acoustic pass."""
    file = existing_file(path)
    held, length, extremes = [np.empty(0, np.float32)], 0, []
    for piece in _decoded(file, sample_rate):
        progress("Reading the recording", None)
        if length < held_minutes * 60 * sample_rate:
            held.append(piece)
        length += len(piece)
        extremes += [piece.min(), piece.max()]
        if length > max_minutes * 60 * sample_rate:
            raise PhompError(
                f"{file.name} is longer than the limit of {max_minutes:g} minutes. Cut it up."
            )
    _check(length, np.array(extremes), sample_rate, file.name)
    opening = np.concatenate(held)
    if len(opening) == length:
        return Recording.of(opening)
    return Recording(length, opening, partial(_decoded, file, sample_rate))


def stated_duration_s(file: Path) -> float | None:
    """From the header alone, which a browser's recording leaves empty."""
    with suppress(PhompError), _opened(file) as container:
        return container.duration and container.duration / av.time_base
    return None


def _decoded(file: Path, sample_rate: int) -> Iterator[np.ndarray]:
    if file.stat().st_size:
        with _opened(file) as container:
            yield from _resampled(container, sample_rate, file.name)


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    name = file.name
    try:
        # A playlist would otherwise make FFmpeg open the files and addresses that it names.
        with (
            file.open("rb") as stream,
            av.open(stream, "r", container_options={"protocol_whitelist": "none"}) as container,
        ):
            if not container.streams.audio:
                raise PhompError(f"{name} has no sound track. Choose a recording.")
            yield container
    except PhompError:
        raise
    except (av.FFmpegError, OSError, ValueError) as error:
        raise PhompError(
            f"{name} is damaged or is not audio. Record it again, or save it as WAV or MP3."
        ) from error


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
    _check(len(stretch), stretch, sample_rate, "The stretch")
    return stretch.copy()


def save_mp3(path: Path, samples: np.ndarray, sample_rate: int) -> None:
    """A small copy that any browser plays."""
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate = sample_rate
    with av.open(str(path), "w", "mp3") as container:
        stream = container.add_stream("mp3", 16_000, _QUICK_MP3, layout="mono", bit_rate=24_000)
        container.mux([*stream.encode(frame), *stream.encode(None)])


def _resampled(container: Any, sample_rate: int, name: str) -> Iterator[np.ndarray]:
    # Files that were joined end to end may differ in each of these.
    parts = groupby(_frames(container), lambda f: (f.sample_rate, f.format.name, f.layout.name))
    for (rate, _, _), frames in parts:
        if rate < _LOWEST_RATE:
            raise PhompError(f"{name} has {rate} samples a second: too few for speech.")
        resampler = av.AudioResampler("flt", None, sample_rate, frame_size=sample_rate)
        for frame in chain(frames, [None]):
            yield from map(_mixed, resampler.resample(frame))


def _frames(container: Any) -> Iterator[av.AudioFrame]:
    bad_packets = 0
    for packets, packet in enumerate(container.demux(container.streams.audio[0])):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            bad_packets += 1
            if bad_packets > _BAD_PACKETS_FORGIVEN + _BAD_SHARE_FORGIVEN * packets:
                raise


def _mixed(frame: av.AudioFrame) -> np.ndarray:
    """The channels' mean, or the loudest where they cancel. FFmpeg would drop the fourth of six."""
    channels = frame.to_ndarray().reshape(frame.samples, -1).T.copy()
    if len(channels) == 1:
        return channels[0]
    total, powers = channels.sum(axis=0), np.square(channels).sum(axis=1)
    cancels = np.square(total).sum() < powers.sum() / 2
    return channels[powers.argmax()] if cancels else total / len(channels)


def _check(length: int, extremes: np.ndarray, sample_rate: int, name: str) -> None:
    if not length:
        raise PhompError(f"{name} is empty. Record a sentence or choose another file.")
    if length < MIN_DURATION_S * sample_rate:
        raise PhompError(
            f"{name} is too short to hold a word. It needs {MIN_DURATION_S} s or more."
        )
    spread = np.ptp(extremes)
    if not np.isfinite(spread):
        raise PhompError(f"{name} is damaged: some samples are not numbers. Export it again.")
    if spread < _SILENCE:
        raise PhompError(f"{name} is silent. Check the microphone and record again.")
