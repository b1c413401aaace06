"""Run workers as child processes, and replace any that die."""

import logging
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lightloom.compute.chores import every
from lightloom.problems.errors import UnavailableError
from lightloom.storage.leases import Leases

CHECK_SECONDS, START_SECONDS, STOP_SECONDS = 0.5, 30, 15

log = logging.getLogger(__name__)


def worker_id(pid: int | str) -> str:
    return f"{socket.gethostname()}/{pid}"


@contextmanager
def supervised_workers(leases: Leases, count: int, cores: int) -> Iterator[None]:
    """Keep `count` workers running for as long as the block runs, sharing `cores` between them."""

    def announce(process: subprocess.Popen[bytes], for_seconds: float) -> None:
        with suppress(UnavailableError):
            leases.announce_worker(worker_id(process.pid), for_seconds)

    def start(index: int) -> subprocess.Popen[bytes]:
        share = max(1, (cores + index) // count)
        command = [
            "-P",
            "-m",
            "lightloom.cli.main",
            "worker",
            "--supervised",
            "--cores",
            str(share),
        ]
        process = subprocess.Popen(
            [sys.executable, *command],
            stdin=subprocess.PIPE,
            # Its own group keeps Ctrl-C away. A session of its own would undo its low priority,
            # because Linux shares the CPU evenly between sessions.
            process_group=0,
        )
        # Its imports take seconds, in which a new job should not say that there is no worker.
        announce(process, START_SECONDS)
        return process

    def replace_dead() -> None:
        for index, process in enumerate(processes):
            if process.poll() is not None:
                log.warning("Worker %d ended with status %d", process.pid, process.returncode)
                process.communicate()
                processes[index] = start(index)
                announce(process, for_seconds=0)
                leases.recover(worker_id(process.pid))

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
