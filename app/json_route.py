"""Routes that read JSON with pydantic's parser, which is far faster on numbers, and leniently."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from pydantic_core import from_json

from lightloom.problems.errors import InvalidInputError
from lightloom.problems.json_input import as_meant

LARGE_BODY_BYTES = 2**18


class JsonRoute(APIRoute):
    """A large body is also validated in a thread, where it does not hold up the event loop."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, field = super().get_route_handler(), self.body_field

        def as_fields(body: bytes) -> Any:
            return as_meant(field.field_info.annotation, _parsed(body)) if field else None

        def as_value(body: bytes) -> Any:
            fields = as_fields(body)
            value, faults = field.validate(fields) if field else (fields, None)
            return fields if faults else value  # FastAPI finds any fault again, and describes it.

        class JsonRequest(Request):
            async def json(self) -> Any:
                body = await self.body()
                try:
                    if len(body) < LARGE_BODY_BYTES:
                        return as_fields(body)
                    return await run_in_threadpool(as_value, body)
                except InvalidInputError as error:
                    error.location = error.location or ("body",)
                    raise HTTPException(422) from error  # FastAPI lets no other kind through.

        async def handle_json(request: Request) -> Response:
            return await handle(JsonRequest(request.scope, request.receive))

        return handle_json


def _parsed(body: bytes) -> Any:
    try:
        return from_json(body.decode(json.detect_encoding(body)))
    except ValueError as error:
        cause = str(error).replace("recursion limit exceeded", "it nests over 200 deep")
        raise InvalidInputError(f"This cannot be read as JSON: {cause}.") from None
