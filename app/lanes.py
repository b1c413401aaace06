"""Queues for work of different lengths, so that a slow request never holds up a quick one."""

import asyncio
import math
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

from lightloom.compute.cores import single_core_threads
from lightloom.problems.errors import BusyError

Result = TypeVar("Result")

OVERDUE = 5  # Work that has run this many times its lane's seconds was misjudged.
THREADS = 16  # More than the lanes have places, since cancelled work takes a moment to end.


class Lane:
    """Places for work of up to some seconds, which it takes in order of arrival.

    They are few: the solvers spread over the cores anyway, and more would only contend for the GIL.
    """

    def __init__(
        self,
        name: str,
        threads: Executor,
        *,
        seconds: float,
        places: int,
        waiting: int,
        slower: "Lane | None" = None,
    ) -> None:
        self.seconds, self._name, self._threads, self._slower = seconds, name, threads, slower
        self._places, self._room = asyncio.Semaphore(places), waiting

    async def run(self, work: Callable[[], Result]) -> Result:
        """Overdue work goes on in its thread, and trades its place for one in the slower lane."""
        await self._take_place()
        held = self

        async def move_when_overdue() -> None:
            nonlocal held
            while slower := held._slower:
                await asyncio.sleep(OVERDUE * held.seconds)
                await slower._places.acquire()
                held._places.release()
                held = slower

        mover = asyncio.ensure_future(move_when_overdue())
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            mover.cancel()
            held._places.release()

    async def _take_place(self) -> None:
        if not self._room:
            raise BusyError(f"Too many {self._name} requests are waiting. Try again shortly.")
        self._room -= 1
        try:
            await self._places.acquire()
        finally:
            self._room += 1


class Lanes:
    """The quick, the ordinary and the long."""

    def __init__(self) -> None:
        threads = single_core_threads(THREADS)
        long = Lane("long", threads, seconds=math.inf, places=2, waiting=8)
        ordinary = Lane("ordinary", threads, seconds=2, places=2, waiting=64, slower=long)
        self.quick = Lane("quick", threads, seconds=0.03, places=3, waiting=256, slower=ordinary)
        self._lanes = (self.quick, ordinary, long)

    def for_work_of(self, seconds: float) -> Lane:
        return next(lane for lane in self._lanes if seconds <= lane.seconds)
