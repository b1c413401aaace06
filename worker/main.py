"""The worker process: one Celery task, which runs a job, and the chores beside it."""

import gc
import logging
import threading

from celery.signals import worker_shutting_down

from lightloom.compute.chores import every
from lightloom.compute.cores import core_count
from lightloom.compute.devices import choose_device
from lightloom.jobs.broker import TASK, Broker
from lightloom.problems.errors import UnavailableError
from lightloom.settings import Settings
from lightloom.storage.store import Store
from lightloom.worker.attempt import Attempt
from lightloom.worker.presence import Presence

CHORE_SECONDS, PRUNE_SECONDS = 0.5, 60
# While any worker is idle the queue is empty, so a job that still waits has lost its message.
LOST_WHEN_IDLE_SECONDS, LOST_WHEN_BUSY_SECONDS = 1, 600

log = logging.getLogger(__name__)


class Worker:
    """One process runs one task at a time, since torch and fork do not mix."""

    def __init__(self, settings: Settings, store: Store, presence: Presence) -> None:
        self._store, self._broker = store, Broker(settings)
        self._presence, self._device = presence, choose_device(settings.device)
        self._stopping, self._is_idle = threading.Event(), True

    def run(self) -> None:
        """Work until SIGTERM or Ctrl-C, then hand back the task in hand."""
        worker_shutting_down.connect(lambda **_: self._stopping.set(), weak=False)
        self._broker.celery.task(self._run_job, name=TASK)
        celery_worker = self._broker.celery.Worker(
            pool_cls="solo",
            quiet=True,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        gc.freeze()  # Collecting what the imports made would delay the exit by most of a second.
        log.info(
            "Worker %s is ready: %d core(s), %s", self._presence.id, core_count(), self._device
        )
        self._presence.become_ready()
        with every(CHORE_SECONDS, self._do_chores), every(PRUNE_SECONDS, self._broker.prune):
            celery_worker.start()

    def _run_job(self, job_id: str) -> None:
        """Take the job's tasks one after another, until it has none left to give."""
        self._is_idle, has_called_help = False, False
        try:
            while not self._stopping.is_set() and (
                lease := self._store.leases.claim(job_id, self._presence.id)
            ):
                # Each worker that joins calls one more, until all are at work.
                if lease.more_are_ready and not has_called_help:
                    self._broker.publish(job_id)
                    has_called_help = True
                Attempt(self._store, lease, self._device, self._stopping).run()
        except UnavailableError as error:
            log.warning("%s has to wait: %s", job_id, error)
        finally:
            self._is_idle = True

    def _do_chores(self) -> None:
        self._store.leases.recover()
        patience = LOST_WHEN_IDLE_SECONDS if self._is_idle else LOST_WHEN_BUSY_SECONDS
        if job_id := self._store.leases.take_unannounced(patience):
            self._broker.publish(job_id)
        self._store.artifacts.sweep_due()
