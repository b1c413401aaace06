"""Refuse a body that is too large, or more than the service can hold, before it is parsed."""

import math

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lightloom.app.errors import RETRY_AFTER, refusal
from lightloom.problems.errors import InvalidInputError

# A request in hand takes one place, or more for a large body. That bounds the memory.
PLACES, LARGEST_BODY_PLACES = 512, 100
MAX_BODY_BYTES = 64 * 2**20
MAX_UPLOAD_BYTES = {
    "/v1/datasets": 3 * 2**30,
    "/v1/designs/file": 2**30,
    "/v1/files/geometry": 2**30,
    "/v1/files/preview": 2**30,
    "/v1/elements": 256 * 2**20,
    "/v1/models": 256 * 2**20,
}


class Capacity:
    """It counts only the API's requests, so that /health and the page always answer."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._taken_places = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "/v1/" not in scope["path"]:
            return await self._app(scope, receive, send)
        route = scope["path"].removeprefix(scope.get("root_path", ""))
        limit_bytes = MAX_UPLOAD_BYTES.get(route, MAX_BODY_BYTES)
        places = received_bytes = 0

        async def receive_within_limits() -> Message:
            """Count the bytes as they come, since a chunked body states no length."""
            nonlocal places, received_bytes
            message = await receive()
            received_bytes += len(message.get("body", b""))
            places = self._make_room(places, received_bytes, limit_bytes)
            return message

        try:
            stated_bytes = int(Headers(scope=scope).get("content-length", 0))
            places = self._make_room(places, stated_bytes, limit_bytes)
        except HTTPException as error:
            field = "body" if error.status_code == 413 else None
            return await refusal(error.status_code, error.detail, field=field)(scope, receive, send)
        try:
            await self._app(scope, receive_within_limits, send)
        finally:
            self._taken_places -= places

    def _make_room(self, held_places: int, size_bytes: int, limit_bytes: int) -> int:
        """Return the places that a request holds, once it has enough for a body of this size."""
        if size_bytes > limit_bytes:
            limit = f"{limit_bytes // 2**20:,} MiB"
            cause = InvalidInputError(
                f"This is over the limit of {limit}. Send less at a time.", "body"
            )
            cause.code = "too_large"
            raise HTTPException(413, str(cause)) from cause
        places = max(math.ceil(LARGEST_BODY_PLACES * size_bytes / limit_bytes), 1, held_places)
        room = PLACES if places == 1 else PLACES / 2  # Large bodies leave half to small ones.
        if places > held_places and self._taken_places + places - held_places > room:
            detail = "The service has too many requests in hand. Try again shortly."
            raise HTTPException(429, detail, RETRY_AFTER)
        self._taken_places += places - held_places
        return places
