"""Routes that read their bodies with pydantic's parser, which is far faster on numbers."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json


class _JsonRequest(Request):
    async def json(self) -> Any:
        body = await self.body()
        try:
            return from_json(body.decode(json.detect_encoding(body)))
        except ValueError as error:
            cause = str(error).replace("recursion limit exceeded", "it nests over 200 deep")
            raise HTTPException(422, f"body: This cannot be read as JSON: {cause}.") from None


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_json
