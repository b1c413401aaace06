"""What the client raises and warns of. Each message is the service's own, where it gave one."""

import inspect
import warnings

from lightloom.problems.errors import LightloomError


class RefusedError(LightloomError):
    """The service answered with an error."""

    def __init__(self, message: str, status_code: int = 422) -> None:
        super().__init__(message)
        self.status_code = status_code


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
