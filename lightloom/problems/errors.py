"""The refusals that users can act on. Each message gives the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class LightloomError(Exception):
    """A refusal, with the path of the field that caused it."""

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location

    def describe(self) -> str:
        """Return the message behind its path, as in `requests[2].spectrum: …`."""
        path = "".join(
            f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.location
        )
        return f"{path.removeprefix('.')}: {self}" if path else str(self)


class InvalidInputError(LightloomError):
    """The input is well formed, but cannot be used."""


class NotFoundError(LightloomError):
    """A name or id refers to nothing."""


class NotConvergedError(LightloomError):
    """An iteration stalled, so there is no result to trust."""


class ConflictError(LightloomError):
    """The request goes against the state of something stored."""


class BusyError(LightloomError):
    """The service has no room for more work now."""


class UnavailableError(LightloomError):
    """The database or the file store failed, perhaps only for a while."""


class StorageFullError(LightloomError):
    """There is no room to store a file."""


@contextmanager
def without_index() -> Iterator[None]:
    """Drop the index from the path of a refusal in a batch of one."""
    try:
        yield
    except LightloomError as error:
        error.location = error.location[1:]
        raise


@contextmanager
def located(*location: str | int) -> Iterator[None]:
    """Put `location` in front of the path of any refusal raised inside."""
    try:
        yield
    except LightloomError as error:
        error.location = (*location, *error.location)
        raise
