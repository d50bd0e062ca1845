"""Minutes to adapt and to pretrain, on a usual input and on one ten times as large.

Usage: python -m benchmarks.training_speed DATA [SEED]
The clips are drawn from eight corpora in six languages, so the adapted models are of no use.
ONLY=adapt or ONLY=pretrain in the environment times that one alone.
"""

import os
import random
import resource
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from phomp.speech.adapt.run import adapt
from phomp.speech.corpus import load_corpus
from phomp.symbolism.pretraining.train import pretrain


def timed(title, job, *arguments):
    """A job can be cancelled only when it reports, so its longest silence is given too."""
    reports = [(time.monotonic(), "Starting")]
    job(*arguments, progress=lambda message, share: reports.append((time.monotonic(), message)))
    ends = [at for at, _ in reports[1:]] + [time.monotonic()]
    silence, step = max((end - at, step) for end, (at, step) in zip(ends, reports, strict=True))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{title}: {(ends[-1] - reports[0][0]) / 60:.1f} min, {peak_gb:.1f} GB so far;", end=" ")
    print(f"silent for {silence:.1f} s at most, in “{step}”", flush=True)


data, rng = Path(sys.argv[1]), random.Random(int((sys.argv[2:] or [1])[0]))
corpora = [load_corpus(path) for path in sorted(data.glob("speech/*/manifest.tsv"))]
clips = [replace(clip, split="train") for corpus in corpora for clip in corpus.clips]
books = sorted((data / "text/children").glob("*.txt"))
only = os.environ.get("ONLY")
with tempfile.TemporaryDirectory() as name:
    for count in (7, 70) if only != "adapt" else ():
        timed(f"{count} books", pretrain, rng.sample(books, count), "subword", f"{name}/b{count}")
    for count in (70, 700) if only != "pretrain" else ():
        corpus = replace(corpora[0], clips=tuple(rng.sample(clips, count)))
        timed(f"{count} clips", adapt, corpus, f"{name}/c{count}")
