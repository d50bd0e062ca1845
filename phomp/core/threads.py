"""Run several small torch jobs at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import torch
from threadpoolctl import ThreadpoolController


def side_by_side[T](jobs: Sequence[Callable[[], T]], costs: Sequence[float]) -> list[T]:
    """Each on half of the cores: in a small product, threads mostly wait for one another.

    Where one job outweighs the rest, they run in turn on all the cores.
    """
    half = torch.get_num_threads() // 2
    if not half or 2 * max(costs, default=1) > sum(costs):
        return [job() for job in jobs]
    with ThreadPoolExecutor(2, initializer=_limit_this_thread, initargs=(half,)) as pool:
        longest_first = sorted(range(len(jobs)), key=costs.__getitem__, reverse=True)
        started = {index: pool.submit(jobs[index]) for index in longest_first}
    return [started[index].result() for index in range(len(jobs))]


def _limit_this_thread(cores: int) -> None:
    """torch.set_num_threads would also hold for every thread that starts later."""
    torch.get_num_threads()  # torch sets its own number at a thread's first call
    _openmp().limit(limits=cores)


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")
