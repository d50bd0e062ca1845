"""Commands that put the app on a Space, and prepare it for use offline."""

import typer

commands = typer.Typer()
