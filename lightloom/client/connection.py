"""HTTP to one service: its address, its key, its refusals and its warnings."""

import itertools
import math
import os
import random
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel
from pydantic_core import from_json

from lightloom.client.encoding import (
    FilePath,
    Sources,
    as_form,
    as_json,
    each_source,
    given,
    opened,
)
from lightloom.client.errors import RefusedError, UnreachableError
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Refusal

Answer = TypeVar("Answer", bound=BaseModel)

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_SECONDS = 5
BUSY_STATUSES = (429, 503)
_JSON = {"Content-Type": "application/json"}


class Connection:
    """Sends requests, and turns what comes back into answers or errors."""

    def __init__(
        self,
        url: str | None,
        api_key: str | None,
        timeout_seconds: float | None,
        busy_seconds: float,
        progress: bool,
        warn: Callable[[str], None],
    ) -> None:
        address = _address(url or os.environ.get("LIGHTLOOM_URL") or DEFAULT_URL)
        key = (api_key or os.environ.get("LIGHTLOOM_API_KEY", "")).strip()
        if not key.isprintable():
            raise InvalidInputError("The API key holds a line break or control character.")
        self.url, self.progress, self.warn = str(address.copy_with(userinfo=b"")), progress, warn
        self.busy_seconds = busy_seconds
        self._http = httpx.Client(
            base_url=address,
            headers={b"Authorization": f"Bearer {key}".encode()} if key else None,
            timeout=httpx.Timeout(timeout_seconds, connect=CONNECT_SECONDS),
            # Certificates are slow to load, and no redirect is followed that could need them.
            verify=address.scheme != "http",
            # A company's proxy cannot reach this machine's own service.
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
        )

    def close(self) -> None:
        self._http.close()

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self._answer(method, path, **options) as response:
            response.read()
        return response

    def post(
        self, kind: type[Answer], path: str, body: Mapping[str, Any], *, warn: bool = True
    ) -> Answer:
        headers = _JSON | _once(body.get("idempotency_key"))
        fields = given({**body, "idempotency_key": None})
        response = self.send("POST", path, content=as_json(fields), headers=headers)
        return self.read(kind, response, warn=warn)

    def upload(
        self,
        kind: type[Answer],
        path: str,
        sources: Sources,
        form: Mapping[str, Any],
        field: str = "file",
    ) -> Answer:
        with ExitStack() as stack:
            files = [
                (field, stack.enter_context(opened(each, progress=self.progress)))
                for each in each_source(sources)
            ]
            data, headers = (
                as_form({**form, "idempotency_key": None}),
                _once(form.get("idempotency_key")),
            )
            response = self.send("POST", path, files=files, data=data, headers=headers)
        return self.read(kind, response)

    def download(self, link: str, path: FilePath, body: Mapping[str, Any] | None = None) -> Path:
        """Stream an answer to a file. An earlier file stays until the new one is whole."""
        target = Path(path).expanduser()
        partial = target.with_name(f"{target.name}.part")
        method, content = ("GET", None) if body is None else ("POST", as_json(given(body)))
        with self._answer(method, link, content=content, headers=_JSON) as response:
            try:
                with partial.open("wb") as file:
                    file.writelines(response.iter_bytes())
                return partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)

    def read(self, kind: type[Answer], response: httpx.Response, *, warn: bool = True) -> Answer:
        try:
            # Parsed first, which is faster for long lists. A newer service may add fields.
            answer = kind.model_validate(from_json(response.content), extra="ignore")
        except ValueError as error:
            raise UnreachableError(
                f"The answer from {self.url} is not one that this lightloom knows. Check "
                "LIGHTLOOM_URL, and that the service has the same version."
            ) from error
        return self.told(answer) if warn else answer

    def told(self, answer: Answer) -> Answer:
        """Pass on an answer's warnings, and return it."""
        for each in getattr(answer, "results", [answer]):
            for message in getattr(each, "warnings", ()):
                self.warn(message)
        return answer

    @contextmanager
    def _answer(
        self, method: str, path: str, *, busy_seconds: float | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        """Give a successful response to stream. A busy service is asked again when it says."""
        request = self._http.build_request(method, path, **options)
        deadline = time.monotonic() + (self.busy_seconds if busy_seconds is None else busy_seconds)
        for turn in itertools.count():
            with self._reaching(), closing(self._http.send(request, stream=True)) as response:
                if response.is_success:
                    yield response
                    return
                response.read()
            refusal, pause_seconds = self._refusal(response), _pause_seconds(response)
            if pause_seconds >= deadline - time.monotonic():
                raise refusal
            if not turn:
                self.warn(f"Waiting for the service, which says: {refusal}")
            time.sleep(pause_seconds)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise UnreachableError(
                f"No service answers at {self.url} ({error}). Start one with `lightloom serve`, "
                "or set LIGHTLOOM_URL to the address of yours."
            ) from None
        except httpx.RequestError as error:
            raise UnreachableError(
                f"The service at {self.url} stopped answering: {error or type(error).__name__}"
            ) from error

    def _refusal(self, response: httpx.Response) -> RefusedError:
        try:
            refusal = Refusal.model_validate_json(response.content, extra="ignore")
        except ValueError:  # It is a proxy's, or another program's.
            message = f"{self.url} answered {response.status_code} {response.reason_phrase}."
            refusal = Refusal(detail=message, message=message, field=None, code="unknown")
        if refusal.code == "unauthorized":
            refusal = refusal.changed(detail=f"{refusal.detail} Set LIGHTLOOM_API_KEY to it.")
        return RefusedError(refusal, response.status_code)


def _once(key: str | None) -> dict[str, str]:
    """A database can fail after it has stored a job or a file. With a key, a retry finds that."""
    return {"Idempotency-Key": key or str(uuid.uuid4())}


def _pause_seconds(response: httpx.Response) -> float:
    """Only a busy answer with Retry-After promises that the request was not carried out."""
    asked = response.headers.get("Retry-After", "")
    if response.status_code not in BUSY_STATUSES or not asked.isdecimal():
        return math.inf
    # Spread out, so that callers who were refused together do not return together.
    return max(float(asked), 0.05) * random.uniform(1, 1.25)


def _address(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url.strip() if "://" in url else f"http://{url.strip()}")
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    raise InvalidInputError(f"The service's URL cannot be read. Give one such as {DEFAULT_URL}.")
