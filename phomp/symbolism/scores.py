"""What a score is, and which models are offered. Needs no torch."""

from dataclasses import dataclass
from typing import Literal

Part = Literal["left", "word", "right"]

MEASURES = ("sentence", "word", "gloss")
SIDES = ("control", "treatment")
SCORE_COLUMNS = [f"{measure}_{side}" for measure in MEASURES for side in SIDES]
TIE_NATS = 1e-6
BENCHMARK_MEASURES = ("gloss", "sentence", "word_alone", "wrong_gloss", "crossed", "word")

TINY_MODELS = ["tiny-subword", "tiny-character", "tiny-phoneme"]
MODEL_LABELS = {
    "openai-community/gpt2": "GPT-2",
    "distilbert/distilgpt2": "DistilGPT-2",
    "HuggingFaceTB/SmolLM2-135M": "SmolLM2-135M",
    "EleutherAI/pythia-1b": "Pythia-1B",
    **{name: name.capitalize() for name in TINY_MODELS},
}
DEFAULT_MODELS = list(MODEL_LABELS)[:3]


def model_label(name: str) -> str:
    return MODEL_LABELS.get(name, name)


@dataclass(frozen=True)
class PairScore:
    """Log-probabilities, in nats, of the two sides of a minimal pair."""

    control: float
    treatment: float

    @property
    def margin(self) -> float:
        """Positive when the model prefers the control."""
        return self.control - self.treatment

    @property
    def winner(self) -> str | None:
        """The side that the model prefers, or None for a tie."""
        if abs(self.margin) < TIE_NATS:
            return None
        return "control" if self.margin > 0 else "treatment"


@dataclass(frozen=True)
class Token:
    """A token's stretch of the sentence; empty for a later byte of one character."""

    text: str
    part: Part
    surprisal: float


@dataclass(frozen=True)
class Explanation:
    """One model's reading of one pair, token by token."""

    model: str
    control: tuple[Token, ...]
    treatment: tuple[Token, ...]

    @property
    def sentence(self) -> PairScore:
        return self._total("left", "word", "right")

    @property
    def word(self) -> PairScore:
        return self._total("word")

    @property
    def gloss(self) -> PairScore:
        return self._total("right")

    def _total(self, *parts: Part) -> PairScore:
        sides = (self.control, self.treatment)
        return PairScore(
            *(0.0 - sum(t.surprisal for t in side if t.part in parts) for side in sides)
        )
