"""Run inference workflows off the event loop, within a time limit."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Request
from pydantic import Field

from lightloom.domain.errors import InvalidInputError, LightloomError, located
from lightloom.domain.values import Value
from lightloom.physics.cores import torch_pool
from lightloom.workflows.batches import Progress
from lightloom.workflows.catalog import Catalog

Body = TypeVar("Body", bound=Value)
Answer = TypeVar("Answer", bound=Value)
Workflow = Callable[[Catalog, Sequence[Body], Progress], list[Answer]]

THREADS = 8
MAX_BATCH = 1000
MAX_SECONDS = 180
PACE_KNOWN_SECONDS = 5


class Batch(Value, Generic[Body]):
    """Requests to compute together. One bad item refuses them all."""

    requests: list[Body] = Field(min_length=1, max_length=MAX_BATCH)


class Results(Value, Generic[Answer]):
    """The answers, in the order of the requests."""

    results: list[Answer]


class Inference:
    """The service's catalog, and the threads that compute with it."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._threads = catalog, torch_pool(THREADS, cores_each=1)

    async def one(self, workflow: Workflow[Body, Answer], body: Body) -> Answer:
        try:
            return (await self._run(workflow, [body]))[0]
        except LightloomError as error:
            error.location = error.location[1:]  # A lone request has no index.
            raise

    async def batch(self, workflow: Workflow[Body, Answer], batch: Batch[Body]) -> list[Answer]:
        with located("requests"):
            return await self._run(workflow, batch.requests)

    async def _run(self, workflow: Workflow[Body, Answer], bodies: list[Body]) -> list[Answer]:
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, lambda: workflow(self._catalog, bodies, _time_limit())
        )


def _time_limit() -> Progress:
    """Refuse a batch as soon as its pace shows that it will take too long."""
    started = time.monotonic()

    def check(share: float) -> None:
        seconds = time.monotonic() - started
        if seconds > PACE_KNOWN_SECONDS and seconds > MAX_SECONDS * share > 0:
            raise InvalidInputError(
                f"This would take about {seconds / share:.0f} s, and the limit is {MAX_SECONDS} s. "
                "Split the batch."
            )

    return check


async def _inference(request: Request) -> Inference:
    inference: Inference = request.app.state.inference
    return inference


InferenceDep = Annotated[Inference, Depends(_inference)]
