"""Chores that repeat on a thread of their own."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lightloom.problems.errors import UnavailableError

log = logging.getLogger(__name__)


@contextmanager
def every(seconds: float, chore: Callable[[], object]) -> Iterator[None]:
    """Do the chore now and then for as long as the block runs. A failure never stops it."""
    stop = threading.Event()

    def repeat() -> None:
        was_failing = False
        while not stop.wait(seconds):
            try:
                chore()
                was_failing = False
            except Exception as error:
                if not was_failing:  # One line for a whole outage.
                    log.warning("%s", error, exc_info=not isinstance(error, UnavailableError))
                was_failing = True

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
