"""How long jobs report progress without printing."""

from collections.abc import Callable, Iterator, Sequence

Progress = Callable[[str, float | None], None]
"""Called with what is being done and the share of it that is finished, where that is known."""


def silent(message: str, share: float | None) -> None:
    """Report nothing."""


def reported[T](
    items: Sequence[T], progress: Progress, message: str, every: int = 1
) -> Iterator[T]:
    """Go through the items, and report the share that is done."""
    for start in range(0, len(items), every):
        progress(message, start / len(items))
        yield from items[start : start + every]
