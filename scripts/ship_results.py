"""Store the output folders of `phomp benchmark` as the shipped results.

Usage: python scripts/ship_results.py FOLDER...
"""

import json
import sys
from pathlib import Path

import pandas as pd

from phomp.symbolism.benchmark.result import Record
from phomp.symbolism.benchmark.shipped import ship

for folder in map(Path, sys.argv[1:]):
    items = pd.read_csv(folder / "items.csv", dtype={"id": str}).set_index("id")
    for fields in json.loads((folder / "records.json").read_bytes()):
        scores = items[items.model == fields["model"]].filter(regex="_(control|treatment)$")
        ship(Record(**fields), scores.dropna(axis=1, how="all"))  # only subwords have cuts
