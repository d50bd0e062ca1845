"""The peak memory of `Scorer.score` after 4,300 pairs, and after 43,000.

Usage: python benchmarks/scoring_memory.py MODEL
"""

import resource
import sys

import phomp

pairs, scorer = phomp.load_pairs(), phomp.Scorer(sys.argv[1])
for part in (pairs[::10], pairs):
    scorer.score(part)
    print(
        f"{len(part):,} pairs: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MiB"
    )
