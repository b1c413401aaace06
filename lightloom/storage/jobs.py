"""The job table, as the API uses it. Every change to a job first locks its row."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import (
    Connection,
    Row,
    String,
    case,
    cast,
    delete,
    func,
    insert,
    select,
    update,
)
from sqlalchemy.exc import IntegrityError

from lightloom.jobs.contract.status import LIVE_STATES, Job, JobState, JobSummary, Json
from lightloom.problems.errors import BusyError, ConflictError
from lightloom.storage.artifacts import Artifact, Artifacts, check_id, new_id, not_found
from lightloom.storage.database import Database
from lightloom.storage.tables import artifacts, jobs, needs, results, tasks
from lightloom.storage.workers import Workers

MAX_LIVE_JOBS = 10_000
RESULT_PIECE_BYTES = 2**20
NO_WORKER = "No worker is alive, so this job waits. Start one with `lightloom worker`."

_PLAIN = ("id", "name", "kind", "inputs", "state", "error")
_TIMES = ("created_at", "started_at", "finished_at")
_SUMMARY = [jobs.c[name] for name in (*_PLAIN, *_TIMES)]


class Jobs:
    """Add, read, cancel and delete jobs."""

    def __init__(self, database: Database, artifacts: Artifacts, workers: Workers) -> None:
        self._database, self._artifacts, self._workers = database, artifacts, workers

    def add(
        self,
        request: Json,
        waves: Sequence[Sequence[Json]],
        needed: Collection[str],
        key: str | None,
        name: str = "",
    ) -> str:
        """Store a job with its tasks, and return its id or that of an earlier one with its key."""
        job_id, now = new_id("job"), self._database.now
        plan = [
            {"wave": wave, "part": part, "state": "blocked" if wave else "ready"}
            for wave, parts in enumerate([*waves, [None]])
            for part in parts
        ]
        shown = {field: value for field, value in request.items() if field != "body"}
        live = select(func.count()).where(jobs.c.state.in_(LIVE_STATES))
        try:
            with self._database.transaction() as connection:
                if connection.execute(live).scalar_one() >= MAX_LIVE_JOBS:
                    raise BusyError(f"{MAX_LIVE_JOBS:,} jobs are waiting. Wait, or cancel some.")
                row = {"id": job_id, "kind": request["kind"], "state": "queued", "request": request}
                connection.execute(
                    insert(jobs).values(
                        **row,
                        name=name,
                        inputs=_inputs(request, needed),
                        shown_request=shown,
                        idempotency_key=key,
                        created_at=now,
                        published_at=now,
                    )
                )
                connection.execute(
                    insert(tasks),
                    [
                        {"job_id": job_id, "position": position, **task}
                        for position, task in enumerate(plan)
                    ],
                )
                self._artifacts.hold(connection, job_id, needed)
        except IntegrityError:
            if key is None or (earlier := self.with_key(key, request)) is None:
                raise
            return earlier
        return job_id

    def with_key(self, key: str, request: Json) -> str | None:
        """Return the id of the job with an idempotency key, which must be for the same request."""
        query = select(jobs.c.id, jobs.c.request).where(jobs.c.idempotency_key == key)
        with self._database.transaction(write=False) as connection:
            row = connection.execute(query).first()
        if row and row.request != request:
            raise ConflictError(
                f"{row.id} has this key and another request. Use a new key.", "Idempotency-Key"
            )
        return row.id if row else None

    def get(self, job_id: str) -> Job:
        job = self.without_result(job_id)
        if job.state != "succeeded":
            return job
        return job.model_copy(update={"result": from_json(b"".join(self.result_text(job_id)))})

    def without_result(self, job_id: str) -> Job:
        query = select(*_SUMMARY, jobs.c.shown_request, jobs.c.partial_result)
        has_curves = cast(tasks.c.losses, String) != "{}"  # A study has thousands without.
        curves = select(tasks.c.losses).where(tasks.c.job_id == job_id, has_curves)
        with self._database.transaction(write=False) as connection:
            row = connection.execute(query.where(jobs.c.id == check_id("job", job_id))).first()
            if row is None:
                raise not_found("job", job_id)
            (summary,) = _summaries(connection, [row])
            losses = {
                name: own for task in connection.scalars(curves) for name, own in task.items()
            }
        is_stuck = row.state in LIVE_STATES and not any(self._workers.count())
        return Job(
            **summary,
            request=row.shown_request,
            result=None,
            partial_result=row.partial_result,
            losses=losses,
            warnings=[NO_WORKER] * is_stuck,
        )

    def result_text(self, job_id: str) -> Iterator[bytes]:
        """Yield the JSON of a job that has succeeded. A slow reader holds no connection."""
        pieces = select(results.c.content).where(results.c.job_id == job_id)
        with self._database.transaction(write=False) as connection:
            count = connection.execute(pieces.with_only_columns(func.count())).scalar_one()
        for position in range(max(count, 1)):
            with self._database.transaction(write=False) as connection:
                content = connection.scalar(pieces.where(results.c.position == position))
            if content is None:  # It has just been deleted.
                raise not_found("job", job_id)
            yield content

    def page(
        self, state: JobState | None, kind: str | None, offset: int, limit: int
    ) -> tuple[list[JobSummary], int]:
        """Return some jobs, newest first, and how many there are in all."""
        wanted = {"state": state, "kind": kind}
        query = select(*_SUMMARY).filter_by(**{name: own for name, own in wanted.items() if own})
        page = query.order_by(jobs.c.created_at.desc(), jobs.c.id).offset(offset).limit(limit)
        with self._database.transaction(write=False) as connection:
            total = connection.execute(query.with_only_columns(func.count(jobs.c.id))).scalar_one()
            rows = connection.execute(page).all()
            return [JobSummary(**each) for each in _summaries(connection, rows)], total

    def rename(self, job_id: str, name: str) -> None:
        with self._database.transaction() as connection:
            self._lock_existing(connection, job_id)
            connection.execute(update(jobs).where(jobs.c.id == job_id).values(name=name))

    def cancel(self, job_id: str) -> None:
        """End a live job now. Its workers find out at their next heartbeat."""
        with self._database.transaction() as connection:
            if self._lock_existing(connection, job_id) in LIVE_STATES:
                self.end(connection, job_id, "cancelled")

    def delete(self, job_id: str) -> None:
        """Forget an ended job. The datasets and models that it made stay."""
        with self._database.transaction() as connection:
            if (state := self._lock_existing(connection, job_id)) in LIVE_STATES:
                raise ConflictError(f"{job_id} is {state}. Cancel it first.")
            connection.execute(delete(jobs).where(jobs.c.id == job_id))

    def lock(self, connection: Connection, job_id: str) -> JobState | None:
        """Hold a job's row until the transaction ends, and return its state."""
        query = select(jobs.c.state).where(jobs.c.id == job_id).with_for_update()
        state: JobState | None = connection.scalar(query)
        return state

    def succeed(
        self, connection: Connection, job_id: str, result: Json, made: Sequence[Artifact]
    ) -> None:
        """End a locked, live job with its result. What it has made takes its name."""
        name = connection.execute(select(jobs.c.name).where(jobs.c.id == job_id)).scalar_one()
        for artifact in made:
            self._artifacts.register(connection, artifact, job_id, name)
        text = to_json(result, inf_nan_mode="null")
        for position, start in enumerate(range(0, len(text), RESULT_PIECE_BYTES)):
            content = text[start : start + RESULT_PIECE_BYTES]
            connection.execute(
                insert(results).values(job_id=job_id, position=position, content=content)
            )
        self.end(connection, job_id, "succeeded", partial_result=None)

    def end(self, connection: Connection, job_id: str, state: JobState, **outcome: Any) -> None:
        """Give a locked, live job its final state, and free all that it holds."""
        ending = update(jobs).where(jobs.c.id == job_id)
        connection.execute(ending.values(state=state, finished_at=self._database.now, **outcome))
        connection.execute(update(tasks).where(tasks.c.job_id == job_id).values(state="done"))
        connection.execute(delete(needs).where(needs.c.user_id == job_id))
        self._artifacts.mark_for_sweep(connection, job_id)

    def _lock_existing(self, connection: Connection, job_id: str) -> JobState:
        if (state := self.lock(connection, check_id("job", job_id))) is None:
            raise not_found("job", job_id)
        return state


def _inputs(request: Json, needed: Collection[str]) -> dict[str, str]:
    """Return the ids that a job names. A problem that it defines counts once it has been stored."""
    fields = request.get("body", request)
    ids = {kind: fields.get(kind) for kind in ("problem", "model", "dataset")}
    if isinstance(ids["problem"], dict):
        ids["problem"] = next((each for each in needed if each.startswith("problem-")), None)
    return {kind: name for kind, name in ids.items() if isinstance(name, str)}


def _summaries(connection: Connection, rows: Sequence[Row[*tuple[Any, ...]]]) -> list[Json]:
    leased = func.sum(case((tasks.c.state == "leased", 1), else_=0))
    query = (
        select(
            tasks.c.job_id,
            func.count(),
            func.sum(tasks.c.progress),
            func.sum(tasks.c.seconds),
            leased,
        )
        .where(tasks.c.job_id.in_([row.id for row in rows]))
        .group_by(tasks.c.job_id)
    )
    totals = {job_id: own for job_id, *own in connection.execute(query)}
    made: dict[str, list[str]] = {row.id: [] for row in rows}
    found = select(artifacts.c.folder, artifacts.c.id).where(artifacts.c.folder.in_(made))
    for job_id, artifact_id in connection.execute(found.order_by(artifacts.c.id)):
        made[job_id].append(artifact_id)
    # On PostgreSQL, a job can be deleted between the queries.
    return [
        _summary(row, *totals.get(row.id, (1, 0, 0, 0))) | {"made": made[row.id]} for row in rows
    ]


def _summary(
    row: Row[*tuple[Any, ...]], count: int, done: float, seconds: float, busy: int
) -> Json:
    # After parts, the last task only gathers them.
    progress = 1.0 if row.state == "succeeded" else min(done / max(count - 1, 1), 0.999)
    is_paced = row.state == "running" and progress > 0
    return {
        **{name: getattr(row, name) for name in _PLAIN},
        **{name: (at := getattr(row, name)) and datetime.fromtimestamp(at, UTC) for name in _TIMES},
        "progress": progress,
        "seconds_left": round(seconds * (1 / progress - 1) / max(busy, 1), 1) if is_paced else None,
    }
