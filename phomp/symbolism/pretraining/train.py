"""A training run, from text files to a folder that the Scorer loads."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from accelerate.utils import broadcast_object_list
from tokenizers import Tokenizer

from phomp.core.errors import counted
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, reported, silent
from phomp.symbolism.phonemes import require_phonemizer
from phomp.symbolism.pretraining.batches import Rows, padded_width
from phomp.symbolism.pretraining.folder import RunFolder, Saved
from phomp.symbolism.pretraining.learner import Learner, new_network, start_accelerator
from phomp.symbolism.pretraining.record import Plan, Training
from phomp.symbolism.pretraining.settings import PRESETS, Preset, Unit, counted_unit
from phomp.symbolism.pretraining.text import load_text
from phomp.symbolism.pretraining.vocabulary import train_tokenizer

_SAMPLED_PASSAGES = 1000
_FEWEST_POSITIONS = 64


def pretrain(
    paths: Sequence[StrPath],
    unit: Unit,
    out: StrPath,
    *,
    preset: Preset = PRESETS["small"],
    steps: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
    note: Callable[[str], None] = lambda message: None,
) -> Training | None:
    """Train, or go on from the checkpoint in `out`. Of several processes, the first reports."""
    if unit == "phoneme":
        require_phonemizer()
    accelerator = start_accelerator()
    leads = accelerator.is_main_process
    if not leads:
        progress, note = silent, lambda message: None
    text = load_text(paths, seed, progress)
    plan = Plan(unit, preset, steps or preset.steps, seed, text.fingerprint)
    folder = RunFolder(out, plan)
    saved = folder.resume()

    progress("Training the tokenizer", None)
    vocabulary = saved.tokenizer if saved else ""
    if leads and not saved:
        vocabulary = train_tokenizer(text.training, unit, preset.subwords).to_str()
    vocabulary = broadcast_object_list([vocabulary])[0]
    tokenizer = Tokenizer.from_str(vocabulary)
    rows = Rows.encode(text.training, tokenizer, unit, progress)
    # A position that hardly any passage reaches would stay untrained.
    usual = np.quantile(rows.lengths, 0.999, method="higher")
    positions = max(_FEWEST_POSITIONS, int(padded_width(usual)))
    rows = rows.cut(positions - 1)
    steps_in_pass = len(rows.batches(preset.batch_tokens, [seed])) / preset.batches_in_step
    steps = plan.steps or int(np.ceil(steps_in_pass))

    network = new_network(preset, unit, tokenizer.get_vocab_size(), positions, seed)
    learner = Learner(network, preset, accelerator)

    def held_out_bits(passages: list[str], progress: Progress = silent) -> float:
        held = Rows.encode(passages, tokenizer, unit, progress)
        units = len(held.tokens) if unit == "phoneme" else sum(map(len, passages))
        held = held.cut(positions - 1)
        batches = held.batches(preset.batch_tokens, [seed])
        bits = learner.bits(held, reported(batches, progress, "Scoring the held-out text"))
        return bits / (units + len(passages))

    done, curve = 0, {}
    if saved:
        learner.restore(saved.learner)
        done, curve = saved.step, saved.curve
        note(f"Going on from step {done:,}.")
    elif leads:
        folder.save(Saved(vocabulary, 0, curve, learner.state()))
    sample = text.held_out[:: 1 + len(text.held_out) // _SAMPLED_PASSAGES]
    batches = rows.endless_batches(preset.batch_tokens, seed, done * preset.batches_in_step)
    for step in range(done + 1, steps + 1):
        progress(f"Training for {counted(steps, 'step')}", (step - 1) / steps)
        rate = learning_rate(preset, step, steps)
        learner.step(rows, list(islice(batches, preset.batches_in_step)), rate, [seed, step])
        if step % preset.steps_between_checkpoints == 0:
            curve[step] = held_out_bits(sample)
            if leads:
                folder.save(Saved(vocabulary, step, curve, learner.state()))
            note(f"Step {step:,} saved: {curve[step]:.3f} held-out bits a {counted_unit(unit)}.")

    training = Training(
        plan,
        files=text.files,
        words=_count_words(text.training),
        held_out_files=text.held_out_files,
        held_out_words=_count_words(text.held_out),
        vocabulary=tokenizer.get_vocab_size(),
        longest_input=positions - 1,
        weights=network.num_parameters(),
        non_embedding_weights=network.num_parameters(exclude_embeddings=True),
        steps=steps,
        passes=steps / steps_in_pass,
        precision="bfloat16" if accelerator.mixed_precision == "bf16" else "float32",
        held_out_bits=held_out_bits(text.held_out, progress),
        curve=curve,
    )
    if leads:
        folder.finish(network, tokenizer, training)
    learner.close()
    return training if leads else None


def learning_rate(preset: Preset, step: int, steps: int) -> float:
    """Rises in a line, then falls in a line towards zero. Steps count from 1."""
    warmup = max(1, round(preset.warmup_share * steps))
    return preset.learning_rate * min(step / warmup, (steps + 1 - step) / (steps + 1 - warmup))


def _count_words(passages: list[str]) -> int:
    return sum(passage.count(" ") + 1 for passage in passages)
