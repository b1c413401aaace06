"""Run workers as child processes, and replace any that die."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lightloom.compute.chores import every
from lightloom.compute.machine import memory_bytes
from lightloom.problems.errors import UnavailableError
from lightloom.storage.store import Store
from lightloom.worker.presence import worker_id

CHECK_SECONDS, START_SECONDS, STOP_SECONDS = 0.5, 60, 15
API_BYTES = 600 * 2**20

log = logging.getLogger(__name__)


@contextmanager
def supervised_workers(store: Store, count: int, cores: int) -> Iterator[None]:
    """Keep `count` workers running for as long as the block runs. They divide cores and memory."""
    share_bytes = max(memory_bytes() - API_BYTES, 0) // max(count, 1)

    def announce(process: subprocess.Popen[bytes], for_seconds: float) -> None:
        with suppress(UnavailableError):
            store.workers.announce(worker_id(process.pid), for_seconds, share_bytes)

    def start(index: int) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", "-m", "lightloom.cli", "worker", "--supervised"]
        command += ["--cores", str(max(1, (cores + index) // count))]
        process = subprocess.Popen(
            [*command, "--memory-bytes", str(share_bytes)],
            stdin=subprocess.PIPE,
            # Its own group keeps Ctrl-C away. A session of its own would undo its lower priority,
            # because Linux shares the CPU evenly between sessions.
            process_group=0,
        )
        # A job that arrives before the worker has announced itself is not without one.
        announce(process, START_SECONDS)
        return process

    def replace_dead() -> None:
        for index, process in enumerate(processes):
            if process.poll() is not None:
                log.warning("Worker %d ended with status %d", process.pid, process.returncode)
                process.communicate()
                processes[index] = start(index)
                announce(process, for_seconds=0)
                store.leases.recover(worker_id(process.pid))

    processes = [start(index) for index in range(count)]
    try:
        with every(CHECK_SECONDS, replace_dead):
            yield
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
            announce(process, for_seconds=0)


def stop_when_input_closes() -> None:
    """Follow the supervisor, whose end closes this pipe even if it was killed."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
