"""Child processes that can be killed and started again."""

import re
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

Result = TypeVar("Result")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def resident_mb(pid: int, *, peak: bool = False) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[0]) / 1000


def wait_until(condition: Callable[[], Result | None], seconds: float = 90) -> Result:
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} was still false after {seconds} s")
        time.sleep(0.02)
    return result


class Process:
    """A command with a log. If it has a port, `start` returns once it listens there."""

    def __init__(
        self, command: Sequence[str | Path], log: Path, port: int = 0, **options: Any
    ) -> None:
        self._command, self._options, self.log, self.port = command, options, log, port

    def start(self) -> None:
        started = time.monotonic()
        with self.log.open("ab") as output:
            self.child = subprocess.Popen(
                self._command, stdout=output, stderr=output, cwd=self.log.parent, **self._options
            )
        wait_until(self._is_ready)
        self.ready_seconds = time.monotonic() - started

    def children(self) -> list[int]:
        listing = subprocess.run(["pgrep", "-P", str(self.child.pid)], capture_output=True)
        return [int(pid) for pid in listing.stdout.split()]

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()

    def stop(self) -> None:
        self.child.terminate()
        try:
            self.child.wait(30)
        finally:
            self.kill()

    def _is_ready(self) -> bool:
        if self.child.poll() is not None:
            raise RuntimeError(f"{self._command[0]} did not start:\n{self.log.read_text()}")
        with socket.socket() as probe:
            return not self.port or probe.connect_ex(("127.0.0.1", self.port)) == 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
