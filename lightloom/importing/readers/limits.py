"""How much a file may hold, and the refusal of one that a library cannot read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from lightloom.problems.errors import InvalidInputError, LightloomError

MAX_BYTES = 2**30
MAX_VALUES = 100_000_000
MAX_COLUMNS = 100_000
MAX_PARAMETERS = 1000
MAX_MEMBERS = 20_000
MAX_TABLES = 100_000
MAX_RESPONSES = 5000
# A grid of sizes, or a table of polarizabilities.
MAX_ELEMENT_BYTES = 64 * 2**20
# Workbooks and Touchstone files are parsed whole, and take many times their size in memory.
MAX_PARSED_BYTES = 256 * 2**20
MAX_SHEET_CELLS = 10_000_000


def check_count(count: int, most: int, what: str) -> None:
    if count > most:
        raise InvalidInputError(f"It has over {most:,} {what}, the limit. Send a part of it.")


def over_size(most_bytes: int, verb: str) -> str:
    return f"It {verb} over {most_bytes // 2**20:,} MiB, the limit. Send fewer runs or points."


def check_size(size_bytes: int, most_bytes: int, verb: str = "is") -> None:
    if size_bytes > most_bytes:
        raise InvalidInputError(over_size(most_bytes, verb))


def damaged(kind: str, cause: str) -> InvalidInputError:
    cause = " ".join(cause[:200].split())
    return InvalidInputError(
        f"This {kind} could not be read ({cause}). If it is truncated or damaged, save it again."
    )


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Libraries raise errors of almost any class on a damaged file."""
    try:
        yield
    except LightloomError:
        raise
    except Exception as error:
        raise damaged(kind, str(error)) from error


@contextmanager
def in_file(path: str) -> Iterator[None]:
    """Say which of several files a refusal is about."""
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"{listed([path])}: {error}", *error.location) from None


def listed(names: Iterable[str], most: int = 12) -> str:
    """Quote names from a file, in a message that stays short."""
    quoted = [f"`{name[:80]}`" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" * (len(quoted) > most))
