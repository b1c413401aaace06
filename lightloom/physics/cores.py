"""Spread independent solves over the CPU's cores.

Torch runs a batch of small factorisations or FFTs mostly on one core, whatever its thread
setting. Its operations release the GIL, so one single-threaded task per core scales better.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

Task = TypeVar("Task")
Result = TypeVar("Result")


@cache
def core_count() -> int:
    """Return the cores that this process may use: torch's thread setting when first asked."""
    return torch.get_num_threads()


def torch_pool(workers: int, *, cores_each: int) -> ThreadPoolExecutor:
    """Return threads whose torch operations each use `cores_each` cores."""
    core_count()  # Fix it before the setting changes.

    def start() -> None:
        torch.get_num_threads()  # A thread's first use of torch would undo the next line.
        torch.set_num_threads(cores_each)

    return ThreadPoolExecutor(workers, "torch", start)


@cache
def _solver_pool(*, lone: bool) -> ThreadPoolExecutor:
    if lone:
        return torch_pool(1, cores_each=core_count())
    return torch_pool(core_count(), cores_each=1)


def map_on_cores(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Return `function(task)` for each task, in order. `function` must not call this again."""
    pool = _solver_pool(lone=len(tasks) == 1)
    results: list[Result] = []
    # A few tasks at a time, so that a long batch takes turns with other requests.
    wave = 16 * core_count()
    for start in range(0, len(tasks), wave):
        results.extend(pool.map(function, tasks[start : start + wave]))
    return results
