"""Time and memory to estimate a word 5-gram from a text, and from ten times as much.

Usage: python -m benchmarks.estimation TEXT
The nine further copies have their words shuffled, so that nearly all their n-grams are new.
"""

import random
import sys
import time
import tracemalloc

from phomp import NgramModel
from phomp.core.tables import read_lines

lines, rng = read_lines(sys.argv[1]), random.Random(0)
shuffled = [" ".join(rng.sample(w, len(w))) for _ in range(9) for w in map(str.split, lines)]
for text in (lines, lines + shuffled):
    started = time.perf_counter()
    ngrams = sum(len(level.keys) for level in NgramModel.train(text, order=5).levels)
    seconds = time.perf_counter() - started
    tracemalloc.start()
    NgramModel.train(text, order=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    words = sum(len(line.split()) for line in text)
    print(f"{words:,} words, {ngrams:,} n-grams: {seconds:.1f} s, {peak / 1e6:,.0f} MB at most")
