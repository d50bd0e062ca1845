"""What commands share: progress and notes on standard error, and where results go."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from phomp.core import processes
from phomp.core.progress import Progress, silent

_LOG_EVERY_S = 15


def out_option(meaning: str) -> Any:
    """A shell leaves the ~ of --out=~/results as it is."""
    return typer.Option(help=meaning, callback=lambda path: path and Path(path).expanduser())


def note(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line now and then."""
    if processes.rank():
        yield silent
        return
    if not sys.stderr.isatty():
        yield _log()
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:

        def show(message: str, share: float | None) -> None:
            if not bar.tasks or bar.tasks[0].description != message:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(message, total=None if share is None else 1, completed=share or 0)  # type: ignore[arg-type]
            bar.update(bar.task_ids[0], completed=share)

        show("Starting", None)
        yield show


def _log() -> Progress:
    due = time.monotonic() + _LOG_EVERY_S

    def log(message: str, share: float | None) -> None:
        nonlocal due
        if share is not None and time.monotonic() > due:
            note(f"{message}: {share:.0%}")
            due = time.monotonic() + _LOG_EVERY_S

    return log
