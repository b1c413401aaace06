"""Turn each failure into one line on stderr and an exit status."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from lightloom.exporting.text import printable
from lightloom.problems.errors import LightloomError

REFUSED, NO_SERVICE, PIPE_CLOSED = 1, 3, 141


class UsageError(Exception):
    """The options do not go together. It exits as the parser's own errors do, with status 2."""


@contextmanager
def exiting_on_failure(parser: argparse.ArgumentParser) -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except UsageError as error:
        parser.error(str(error))
    except LightloomError as error:
        # Options are named after the fields that they set.
        option = flag(error.field or "")
        is_option = option in parser.format_usage().replace("[", " ").replace("]", " ").split()
        fail(REFUSED, f"{option}: {error.message}" if is_option else error.describe())
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would complain at its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(PIPE_CLOSED)
    except OSError as error:
        fail(REFUSED, f"{error.filename}: {error.strerror}." if error.filename else str(error))


def flag(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def fail(status: int, message: str) -> NoReturn:
    print(f"lightloom: {printable(message)}", file=sys.stderr)
    sys.exit(status)
