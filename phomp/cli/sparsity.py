"""The sparsity command."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phomp.cli.console import note, out_option, showing_progress
from phomp.core.errors import counted
from phomp.speech.measures import MEASURES

if TYPE_CHECKING:
    from phomp.speech.regression import Regression
    from phomp.speech.survey import Profile

commands = typer.Typer()


@commands.command()
def corpus(
    texts: Annotated[
        list[Path] | None,
        typer.Argument(help="Texts with a sentence on each line, or speech corpora."),
    ] = None,
    tokens: Annotated[
        int | None, typer.Option(help="Sample this many from each; by default the shortest's.")
    ] = None,
    seed: int = 0,
    tier: Annotated[str | None, typer.Option(help="The tiers of TextGrid or ELAN files.")] = None,
    results: Annotated[
        Path | None, typer.Option(help="A languages.csv to regress on, in place of the paper's.")
    ] = None,
    out: Annotated[Path | None, out_option("A folder for the report and tables.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="A line of JSON a text.")] = False,
) -> None:
    """Measure word sparsity and forecast a 5-gram's gain; with no text, show the regression."""
    with showing_progress() as progress:
        from phomp.speech.language_table import paper_languages, read_languages
        from phomp.speech.regression import regress
        from phomp.speech.survey import read_texts, survey

        regression = regress(read_languages(results) if results else paper_languages())
        read = list(read_texts(texts or (), tier, progress=progress))
        found = survey(read, regression, tokens, seed, progress)
    if out:
        from phomp.charts.sparsity import save_report

        written = save_report(found, out, [*(texts or ()), results])
        note(f"Wrote {', '.join(path.name for path in written)} to {out}.")
    for profile in found.profiles:
        if as_json:
            name = {"text": profile.name} if len(found.profiles) > 1 else {}
            print(json.dumps(name | asdict(profile.sparsity), ensure_ascii=False))
            for remark in profile.notes:
                note(f"{profile.name}: {remark}")
        else:
            _print_profile(profile, regression)
    if results or not texts:
        if as_json:
            fits = [asdict(fit) for fit in regression.fits]
            print(json.dumps({"languages": len(regression.languages), "fits": fits}))
        else:
            _print_fits(regression)
    if not as_json:
        print(regression.verdict)


def _print_profile(profile: "Profile", regression: "Regression") -> None:
    from phomp.speech.language_table import paper_languages

    sparsity = profile.sparsity
    print(f"{profile.name}: {sparsity.tokens:,} tokens, {counted(sparsity.types, 'type')}")
    print(f"{'':37}{'value':>7}  among the paper's languages")
    for name, label in MEASURES.items():
        theirs = paper_languages()[name]
        print(
            f"  {name:12}{label:23}{getattr(sparsity, name):7.3f}  {profile.place(name):16}"
            f"({theirs.min():.2f} to {theirs.max():.2f})"
        )
    if profile.forecast is not None:
        print(
            f"  Forecast: a 5-gram saves {profile.forecast:+.1f} ± {regression.loo_rmse:.1f} "
            "points of WER against greedy."
        )
    print(*(f"  {remark}\n" for remark in profile.notes), sep="")


def _print_fits(regression: "Regression") -> None:
    print(f"Greedy WER minus 5-gram WER on the measures of {len(regression.languages)} languages")
    print(f"  {'Principal components':22}{'left-out RMSE':>13}{'adjusted R²':>13}{'p':>9}")
    for fit in regression.fits:
        test = "" if fit.p is None else f"{fit.adjusted_r2:13.2f}{fit.p:9.2g}"
        print(f"  {fit.name:22}{fit.loo_rmse:13.2f}{test}")
    print()
