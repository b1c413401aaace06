"""Whether the service is up."""

from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from lightloom.app.services import ServicesDep
from lightloom.problems.values import Value

router = APIRouter(tags=["Service"])

NO_WORKER = "No worker is ready, so jobs wait. Start one with `lightloom worker`."
NO_DATABASE = "The database is gone or does not answer, so only the shipped models work."
NO_FILES = "The file store's folder is gone or read-only, so nothing can be stored."


class Health(Value):
    """The state of the service."""

    status: Literal["ok", "degraded"] = Field(description="Degraded if nothing can be stored.")
    version: str = version("lightloom")
    workers: int | None = Field(description="How many are ready. Null if the database is away.")
    starting: int = Field(description="How many more workers are starting.")
    warnings: list[str]


@router.get("/health")
async def health(services: ServicesDep) -> Health:
    """Answer once the service is ready. The shipped models need neither worker nor database."""
    workers = services.workers
    faults = [NO_DATABASE] * (workers is None) + [NO_FILES] * (not services.can_store_files)
    ready, starting = workers or (None, 0)
    return Health(
        status="degraded" if faults else "ok",
        workers=ready,
        starting=starting,
        warnings=faults + [NO_WORKER] * (ready == starting == 0),
    )
