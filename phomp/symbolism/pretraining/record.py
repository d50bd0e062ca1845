"""How a model was trained, as stored beside its weights. Needs no torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from phomp.core.errors import PhompError
from phomp.symbolism.pretraining.settings import Preset, Unit, counted_unit

if TYPE_CHECKING:
    from phomp.core.checkpoints import Checkpoint

RECORD_FILE = "training.json"
_PHONEME_NOTE = "Elsewhere, pass text through `phomp.symbolism.phonemes.pronounce` first."


@dataclass(frozen=True)
class Plan:
    """What must be the same for a run to be resumed."""

    tokenizer: Unit
    preset: Preset
    steps: int | None
    seed: int
    text: str
    """The fingerprint of the passages."""


@dataclass(frozen=True)
class Training:
    plan: Plan
    files: int
    words: int
    held_out_files: list[str]
    held_out_words: int
    vocabulary: int
    longest_input: int
    weights: int
    non_embedding_weights: int
    steps: int
    passes: float
    precision: str
    held_out_bits: float
    """For each character, or each phoneme; gaps, marks and a passage's end count as one each."""
    curve: dict[int, float]
    """By step, the same on a sample of the held-out text."""


def brief_record(checkpoint: "Checkpoint") -> dict[str, Any] | None:
    """What the tokenizer study says of a model; None unless `phomp pretrain` made it."""
    unit = checkpoint.settings("config.json").get("phomp_unit")
    if not unit or not (record := checkpoint.settings(RECORD_FILE)):
        return None
    if record.get("format") != 1:
        raise PhompError(f"{checkpoint.name} was made by a newer phomp. Update phomp.")
    return {
        "unit": unit,
        "weights": record["non_embedding_weights"],
        "words": record["words"],
        "steps": record["steps"],
        "bits": record["held_out_bits"],
    }


def model_card(training: Training) -> str:
    plan, preset = training.plan, training.plan.preset
    held_out = ", ".join(training.held_out_files) or "the end of each file"
    facts = {
        "Vocabulary": f"{training.vocabulary:,} tokens",
        "Longest input": f"{training.longest_input:,} tokens",
        "Network": f"{preset.layers} layers of width {preset.width}, {preset.heads} heads",
        "Weights": f"{training.weights:,}; {training.non_embedding_weights:,} without embeddings",
        "Training text": f"{training.words:,} words",
        "Steps": f"{training.steps:,}; passes over the text: {training.passes:.2f}",
        "Optimizer": f"{preset.optimizer}, peak rate {preset.learning_rate}, {training.precision}",
        "Seed": plan.seed,
        "Held out": f"{training.held_out_words:,} words: {held_out}",
        "Held-out loss": f"{training.held_out_bits:.3f} bits a {counted_unit(plan.tokenizer)}",
    }
    lines = [
        f"# A GPT-2 that reads {plan.tokenizer}s",
        "",
        f"Made by `phomp pretrain --tokenizer {plan.tokenizer}`; `{RECORD_FILE}` has all settings.",
        "Give this folder to `phomp.Scorer`, or to `--model`.",
        *([_PHONEME_NOTE] if plan.tokenizer == "phoneme" else []),
        "",
        "| | |",
        "| --- | --- |",
        *(f"| {name} | {fact} |" for name, fact in facts.items()),
    ]
    return "\n".join(lines) + "\n"
