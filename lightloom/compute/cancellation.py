"""Stop work that is no longer wanted, however deep in a solver it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_checks: ContextVar[tuple[Callable[[], object], ...]] = ContextVar("checks", default=())


@contextmanager
def cancellable(check: Callable[[], object]) -> Iterator[None]:
    """Call `check` often while the block computes, from any of its threads. It raises to cancel."""
    token = _checks.set((*_checks.get(), check))
    try:
        yield
    finally:
        _checks.reset(token)


def stop_if_cancelled() -> None:
    """`map_on_cores` calls this before each task. So does any long loop that runs without it."""
    for check in _checks.get():
        check()
