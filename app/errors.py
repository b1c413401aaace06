"""Turn each refusal into a 4xx whose `detail` names the field, the cause and the remedy."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import BaseModel

from lightloom.problems.errors import (
    BusyError,
    ConflictError,
    LightloomError,
    NotFoundError,
    StorageFullError,
    UnavailableError,
)
from lightloom.problems.values import as_refusal

MOST_FAULTS = 5
_STATUS: dict[type[LightloomError], int] = {
    NotFoundError: 404,
    ConflictError: 409,
    BusyError: 429,
    UnavailableError: 503,
    StorageFullError: 507,
}
RETRY_AFTER = {"Retry-After": "5"}


class Refusal(BaseModel):
    """The body of every refusal."""

    detail: str


REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Refused. A 429 has `Retry-After`."},
    503: {
        "model": Refusal,
        "description": "The database or file store is away. Has `Retry-After`.",
    },
    507: {"model": Refusal, "description": "The file store is full."},
}


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    # The user's own text may hold half a surrogate pair, which JSON allows and UTF-8 does not.
    body = Refusal(detail=detail.encode(errors="replace").decode()).model_dump_json()
    if status in (429, 503):
        headers = RETRY_AFTER
    return Response(body, status, headers, media_type="application/json")


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(LightloomError)
    async def refuse(request: Request, error: LightloomError) -> Response:
        return refusal(_STATUS.get(type(error), 422), error.describe())

    # The default handler echoes the input, and so fails on NaN.
    @app.exception_handler(RequestValidationError)
    async def refuse_malformed(request: Request, error: RequestValidationError) -> Response:
        return refusal(422, " ".join(map(_describe, error.errors()[:MOST_FAULTS])))


def _describe(fault: Mapping[str, Any]) -> str:
    location = fault["loc"]  # It starts with `body`, `query` or `header`.
    return as_refusal({**fault, "loc": location[1:] or location}).describe()
