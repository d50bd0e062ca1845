"""Word error rates of the default decoders on English test sets.

Usage: python benchmarks/english_wer.py FOLDER...
Each folder has a manifest.tsv with the columns path and sentence.
"""

import sys
from pathlib import Path

import pandas as pd

import phomp
from phomp.core.tables import read_table
from phomp.speech.error_rates import count_errors

transcriber = phomp.Transcriber()
rows = []
for folder in map(Path, sys.argv[1:]):
    for clip in read_table(folder / "manifest.tsv", [("path", "sentence")], dict):
        for decoder, transcript in transcriber.transcribe(folder / clip["path"]).items():
            errors = count_errors(clip["sentence"], transcript.text, transcriber.alphabet)
            rows.append((folder.name, decoder, errors.word_errors, errors.reference_words))
counts = pd.DataFrame(rows, columns=["set", "decoder", "errors", "words"])
totals = counts.groupby(["set", "decoder"], sort=False).sum()
table = (100 * totals.errors / totals.words).unstack(sort=False)
table.loc["mean"] = table.mean()
table.loc["% below greedy"] = 100 * (1 - table.loc["mean"] / table.loc["mean", "greedy"])
print(table.round(1))
