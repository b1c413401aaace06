"""HTTP to one service: its address, its key, its refusals and its warnings."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from lightloom.client.encoding import FilePath, Source, as_form, as_json, given, opened
from lightloom.client.errors import RefusedError, UnreachableError
from lightloom.domain.errors import InvalidInputError

Answer = TypeVar("Answer", bound=BaseModel)

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_SECONDS = 5
_JSON = {"Content-Type": "application/json"}


class Connection:
    """Sends requests, and turns what comes back into answers or errors."""

    def __init__(
        self,
        url: str | None,
        api_key: str | None,
        timeout_seconds: float | None,
        progress: bool,
        warn: Callable[[str], None],
    ) -> None:
        address = _address(url or os.environ.get("LIGHTLOOM_URL") or DEFAULT_URL)
        key = (api_key or os.environ.get("LIGHTLOOM_API_KEY", "")).strip()
        if not key.isprintable():
            raise InvalidInputError("The API key holds a line break or control character.")
        self.url, self.progress, self.warn = str(address.copy_with(userinfo=b"")), progress, warn
        self._http = httpx.Client(
            base_url=address,
            headers={b"Authorization": f"Bearer {key}".encode()} if key else None,
            timeout=httpx.Timeout(timeout_seconds, connect=CONNECT_SECONDS),
            # A company's proxy cannot reach this machine's own service.
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
        )

    def close(self) -> None:
        self._http.close()

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self._reaching():
            response = self._http.request(method, path, **options)
            self._check(response)
        return response

    def post(
        self, kind: type[Answer], path: str, body: Mapping[str, Any], **headers: str
    ) -> Answer:
        response = self.send("POST", path, content=as_json(given(body)), headers=_JSON | headers)
        return self.read(kind, response)

    def upload(
        self,
        kind: type[Answer],
        path: str,
        sources: Sequence[Source],
        form: Mapping[str, Any],
        field: str = "file",
    ) -> Answer:
        with ExitStack() as stack:
            files = [
                (field, stack.enter_context(opened(each, progress=self.progress)))
                for each in sources
            ]
            response = self.send("POST", path, files=files, data=as_form(form))
        return self.read(kind, response)

    def download(self, link: str, path: FilePath, body: Mapping[str, Any] | None = None) -> Path:
        """Stream an answer to a file. An earlier file stays until the new one is whole."""
        target = Path(path).expanduser()
        partial = target.with_name(f"{target.name}.part")
        method, content = ("GET", None) if body is None else ("POST", as_json(given(body)))
        with self._reaching(), self._http.stream(method, link, content=content, headers=_JSON) as r:
            self._check(r)
            try:
                with partial.open("wb") as file:
                    file.writelines(r.iter_bytes())
                return partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)

    def read(self, kind: type[Answer], response: httpx.Response, *, warn: bool = True) -> Answer:
        try:
            # A newer service may add fields.
            answer = kind.model_validate_json(response.content, extra="ignore")
        except ValidationError as error:
            raise UnreachableError(
                f"The answer from {self.url} is not one that this lightloom knows. Check "
                "LIGHTLOOM_URL, and that the service has the same version."
            ) from error
        if warn:
            for each in getattr(answer, "results", [answer]):
                for message in getattr(each, "warnings", ()):
                    self.warn(message)
        return answer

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

    def _check(self, response: httpx.Response) -> None:
        if response.is_success:
            return
        response.read()
        message = f"{self.url} answered {response.status_code} {response.reason_phrase}."
        with suppress(ValueError, LookupError, TypeError):
            if (detail := str(response.json()["detail"])) != response.reason_phrase:
                message = detail
        if response.status_code == httpx.codes.UNAUTHORIZED:
            message += " Set LIGHTLOOM_API_KEY to it."
        raise RefusedError(message, response.status_code)


def _address(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url.strip() if "://" in url else f"http://{url.strip()}")
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    raise InvalidInputError(f"The service's URL cannot be read. Give one such as {DEFAULT_URL}.")
