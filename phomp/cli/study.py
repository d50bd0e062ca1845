"""Commands for the researcher who runs a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from phomp.cli.console import note, out_option, showing_progress
from phomp.core.errors import PhompError

if TYPE_CHECKING:
    from phomp.study.export import StudyData
    from phomp.study.running import Study

commands = typer.Typer(help="See, export and manage a study's data.", no_args_is_help=True)

StudyFile = Annotated[
    Path | None,
    typer.Option("--study", help="The study's TOML file; by default PHOMP_STUDY, or the paper's."),
]
Folder = Annotated[Path, out_option("The folder to write to.")]
Who = Annotated[str, typer.Argument(help="A pseudonym, or the id in their link.")]


def _open(file: Path | None) -> "Study":
    from phomp.study.running import Study
    from phomp.study.settings import load_settings

    return Study(load_settings(file))


def _set_closed(file: Path | None, closed: bool) -> None:
    study = _open(file)
    if not study.store.state().items_hash:
        raise PhompError(
            f"The study {study.settings.name} has never been served from this computer. Name "
            "another with --study or, for one on a Space, use its page /study/results."
        )
    study.set_closed(closed)
    note(f"The study {study.settings.name} is {'closed' if closed else 'open'}.")


def _data(study: "Study") -> "StudyData":
    from phomp.study.export import study_data

    data = study_data(study)
    if data.participants.empty:
        note(f"The study {study.settings.name} has no participants. --study names another.")
    return data


@commands.command()
def export(
    out: Folder,
    study: StudyFile = None,
    identified: Annotated[
        bool, typer.Option("--identified", help="Add Prolific or link ids, as for payment.")
    ] = False,
) -> None:
    """Write trials.csv, participants.csv and their codebook."""
    from phomp.study.export import save_export

    data = _data(_open(study))
    save_export(data, out, identified=identified)
    note(
        f"Wrote to {out}. Participants: {len(data.participants):,}; answers: {len(data.trials):,}."
    )


@commands.command()
def results(
    out: Folder,
    study: StudyFile = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", help="Also compare with this model; repeatable.")
    ] = None,
) -> None:
    """Write the results page as report.html, and accuracy by phonestheme as summary.csv."""
    from phomp.charts.study import claim, result_values, save_results
    from phomp.core.tables import write_frame

    claim(out)
    opened = _open(study)
    data = _data(opened)
    with showing_progress() as progress:
        values = result_values(opened, data, models or (), progress)
    report = save_results(values, out)
    print(f"participants {len(data.participants)}  excluded {data.participants.excluded.sum()}")
    if analysis := values["analysis"]:
        summary = analysis.by_phonestheme.assign(simulated=data.participants.simulated.max())
        write_frame(out / "summary.csv", summary.reset_index(names="phonestheme"))
        accuracy = "accuracy {:.3f} ({:.3f} to {:.3f})".format(*analysis.overall)
        print(f"{accuracy}  median {analysis.median:.3f}  kappa {analysis.kappa:.3f}")
    else:
        (out / "summary.csv").unlink(missing_ok=True)  # an earlier run's
    note(f"The report is {report}.")


@commands.command()
def close(study: StudyFile = None) -> None:
    """Take no new participants. Those who have started may finish."""
    _set_closed(study, True)


@commands.command()
def reopen(study: StudyFile = None) -> None:
    """Take participants again."""
    _set_closed(study, False)


@commands.command()
def verdict(
    participant: Who,
    choice: Annotated[Literal["keep", "exclude", "undo"], typer.Argument()],
    study: StudyFile = None,
) -> None:
    """Keep or exclude a participant whatever the rules say, or undo that."""
    _open(study).set_verdict(participant, {"keep": True, "exclude": False, "undo": None}[choice])


@commands.command()
def erase(participant: Who, study: StudyFile = None) -> None:
    """Erase a participant for good, from the durable folder too."""
    _open(study).erase(participant)
    note("Erased. Exports and reports made earlier still hold their data.")


@commands.command()
def power(
    accuracy: Annotated[float, typer.Argument(help="A phonestheme's true accuracy, such as 0.6.")],
    power: float = 0.8,
    tests: Annotated[int, typer.Option(help="How many tests to correct for.")] = 1,
) -> None:
    """Say how many people an effect needs."""
    from phomp.study.analysis import people_needed

    print(people_needed(accuracy, power, tests))


@commands.command()
def simulate(
    url: Annotated[str, typer.Argument(help="The address of your running app.")],
    study: StudyFile = None,
    people: Annotated[int, typer.Option(min=1, max=1000)] = 100,
    accuracy: Annotated[float, typer.Option(min=0, max=1, help="The effect to plant.")] = 0.6,
    pace: Annotated[float, typer.Option(min=0, help="Seconds between answers.")] = 2.0,
    seed: int = 0,
) -> None:
    """Rehearse a study that is marked simulated = true."""
    import numpy as np

    from phomp.study.settings import load_settings
    from phomp.study.simulate import Crowd

    crowd = Crowd(load_settings(study), people, lambda _: accuracy, pace, seed)
    crowd.take_study(url)
    if not crowd.waits_s:
        raise PhompError("These simulated participants have finished before. Give another --seed.")
    p95_ms = 1000 * np.percentile(crowd.waits_s, 95)
    print(f"{len(crowd.waits_s):,} simulated answers saved, 95% of them within {p95_ms:.0f} ms")
