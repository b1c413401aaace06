"""Whether the service is up."""

from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter

from lightloom.domain.values import Value

router = APIRouter(tags=["Service"])


class Health(Value):
    """The state of the service."""

    status: Literal["ok"] = "ok"
    version: str = version("lightloom")


@router.get("/health")
async def health() -> Health:
    """Answer once the service is ready."""
    return Health()
