"""The adapt command."""

import typer

commands = typer.Typer()
