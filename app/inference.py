"""Compute a request's answer in the lane that suits its cost, while it is still wanted."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request, UploadFile

from lightloom.app.services import Services
from lightloom.domain.errors import located, without_index
from lightloom.domain.requests import Batch
from lightloom.domain.values import Value
from lightloom.workflows.batches import Plan, carry_out, plan_all
from lightloom.workflows.catalog import Catalog

Body = TypeVar("Body", bound=Value)
Answer = TypeVar("Answer")
Planner = Callable[[Catalog, Body], Plan[Answer]]

MAX_SECONDS = 180
PACE_KNOWN_SECONDS = 5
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
        first_lane = self._lanes.for_work_of(SECONDS_TO_PLAN * len(bodies))
        is_quick = first_lane is self._lanes.for_work_of(0)

        def plan() -> tuple[list[Plan[Answer]], list[Answer] | None]:
            plans = plan_all(partial(planner, self.catalog), bodies)
            # Another change of thread would cost a quick request a tenth of its time.
            stays = is_quick and _seconds(plans) <= first_lane.seconds
            return plans, carry_out(plans, _Watch(lambda: False)) if stays else None

        plans, answers = await first_lane.run(plan)
        if answers is not None:
            return answers
        # The body has been read, so the next message can only say that the client has gone.
        hang_up = asyncio.ensure_future(self._request.receive())
        try:
            lane = self._lanes.for_work_of(_seconds(plans))
            return await lane.run(lambda: carry_out(plans, _Watch(hang_up.done)))
        finally:
            hang_up.cancel()


def _seconds(plans: Sequence[Plan[Answer]]) -> float:
    return sum(plan.seconds for plan in plans)


class _Watch:
    """Stops work that nobody waits for, or whose pace shows that it will take too long."""

    def __init__(self, has_hung_up: Callable[[], bool]) -> None:
        self._has_hung_up, self._started, self._share = has_hung_up, time.monotonic(), 0.0

    def __call__(self, share: float) -> None:
        if self._has_hung_up():
            raise HTTPException(499, "The client has gone.")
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
