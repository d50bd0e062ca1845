"""The adapt command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from phomp.cli.console import note, out_option, showing_progress
from phomp.speech.adapt.settings import PresetName

commands = typer.Typer()


@commands.command()
def adapt(
    corpus: Annotated[Path, typer.Argument(help="A table, a folder, a TextGrid or an ELAN file.")],
    out: Annotated[Path, out_option("A new folder for the model.")],
    model: Annotated[
        str | None,
        typer.Option(help="The encoder: wav2vec2-base-960h, or MMS-1B with the paper's preset."),
    ] = None,
    preset: Annotated[
        PresetName, typer.Option(help="paper: a linear head on the last layer, for 10 epochs.")
    ] = "default",
    language: Annotated[
        str | None, typer.Option(help="For MMS, the adapter to start from, such as lug.")
    ] = None,
    tier: Annotated[str | None, typer.Option(help="The tiers of TextGrid or ELAN files.")] = None,
    paper_cleanup: Annotated[
        bool, typer.Option("--paper-cleanup", help="Keep case and full stops, as the paper does.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Train a recogniser for your language on a corpus's train split."""
    from phomp.speech.corpus import load_corpus

    with showing_progress() as progress:
        loaded = load_corpus(
            corpus, tier=tier, seed=seed, paper_cleanup=paper_cleanup, progress=progress
        )
        note(loaded.note)
        from phomp.speech.adapt import run

        record = run.adapt(
            loaded,
            out,
            model=model,
            preset=preset,
            language=language,
            paper_cleanup=paper_cleanup,
            seed=seed,
            progress=progress,
        )
    for name, reason in record.skipped:
        note(f"Skipped {name}: {reason}")
    print(record.summary)
    # With these, evaluate draws the same split and reads the same text.
    options = [*["--tier", tier or ""] * bool(tier), *["--seed", str(seed)] * bool(seed)]
    options += ["--paper-cleanup"] * paper_cleanup
    command = ["phomp", "evaluate", str(corpus), "--model", str(out), *options, "--out", "results"]
    note(f"It writes: {record.alphabet[:200]}\nMeasure it: {shlex.join(command)}")
