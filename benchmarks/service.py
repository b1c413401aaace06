"""Start the real service as a process of its own."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

COMMAND = os.environ.get("LIGHTLOOM_TEST_COMMAND", str(Path(sys.executable).with_name("lightloom")))
START_SECONDS = 90


@dataclass(frozen=True)
class Service:
    process: subprocess.Popen[bytes]
    port: int
    ready_seconds: float

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running_service(folder: Path, command: Sequence[str] = (COMMAND, "serve")) -> Iterator[Service]:
    """Run `command` in `folder` until the block ends."""
    port, log, started = free_port(), folder / "service.log", time.monotonic()
    with log.open("ab") as output:
        process = subprocess.Popen(
            [*command, "--port", str(port)], cwd=folder, stdout=output, stderr=output
        )
    try:
        while not _is_listening(port):
            if process.poll() is not None or time.monotonic() > started + START_SECONDS:
                raise RuntimeError(f"The service did not start:\n{log.read_text()}")
            time.sleep(0.02)
        httpx.get(f"http://127.0.0.1:{port}/health").raise_for_status()
        yield Service(process, port, time.monotonic() - started)
    finally:
        process.terminate()
        process.wait(30)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
