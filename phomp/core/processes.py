"""Share a job among the processes that `torchrun` or `accelerate launch` starts."""

import os
from collections.abc import Sequence
from datetime import timedelta

_rank, _count = 0, 1


def join() -> None:
    """Meet the others, if there are any, and take this one's own GPU. Until then it works alone."""
    global _rank, _count
    if os.environ.get("WORLD_SIZE", "1") != "1":
        from accelerate import PartialState

        from phomp.core.hub import best_device

        state = PartialState(cpu=best_device().type == "cpu", timeout=timedelta(days=7))
        _rank, _count = state.process_index, state.num_processes


def rank() -> int:
    """This process's number. Number 0 reports, and writes the results."""
    return _rank


def own_share[T](items: Sequence[T]) -> Sequence[T]:
    """A run of neighbours. Every process must give the same items."""
    return items[len(items) * _rank // _count : len(items) * (_rank + 1) // _count]


def gathered[T](own: list[T]) -> list[T]:
    """Wait for the others, and give all their lists end to end, in the order of `own_share`."""
    if _count == 1:
        return own
    from accelerate.utils import gather_object

    return gather_object(own)
