"""Routes that read JSON with pydantic's parser, which is far faster on numbers."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from pydantic_core import from_json

LARGE_BODY_BYTES = 2**20


class JsonRoute(APIRoute):
    """A large body is also validated in a thread, where it does not hold up the event loop."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, field = super().get_route_handler(), self.body_field

        def validated(body: bytes) -> Any:
            fields = _parsed(body)
            value, faults = field.validate(fields) if field else (fields, None)
            return fields if faults else value  # FastAPI finds any fault again, and describes it.

        class JsonRequest(Request):
            async def json(self) -> Any:
                if len(body := await self.body()) < LARGE_BODY_BYTES:
                    return _parsed(body)
                return await run_in_threadpool(validated, body)

        async def handle_json(request: Request) -> Response:
            return await handle(JsonRequest(request.scope, request.receive))

        return handle_json


def _parsed(body: bytes) -> Any:
    try:
        return from_json(body.decode(json.detect_encoding(body)))
    except ValueError as error:
        cause = str(error).replace("recursion limit exceeded", "it nests over 200 deep")
        raise HTTPException(422, f"body: This cannot be read as JSON: {cause}.") from None
