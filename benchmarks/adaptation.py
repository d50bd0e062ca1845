"""Adapt to each corpus with `phomp adapt`'s defaults, and measure greedy errors on its dev split.

Usage: python benchmarks/adaptation.py OUT CORPUS...
The models stay in OUT, each under its corpus's name. Intervals are 95%, over clips.
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy import stats

import phomp
from phomp.core.checkpoints import locate
from phomp.speech.adaptation_record import Adaptation
from phomp.speech.corpus import load_corpus
from phomp.speech.error_rates import count_errors


def children_cpu_s():
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def percent(errors, totals):
    return 100 * errors.sum() / totals.sum()


rows = {}
for path in sys.argv[2:]:
    corpus = load_corpus(path)
    model = Path(sys.argv[1]) / corpus.name
    cpu_s, wall_s = children_cpu_s(), time.perf_counter()
    subprocess.run([sys.executable, "-m", "phomp", "adapt", path, "--out", model], check=True)
    cpu_s, wall_s = children_cpu_s() - cpu_s, time.perf_counter() - wall_s
    transcriber = phomp.Transcriber(model)
    errors = [
        count_errors(
            clip.sentence,
            transcriber.transcribe(clip.path)["greedy"].text,
            transcriber.listener.alphabet,
        )
        for clip in corpus.split("dev")
    ]
    letters = np.array([(each.character_errors, each.reference_characters) for each in errors]).T
    words = np.array([(each.word_errors, each.reference_words) for each in errors]).T
    low, high = stats.bootstrap(letters, percent, paired=True, rng=0).confidence_interval
    layer = Adaptation.of(locate(str(model))).layer
    rows[corpus.name] = (percent(*letters), low, high, percent(*words), layer, cpu_s, wall_s)
    print(f"{corpus.name}: CER {percent(*letters):.1f}", file=sys.stderr)
table = pd.DataFrame(rows, ["cer", "low", "high", "wer", "layer", "cpu_s", "wall_s"]).T
table.loc["mean"] = table[["cer", "wer", "cpu_s", "wall_s"]].mean()
print(table.round(1))
