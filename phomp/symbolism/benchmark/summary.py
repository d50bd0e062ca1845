"""From each pair's scores to each phonestheme's, with intervals and tests."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from phomp.core import stats
from phomp.symbolism.benchmark import paper
from phomp.symbolism.inventory import shipped_inventory
from phomp.symbolism.pairs import MinimalPair
from phomp.symbolism.scores import BENCHMARK_MEASURES, TIE_NATS

ALL, PAPERS_22 = "all", "the paper's 22"
MEANS = (PAPERS_22, ALL)
EVERY_PAIR, OTHER_FAMILIES = "every pair", "other families"
_UNGROUPED = "(no group)"
# The contexts that a measure's bootstrap redraws, where that is not just the pair's own.
CLUSTERS = {"wrong_gloss": ["wrong_context"], "crossed": ["context", "crossed_context"]}
_CONTEXTS = ["context", "wrong_context", "crossed_context"]
_FIGURES = ("", "_low", "_high", "_ties", "_p", "_p_holm", "_p_contexts_holm")


def describe(pairs: Sequence[MinimalPair]) -> pd.DataFrame:
    """A row a pair: its id, groups, words and contexts."""
    families = {name: each.families for name, each in shipped_inventory().items()}

    def row(pair: MinimalPair) -> tuple[object, ...]:
        own, rival = pair.phonestheme or "", pair.treatment_phonestheme or ""
        related = own in families and rival in families and bool(families[own] & families[rival])
        contexts = (str(getattr(pair, name) or "") for name in _CONTEXTS)
        group = f"{own} (group)" if own in MEANS else own
        return (pair.id, group, rival, related, pair.control, pair.treatment, *contexts)

    columns = ["id", "phonestheme", "treatment_phonestheme", "same_family", "control", "treatment"]
    return pd.DataFrame(map(row, pairs), columns=[*columns, *_CONTEXTS])


def margins(scores: pd.DataFrame) -> pd.DataFrame:
    """Each measure's margin in nats; positive favours the control."""

    def margin(name: str) -> pd.Series:
        return scores[f"{name}_control"].astype(float) - scores[f"{name}_treatment"]

    return pd.DataFrame(
        {
            name: margin("gloss") - margin("crossed_gloss") if name == "crossed" else margin(name)
            for name in BENCHMARK_MEASURES
        }
    )


def wins(margins: np.ndarray) -> np.ndarray:
    """1 where the control wins, 0 where it loses and 0.5 for a tie."""
    return (np.sign(np.where(np.abs(margins) < TIE_NATS, 0, margins)) + 1) / 2


def summarise(items: pd.DataFrame) -> pd.DataFrame:
    """For each `subset` of the pairs, a row a phonestheme and then the rows of `MEANS`."""
    won = margins(items).apply(wins)
    clusters, bootstrap = number_contexts(items)
    groups = items.phonestheme.replace("", _UNGROUPED)
    subsets = {EVERY_PAIR: items.index, OTHER_FAMILIES: items.index[~items.same_family]}
    tables = [
        _table(groups[rows], won.loc[rows], clusters.loc[rows], bootstrap).assign(subset=name)
        for name, rows in subsets.items()
        if len(rows)
    ]
    return pd.concat(tables).rename_axis("phonestheme").reset_index()


def number_contexts(items: pd.DataFrame) -> tuple[pd.DataFrame, stats.ClusterBootstrap]:
    """Each pair's three contexts as numbers, and a bootstrap that redraws them."""
    numbers, distinct = pd.factorize(items[_CONTEXTS].to_numpy().ravel())
    clusters = pd.DataFrame(numbers.reshape(-1, len(_CONTEXTS)), items.index, _CONTEXTS)
    return clusters, stats.ClusterBootstrap(len(distinct))


def _table(
    groups: pd.Series, won: pd.DataFrame, clusters: pd.DataFrame, bootstrap: stats.ClusterBootstrap
) -> pd.DataFrame:
    places = groups.groupby(groups, sort=False).indices
    members = {name: [name] for name in groups.unique()}
    if set(papers := list(paper.gloss_scores().index)) <= set(members):
        members[PAPERS_22] = papers
    members[ALL] = list(places)
    if list(places) == [_UNGROUPED]:
        del members[_UNGROUPED]

    table = pd.DataFrame({"n": {row: sum(len(places[g]) for g in members[row]) for row in members}})
    is_tested = ~table.index.isin(MEANS)
    for measure in BENCHMARK_MEASURES:
        values = won[measure].to_numpy()
        cells = clusters[CLUSTERS.get(measure, ["context"])].to_numpy()
        scored = {group: rows[~np.isnan(values[rows])] for group, rows in places.items()}
        sums = {g: bootstrap.sums(values[r], cells[r]) for g, r in scored.items() if len(r)}
        figures = np.full((len(members), len(_FIGURES)), np.nan)
        for found, names in zip(figures, members.values(), strict=True):
            if len(rows := np.concatenate([scored[name] for name in names])):
                total = np.sum([sums[name] for name in names if name in sums], axis=0)
                contexts = len(np.unique(cells[rows, 0]))
                estimate, p_contexts = stats.clustered_share(values[rows], total, contexts)
                p = stats.binomial_p(values[rows])
                found[:] = (*estimate, (values[rows] == 0.5).sum(), p, p, p_contexts)
        for column in (-2, -1):
            figures[is_tested, column] = stats.holm(figures[is_tested, column])
        table[[measure + suffix for suffix in _FIGURES]] = figures
    headline = ["n", *BENCHMARK_MEASURES]
    return table[[*headline, *table.columns.drop(headline)]].copy()
