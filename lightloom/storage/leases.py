"""The job table, as workers use it.

A worker claims a task, which raises its attempt number and starts a lease. Each later write is
conditional on that number, so a worker that was only paused cannot overwrite its successor.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, select, update

from lightloom.jobs.contract.status import LIVE_STATES, Json
from lightloom.storage.artifacts import Artifact, Artifacts
from lightloom.storage.database import Database
from lightloom.storage.jobs import Jobs
from lightloom.storage.tables import jobs, tasks, workers

MAX_CRASHES = 5  # In a row, with no checkpoint between them.
FIRST_RETRY_SECONDS = 4
WORKER_LOST = (
    "its worker died or stopped answering. A lack of memory is the usual cause: give the worker "
    "more, or make the job smaller."
)


class LeaseLostError(Exception):
    """The job has ended, or another attempt has its task."""


@dataclass(frozen=True)
class Lease:
    """One attempt at one task, with what earlier attempts have left."""

    job_id: str
    position: int
    wave: int
    attempt: int
    crashes: int
    request: Json
    part: Json | None
    part_results: list[Json]
    checkpoints: dict[str, str]
    seconds: float
    more_are_ready: bool


class Leases:
    """Claim, renew, finish and recover tasks."""

    def __init__(
        self, database: Database, jobs: Jobs, artifacts: Artifacts, seconds: float
    ) -> None:
        self._database, self._jobs, self._artifacts = database, jobs, artifacts
        self.seconds = seconds

    def claim(self, job_id: str, worker_id: str) -> Lease | None:
        """Lease a job's next ready task, if it has one."""
        own, now = tasks.c.job_id == job_id, self._database.now
        in_order = select(tasks).where(own).order_by(tasks.c.position)
        with self._database.transaction() as connection:
            if self._jobs.lock(connection, job_id) not in LIVE_STATES:
                return None
            if connection.scalar(select(jobs.c.retry_at > now).where(jobs.c.id == job_id)):
                return None
            ready = connection.execute(in_order.where(tasks.c.state == "ready").limit(2)).all()
            if not ready:
                return None
            task, job = ready[0], update(jobs).where(jobs.c.id == job_id)
            connection.execute(
                update(tasks)
                .where(own, tasks.c.position == task.position)
                .values(state="leased", attempt=task.attempt + 1, worker=worker_id)
                .values(lease_until=now + self.seconds)
            )
            connection.execute(job.where(jobs.c.started_at.is_(None)).values(started_at=now))
            connection.execute(job.where(jobs.c.state == "queued").values(state="running"))
            parts = in_order.with_only_columns(tasks.c.result).where(tasks.c.wave < task.wave)
            return Lease(
                job_id=job_id,
                position=task.position,
                wave=task.wave,
                attempt=task.attempt + 1,
                crashes=task.crashes,
                request=connection.execute(
                    select(jobs.c.request).where(jobs.c.id == job_id)
                ).scalar_one(),
                part=task.part,
                part_results=list(connection.scalars(parts)),
                checkpoints=task.checkpoints,
                seconds=task.seconds,
                more_are_ready=len(ready) > 1,
            )

    def renew(self, lease: Lease, **status: Any) -> None:
        """Extend the lease, and set any of the task's progress, seconds and losses."""
        with self._holding(lease, lease_until=self._database.now + self.seconds, **status):
            pass

    def show_result(self, lease: Lease, partial_result: Json) -> None:
        with self._holding(lease) as connection:
            job = update(jobs).where(jobs.c.id == lease.job_id)
            connection.execute(job.values(partial_result=partial_result))

    def record_checkpoints(self, lease: Lease, paths: dict[str, str]) -> None:
        self.renew(lease, checkpoints=paths, crashes=0)

    def succeed(self, lease: Lease, result: Json, made: Sequence[Artifact], **status: Any) -> None:
        """Finish a task. The last one registers what was made and ends the job, all at once."""
        own = tasks.c.job_id == lease.job_id
        kept = {"result": None if lease.part is None else result, "progress": 1.0}
        with self._holding(lease, state="done", **status | kept) as connection:
            if lease.part is None:
                self._jobs.succeed(connection, lease.job_id, result, made)
            elif not _any_task(connection, own & tasks.c.state.in_(("ready", "leased"))):
                next_wave = update(tasks).where(own, tasks.c.wave == lease.wave + 1)
                connection.execute(next_wave.values(state="ready"))

    def fail(self, lease: Lease, reason: str) -> None:
        with self._holding(lease) as connection:
            self._jobs.end(connection, lease.job_id, "failed", error=reason)

    def release(self, lease: Lease) -> None:
        """Hand a task back after a clean stop."""
        with self._holding(lease) as connection:
            self._requeue(connection, lease.job_id, lease.position, None)

    def retry_later(self, lease: Lease, cause: str) -> None:
        """Pause the job, longer each time, so that its attempts outlast some minutes of outage."""
        retry_at = self._database.now + FIRST_RETRY_SECONDS * 4**lease.crashes
        with self._holding(lease) as connection:
            connection.execute(update(jobs).filter_by(id=lease.job_id).values(retry_at=retry_at))
            self._requeue(connection, lease.job_id, lease.position, f"this happened: {cause}")

    def abandon(self, lease: Lease) -> None:
        """Have the files that a lost attempt wrote swept away."""
        with self._database.transaction() as connection:
            self._artifacts.mark_for_sweep(connection, lease.job_id)

    def recover(self, dead_worker_id: str | None = None) -> None:
        """Requeue each task whose lease has run out, or whose worker is known to be dead."""
        is_lost = tasks.c.lease_until < self._database.now
        if dead_worker_id:
            is_lost |= tasks.c.worker == dead_worker_id
        lost = select(tasks.c.job_id, tasks.c.position).where(tasks.c.state == "leased", is_lost)
        # The last worker may have died between two parts of a job.
        orphaned = (
            jobs.c.state == "running",
            jobs.c.id.not_in(select(tasks.c.job_id).where(tasks.c.state == "leased")),
            ~exists().where(workers.c.alive_until > self._database.now),
        )
        with self._database.transaction(write=False) as connection:
            job_ids = set(connection.scalars(lost))
            is_orphaned = connection.scalar(select(exists().where(*orphaned)))
        if is_orphaned:
            with self._database.transaction() as connection:
                connection.execute(update(jobs).where(*orphaned).values(state="queued"))
        for job_id in job_ids:
            with self._database.transaction() as connection:
                self._jobs.lock(connection, job_id)
                while task := connection.execute(lost.where(tasks.c.job_id == job_id)).first():
                    self._requeue(connection, job_id, task.position, WORKER_LOST)

    def take_unannounced(self, older_than_seconds: float) -> str | None:
        """Return the oldest job with ready work whose message may be lost, to be published now."""
        now = self._database.now
        is_ready = exists().where(tasks.c.job_id == jobs.c.id, tasks.c.state == "ready")
        is_due = jobs.c.state.in_(LIVE_STATES) & (jobs.c.published_at < now - older_than_seconds)
        query = select(jobs.c.id).where(is_due, is_ready, jobs.c.retry_at <= now)
        with self._database.transaction(write=False) as connection:
            job_id: str | None = connection.scalar(query.order_by(jobs.c.created_at).limit(1))
        if job_id:
            with self._database.transaction() as connection:
                connection.execute(update(jobs).where(jobs.c.id == job_id).values(published_at=now))
        return job_id

    @contextmanager
    def _holding(self, lease: Lease, **changes: Any) -> Iterator[Connection]:
        """Change a task in a transaction that goes ahead only while the lease is still held."""
        held = update(tasks).where(
            tasks.c.job_id == lease.job_id,
            tasks.c.position == lease.position,
            tasks.c.attempt == lease.attempt,
            tasks.c.state == "leased",
        )
        with self._database.transaction() as connection:
            self._jobs.lock(connection, lease.job_id)
            if not connection.execute(held.values(attempt=lease.attempt, **changes)).rowcount:
                raise LeaseLostError
            yield connection

    def _requeue(
        self, connection: Connection, job_id: str, position: int, crash: str | None
    ) -> None:
        own, job = tasks.c.job_id == job_id, update(jobs).where(jobs.c.id == job_id)
        requeue = update(tasks).where(own, tasks.c.position == position)
        requeue = requeue.values(state="ready", crashes=tasks.c.crashes + int(crash is not None))
        if connection.execute(requeue.returning(tasks.c.crashes)).scalar_one() >= MAX_CRASHES:
            reason = f"The job was tried {MAX_CRASHES} times. The last time, {crash}"
            self._jobs.end(connection, job_id, "failed", error=reason)
            return
        is_running = _any_task(connection, own & (tasks.c.state == "leased"))
        connection.execute(job.values(state="running" if is_running else "queued", published_at=0))


def _any_task(connection: Connection, condition: ColumnElement[bool]) -> bool:
    return bool(connection.scalar(select(exists().where(condition))))
