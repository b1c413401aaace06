"""Spread independent solves over the CPU's cores.

Torch runs a batch of small factorisations or FFTs mostly on one core, whatever its thread
setting. Its operations release the GIL, so one single-threaded task per core scales better.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch

Task = TypeVar("Task")
Result = TypeVar("Result")


@cache
def core_count() -> int:
    """Return the cores that this process may use: torch's thread setting when first asked."""
    return torch.get_num_threads()


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keep this thread's torch on one core. Its idle helpers would spin on the solvers' cores."""
    before = _use_one_core()
    try:
        yield
    finally:
        torch.set_num_threads(before)


def single_core_threads(count: int) -> ThreadPoolExecutor:
    """Return threads whose torch operations each stay on one core."""
    return ThreadPoolExecutor(count, "torch", _use_one_core)


def _use_one_core() -> int:
    core_count()  # Fix it before the setting changes.
    before = torch.get_num_threads()  # A thread's first use of torch would undo the next line.
    torch.set_num_threads(1)
    return before


@cache
def _solver_threads() -> ThreadPoolExecutor:
    return single_core_threads(core_count())


def map_on_cores(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Return `function(task)` for each task, in order. `function` must not call this again."""
    results: list[Result] = []
    # A few tasks at a time, so that a long batch takes turns with other requests.
    wave = 16 * core_count()
    for start in range(0, len(tasks), wave):
        results.extend(_solver_threads().map(function, tasks[start : start + wave]))
    return results
