"""Tell the service that a worker is alive, from before its slow imports until it exits."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lightloom.compute.chores import every
from lightloom.problems.errors import UnavailableError
from lightloom.storage.workers import Workers

SIGN_IN_SECONDS, ALIVE_SECONDS = 2, 10


def worker_id(pid: int | str) -> str:
    return f"{socket.gethostname()}/{pid}"


class Presence:
    """This process's row among the workers."""

    def __init__(self, workers: Workers, memory_bytes: int) -> None:
        self.id, self._workers, self._memory_bytes = worker_id(os.getpid()), workers, memory_bytes
        self._is_ready, self._in_order = False, threading.Lock()

    @contextmanager
    def kept(self) -> Iterator[None]:
        self._sign_in()
        try:
            with every(SIGN_IN_SECONDS, self._sign_in):
                yield
        finally:
            self._sign_in(for_seconds=0)

    def become_ready(self) -> None:
        self._is_ready = True
        self._sign_in()

    def _sign_in(self, for_seconds: float = ALIVE_SECONDS) -> None:
        with self._in_order, suppress(UnavailableError):
            self._workers.announce(self.id, for_seconds, self._memory_bytes, self._is_ready)
