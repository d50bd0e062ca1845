"""A run's folder: its plan, its checkpoint while it trains, and at last the model and its card."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast, logging

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath, replacing
from phomp.symbolism.pretraining.record import RECORD_FILE, Plan, Training, model_card
from phomp.symbolism.pretraining.vocabulary import START

_CHECKPOINT_FILE = "checkpoint.pt"


@dataclass(frozen=True)
class Saved:
    """All that a run needs to go on. Batches, rates and dropout follow from the step."""

    tokenizer: str
    step: int
    curve: dict[int, float]
    learner: list[dict[str, Any]]


class RunFolder:
    def __init__(self, path: StrPath, plan: Plan) -> None:
        self._path, self._plan = Path(path).expanduser(), plan
        self._checkpoint = self._path / _CHECKPOINT_FILE

    def resume(self) -> Saved | None:
        """The checkpoint, or None for a new run. Refuses a folder that holds anything else."""
        if not self._checkpoint.is_file():
            if self._path.is_file() or any(self._path.glob("[!.]*")):
                held = "a finished model" if (self._path / RECORD_FILE).is_file() else "other files"
                raise PhompError(f"{self._path} holds {held}. Choose a new folder for --out.")
            return None
        try:
            saved = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
            plan = saved.pop("plan")
            changed = [name for name, value in asdict(self._plan).items() if plan[name] != value]
            checkpoint = Saved(**saved)
        except Exception as error:
            raise PhompError(
                f"Cannot read {self._checkpoint}. Choose a new folder for --out."
            ) from error
        if changed:
            raise PhompError(
                f"{self._path} holds an unfinished run that differs in: {', '.join(changed)}. "
                "Repeat its command to go on, or choose a new folder for --out."
            )
        return checkpoint

    def save(self, saved: Saved) -> None:
        with replacing(self._checkpoint) as draft, draft.open("wb") as file:
            torch.save({"plan": asdict(self._plan), **vars(saved)}, file)

    def finish(self, network: Any, tokenizer: Tokenizer, training: Training) -> None:
        """The checkpoint goes last, so a run that is stopped here can still be resumed."""
        logging.disable_progress_bar()
        network.save_pretrained(self._path)
        # safetensors writes a file that only its owner can read.
        shutil.copymode(self._path / "config.json", self._path / "model.safetensors")
        PreTrainedTokenizerFast(
            tokenizer_object=tokenizer, bos_token=START, eos_token=START
        ).save_pretrained(self._path)
        record = json.dumps({"format": 1, **asdict(training)}, indent=2)
        (self._path / RECORD_FILE).write_text(record + "\n", encoding="utf-8")
        (self._path / "README.md").write_text(model_card(training), encoding="utf-8")
        self._checkpoint.unlink()
