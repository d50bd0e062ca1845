"""Search α and β on clips that no reported figure uses."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter

from phomp.core.progress import Progress
from phomp.speech.decode import Decoder

ALPHAS = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0)
BETAS = (-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0)
_SMOOTHING_CELLS = 0.7


@dataclass(frozen=True, eq=False)
class Surface:
    decoder: str
    errors: np.ndarray
    """In percent, a row for each of `ALPHAS` and a column for each of `BETAS`."""

    @property
    def best(self) -> tuple[float, float]:
        """The middle of a good region: with few clips, the lowest cell is mostly luck."""
        smooth = gaussian_filter(self.errors, _SMOOTHING_CELLS, mode="nearest")
        # Where the clips cannot decide, the weights stay mild.
        mildness = np.add.outer(np.abs(np.subtract(ALPHAS, 0.5)), np.abs(BETAS))
        row, column = np.unravel_index((smooth + 1e-6 * mildness).argmin(), smooth.shape)
        return ALPHAS[row], BETAS[column]


def search_weights(
    name: str,
    decoder: Decoder,
    clips: Sequence[np.ndarray],
    error_of: Callable[[list[str]], float],
    progress: Progress,
) -> Surface:
    def try_out(weights: tuple[float, float]) -> float:
        trial = Decoder(
            decoder.labels, decoder.lm, decoder.options.beam_width, *weights, engine=decoder.engine
        )
        return error_of([trial.decode(log_probs).text for log_probs in clips])

    grid, errors = list(product(ALPHAS, BETAS)), []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        # Leaving the loop, as a cancelled job does, drops the trials that have not begun.
        for error in pool.map(try_out, grid):
            errors.append(error)
            progress(f"Tuning {name}", len(errors) / len(grid))
    return Surface(name, np.reshape(errors, (len(ALPHAS), len(BETAS))))
