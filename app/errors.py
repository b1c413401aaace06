"""Turn each refusal into an answer that names the field, the cause and the remedy."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from starlette.exceptions import HTTPException

from lightloom.problems.errors import (
    BusyError,
    ConflictError,
    InvalidInputError,
    LightloomError,
    NotFoundError,
    StorageFullError,
    UnavailableError,
)
from lightloom.problems.values import Refusal, as_refusal

MOST_FAULTS = 5
_STATUS: dict[type[LightloomError], int] = {
    NotFoundError: 404,
    ConflictError: 409,
    BusyError: 429,
    UnavailableError: 503,
    StorageFullError: 507,
}
# For refusals that come from HTTP itself.
_CODES = {status: kind.code for kind, status in _STATUS.items()} | {
    401: "unauthorized",
    403: "forbidden",
    413: "too_large",
}
RETRY_AFTER = {"Retry-After": "5"}

REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Refused. A 429 has `Retry-After`."},
    503: {
        "model": Refusal,
        "description": "The database or file store is away. Has `Retry-After`.",
    },
    507: {"model": Refusal, "description": "The file store is full."},
}


def refusal(
    status: int, message: str, headers: Mapping[str, str] | None = None, *, field: str | None = None
) -> Response:
    """Refuse a request before it reaches a route. The field may be a header, or `body`."""
    error = LightloomError(message, *filter(None, [field]))
    error.code = _CODES.get(status, error.code)
    return _answer(status, [error], headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(LightloomError)
    async def refuse(request: Request, error: LightloomError) -> Response:
        statuses = (status for kind, status in _STATUS.items() if isinstance(error, kind))
        return _answer(next(statuses, 422), [error])

    @app.exception_handler(HTTPException)
    async def refuse_http(request: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, LightloomError):
            return _answer(error.status_code, [error.__cause__], error.headers)
        return refusal(error.status_code, error.detail, error.headers)

    # The default handler echoes the input, and so fails on NaN.
    @app.exception_handler(RequestValidationError)
    async def refuse_malformed(request: Request, error: RequestValidationError) -> Response:
        return _answer(422, [_in_plain_words(fault) for fault in error.errors()[:MOST_FAULTS]])


def _in_plain_words(fault: Mapping[str, Any]) -> LightloomError:
    location = fault["loc"]  # It starts with `body`, `query` or `header`.
    if location == ("body",) and isinstance(fault["input"], bytes):
        return InvalidInputError("Send a JSON object, with Content-Type: application/json.", "body")
    if "Expected UploadFile" in fault["msg"]:  # FastAPI gives this fault no kind of its own.
        message = "This is text, not a file. With curl, put @ before its name."
        return InvalidInputError(message, location[1])
    return as_refusal({**fault, "loc": location[1:] or location})


def _answer(
    status: int, errors: list[LightloomError], headers: Mapping[str, str] | None = None
) -> Response:
    first = errors[0]
    body = Refusal(
        detail=_encodable(" ".join(error.describe() for error in errors)),
        message=_encodable(first.message),
        field=first.field and _encodable(first.field),
        code=first.code,
    )
    if status in (429, 503):
        headers = RETRY_AFTER
    return Response(body.model_dump_json(), status, headers, media_type="application/json")


def _encodable(text: str) -> str:
    """The user's own text may hold half a surrogate pair, which JSON allows and UTF-8 does not."""
    return text.encode(errors="replace").decode()
