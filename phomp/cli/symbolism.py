"""Commands about sound symbolism."""

import json
from pathlib import Path
from typing import Annotated

import typer

from phomp.cli.console import note, showing_progress
from phomp.symbolism.scores import DEFAULT_MODELS, MEASURES, SIDES, PairScore

commands = typer.Typer()

Models = Annotated[
    list[str] | None,
    typer.Option("--model", help="A Hub name or a folder; repeat for more. GPT-2 by default."),
]


@commands.command()
def score(
    pair: Annotated[str, typer.Argument(help='Such as "The {glim/snim} shone.", or the control.')],
    treatment: Annotated[str | None, typer.Argument(help="The second of two sentences.")] = None,
    models: Models = None,
    as_json: Annotated[bool, typer.Option("--json", help="A line of JSON a model.")] = False,
) -> None:
    """Give the sentence, word and gloss scores of a pair, in nats."""
    from phomp.symbolism.pairs import MinimalPair

    parsed = MinimalPair.parse(pair if treatment is None else f"{pair}\n{treatment}")
    for model in models or DEFAULT_MODELS[:1]:
        with showing_progress() as progress:
            from phomp.symbolism.scoring import Scorer

            scores = Scorer(model, progress=progress).score(parsed).iloc[0].to_dict()
        if as_json:
            print(json.dumps({"model": model, "pair": str(parsed), **scores}, ensure_ascii=False))
            continue
        print(f"{model}\n{'':9}{'control':>10}{'treatment':>11}{'margin':>9}  prefers")
        for measure in MEASURES:
            each = PairScore(*(scores[f"{measure}_{side}"] for side in SIDES))
            winner = getattr(parsed, each.winner) if each.winner else "neither"
            figures = f"{each.control:10.3f}{each.treatment:11.3f}{each.margin:+9.3f}"
            print(f"{measure:9}{figures}  {winner}")


@commands.command()
def generate(
    out: Annotated[Path, typer.Option(help="A .tsv, .csv or .jsonl file; add .gz to compress.")],
    seed: Annotated[int, typer.Option(help="The same seed gives the same set.")] = 0,
    per_phonestheme: Annotated[int, typer.Option(help="Pairs for each phonestheme.")] = 1000,
) -> None:
    """Make a set of pairs. Seed 0 gives the shipped set."""
    from phomp.symbolism.generate import generate_pairs
    from phomp.symbolism.pair_files import save_pairs

    with showing_progress() as progress:
        pairs = generate_pairs(seed, per_phonestheme, progress=progress)
    save_pairs(pairs, out)
    note(f"Wrote {len(pairs):,} pairs to {out}.")
