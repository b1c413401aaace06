"""Whether the service is up."""

from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from lightloom.app.services import ServicesDep
from lightloom.problems.values import Value

router = APIRouter(tags=["Service"])

_WARNINGS = {
    0: ["No worker is ready, so jobs wait. Unless one is starting, run `lightloom worker`."],
    None: ["The database does not answer, so only the shipped models work."],
}


class Health(Value):
    """The state of the service."""

    status: Literal["ok"] = "ok"
    version: str = version("lightloom")
    workers: int | None = Field(description="How many are ready. Null if the database is away.")
    warnings: list[str]


@router.get("/health")
async def health(services: ServicesDep) -> Health:
    """Answer once the service is ready. The shipped models need neither worker nor database."""
    workers = services.live_workers
    return Health(workers=workers, warnings=_WARNINGS.get(workers, []))
