"""Run a native parser in a process of its own, where a damaged file can crash or stall only it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.importing.readers import limits
from lightloom.problems.errors import InvalidInputError

MAX_SECONDS = 60
MAX_MEMORY_BYTES = 3 * 2**30
# As Python, Rust and Calamine say it.
_TOO_LARGE = re.compile("MemoryError|memory allocation|limit exceeded")


@contextmanager
def converted(
    program: str, file: IO[bytes], kind: str, most: int, too_large: str
) -> Iterator[Path]:
    """Yield the folder in which a program beside this module has written what the file holds.

    The program reads its input's path and `most` as JSON, and raises MemoryError beyond that.
    """
    with tempfile.TemporaryDirectory() as folder:
        file.seek(0)
        with (source := Path(folder, "upload")).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        status, errors = _run(program, json.dumps([str(source), most]), kind)
        if status and _TOO_LARGE.search(errors):
            raise InvalidInputError(too_large)
        if status:
            last_line = errors.strip().rpartition("\n")[2]
            raise limits.damaged(kind, last_line.partition(": ")[2] or "it could not be parsed")
        yield source.parent


def _run(program: str, request: str, kind: str) -> tuple[int, str]:
    """Return the exit status, and what it wrote to stderr."""
    with subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name(program)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread would reserve memory.
        errors="replace",
    ) as process:
        if sys.platform == "linux":
            import resource

            # It reads nothing before its request. This fails if it has a lower cap already.
            with suppress(OSError, ValueError):
                resource.prlimit(process.pid, resource.RLIMIT_AS, (MAX_MEMORY_BYTES,) * 2)
        try:
            for second in range(MAX_SECONDS):
                with suppress(subprocess.TimeoutExpired):
                    errors = process.communicate(None if second else request, 1)[1]
                    return process.returncode, errors
                stop_if_cancelled()
        finally:
            process.kill()
    raise InvalidInputError(f"This {kind} takes over {MAX_SECONDS} s to read. Save it as CSV.")
