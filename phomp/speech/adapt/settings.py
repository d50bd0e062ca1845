"""How much work an adaptation does. Quick to import."""

from dataclasses import dataclass
from typing import Literal

from phomp.speech.options import DEFAULT_MODEL

PresetName = Literal["default", "paper"]
PRESET_MODELS = {"default": DEFAULT_MODEL, "paper": "facebook/mms-1b-all"}


@dataclass(frozen=True)
class Effort:
    """The default preset's bounds. A frame is 20 ms of speech."""

    probe_frames: int = 50_000
    """What the probe of each layer trains on, counting repeats."""
    copies: int = 5
    """Of each clip, at other speeds; fewer where they would pass `copied_s` in all."""
    copied_s: float = 3 * 3600
    epochs: int = 80
    """Passes over the corpus's own length, within the next two bounds."""
    min_frames: int = 300_000
    max_frames: int = 12_000_000


DEFAULT_EFFORT = Effort()
