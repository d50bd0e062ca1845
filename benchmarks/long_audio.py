"""WER of the English clips in float32, in the default precision, and joined into one recording.

Usage: python -m benchmarks.long_audio DATA [TIMES]
The recording holds all clips TIMES times (3 by default, which is over an hour).
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile

import phomp
from benchmarks.speech_sets import english, english_corpora
from phomp.speech.corpus import read_clips
from phomp.speech.error_rates import error_rates

data, times = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 3
transcriber = phomp.Transcriber()


def report(title, references, heard):
    rates = {name: error_rates(references, [each[name] for each in heard])[0] for name in heard[0]}
    print(
        f"{title:22}", *(f"{name} {wer:.2f}" for name, wer in rates.items()), sep="  ", flush=True
    )


def watch(*_):
    memory.append(psutil.Process().memory_info().rss / 1e6)


for precision in ("float32", "auto"):
    sets = list(english(data, precision))
    references = [text for speech in sets for text in speech.references]
    heard = [transcriber.lineup.texts(clip) for speech in sets for clip in speech.clips]
    report(f"one by one, {precision}", references, heard)

with tempfile.TemporaryDirectory() as folder:
    clips, memory = [clip for corpus in english_corpora(data) for clip in corpus.clips], []
    with soundfile.SoundFile(file := f"{folder}/long.flac", "w", 16_000, 1) as recording:
        for _ in range(times):
            for _, samples in read_clips(clips, 16_000):
                recording.write(np.clip(samples, -1, 1))
    watch()
    started = time.perf_counter()
    transcripts = transcriber.transcribe(file, watch)
    seconds, minutes = time.perf_counter() - started, soundfile.info(file).duration / 60
report(
    f"{minutes:.0f} minutes at once",
    [" ".join(references * times)],
    [{n: t.text for n, t in transcripts.items()}],
)
print(f"{seconds:.0f} s; memory grew by {max(memory) - memory[0]:.0f} MB")
