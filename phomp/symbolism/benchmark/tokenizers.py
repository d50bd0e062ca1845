"""The tokenizer study: the paper's Table 3, and a test of how the paper explains it.

It supposes that subwords do worse than characters because a phonestheme is not always one token.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from phomp.core import stats
from phomp.symbolism.benchmark.compare import Comparison
from phomp.symbolism.benchmark.cuts import CUT_COLUMNS
from phomp.symbolism.benchmark.result import Result
from phomp.symbolism.benchmark.summary import CLUSTERS, EVERY_PAIR, margins, number_contexts, wins

MEASURES = ("gloss", "wrong_gloss", "crossed")
CUTS = ("one token", "inside a longer token", "split between tokens")
_LEAST_WEIGHT = 10  # as of 20 pairs on each side; with fewer, the interval means little


@dataclass(frozen=True)
class Column:
    """One model's score on the pairs of each cut."""

    label: str
    measure: str
    by_cut: dict[str, stats.Estimate]
    gain: stats.Estimate
    """One token against the other cuts, within phonesthemes."""


@dataclass(frozen=True)
class Split:
    """A subword model's pairs by cut. A character model, which has no such cuts, is the check."""

    pairs: dict[str, int]
    columns: list[Column]
    character_lead: dict[str, stats.Estimate]
    """By measure, the character model's score less the subword model's, on the same pairs."""


@dataclass(frozen=True, eq=False)
class TokenizerStudy:
    """The results, in a comparison, of models that `phomp pretrain` made."""

    comparison: Comparison

    @property
    def results(self) -> list[Result]:
        return [each for each in self.comparison.results if each.record.training]

    @cached_property
    def splits(self) -> list[Split]:
        characters = self._reading("character")
        found = []
        for subword in self._reading("subword"):
            same = [r for r in characters if r.record.pairs_hash == subword.record.pairs_hash]
            items = subword.items.dropna(subset=CUT_COLUMNS)
            items = items if self.comparison.subset == EVERY_PAIR else items[~items.same_family]
            if items.context.nunique() > 1:
                found.append(split_by_cut(items, [subword, *same[:1]]))
        return found

    def _reading(self, unit: str) -> list[Result]:
        return [each for each in self.results if (each.record.training or {})["unit"] == unit]


def split_by_cut(items: pd.DataFrame, results: Sequence[Result]) -> Split:
    """`items` are some of the first result's; the second, if any, scored the same pairs."""
    cuts = np.select([items[column] == 1 for column in CUT_COLUMNS], [0, 2], 1)
    groups = pd.factorize(items.phonestheme)[0]
    contexts, bootstrap = number_contexts(items)
    won = [margins(each.items.loc[items.index]).apply(wins) for each in results]
    columns, leads = [], {}
    for measure in MEASURES:
        cells = contexts[CLUSTERS.get(measure, ["context"])].to_numpy()
        totals = []
        for result, table in zip(results, won, strict=True):
            values = table[measure].to_numpy()
            is_scored = ~np.isnan(values)
            # By phonestheme and cut: wins and pairs, as found and then in each bootstrap draw.
            sums = np.zeros((groups.max() + 1, len(CUTS), 2, 1 + stats.DRAWS))
            for group, cut in np.ndindex(sums.shape[:2]):
                if (rows := is_scored & (groups == group) & (cuts == cut)).any():
                    sums[group, cut, :, 0] = values[rows].sum(), rows.sum()
                    sums[group, cut, :, 1:] = bootstrap.sums(values[rows], cells[rows])
            by_cut = dict.fromkeys(CUTS, stats.UNKNOWN)
            for cut, name in enumerate(CUTS):
                if (rows := is_scored & (cuts == cut)).any():
                    drawn, clusters = sums[:, cut, :, 1:].sum(0), len(np.unique(cells[rows, 0]))
                    by_cut[name] = stats.clustered_share(values[rows], drawn, clusters)[0]
            gain = _difference(sums[:, 0], sums[:, 1:].sum(1))
            columns.append(Column(result.label, measure, by_cut, gain))
            totals.append(sums.sum((0, 1))[None])
        if len(totals) > 1:
            leads[measure] = _difference(totals[1], totals[0])
    counts = np.bincount(cuts, minlength=len(CUTS)).tolist()
    return Split(dict(zip(CUTS, counts, strict=True)), columns, leads)


def _difference(first: np.ndarray, second: np.ndarray) -> stats.Estimate:
    """Mantel and Haenszel's difference of shares within strata; shapes (strata, 2, 1 + draws).

    Some phonesthemes are nearly always one token, so a plain difference would compare those.
    """
    (first_wins, first_pairs), (second_wins, second_pairs) = (
        sums.swapaxes(0, 1) for sums in (first, second)
    )
    pairs = np.maximum(first_pairs + second_pairs, 1)
    excess = ((first_wins * second_pairs - second_wins * first_pairs) / pairs).sum(0)
    weight = (first_pairs * second_pairs / pairs).sum(0)
    if weight[0] < _LEAST_WEIGHT:
        return stats.UNKNOWN
    value, *draws = excess[weight > 0] / weight[weight > 0]
    # As for shares, few contexts that happen to agree must not give a narrow interval.
    low, high = np.percentile(draws, (2.5, 97.5))
    reach = 0.5 - stats.wilson(0.5, weight[0]).low
    return stats.Estimate(value, min(low, value - reach), max(high, value + reach))
