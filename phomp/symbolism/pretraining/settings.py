"""What a training run is. Needs no torch."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["subword", "character", "phoneme"]
PresetName = Literal["small", "paper"]


@dataclass(frozen=True)
class Preset:
    layers: int
    width: int
    heads: int
    subwords: int
    dropout: float
    optimizer: Literal["Muon", "AdamW"]
    learning_rate: float
    warmup_share: float
    steps: int | None
    """None is one pass over the text."""
    steps_between_checkpoints: int
    batch_tokens: int = 2048
    batches_in_step: int = 2
    """A batch holds passages of one length, so a step mixes several."""


PRESETS: dict[PresetName, Preset] = {
    "small": Preset(
        layers=4,
        width=128,
        heads=2,
        subwords=4096,
        dropout=0.0,
        optimizer="Muon",
        learning_rate=8e-3,
        warmup_share=0.02,
        steps=None,
        steps_between_checkpoints=500,
    ),
    # The paper states the architecture and the steps; the rest is our choice.
    "paper": Preset(
        layers=12,
        width=768,
        heads=12,
        subwords=16_000,
        dropout=0.1,
        optimizer="AdamW",
        learning_rate=3e-4,
        warmup_share=0.02,
        steps=400_000,
        steps_between_checkpoints=5000,
    ),
}


def counted_unit(unit: Unit) -> str:
    """What held-out loss is divided by. Subwords are counted in characters, to compare."""
    return "phoneme" if unit == "phoneme" else "character"
