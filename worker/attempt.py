"""One attempt at one task: do the work, keep its lease, and record how it ended."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import torch

from lightloom.catalog.lookup import Catalog
from lightloom.compute.cancellation import cancellable
from lightloom.compute.chores import every
from lightloom.compute.monitor import Monitor
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.status import Json, LossCurve
from lightloom.jobs.kinds import REQUEST, run_task
from lightloom.problems.errors import ConflictError, LightloomError, UnavailableError
from lightloom.storage.leases import Lease, LeaseLostError
from lightloom.storage.store import Store

HEARTBEAT_SECONDS = 0.5
RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


class _StoppingError(Exception):
    """The worker is shutting down."""


class Attempt:
    """The work runs on the calling thread, and stops at its next check for cancellation."""

    def __init__(self, store: Store, lease: Lease, device: str, stopping: threading.Event) -> None:
        self._store, self._lease, self._device, self._stopping = store, lease, device, stopping
        self._started, self._is_lost = time.monotonic(), False
        self._progress = 0.0
        self._losses: dict[str, LossCurve] = {}
        self._unshown_results: deque[Json] = deque(maxlen=1)
        self._checkpoints = dict(lease.checkpoints)

    def run(self) -> None:
        with every(min(HEARTBEAT_SECONDS, self._store.leases.seconds / 4), self._beat):
            record = self._work()
            give_up_at = time.monotonic() + self._store.leases.seconds
            while True:
                try:
                    record()
                    return
                except LeaseLostError:
                    self._store.leases.abandon(self._lease)
                    return
                except UnavailableError:
                    # Finished work is worth waiting for the database to come back.
                    if self._stopping.wait(RETRY_SECONDS) or time.monotonic() > give_up_at:
                        raise

    def _work(self) -> Callable[[], None]:
        """Return the call that records the outcome."""
        lease, leases = self._lease, self._store.leases
        monitor = Monitor(
            self._report,
            self._losses.__setitem__,
            self._load,
            self._save,
            show_result=self._unshown_results.append,
        )
        context = Context(Catalog(self._store, self._device), lease.job_id, monitor)
        try:
            request = REQUEST.validate_python(lease.request)
            with cancellable(self._stop_if_unwanted):
                outcome = run_task(context, request, lease.part, lease.part_results)
        except (_StoppingError, LeaseLostError):
            return partial(leases.release, lease)
        except UnavailableError as error:
            return partial(leases.retry_later, lease, str(error))
        except LightloomError as error:
            return partial(leases.fail, lease, error.describe())
        except Exception as error:
            log.exception("%s failed", lease.job_id)
            return partial(leases.fail, lease, _reason(error))
        return partial(self._succeed, outcome)

    def _succeed(self, outcome: Outcome) -> None:
        self._store.leases.succeed(self._lease, outcome.result, outcome.made, **self._status())
        # The sweep comes only when the job ends, and a study's thousands of runs would fill a disk.
        with suppress(UnavailableError):
            for path in self._checkpoints.values():
                self._store.files.remove(path)

    def _status(self) -> dict[str, Any]:
        return {
            "seconds": self._lease.seconds + time.monotonic() - self._started,
            "losses": {name: curve.model_dump() for name, curve in self._losses.copy().items()},
        }

    def _beat(self) -> None:
        # Until a resumed task reports, the last attempt's status stands.
        status = self._status() | {"progress": self._progress} if self._progress else {}
        try:
            self._store.leases.renew(self._lease, **status)
            if self._unshown_results:
                self._store.leases.show_result(self._lease, self._unshown_results.pop())
        except LeaseLostError:
            self._is_lost = True

    def _stop_if_unwanted(self) -> None:
        if self._is_lost:
            raise LeaseLostError
        if self._stopping.is_set():
            raise _StoppingError

    def _report(self, share: float) -> None:
        self._stop_if_unwanted()
        self._progress = max(self._progress, share)  # So 0 only asks whether to go on.

    def _load(self, name: str) -> bytes | None:
        with suppress(KeyError, ConflictError):  # A damaged checkpoint only costs its work again.
            return self._store.files.read(self._checkpoints[name])
        return None

    def _save(self, name: str, content: bytes) -> None:
        # A checkpoint is not worth an interruption. The sweep removes a file that is left.
        with suppress(UnavailableError):
            path = self._store.files.write(self._lease.job_id, ".checkpoint", content)
            paths = self._checkpoints | {name: path}
            self._store.leases.record_checkpoints(self._lease, paths)
            previous, self._checkpoints = self._checkpoints.get(name), paths
            if previous:
                self._store.files.remove(previous)


def _reason(error: Exception) -> str:
    # On the CPU, torch reports a failed allocation as a plain RuntimeError.
    is_allocation = isinstance(error, RuntimeError) and "DefaultCPUAllocator" in str(error)
    if is_allocation or isinstance(error, MemoryError | torch.OutOfMemoryError):
        return "The worker ran out of memory. Give it more, or make the job or its batches smaller."
    return f"The job hit a fault in lightloom ({type(error).__name__}). The worker's log has more."
