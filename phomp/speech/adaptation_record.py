"""What a model was adapted on, stored in its folder. Needs no torch."""

from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from phomp.core.checkpoints import Checkpoint
from phomp.core.errors import PhompError

RECORD_FILE = "adaptation.json"


class Fingerprint(NamedTuple):
    """A clip's sound, under any name or folder."""

    recording: str
    """A hash of its bytes."""
    start_s: float
    end_s: float | None


class Adaptation(BaseModel, frozen=True):
    format: Literal[1] = 1
    base_model: str
    corpus: str
    preset: str
    seed: int
    paper_cleanup: bool
    fingerprints: tuple[Fingerprint, ...]
    """Of every clip that trained or chose the head, so that an evaluation can leave them out."""
    speakers: tuple[str, ...]
    """Of those clips, where known."""
    duration_s: float
    skipped: tuple[tuple[str, str], ...] = ()
    """The name of each clip that could not be used, and the reason."""
    alphabet: str
    layer: int
    """The encoder's layer that the head reads, counted from 1."""
    steps: int
    held_out_cer: float | None = None
    """Greedy, in percent, on the clips that chose the layer and the stopping point."""

    @property
    def summary(self) -> str:
        summary = (
            f"A head on layer {self.layer} of {self.base_model}, trained for {self.steps:,} steps "
            f"on {len(self.fingerprints):,} clips ({self.duration_s / 60:,.1f} minutes). "
            f"Clips skipped: {len(self.skipped):,}."
        )
        if self.held_out_cer is None:
            return summary
        return (
            f"{summary} Greedy CER was {self.held_out_cer:.1f}% on the training clips that chose "
            "the layer and the stopping point, which is only a rough guide."
        )

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "Adaptation | None":
        """None for a model that `adapt` did not make."""
        if not (stored := checkpoint.settings(RECORD_FILE)):
            return None
        try:
            return cls.model_validate(stored)
        except ValidationError as error:
            raise PhompError(
                f"The {RECORD_FILE} of {checkpoint.name} is damaged or from a newer phomp. "
                "Update phomp, or adapt the model again."
            ) from error

    def save(self, folder: Path) -> None:
        (folder / RECORD_FILE).write_text(self.model_dump_json(indent=1), "utf-8")
