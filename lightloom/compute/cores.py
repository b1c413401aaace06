"""Spread independent solves over the CPU's cores.

Torch runs a batch of small factorisations or FFTs mostly on one core, whatever its thread
setting. Its operations release the GIL, so one single-threaded task per core scales better.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import torch

from lightloom.compute.cancellation import stop_if_cancelled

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
        if before != torch.get_num_threads():
            torch.set_num_threads(before)


def single_core_threads(count: int) -> ThreadPoolExecutor:
    """Return threads whose torch operations each stay on one core."""
    return ThreadPoolExecutor(count, "torch", _use_one_core)


def _use_one_core() -> int:
    core_count()  # Fix it before the setting changes.
    before = torch.get_num_threads()  # A thread's first use of torch would undo the change.
    if before > 1:
        torch.set_num_threads(1)
    return before


@cache
def _helper_threads() -> ThreadPoolExecutor:
    return single_core_threads(max(core_count() - 1, 1))


def map_on_cores(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Return `function(task)` for each task, in order.

    The caller works through the tasks, and idle helpers join in. So it never waits behind others.
    """
    waiting, results = deque(enumerate(tasks)), dict[int, Result]()

    def work() -> None:
        try:
            while (entry := _take(waiting)) is not None:
                stop_if_cancelled()
                results[entry[0]] = function(entry[1])
        finally:
            waiting.clear()

    # Each helper gets a copy of the caller's context, so whatever cancels the caller stops it too.
    helpers = [
        _helper_threads().submit(copy_context().run, work)
        for _ in range(min(len(tasks), core_count()) - 1)
    ]
    try:
        with on_one_core():
            work()
    finally:
        wait(started := [helper for helper in helpers if not helper.cancel()])
    for helper in started:
        helper.result()
    return [results[index] for index in range(len(tasks))]


def _take(waiting: deque[Task]) -> Task | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None
