"""A benchmark's tables, as files."""

import json
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from phomp.core.encodings import read_start
from phomp.core.paths import refuse_to_replace, replacing
from phomp.core.progress import Progress, silent
from phomp.core.tables import write_frame
from phomp.symbolism.benchmark.compare import Comparison
from phomp.symbolism.benchmark.summary import EVERY_PAIR, MEANS, OTHER_FAMILIES, PAPERS_22, margins

FILES = (
    "summary.csv",
    "summary_other_families.csv",
    "means.csv",
    "items.csv",
    "correlations.csv",
    "records.json",
)


def claim(folder: Path) -> None:
    outputs = [folder / name for name in (*FILES, "report.html")]
    refuse_to_replace(outputs, are_ours='"pairs_hash"' in read_start(folder / FILES[-1]))


def save_tables(comparison: Comparison, folder: Path, progress: Progress = silent) -> list[Path]:
    def of_all(frames: list[pd.DataFrame]) -> pd.DataFrame:
        models = [each.record.model for each in comparison.results]
        return pd.concat(frames, keys=models, names=["model"]).reset_index(level="model")

    def summary(subset: str) -> pd.DataFrame:
        rows = [each.rows(subset).drop(PAPERS_22, errors="ignore") for each in comparison.results]
        return of_all([each.reset_index() for each in rows])

    summaries = of_all([each.summary for each in comparison.results])
    means = summaries[summaries.phonestheme.isin(MEANS)].set_index(["model", "subset"])
    items = of_all(
        [r.items.join(margins(r.items).add_suffix("_margin")) for r in comparison.results]
    )
    tables = [summary(EVERY_PAIR), summary(OTHER_FAMILIES), means.reset_index(), items]
    *paths, records = [folder / name for name in FILES]
    with replacing(records) as draft:  # first, since `claim` goes by it
        draft.write_text(json.dumps([asdict(r.record) for r in comparison.results], indent=2))
    for path, table in zip(paths, [*tables, comparison.correlations()], strict=True):
        write_frame(path, table, progress)
    return [*paths, records]
