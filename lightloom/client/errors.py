"""What the client raises and warns of. Each message is the service's own, where it gave one."""

import inspect
import warnings
from typing import Self

from lightloom.problems.errors import LightloomError
from lightloom.problems.values import Refusal


class RefusedError(LightloomError):
    """The service answered with an error, whose `code` and `field` a program can act on."""

    def __init__(self, refusal: Refusal, status_code: int = 422) -> None:
        super().__init__(refusal.detail)
        self._refusal, self.code, self.status_code = refusal, refusal.code, status_code

    def __reduce__(self) -> tuple[type[Self], tuple[Refusal, int]]:
        return type(self), (self._refusal, self.status_code)  # For a pool of processes.

    @property
    def message(self) -> str:
        return self._refusal.message

    @property
    def field(self) -> str | None:
        return self._refusal.field

    def describe(self) -> str:
        return self._refusal.detail


class UnreachableError(LightloomError):
    """No lightloom service answered."""


class JobFailedError(LightloomError):
    """A job failed or was cancelled, so it has no result."""


class ServiceWarning(UserWarning):
    """A caveat to an answer. It is also in the answer's `warnings`."""


def warn_caller(message: str) -> None:
    """Warn at the user's own line, since Python shows a warning once for each place."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ServiceWarning, stacklevel=level)
