"""The refusals that users can act on. Each message gives the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class LightloomError(Exception):
    """A refusal, with the path of the field that caused it and a `code` for programs to act on."""

    code = "invalid"

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location

    @property
    def message(self) -> str:
        """The cause and the remedy."""
        return str(self)

    @property
    def field(self) -> str | None:
        """The location as a path, such as `requests[2].spectrum`."""
        parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.location)
        return "".join(parts).removeprefix(".") or None

    def describe(self) -> str:
        """Return the message behind its field."""
        return f"{self.field}: {self}" if self.field else str(self)


class InvalidInputError(LightloomError):
    """The input is well formed, but cannot be used."""


class NeedsJobError(LightloomError):
    """The request is too much for its route, but a `solve` job may take it."""

    code = "needs_job"


class NotFoundError(LightloomError):
    """A name or id refers to nothing."""

    code = "not_found"


class NotConvergedError(LightloomError):
    """An iteration stalled, so there is no result to trust."""

    code = "not_converged"


class ConflictError(LightloomError):
    """The request goes against the state of something stored."""

    code = "conflict"


class BusyError(LightloomError):
    """The service has no room for more work now."""

    code = "busy"


class UnavailableError(LightloomError):
    """The database or the file store failed, perhaps only for a while."""

    code = "unavailable"


class StorageFullError(LightloomError):
    """There is no room to store a file."""

    code = "storage_full"


@contextmanager
def without_index() -> Iterator[None]:
    """Drop the index from the path of a refusal in a batch of one."""
    try:
        yield
    except LightloomError as error:
        if error.location and isinstance(error.location[0], int):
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
