"""Intervals and tests for shares of two-way choices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

DRAWS = 2000
_PERCENTILES = (2.5, 97.5)
_CELLS_AT_ONCE = 1024


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


class ClusterBootstrap:
    """A Poisson bootstrap that redraws whole clusters, the same way for every set of items.

    An item in two clusters takes the product of their weights (Owen's pigeonhole bootstrap).
    """

    def __init__(self, clusters: int, seed: int = 0) -> None:
        quantiles = stats.poisson.ppf((np.arange(256) + 0.5) / 256, 1).astype(np.uint8)
        draws = np.random.default_rng(seed).integers(256, size=(clusters, DRAWS), dtype=np.uint8)
        self._weights = quantiles[draws]

    def sums(self, values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """Shape (2, draws): each draw's total of `values` and its number of items.

        `clusters` has a row an item and a column for each way in which items cluster.
        """
        cells, cell_of = np.unique(clusters, axis=0, return_inverse=True)
        totals = np.array([np.bincount(cell_of.ravel(), v) for v in (values, None)], np.float32)
        sums = np.zeros((2, DRAWS))
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            part = slice(start, start + _CELLS_AT_ONCE)
            sums += totals[:, part] @ self._weights[cells[part].T].prod(axis=0, dtype=np.float32)
        return sums


def clustered_share(values: np.ndarray, sums: np.ndarray, clusters: int) -> tuple[Estimate, float]:
    """The mean of values from 0 to 1, and its two-sided p against 0.5, from bootstrap sums.

    Few clusters that happen to agree would give a falsely narrow interval, so it is never
    narrower than Wilson's for independent items, and one cluster gives none.
    """
    share, count = float(values.mean()), len(values)
    if clusters < 2:
        return Estimate(share, np.nan, np.nan), np.nan
    shares = sums[0, sums[1] > 0] / sums[1, sums[1] > 0]
    low, high = np.percentile(shares, _PERCENTILES)
    floor = wilson(share, count)
    error = max(shares.std(), np.sqrt(0.25 / count))
    p = 2 * stats.t.sf(abs(share - 0.5) / error, clusters - 1)
    return Estimate(share, min(low, floor.low), max(high, floor.high)), float(p)


def two_way_share(
    values: np.ndarray, first: np.ndarray, second: np.ndarray
) -> tuple[Estimate, float]:
    """The mean of zeros and ones that cluster in two ways, and its two-sided p against 0.5.

    Wilson's interval and test, at the sample size that Cameron, Gelbach and Miller's variance
    implies. Clusters are numbered from 0.
    """
    share, count = float(values.mean()), len(values)
    both = np.unique(np.column_stack([first, second]), axis=0, return_inverse=True)[1].ravel()
    one, other, cells = ((np.bincount(c, values - share) ** 2).sum() for c in (first, second, both))
    independent = count * share * (1 - share)
    inflation = max(one + other - cells, one, other) / independent if independent else 1
    effective = count / max(inflation, 1)
    return wilson(share, effective), 2 * float(stats.norm.sf(abs(2 * share - 1) * effective**0.5))


def wilson(share: float, count: float) -> Estimate:
    """
    >>> [round(x, 3) for x in wilson(0.5, 100)]
    [0.5, 0.404, 0.596]
    """
    k = 1.959964**2 / count
    centre, reach = share + k / 2, (k * share * (1 - share) + k**2 / 4) ** 0.5
    return Estimate(share, max(0, (centre - reach) / (1 + k)), min(1, (centre + reach) / (1 + k)))


def binomial_p(values: np.ndarray) -> float:
    """The exact two-sided test of ones against zeros. Ties, written 0.5, are left out."""
    wins, losses = (values == 1).sum(), (values == 0).sum()
    return min(1.0, 2 * float(stats.binom.cdf(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Corrected for testing them all at once; NaN stays."""
    corrected = np.array(p_values, dtype=float)
    tested = ~np.isnan(corrected)
    if tested.any():
        order = np.flatnonzero(tested)[np.argsort(corrected[tested])]
        corrected[order] = np.maximum.accumulate(corrected[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def spearman(first: np.ndarray, second: np.ndarray) -> Estimate:
    """The rank correlation where both are known, with Bonett and Wright's interval."""
    known = ~(np.isnan(first) | np.isnan(second))
    first, second = first[known], second[known]
    if len(first) < 4 or not np.ptp(first) or not np.ptp(second):
        return UNKNOWN
    rho = float(np.corrcoef(stats.rankdata(first), stats.rankdata(second))[0, 1])
    centre = np.arctanh(np.clip(rho, -1 + 1e-12, 1 - 1e-12))
    reach = 1.959964 * np.sqrt((1 + rho**2 / 2) / (len(first) - 3))
    return Estimate(rho, float(np.tanh(centre - reach)), float(np.tanh(centre + reach)))
