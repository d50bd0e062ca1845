"""What an acoustic model heard. Needs no torch."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Emissions:
    log_probs: np.ndarray
    """Shape (frames, labels)."""
    labels: tuple[str, ...]
    duration_s: float

    @property
    def frame_s(self) -> float:
        return self.duration_s / len(self.log_probs)
