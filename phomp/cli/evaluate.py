"""The command that compares decoders on transcribed recordings."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from phomp.cli import speech
from phomp.cli.console import note, out_option, showing_progress
from phomp.core import processes
from phomp.core.errors import PhompError, counted
from phomp.core.paths import existing_file, refuse_to_overwrite
from phomp.speech.options import DEFAULT_MODEL, Weights

if TYPE_CHECKING:
    from phomp.core.stats import Estimate

commands = typer.Typer()

_EACH = " Give it once, or once for each corpus."
_SKIPPED_NAMED = 10


@commands.command()
def evaluate(
    manifests: Annotated[
        list[Path], typer.Argument(help="Tables, TextGrid or ELAN files, folders or zips.")
    ],
    out: Annotated[Path, out_option("A folder. A stopped run goes on from what is there.")],
    model: Annotated[list[str] | None, typer.Option(help="A CTC model." + _EACH)] = None,
    language: Annotated[list[str] | None, typer.Option(help="For MMS, a code." + _EACH)] = None,
    text: Annotated[
        list[Path] | None,
        typer.Option(help="For the n-grams, in place of the train split." + _EACH),
    ] = None,
    lm: Annotated[list[Path] | None, typer.Option(help="An ARPA or KenLM file." + _EACH)] = None,
    word_list: speech.WordList = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Search α and β on other clips, and save the settings.")
    ] = False,
    split: Annotated[
        Literal["train", "dev", "test", "all"] | None,
        typer.Option(help="What to score. [default: test, or else dev]"),
    ] = None,
    tier: Annotated[str | None, typer.Option(help="TextGrid or ELAN tiers, with commas.")] = None,
    paper_cleanup: Annotated[
        bool, typer.Option("--paper-cleanup", help="Compare with case and full stops.")
    ] = False,
    allow_leak: Annotated[
        bool, typer.Option("--allow-leak", help="Take an --lm that has seen the sentences, marked.")
    ] = False,
    seed: Annotated[int, typer.Option(help="For any split that must be drawn.")] = 0,
    beam_width: speech.Width = None,
    alpha: speech.Alpha = None,
    beta: speech.Beta = None,
    open_alpha: speech.OpenAlpha = None,
    open_beta: speech.OpenBeta = None,
    engine: speech.Search = "numba",
    precision: speech.Arithmetic = "auto",
) -> None:
    """Measure every decoder's error rates, and recommend one."""
    from phomp.core.checkpoints import locate
    from phomp.speech.corpus import load_corpus
    from phomp.speech.evaluation.files import FILES

    # Every input is checked before the long part starts.
    inputs = [*(text or ()), *(lm or ())]
    refuse_to_overwrite([out / name for name in FILES], [*manifests, *map(existing_file, inputs)])
    sources = _for_each(
        len(manifests), model=model or [DEFAULT_MODEL], language=language, text=text, lm=lm
    )
    weights = speech.given(
        beam_width=beam_width, alpha=alpha, beta=beta, open_alpha=open_alpha, open_beta=open_beta
    )
    shared: dict[str, Any] = {
        "weights": Weights(**weights),
        "engine": engine,
        "precision": precision,
        "word_list": word_list,
    }
    shared |= {
        "split": split,
        "tune": tune,
        "paper_cleanup": paper_cleanup,
        "allow_leak": allow_leak,
        "seed": seed,
    }
    processes.join()
    with showing_progress() as progress:
        corpora = [
            load_corpus(path, tier=tier, seed=seed, paper_cleanup=paper_cleanup, progress=progress)
            for path in manifests
        ]
        names = [corpus.name for corpus in corpora]
        for each in sources:
            locate(each["model"].strip(), progress)
        from phomp.charts.evaluation import save_report
        from phomp.speech.evaluation.advice import advise
        from phomp.speech.evaluation.run import Setup, evaluate

        results = []
        for number, (corpus, each) in enumerate(zip(corpora, sources, strict=True), 1):
            if names.count(corpus.name) > 1:
                corpus = replace(corpus, name=f"{corpus.name} ({number})")
            results.append(evaluate(corpus, Setup(**each, **shared), out, progress))
        if processes.rank():
            return
        progress("Writing the report", None)
        report, *files = save_report(results, out)

    for found in results:
        note("\n".join(f"{found.corpus}: {each}" for each in found.notes))
        for name, reason in found.skipped[:_SKIPPED_NAMED]:
            note(f"Skipped {name}: {reason}")
        scored = counted(len(found.scored), "clip")
        print(f"{found.corpus}: {scored} scored, {len(found.skipped):,} skipped")
        for name, row in found.summary.iterrows():
            rates = (_described(found.rate(name, rate), rate) for rate in ("wer", "cer"))
            mark = "  (has seen these sentences)" * row.lm_has_seen_the_sentences
            print(f"  {name:12}" + "".join(f"{rate:30}" for rate in rates).rstrip() + mark)
        print(" ".join(advise(found).sentences))
    for path in sorted(out.glob("*settings.json")):
        if path in files:
            note(f"Use the tuned settings with: phomp transcribe AUDIO --settings {path}")
        else:
            note(f"{path} is from an earlier run, and names that run's model. --tune renews it.")
    note(f"The report is {report}, with its tables beside it.")


def _described(estimate: "Estimate", rate: str) -> str:
    interval = "" if math.isnan(estimate.low) else f" ({estimate.low:.1f} to {estimate.high:.1f})"
    return f"{rate.upper()} {estimate.value:5.1f}{interval}"


def _for_each(count: int, **options: list[Any] | None) -> list[dict[str, Any]]:
    for name, values in options.items():
        if values and len(values) not in (1, count):
            raise PhompError(f"--{name} is given {len(values)} times for {count} corpora.{_EACH}")
    return [{name: v[n % len(v)] for name, v in options.items() if v} for n in range(count)]
