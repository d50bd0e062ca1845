"""One model's run of the benchmark, and the record of how it was made."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from phomp import __version__
from phomp.core.errors import PhompError
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, silent
from phomp.symbolism.benchmark.cuts import describe_cuts
from phomp.symbolism.benchmark.items import score_items
from phomp.symbolism.benchmark.summary import EVERY_PAIR, MEANS, OTHER_FAMILIES, describe, summarise
from phomp.symbolism.pair_files import load_pairs
from phomp.symbolism.pairs import MinimalPair
from phomp.symbolism.pretraining.record import brief_record
from phomp.symbolism.sampling import sample_pairs
from phomp.symbolism.scores import model_label


@dataclass(frozen=True)
class Record:
    model: str
    revision: str
    """The Hub's commit, a shipped model's hash, or a hash of a folder's names, sizes and times."""
    pairs: int
    pairs_hash: str
    command: str
    phomp: str
    date: str
    training: dict[str, Any] | None = None
    """For a model that `phomp pretrain` made, its `brief_record`."""


@dataclass(frozen=True, eq=False)
class Result:
    label: str
    record: Record
    summary: pd.DataFrame
    read_items: Callable[[], pd.DataFrame] = field(repr=False)
    _rows: dict[tuple[str, bool], pd.DataFrame] = field(
        default_factory=dict, init=False, repr=False
    )

    @cached_property
    def items(self) -> pd.DataFrame:
        """A row a pair: what it is, and both sides' scores in nats."""
        return self.read_items()

    @property
    def has_related_pairs(self) -> bool:
        """Whether any pair's two phonesthemes share a meaning family."""
        return self.rows().n.sum() != self.rows(OTHER_FAMILIES).n.sum()

    def rows(self, subset: str = EVERY_PAIR, *, means: bool = True) -> pd.DataFrame:
        """One subset of the summary, indexed by phonestheme."""
        if (key := (subset, means)) not in self._rows:  # a report asks hundreds of times
            rows = self.summary[self.summary.subset == subset].set_index("phonestheme")
            unwanted = [] if means else list(MEANS)
            self._rows[key] = rows.drop(columns="subset").drop(unwanted, errors="ignore").copy()
        return self._rows[key].copy()


def run_benchmark(
    model: StrPath,
    pairs: Sequence[MinimalPair] | None = None,
    per_phonestheme: int | None = None,
    *,
    journal: Path | None = None,
    command: str = "phomp.run_benchmark",
    progress: Progress = silent,
) -> Result:
    """Score the shipped set or these pairs. With a `journal`, a stopped run goes on from there."""
    pairs = chosen_pairs(pairs, per_phonestheme)
    from phomp.symbolism.scoring import Scorer  # torch, which shipped results do without

    scorer = Scorer(model, progress=progress)
    training = brief_record(scorer.checkpoint)
    items = describe(pairs).join(score_items(scorer, pairs, journal, progress))
    if training and training["unit"] == "subword":
        items = items.join(describe_cuts(scorer, pairs))
    progress("Summarising", None)
    today = datetime.now(UTC).date().isoformat()
    source = (scorer.name, scorer.checkpoint.version, len(pairs), hash_of(items))
    record = Record(*source, command, __version__, today, training)
    return Result(model_label(scorer.name), record, summarise(items), lambda: items)


def chosen_pairs(
    pairs: Sequence[MinimalPair] | None, per_phonestheme: int | None
) -> Sequence[MinimalPair]:
    pairs = load_pairs() if pairs is None else pairs
    if not pairs:
        raise PhompError("There are no pairs to score.")
    return pairs if per_phonestheme is None else sample_pairs(pairs, per_phonestheme)


def hash_of(items: pd.DataFrame) -> str:
    """Changes with any pair's text, group or borrowed contexts."""
    columns = items[["id", "phonestheme", "wrong_context", "crossed_context"]]
    return hashlib.sha256("\n".join(map("\t".join, columns.to_numpy())).encode()).hexdigest()[:16]
