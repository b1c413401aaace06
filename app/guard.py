"""Refuse requests from the wrong caller, before anything reads them."""

import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi.responses import Response
from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from lightloom.app.errors import refusal

_PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "x-forwarded-")


def is_loopback(host: str | None) -> bool:
    """Say whether a host name or address can only mean this machine."""
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


class Guard:
    """With an API key, /v1 needs it. Without one, only this machine's own programs are served."""

    def __init__(self, app: ASGIApp, api_key: SecretStr | None) -> None:
        self._app, self._api_key = app, api_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = self._check(scope) if scope["type"] == "http" else None
        await (response or self._app)(scope, receive, send)

    def _check(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if self._api_key is None:
            # A proxy on this machine brings others' requests. nginx may add no header, but then
            # shows itself by speaking HTTP/1.0.
            if scope["http_version"] == "1.0" or any(n.startswith(_PROXY_HEADERS) for n in headers):
                return refusal(
                    403,
                    "This came through a proxy, so others may reach the service. Set "
                    "LIGHTLOOM_API_KEY on it.",
                )
            # Any web page can send a request to localhost, or point its own name at it.
            if not is_loopback(_host_name(host)):
                return refusal(
                    403, "Use localhost, or set LIGHTLOOM_API_KEY on the service.", field="Host"
                )
            if headers.get("origin", f"http://{host}").partition("://")[2] != host:
                return refusal(
                    403, "Pages of other sites may not call this service.", field="Origin"
                )
        elif "/v1/" in scope["path"]:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            key = self._api_key.get_secret_value().encode()
            if scheme.lower() != "bearer" or not secrets.compare_digest(
                token.encode("latin-1"), key
            ):
                message = "Send the service's API key as `Bearer <key>`."
                return refusal(401, message, {"WWW-Authenticate": "Bearer"}, field="Authorization")
        return None


def _host_name(host: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname
    return None
