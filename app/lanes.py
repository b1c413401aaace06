"""Queues for work of different lengths, so that a slow request never holds up a quick one."""

import asyncio
import math
from collections.abc import Callable
from typing import TypeVar

from lightloom.compute.cores import single_core_threads
from lightloom.problems.errors import BusyError

Result = TypeVar("Result")


class Lane:
    """Threads for work of up to some seconds, which they take in order of arrival.

    They are few: the solvers spread over the cores anyway, and more would only contend for the GIL.
    """

    def __init__(self, name: str, *, seconds: float, threads: int, waiting: int) -> None:
        self.seconds, self._name = seconds, name
        self._threads, self._free_places = single_core_threads(threads), threads + waiting

    async def run(self, work: Callable[[], Result]) -> Result:
        if not self._free_places:
            raise BusyError(f"Too many {self._name} requests are waiting. Try again shortly.")
        self._free_places -= 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._free_places += 1


class Lanes:
    """The quick, the ordinary and the long."""

    def __init__(self) -> None:
        self.quick = Lane("quick", seconds=0.03, threads=3, waiting=256)
        self._lanes = (
            self.quick,
            Lane("ordinary", seconds=2, threads=2, waiting=64),
            Lane("long", seconds=math.inf, threads=2, waiting=8),
        )

    def for_work_of(self, seconds: float) -> Lane:
        return next(lane for lane in self._lanes if seconds <= lane.seconds)
