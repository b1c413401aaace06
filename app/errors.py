"""Turn each refusal into a 4xx whose `detail` names the field, the cause and the remedy."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import BaseModel

from lightloom.domain.errors import LightloomError, NotFoundError

MOST_FAULTS = 5
_STATUS: dict[type[LightloomError], int] = {NotFoundError: 404}
_JSON_OBJECT = "This must be a JSON object, in a request with Content-Type: application/json."
_MESSAGES = {
    "extra_forbidden": "There is no such field. Remove it, or check its spelling in /docs.",
    "finite_number": "This is NaN or infinite. Give a finite number.",
    "float_type": "This is not a number. Give a finite number, without quotes.",
    "missing": "This is missing. Add it.",
    "model_attributes_type": _JSON_OBJECT,
}


class Refusal(BaseModel):
    """The body of every 4xx."""

    detail: str


REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal, "description": "Refused"}}


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    # The user's own text may hold half a surrogate pair, which JSON allows and UTF-8 does not.
    body = Refusal(detail=detail.encode(errors="replace").decode()).model_dump_json()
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
    if fault["type"] == "json_invalid":
        return f"body: This is not JSON. {fault['ctx']['error']} at character {fault['loc'][1]}."
    message = _MESSAGES.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    # Names in brackets are the branches of a union, which mean nothing to the user.
    location: Sequence[str | int] = [part for part in fault["loc"] if not str(part).startswith("[")]
    return LightloomError(message.rstrip(".") + ".", *(location[1:] or location)).describe()
