"""Compute a request's answer in the lane that suits its cost, while it is still wanted."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request, UploadFile

from lightloom.app.lanes import Lane
from lightloom.app.services import Services
from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import Plan, carry_out, plan_all
from lightloom.problems.errors import located, without_index
from lightloom.problems.requests import Batch
from lightloom.problems.values import Value

Body = TypeVar("Body", bound=Value)
Answer = TypeVar("Answer")
Planner = Callable[[Catalog, Body], Plan[Answer]]

MAX_SECONDS = 180
PACE_KNOWN_SECONDS = 20
LONGEST_QUICK_SECONDS = 0.15
SECONDS_TO_PLAN = 1e-3
SECONDS_TO_READ, SECONDS_PER_BYTE = 0.05, 5e-8


class Inference:
    """The computing side of one HTTP request."""

    def __init__(self, request: Request) -> None:
        services: Services = request.app.state.services
        self.catalog, self._lanes, self._request = services.catalog(), services.lanes, request

    async def one(self, planner: Planner[Body, Answer], body: Body) -> Answer:
        with without_index():
            return (await self._answer(planner, [body]))[0]

    async def batch(self, planner: Planner[Body, Answer], batch: Batch[Body]) -> list[Answer]:
        with located("requests"):
            return await self._answer(planner, batch.requests)

    async def read(self, work: Callable[[], Answer], *files: UploadFile) -> Answer:
        """Do work whose time and memory grow with some uploaded files."""
        seconds = SECONDS_TO_READ + SECONDS_PER_BYTE * sum(file.size or 0 for file in files)
        return await self._lanes.for_work_of(seconds).run(work)

    async def _answer(self, planner: Planner[Body, Answer], bodies: Sequence[Body]) -> list[Answer]:
        lanes = self._lanes
        first_lane = lanes.for_work_of(SECONDS_TO_PLAN * len(bodies))

        def plan() -> tuple[list[Plan[Answer]], list[Answer] | None]:
            plans = plan_all(partial(planner, self.catalog), bodies)
            # Quick work stays in this thread. If it proves slow, it starts again in another lane.
            if first_lane is lanes.for_work_of(_seconds(plans)) is lanes.quick:
                with suppress(_StoppedError):
                    return plans, carry_out(plans, _Watch(_has_used(LONGEST_QUICK_SECONDS)))
            return plans, None

        plans, answers = await first_lane.run(plan)
        if answers is None:
            lane = lanes.for_work_of(max(_seconds(plans), LONGEST_QUICK_SECONDS))
            answers = await self._while_wanted(lane, plans)
        return answers

    async def _while_wanted(self, lane: Lane, plans: Sequence[Plan[Answer]]) -> list[Answer]:
        hang_up = asyncio.ensure_future(self._until_hang_up())
        work = asyncio.ensure_future(lane.run(lambda: carry_out(plans, _Watch(hang_up.done))))
        try:
            await asyncio.wait((work, hang_up), return_when=asyncio.FIRST_COMPLETED)
            with suppress(_StoppedError, asyncio.InvalidStateError):
                return work.result()
            raise HTTPException(499, "The client has gone.")
        finally:
            work.cancel()
            hang_up.cancel()

    async def _until_hang_up(self) -> None:
        while (await self._request.receive())["type"] != "http.disconnect":
            pass  # A GET's empty body, which nothing has read.


def _seconds(plans: Sequence[Plan[Answer]]) -> float:
    return sum(plan.seconds for plan in plans)


def _has_used(seconds: float) -> Callable[[], bool]:
    """Count the CPU time of each thread that asks, since a busy machine slows quick work too."""
    deadlines: dict[int, float] = {}

    def has_used() -> bool:
        now = time.thread_time()
        return now > deadlines.setdefault(threading.get_ident(), now + seconds)

    return has_used


class _StoppedError(Exception):
    """The work is no longer wanted where it runs."""


class _Watch:
    """Stops work when asked to, and refuses it when its pace shows that it will take too long."""

    def __init__(self, should_stop: Callable[[], bool]) -> None:
        self._should_stop, self._started, self._share = should_stop, time.monotonic(), 0.0

    def __call__(self, share: float) -> None:
        if self._should_stop():
            raise _StoppedError
        seconds = time.monotonic() - self._started
        if share > self._share and seconds > PACE_KNOWN_SECONDS:
            seconds /= share
        self._share = share
        if seconds > MAX_SECONDS:
            raise HTTPException(
                422,
                f"This would take {seconds:.0f} s or more, and the limit is {MAX_SECONDS} s. Ask "
                "for less at a time, or send designs, spectra or far fields as a `solve` job.",
            )


async def _inference(request: Request) -> Inference:
    return Inference(request)


InferenceDep = Annotated[Inference, Depends(_inference)]
