"""The one path that all of a request's computing takes: in a lane, and only while it is wanted."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request, UploadFile

from lightloom.app.services import Services
from lightloom.catalog.lookup import Catalog
from lightloom.compute.cancellation import cancellable
from lightloom.compute.plans import Plan, carry_out, peak_memory_bytes, plan_all
from lightloom.problems.errors import NeedsJobError, UnavailableError, located, without_index
from lightloom.problems.requests import Batch
from lightloom.problems.values import Value

Body = TypeVar("Body", bound=Value)
Answer = TypeVar("Answer")
Planner = Callable[[Catalog, Body], Plan[Answer]]

MAX_SECONDS, MAX_MEMORY_BYTES = 180, 2 * 2**30
PACE_KNOWN_SECONDS = 20
SECONDS_TO_PLAN = 1e-3
SECONDS_TO_READ, SECONDS_PER_BYTE = 0.05, 5e-8
_REMEDY = "Ask for less at a time, or send it as a `solve` job."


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
        return await self._while_wanted(work, seconds)

    async def _answer(self, planner: Planner[Body, Answer], bodies: Sequence[Body]) -> list[Answer]:
        plan_seconds = SECONDS_TO_PLAN * len(bodies)

        def plan() -> tuple[list[Plan[Answer]], list[Answer] | None]:
            with cancellable(_TimeLimit().check):
                plans = plan_all(partial(planner, self.catalog), bodies)
            _check_size(plans)
            # Quick work stays in this thread, since handing it over would take as long.
            is_quick = max(plan_seconds, _seconds(plans)) <= self._lanes.quick.seconds
            return plans, _in_time(plans) if is_quick else None

        plans, answers = await self._while_wanted(plan, plan_seconds)
        return answers or await self._while_wanted(partial(_in_time, plans), _seconds(plans))

    async def _while_wanted(self, work: Callable[[], Answer], seconds: float) -> Answer:
        """Once nothing awaits the work, for whatever reason, it stops at its next check."""

        def check() -> None:
            if hang_up.done():
                raise asyncio.CancelledError

        hang_up = asyncio.ensure_future(self._until_hang_up())
        lane = self._lanes.for_work_of(seconds)
        running = asyncio.ensure_future(lane.run(cancellable(check)(work)))
        try:
            await asyncio.wait((running, hang_up), return_when=asyncio.FIRST_COMPLETED)
            if hang_up.done():
                raise HTTPException(499, "The client has gone.")
            return running.result()
        except asyncio.CancelledError:
            # The server cancels the requests in hand when it is told to stop.
            raise UnavailableError("The service is stopping. Try again shortly.") from None
        finally:
            running.cancel()
            hang_up.cancel()

    async def _until_hang_up(self) -> None:
        while (await self._request.receive())["type"] != "http.disconnect":
            pass  # A GET's empty body, which nothing has read.


def _seconds(plans: Sequence[Plan[Answer]]) -> float:
    return sum(plan.seconds for plan in plans)


def _check_size(plans: Sequence[Plan[Answer]]) -> None:
    """A batch can take far less than its items would alone, so only its pace can refuse it."""
    _check_seconds(max(plan.seconds for plan in plans))
    if (needed_bytes := peak_memory_bytes(plans)) > MAX_MEMORY_BYTES:
        raise NeedsJobError(
            f"This would take {needed_bytes / 2**30:.1f} GiB of memory, and the limit is "
            f"{MAX_MEMORY_BYTES // 2**30} GiB. {_REMEDY}"
        )


def _check_seconds(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise NeedsJobError(
            f"This would take {seconds:.0f} s or more, and the limit is {MAX_SECONDS} s. {_REMEDY}"
        )


def _in_time(plans: Sequence[Plan[Answer]]) -> list[Answer]:
    limit = _TimeLimit()
    with cancellable(limit.check):
        return carry_out(plans, limit.progress)


class _TimeLimit:
    """Refuses work that has taken too long, or whose pace shows that it will."""

    def __init__(self) -> None:
        self._started, self._share = time.monotonic(), 0.0

    def check(self) -> None:
        self.progress(0)

    def progress(self, share: float) -> None:
        seconds = time.monotonic() - self._started
        if share > self._share:
            self._share = share
            if seconds > PACE_KNOWN_SECONDS:
                seconds /= share
        _check_seconds(seconds)


async def _inference(request: Request) -> Inference:
    return Inference(request)


InferenceDep = Annotated[Inference, Depends(_inference)]
