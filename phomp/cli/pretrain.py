"""The pretrain command."""

import typer

commands = typer.Typer()
