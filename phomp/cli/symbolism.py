"""Commands about sound symbolism."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from phomp.cli.console import note, out_option, showing_progress
from phomp.core import processes
from phomp.core.errors import PhompError, counted
from phomp.core.paths import refuse_to_overwrite
from phomp.symbolism.scores import BENCHMARK_MEASURES, DEFAULT_MODELS, MEASURES, SIDES, PairScore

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
    out: Annotated[Path, out_option("A .tsv, .csv or .jsonl file; add .gz to compress.")],
    seed: Annotated[int, typer.Option(help="The same seed gives the same set.")] = 0,
    per_phonestheme: Annotated[int, typer.Option(help="Pairs for each phonestheme.")] = 1000,
    inventory: Annotated[Path | None, typer.Option(help="Your own phonesthemes.")] = None,
    contexts: Annotated[Path | None, typer.Option(help="Your own contexts.")] = None,
    bases: Annotated[Path | None, typer.Option(help="Your own bases.")] = None,
    draft_contexts: Annotated[
        int, typer.Option(min=0, help="Have --model add up to so many for each phonestheme.")
    ] = 0,
    draft_bases: Annotated[
        int, typer.Option(min=0, help="Have --model add up to so many for each phonestheme.")
    ] = 0,
    model: Annotated[str | None, typer.Option(help="An instruction model, for drafts.")] = None,
) -> None:
    """Make a set of pairs. Seed 0 gives the shipped set."""
    from phomp.symbolism.recipe import Recipe

    sources = (inventory, contexts, bases, draft_contexts, draft_bases, model)
    recipe = Recipe(out, seed, per_phonestheme, *sources)
    with showing_progress() as progress:
        count = recipe.make(progress)
    for kind, path in recipe.drafts.items():
        note(f"The drafts are in {path}. Read and mend them, and pass them as --{kind}.")
    note(f"Wrote {counted(count, 'pair')} to {out}.")


@commands.command()
def benchmark(
    out: Annotated[Path, out_option("A folder. A stopped run goes on from what is there.")],
    models: Models = None,
    pairs: Annotated[Path | None, typer.Option(help="Your own: CSV, TSV or JSON Lines.")] = None,
    per_phonestheme: Annotated[
        int | None, typer.Option(help="Score a sample of this size, not the whole set.")
    ] = None,
    people: Annotated[
        Path | None, typer.Option(help="Your study's trials.csv, or accuracy by phonestheme.")
    ] = None,
    shipped: Annotated[
        bool, typer.Option("--shipped", help="Report the shipped results too.")
    ] = False,
) -> None:
    """Run the phonestheme benchmark, and write its tables and report."""
    from phomp.charts.report import save_report
    from phomp.core.checkpoints import locate
    from phomp.symbolism.benchmark.compare import Comparison, load_people
    from phomp.symbolism.benchmark.files import FILES, claim
    from phomp.symbolism.benchmark.result import chosen_pairs, run_benchmark
    from phomp.symbolism.benchmark.shipped import shipped_results
    from phomp.symbolism.pair_files import load_pairs

    # Every input is checked before the long part starts.
    refuse_to_overwrite([out / name for name in FILES], [pairs, people])
    claim(out)
    if shipped and pairs:
        raise PhompError("The shipped results are for the shipped pairs. Leave out --shipped.")
    chosen = chosen_pairs(load_pairs(pairs), per_phonestheme)
    accuracy = load_people(people, {p.phonestheme or "" for p in chosen}) if people else None
    names = list(dict.fromkeys(models or DEFAULT_MODELS[: not shipped]))
    options = {"--pairs": pairs, "--per-phonestheme": per_phonestheme, "--out": out}
    given = [str(word) for option in options.items() if option[1] for word in option]
    results = [each for each in shipped_results() if shipped and each.record.model not in names]
    processes.join()
    with showing_progress() as progress:
        for name in names:
            locate(name, progress)
        for name in names:
            command = shlex.join(["phomp", "benchmark", "--model", name, *given])
            journal = out / "scores.sqlite"
            results.append(
                run_benchmark(name, chosen, journal=journal, command=command, progress=progress)
            )
        if processes.rank():
            return
        report, *_ = save_report(Comparison(results, people=accuracy), out, progress)
    means = ["n", *BENCHMARK_MEASURES]
    for each in results:
        row = each.rows().loc["all", means].dropna()
        print(
            each.label, f"n {row.pop('n'):.0f}", *(f"{k} {v:.3f}" for k, v in row.items()), sep="  "
        )
    note(f"The report is {report}, with its tables beside it.")
