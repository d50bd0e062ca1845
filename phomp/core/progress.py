"""How long jobs report progress without printing."""

from collections.abc import Callable

Progress = Callable[[str, float | None], None]
"""Called with what is being done and the share of it that is finished, where that is known."""


def silent(message: str, share: float | None) -> None:
    """Report nothing."""
