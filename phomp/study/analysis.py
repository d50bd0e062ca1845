"""What people chose: by phonestheme, against chance, against each other and against models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binom

from phomp.core import stats
from phomp.core.errors import PhompError
from phomp.core.stats import UNKNOWN, Estimate
from phomp.study.export import StudyData

_SPLITS = 200
_MOST_PEOPLE = 100_000


@dataclass(frozen=True)
class Agreement:
    """One model against the people, on exactly the trials that they answered."""

    accuracy: float
    same_choice: Estimate
    by_phonestheme: Estimate
    """Spearman's ρ."""


@dataclass(frozen=True, eq=False)
class Analysis:
    trials: pd.DataFrame
    """The scored trials of those who are not excluded."""
    by_phonestheme: pd.DataFrame
    overall: Estimate
    crossed: Estimate
    """Accuracy over both contexts of a crossed design, in which a liking for one word cancels."""
    reliability: float
    """Split-half, of the accuracies by phonestheme, stepped up to the whole sample."""

    @property
    def median(self) -> float:
        return float(self.by_phonestheme.accuracy.median())

    @property
    def kappa(self) -> float:
        """As in the paper: the mean over phonesthemes of 2p − 1."""
        return float(2 * self.by_phonestheme.accuracy.mean() - 1)

    @property
    def ceiling(self) -> float:
        """The correlation with these people that a perfect predictor would be expected to reach."""
        return float(np.sqrt(np.maximum(self.reliability, 0)))

    def agreement(self, prefers_control: np.ndarray) -> Agreement:
        """`prefers_control` is the model's choice on each of `trials`: 1, 0, or 0.5 for a tie."""
        trials = self.trials.assign(model=prefers_control)
        own = (
            trials[trials.context == "own"]
            .groupby("phonestheme")[["model", "chose_control"]]
            .mean()
        )
        return Agreement(
            float(trials.model[trials.context == "own"].mean()),
            _share(trials.assign(chose_control=1 - (trials.model - trials.chose_control).abs())),
            stats.spearman(own.model.to_numpy(), own.chose_control.to_numpy()),
        )


def analyse(data: StudyData) -> Analysis | None:
    """None until somebody who is not excluded has answered."""
    trials = data.scored_trials
    own = trials[trials.context == "own"]
    if own.empty:
        return None
    rows = {}
    for name, both in trials.groupby("phonestheme"):
        if len(seen := both[both.context == "own"]):
            accuracy, p_clustered = _tested_share(seen)
            p = stats.binomial_p(seen.chose_control.to_numpy())
            rows[name] = (len(seen), *accuracy, p, p, max(p, p_clustered), *_crossed_share(both))
    tests = ["p_holm", "p_clustered_holm"]
    columns = [
        "n",
        "accuracy",
        "low",
        "high",
        "p",
        *tests,
        "crossed",
        "crossed_low",
        "crossed_high",
    ]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    table[tests] = table[tests].apply(stats.holm)
    table = table.sort_values("accuracy", ascending=False)
    return Analysis(trials, table, _share(own), _crossed_share(trials), _split_half(own))


def people_needed(accuracy: float, power: float = 0.8, tests: int = 1) -> int:
    """How many people, with one trial each, show that a phonestheme's accuracy is not 0.5.

    By the exact two-sided binomial test at 0.05 / `tests`. Its power is not smooth, so this is the
    number from which it no longer falls short.

    >>> people_needed(0.6)
    210
    """
    if not (0 < accuracy < 1 and 0 < power < 1 and tests >= 1):
        raise PhompError("Accuracy and power lie between 0 and 1, and tests are 1 or more.")
    gap = abs(accuracy - 0.5)
    counts = np.arange(1, int(min(_MOST_PEOPLE, 50 + 25 / max(gap, 1e-3) ** 2)))
    most_losses = binom.ppf(0.025 / tests, counts, 0.5) - 1
    short = counts[binom.cdf(most_losses, counts, 0.5 - gap) < power]
    if short[-1] > 0.9 * counts[-1]:
        raise PhompError(f"That would take over {0.9 * counts[-1]:,.0f} people.")
    return int(short[-1]) + 1


def _share(trials: pd.DataFrame) -> Estimate:
    return _tested_share(trials)[0]


def _tested_share(trials: pd.DataFrame) -> tuple[Estimate, float]:
    people = pd.factorize(trials.participant)[0]
    contexts = pd.factorize(trials.left + "{}" + trials.right)[0]
    return stats.two_way_share(trials.chose_control.to_numpy(float), people, contexts)


def _crossed_share(trials: pd.DataFrame) -> Estimate:
    """The two contexts weigh the same, however many people saw each."""
    means = trials.groupby("context").chose_control.mean()
    if len(means) < 2:
        return UNKNOWN
    pooled = _share(trials)
    return Estimate(*np.clip(np.add(pooled, means.mean() - pooled.value), 0, 1))


def _split_half(trials: pd.DataFrame) -> float:
    cells = trials.groupby(["participant", "phonestheme"], sort=False).chose_control
    right, answered = (
        table.unstack(fill_value=0).to_numpy() for table in (cells.sum(), cells.size())
    )
    rng, found = np.random.default_rng(0), []
    with np.errstate(invalid="ignore"):
        for _ in range(_SPLITS):
            halves: Sequence[np.ndarray] = np.array_split(rng.permutation(len(right)), 2)
            first, second = (right[h].sum(axis=0) / answered[h].sum(axis=0) for h in halves)
            found.append(stats.spearman(first, second).value)
    rho = float(pd.Series(found).mean())
    return 2 * rho / (1 + rho) if rho > 0 else rho
