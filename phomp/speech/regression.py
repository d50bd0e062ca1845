"""Taguchi's section 4.4: the 5-gram's gain, regressed on the eight sparsity measures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from phomp.core.errors import PhompError
from phomp.speech.measures import MEASURES
from phomp.speech.sparsity import Sparsity

# Nine coefficients, one language left out, and one to spare so that the fit is not exact.
FEWEST_LANGUAGES = len(MEASURES) + 3
# The measures all aim at one property. To pick the number by its error would flatter that error.
FORECAST_COMPONENTS = 1
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Fit:
    """Least squares on the first principal components of the standardised measures."""

    name: str
    components: int
    variance_kept: float
    """The share of the measures' variance that those components hold."""
    r2: float
    adjusted_r2: float
    p: float | None
    """Of the F test against the mean alone."""
    loo_rmse: float
    """The root-mean-square error on a language left out of the fit, in points of WER."""


@dataclass(frozen=True)
class Regression:
    languages: pd.DataFrame
    fits: tuple[Fit, ...]
    """From no component, which predicts the mean, to all, which is ordinary least squares."""

    def forecast(self, sparsity: Sparsity) -> float:
        """The points of WER that a 5-gram would save, give or take `loo_rmse`."""
        row = np.array([[getattr(sparsity, name) for name in MEASURES]])
        return float(_predict(*_arrays(self.languages), row)[0, FORECAST_COMPONENTS])

    @property
    def loo_rmse(self) -> float:
        return self.fits[FORECAST_COMPONENTS].loo_rmse

    @property
    def verdict(self) -> str:
        """How far a forecast can be trusted."""
        errors = _left_out_errors(*_arrays(self.languages))[:, [0, FORECAST_COMPONENTS]] ** 2
        is_better = stats.ttest_rel(*errors.T, alternative="greater").pvalue < 0.05
        return (
            f"Forecasts use the first principal component. On a language left out they miss by "
            f"{self.loo_rmse:.1f} points; always predicting the mean gain, "
            f"{gain(self.languages).mean():+.1f}, misses by {self.fits[0].loo_rmse:.1f}. "
            f"On these {len(errors)} languages the forecast is "
            f"{'' if is_better else 'not '}reliably better than the mean. "
            "To know, run phomp evaluate on your recordings."
        )


def gain(languages: pd.DataFrame) -> pd.Series:
    """Points of WER that the 5-gram saves; negative where it hurts."""
    return languages.wer_greedy - languages.wer_5gram


def regress(languages: pd.DataFrame) -> Regression:
    """Fit a table from `read_languages`."""
    count = len(languages)
    if count < FEWEST_LANGUAGES:
        raise PhompError(
            f"A regression on eight measures needs at least {FEWEST_LANGUAGES} languages, and "
            f"this table has {count}. Evaluate more, or add the paper's rows to yours."
        )
    measures, gains = _arrays(languages)
    variances = _components(measures)[1] ** 2
    if not len(variances) or np.ptp(gains) < _NEGLIGIBLE:
        raise PhompError("All languages have the same gain or the same measures. Check the table.")
    residuals = ((_predict(measures, gains, measures) - gains[:, None]) ** 2).sum(axis=0)
    loo_rmse = np.sqrt((_left_out_errors(measures, gains) ** 2).mean(axis=0))
    fits = []
    for kept in range(len(variances) + 1):
        r2, freedom = float(1 - residuals[kept] / residuals[0]), count - kept - 1
        fits.append(
            Fit(
                name=_name(kept, len(variances)),
                components=kept,
                variance_kept=float(variances[:kept].sum() / variances.sum()),
                r2=r2,
                adjusted_r2=1 - (1 - r2) * (count - 1) / freedom,
                # The F test in the form that stays finite for a perfect fit.
                p=float(stats.beta.sf(r2, kept / 2, freedom / 2)) if kept else None,
                loo_rmse=float(loo_rmse[kept]),
            )
        )
    return Regression(languages, tuple(fits))


def _name(kept: int, rank: int) -> str:
    if kept == rank:
        return f"All {rank} (OLS)"
    return f"{kept} component{'s' * (kept > 1)}" if kept else "The mean alone"


def _arrays(languages: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return languages[list(MEASURES)].to_numpy(float), gain(languages).to_numpy(float)


def _components(measures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The map from centred measures to uncorrelated scores, and the length of each score."""
    spread = measures.std(axis=0)
    spread[spread < _NEGLIGIBLE] = np.inf  # a constant measure says nothing
    _, lengths, axes = np.linalg.svd((measures - measures.mean(axis=0)) / spread, False)
    real = lengths > _NEGLIGIBLE
    return (axes[real] / spread).T, lengths[real]


def _predict(measures: np.ndarray, gains: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Predictions for the rows of `new` from 0 to 8 components, shape (rows, 9)."""
    (axes, lengths), centre = _components(measures), measures.mean(axis=0)
    slopes = (gains - gains.mean()) @ (measures - centre) @ axes / lengths**2
    terms = np.pad((new - centre) @ axes * slopes, [(0, 0), (1, len(MEASURES) - len(slopes))])
    return gains.mean() + terms.cumsum(axis=1)


def _left_out_errors(measures: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Scales, components and slopes are all fitted anew without the language."""
    predictions = [
        _predict(np.delete(measures, row, 0), np.delete(gains, row), measures[[row]])[0]
        for row in range(len(gains))
    ]
    return np.array(predictions) - gains[:, None]
