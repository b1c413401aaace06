"""A service of one's own, in a process that ends when its owner does."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from lightloom.client.encoding import FilePath
from lightloom.client.errors import UnreachableError

START_SECONDS, STOP_SECONDS, PAUSE_SECONDS = 300, 20, 0.05
LOG_LINES = 5


@contextmanager
def private_service(data_dir: FilePath | None, workers: int) -> Iterator[tuple[str, str]]:
    """Give the URL and the API key of a new service, once it answers."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lightloom-")))
        folder = scratch / "data" if data_dir is None else Path(data_dir).expanduser()
        port, key = _free_port(), secrets.token_urlsafe()
        options = [f"--port={port}", f"--workers={workers}", f"--data-dir={folder}"]
        # With the user's settings, such as a database, it would share another service's state.
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().startswith("LIGHTLOOM_") or name == "LIGHTLOOM_DEVICE"
        }
        process = subprocess.Popen(
            # With -P, a file in the working folder cannot stand in for a module of the service.
            [sys.executable, "-P", "-m", "lightloom.cli.attached", "serve", *options],
            stdin=subprocess.PIPE,
            stdout=stack.enter_context((log := scratch / "log").open("wb")),
            stderr=subprocess.STDOUT,
            env=kept | {"LIGHTLOOM_API_KEY": key},
            start_new_session=True,  # Interrupting a notebook's cell must not end the service.
        )
        stack.callback(_stop, process)
        _wait_until_ready(url := f"http://127.0.0.1:{port}", process, log)
        yield url, key


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _wait_until_ready(url: str, process: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False, verify=False) as http:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if http.get(f"{url}/health").is_success:
                    return
            time.sleep(PAUSE_SECONDS)
    last_lines = log.read_text("utf-8", errors="replace").splitlines()[-LOG_LINES:]
    raise UnreachableError("\n".join(["The private service did not start.", *last_lines]))


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with process:
        process.terminate()
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
