"""The results that come with phomp. Scores are stored by position in the shipped set."""

import json
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from phomp.core.paths import ASSETS
from phomp.symbolism.benchmark.result import Record, Result
from phomp.symbolism.benchmark.summary import describe, margins, summarise
from phomp.symbolism.pair_files import load_pairs
from phomp.symbolism.scores import MODEL_LABELS, TINY_MODELS

_FOLDER = ASSETS / "results"


@cache
def shipped_results() -> list[Result]:
    """Their summaries are read at once, and their items when first used."""
    return [
        Result(
            label,
            Record(**json.loads((folder / "record.json").read_bytes())),
            pd.read_csv(folder / "summary.csv"),
            partial(_read_items, folder),
        )
        for label in MODEL_LABELS.values()
        if (folder := _FOLDER / label.lower()).is_dir()
    ]


def shipped_margins(pair_id: str) -> dict[str, float]:
    """A shipped pair's gloss margin in nats, for each pretrained model whose results hold it."""
    return {
        model: float(each[pair_id]) for model, each in _gloss_margins().items() if pair_id in each
    }


@cache
def _gloss_margins() -> dict[str, pd.Series]:
    results = [each for each in shipped_results() if each.record.model not in TINY_MODELS]
    return {r.record.model: margins(r.items.set_index("id")).gloss for r in results}


def ship(record: Record, scores: pd.DataFrame) -> None:
    """Store a run on the shipped set, or on part of it; `scores` is indexed by pair id."""
    folder = _FOLDER / MODEL_LABELS[record.model].lower()
    folder.mkdir(exist_ok=True)
    rows = pd.Index(_shipped_pairs().id).get_indexer(scores.index)
    np.savez_compressed(folder / "scores.npz", rows=rows, **scores.astype(np.float32))
    summary = summarise(_read_items(folder))
    summary.to_csv(folder / "summary.csv", index=False, float_format="%.6g")
    (folder / "record.json").write_text(json.dumps(asdict(record), indent=2) + "\n")


def _read_items(folder: Path) -> pd.DataFrame:
    with np.load(folder / "scores.npz") as arrays:
        scores = pd.DataFrame(dict(arrays))
    return _shipped_pairs().iloc[scores.pop("rows")].reset_index(drop=True).join(scores)


@cache
def _shipped_pairs() -> pd.DataFrame:
    return describe(load_pairs())
