"""The sparsity command."""

import typer

commands = typer.Typer()
