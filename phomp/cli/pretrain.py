"""The pretrain command."""

from pathlib import Path
from typing import Annotated

import typer

from phomp.cli.console import note, out_option, showing_progress
from phomp.symbolism.pretraining.settings import PRESETS, PresetName, Unit, counted_unit

commands = typer.Typer()


@commands.command()
def pretrain(
    text: Annotated[list[Path], typer.Argument(help="Text files, or folders of them.")],
    tokenizer: Annotated[Unit, typer.Option(help="The unit that it reads; phonemes are English.")],
    out: Annotated[Path, out_option("A new folder, or that of a stopped run.")],
    preset: Annotated[
        PresetName,
        typer.Option(help="small: 0.8M weights, one pass. paper: GPT-2, 400,000 steps, for a GPU."),
    ] = "small",
    steps: Annotated[
        int | None, typer.Option(min=1, help="The length of the run, instead of the preset's.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Train a tokenizer and a GPT-2 on your text. Repeat the command to resume a stopped run."""
    from phomp.symbolism.pretraining import train

    with showing_progress() as progress:
        training = train.pretrain(
            text,
            tokenizer,
            out,
            preset=PRESETS[preset],
            steps=steps,
            seed=seed,
            progress=progress,
            note=note,
        )
    if training:
        print(f"{training.held_out_bits:.3f} bits a {counted_unit(tokenizer)} on held-out text")
        note(f"Saved. Try it: phomp score PAIR --model {out}")
