"""The `phomp` command. Each command imports what it needs, so that --help is quick."""

import io
import sys
from typing import Annotated

import typer

from phomp.cli import adapt, evaluate, hosting, pretrain, sparsity, speech, study, symbolism
from phomp.cli.console import note
from phomp.core.errors import PhompError
from phomp.core.garbage import collect_less

commands = typer.Typer(
    help="Sound symbolism in language models, and n-grams in CTC speech recognition.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@commands.command()
def app(
    share: Annotated[
        bool, typer.Option("--share", help="Make a public https link; phones need one to record.")
    ] = False,
    host: Annotated[
        str | None, typer.Option(help="Address to listen on; 127.0.0.1 by default.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="7860 by default.")] = None,
    study_file: study.StudyFile = None,
    limits: Annotated[
        bool | None,
        typer.Option(help="Limit visitors, as behind a proxy. By default, when it serves others."),
    ] = None,
) -> None:
    """Serve the app."""
    from phomp.ui import launch

    launch(share=share, host=host, port=port, study=study_file, limited=limits)


for group in (symbolism, pretrain, speech, adapt, evaluate, sparsity, hosting):
    commands.add_typer(group.commands)
commands.add_typer(study.commands, name="study")


def main(arguments: list[str] | None = None) -> None:
    collect_less()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # on Windows a pipe has a code page
    try:
        commands(arguments, prog_name="phomp")
    except PhompError as error:
        note(str(error))
        sys.exit(2)
