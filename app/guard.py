"""Refuse requests from the wrong caller, of the wrong size or past capacity, before parsing."""

import ipaddress
import math
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi import HTTPException
from fastapi.responses import Response
from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lightloom.app.errors import refusal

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


def is_loopback(host: str | None) -> bool:
    """Say whether a host name or address can only mean this machine."""
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


class Guard:
    """With an API key, /v1 needs it. Without one, only this machine's own programs are served."""

    def __init__(self, app: ASGIApp, api_key: SecretStr | None) -> None:
        self._app, self._api_key, self._taken_places = app, api_key, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        limit_bytes = MAX_UPLOAD_BYTES.get(scope["path"], MAX_BODY_BYTES)
        unstated_bytes = limit_bytes if "transfer-encoding" in headers else 0
        size_bytes = int(headers.get("content-length", unstated_bytes))
        places = max(math.ceil(LARGEST_BODY_PLACES * size_bytes / limit_bytes), 1)
        if response := self._check_caller(scope, headers):
            return await response(scope, receive, send)
        if size_bytes > limit_bytes:
            return await refusal(413, _too_large(limit_bytes))(scope, receive, send)
        # Large bodies leave half of the places to small ones.
        is_full = self._taken_places + places > (PLACES if places == 1 else PLACES / 2)
        if is_full and "/v1/" in scope["path"]:
            detail = "The service has too many requests in hand. Try again shortly."
            return await refusal(429, detail)(scope, receive, send)
        self._taken_places += places
        try:
            await self._app(scope, _limited(receive, limit_bytes), send)
        finally:
            self._taken_places -= places

    def _check_caller(self, scope: Scope, headers: Headers) -> Response | None:
        host = headers.get("host", "")
        if self._api_key is None:
            # Any web page can send a request to localhost, or point its own name at it.
            if not is_loopback(_host_name(host)):
                return refusal(403, "Host: Use localhost, or set LIGHTLOOM_API_KEY on the service.")
            if headers.get("origin", f"http://{host}").partition("://")[2] != host:
                return refusal(403, "Origin: Pages of other sites may not call this service.")
        elif "/v1/" in scope["path"]:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            key = self._api_key.get_secret_value().encode()
            if scheme.lower() != "bearer" or not secrets.compare_digest(
                token.encode("latin-1"), key
            ):
                detail = "Authorization: Send the service's API key as `Bearer <key>`."
                return refusal(401, detail, {"WWW-Authenticate": "Bearer"})
        return None


def _host_name(host: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname
    return None


def _too_large(limit_bytes: int) -> str:
    return f"body: This is over the limit of {limit_bytes // 2**20:,} MiB. Send less at a time."


def _limited(receive: Receive, limit_bytes: int) -> Receive:
    """Count the bytes as they come, since a chunked body states no length."""
    received_bytes = 0

    async def receive_within_limit() -> Message:
        nonlocal received_bytes
        message = await receive()
        received_bytes += len(message.get("body", b""))
        if received_bytes > limit_bytes:
            raise HTTPException(413, _too_large(limit_bytes))
        return message

    return receive_within_limit
