"""Run inference workflows off the event loop, within a time limit."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from lightloom.app.services import Services
from lightloom.domain.errors import InvalidInputError, located, without_index
from lightloom.domain.requests import Batch
from lightloom.domain.values import Value
from lightloom.workflows.batches import Progress
from lightloom.workflows.catalog import Catalog

Body = TypeVar("Body", bound=Value)
Answer = TypeVar("Answer", bound=Value)
Workflow = Callable[[Catalog, Sequence[Body], Progress], list[Answer]]

MAX_SECONDS = 180
PACE_KNOWN_SECONDS = 5


async def infer_one(services: Services, workflow: Workflow[Body, Answer], body: Body) -> Answer:
    with without_index():
        return (await _run(services, workflow, [body]))[0]


async def infer_batch(
    services: Services, workflow: Workflow[Body, Answer], batch: Batch[Body]
) -> list[Answer]:
    with located("requests"):
        return await _run(services, workflow, batch.requests)


async def _run(
    services: Services, workflow: Workflow[Body, Answer], bodies: list[Body]
) -> list[Answer]:
    return await asyncio.get_running_loop().run_in_executor(
        services.inference_threads, lambda: workflow(services.catalog(), bodies, _time_limit())
    )


def _time_limit() -> Progress:
    """Refuse a batch as soon as its pace shows that it will take too long."""
    started = time.monotonic()

    def check(share: float) -> None:
        seconds = time.monotonic() - started
        if seconds > PACE_KNOWN_SECONDS and seconds > MAX_SECONDS * share > 0:
            raise InvalidInputError(
                f"This would take about {seconds / share:.0f} s, and the limit is {MAX_SECONDS} s. "
                "Ask for less at a time. A batch can also go to /v1/jobs as a `solve` job."
            )

    return check
