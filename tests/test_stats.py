import numpy as np
import pytest
from scipy import stats as scipy_stats

from phomp.core import stats


def test_intervals_cover_the_truth_when_items_share_contexts():
    rng, covered, naive = np.random.default_rng(0), [], []
    contexts = np.repeat(np.arange(40), 25)[:, None]
    bootstrap = stats.ClusterBootstrap(40)
    for _ in range(300):
        values = (rng.random(1000) < rng.beta(2, 2, 40)[contexts[:, 0]]).astype(float)
        estimate, p = stats.clustered_share(values, bootstrap.sums(values, contexts), 40)
        covered.append((estimate.low <= 0.5 <= estimate.high, p >= 0.05))
        naive.append(stats.binomial_p(values) >= 0.05)
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)
    assert np.mean(naive) < 0.7


def test_a_second_way_of_clustering_widens_the_interval():
    rng = np.random.default_rng(0)
    clusters = np.column_stack([rng.integers(40, size=1000), rng.integers(40, 50, size=1000)])
    values, bootstrap = (clusters[:, 1] % 2).astype(float), stats.ClusterBootstrap(50)
    one, two = (
        stats.clustered_share(values, bootstrap.sums(values, clusters[:, :ways]), 40)[0]
        for ways in (1, 2)
    )
    assert two.high - two.low > 4 * (one.high - one.low)


def test_a_few_items_that_agree_are_not_certain():
    values, clusters = np.ones(3), np.arange(3)[:, None]
    estimate, p = stats.clustered_share(values, stats.ClusterBootstrap(3).sums(values, clusters), 3)
    assert estimate.low < 0.5
    assert p > 0.05


@pytest.mark.parametrize(("wins", "losses"), [(531, 469), (3, 9), (5, 5), (0, 1)])
def test_the_binomial_test_is_scipys_without_ties(wins, losses):
    values = np.array([1] * wins + [0] * losses + [0.5] * 4)
    assert stats.binomial_p(values) == pytest.approx(
        scipy_stats.binomtest(wins, wins + losses).pvalue
    )


def test_holm():
    corrected = stats.holm([0.04, np.nan, 0.01, 0.03, 0.9])
    np.testing.assert_allclose(corrected, [0.09, np.nan, 0.04, 0.09, 0.9])


def test_spearman_is_scipys_where_both_are_known():
    first, second = np.array([1, 2, 2, 5, 4, np.nan]), np.array([2.0, 1, 3, 9, 3, 0])
    estimate = stats.spearman(first, second)
    assert estimate.value == pytest.approx(scipy_stats.spearmanr(first[:5], second[:5]).statistic)
    assert -1 < estimate.low < estimate.value < estimate.high < 1
