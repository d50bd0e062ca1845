"""The decoders that are compared, for one alphabet. Needs no torch."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from phomp.core.errors import PhompError, excerpt
from phomp.core.progress import Progress, reported, silent
from phomp.speech.decode import FRAME_S, Decoder
from phomp.speech.emissions import Emissions
from phomp.speech.hypothesis import Hypothesis, Word
from phomp.speech.options import OPEN_VOCAB, Engine, Weights
from phomp.speech.search.tables import LanguageModel


@dataclass(frozen=True)
class Transcript:
    n_best: list[Hypothesis]
    seconds: float
    """How long the decoder took, after the acoustic pass."""

    @property
    def text(self) -> str:
        return self.n_best[0].text

    @property
    def words(self) -> tuple[Word, ...]:
        return self.n_best[0].words


@dataclass(frozen=True, eq=False)
class Lineup:
    """Greedy, beam, and a decoder for each model. A copy with other weights is ready at once."""

    labels: tuple[str, ...]
    models: Mapping[str, LanguageModel]
    weights: Weights
    engine: Engine = "numba"

    @cached_property
    def decoders(self) -> dict[str, Decoder]:
        return {
            name: Decoder(self.labels, lm, **asdict(self.weights.of(name)), engine=self.engine)
            for name, lm in {"beam": None, **self.models}.items()
        }

    def choose(self, name: str | None) -> str:
        """A decoder's name, checked; without one, the one that is usually best."""
        names = ["greedy", *self.decoders]
        if name and name not in names:
            raise PhompError(
                f"There is no decoder {excerpt(name)}. Choose from {', '.join(names)}."
            )
        return name or next(each for each in ("custom", OPEN_VOCAB, "greedy") if each in names)

    def texts(self, log_probs: np.ndarray) -> dict[str, str]:
        emissions = Emissions(log_probs, self.labels, FRAME_S * len(log_probs))
        return {name: transcript.text for name, transcript in self.decode(emissions).items()}

    def decode(
        self, emissions: Emissions, progress: Progress = silent, n_best: int = 1
    ) -> dict[str, Transcript]:
        transcripts, log_probs, frame_s = {}, emissions.log_probs, emissions.frame_s
        for name in reported(("greedy", *self.decoders), progress, "Decoding"):
            started = time.perf_counter()
            if name == "greedy":
                best = [self.decoders["beam"].greedy(log_probs, frame_s)]
            else:
                best = self.decoders[name].n_best(log_probs, n_best, frame_s)
            transcripts[name] = Transcript(best, time.perf_counter() - started)
        return transcripts
