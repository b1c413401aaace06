"""Start background jobs, and wait for them."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

from tqdm import tqdm

from lightloom.client.connection import BUSY_STATUSES, Answer, Connection
from lightloom.client.encoding import given
from lightloom.client.errors import JobFailedError, RefusedError, UnreachableError
from lightloom.client.stored import item_path, read_pages
from lightloom.jobs.contract.status import LIVE_STATES, Job, JobState, JobSummary, Json
from lightloom.problems.requests import Page

Result = TypeVar("Result")

PATH = "/v1/jobs"
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.02, 1.0
OUTAGE_SECONDS = 60  # Jobs outlive a restart of the service, and so should a wait.
_PASSING_STATUSES = (*BUSY_STATUSES, 502, 504)
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"


class JobHandle(Generic[Result]):
    """A job on the service. It goes on if this program ends. `status` is its last known state."""

    def __init__(
        self, connection: Connection, status: Job, read_result: Callable[[Json], Result]
    ) -> None:
        self.id, self.status = status.id, status
        self._connection, self._read_result = connection, read_result

    def __repr__(self) -> str:
        return f"<{self.status.kind} {self.id}: {self.status.state}, {self.status.progress:.0%}>"

    def refresh(self) -> Job:
        """Return the job's state, progress and loss curves as they are now."""
        return self._update("GET", "")

    def cancel(self) -> Job:
        return self._update("POST", "/cancel")

    def wait(self, timeout_seconds: float | None = None) -> Result:
        """Show a progress bar until the job ends, and return its result.

        Raises `JobFailedError` if it fails or is cancelled, and `TimeoutError` if it still runs.
        """
        answered = time.monotonic()
        deadline = answered + (math.inf if timeout_seconds is None else timeout_seconds)
        pause_seconds = FIRST_PAUSE_SECONDS
        is_hidden = not self._connection.progress
        with tqdm(total=1, desc=self.status.kind, bar_format=_BAR, disable=is_hidden) as bar:
            while self._show(bar).state in LIVE_STATES:
                if (left_seconds := deadline - time.monotonic()) <= 0:
                    raise TimeoutError(f"{self.id} is still {self.status.state}, and goes on.")
                time.sleep(min(pause_seconds, left_seconds))
                pause_seconds = min(1.2 * pause_seconds, LONGEST_PAUSE_SECONDS)
                try:
                    self._update("GET", "", busy_seconds=min(left_seconds, OUTAGE_SECONDS))
                    answered = time.monotonic()
                except (UnreachableError, RefusedError) as error:
                    may_pass = getattr(error, "status_code", 503) in _PASSING_STATUSES
                    if not may_pass or time.monotonic() - answered > OUTAGE_SECONDS:
                        raise
        if self.status.state == "cancelled":
            raise JobFailedError(f"{self.id} was cancelled.")
        if self.status.result is None:
            raise JobFailedError(f"{self.id} failed: {self.status.error}")
        for each in self.status.result.get("results", [self.status.result]):
            for message in each.get("warnings", ()):
                self._connection.warn(message)
        return self._read_result(self.status.result)

    def _update(self, method: str, action: str, **options: Any) -> Job:
        response = self._connection.send(method, item_path(PATH, self.id) + action, **options)
        known, self.status = self.status, self._connection.read(Job, response, warn=False)
        for message in self.status.warnings:
            if message not in known.warnings:
                self._connection.warn(message)
        return self.status

    def _show(self, bar: "tqdm[Any]") -> Job:
        job = self.status
        bar.n = job.progress
        left = f"{tqdm.format_interval(job.seconds_left)} left" if job.seconds_left else job.state
        bar.set_postfix_str(left + _best_so_far(job.partial_result or {}))
        return job


def _best_so_far(proposal: Json) -> str:
    for best in proposal.get("candidates", ())[:1]:
        if best["mse"] is not None:
            return f", RMS error {best['mse'] ** 0.5:.2g}"
        if best["bands"]:
            return f", margin {min(band['margin'] for band in best['bands']):+.2g}"
    return ""


class Jobs:
    """The service's jobs."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def submit(self, kind: str, **settings: Any) -> JobHandle[Json]:
        """Start a job of any kind, such as `solve` or `transfer-study`. Its result is JSON.

        The same `idempotency_key` returns the same job.
        """
        return start_job(self._connection, {"kind": kind, **settings}, dict)

    def get(self, job_id: str) -> JobHandle[Json]:
        """Pick up a job that was started earlier, or elsewhere."""
        response = self._connection.send("GET", item_path(PATH, job_id))
        return JobHandle(self._connection, self._connection.read(Job, response), dict)

    def list(
        self, limit: int | None = None, *, state: JobState | None = None, kind: str | None = None
    ) -> list[JobSummary]:
        """Return jobs, newest first."""
        return read_pages(self._connection, Page[JobSummary], PATH, limit, state=state, kind=kind)

    def delete(self, job_id: str) -> None:
        """Forget a job that has ended. What it made stays."""
        self._connection.send("DELETE", item_path(PATH, job_id))


def start_job(
    connection: Connection, request: Mapping[str, Any], read_result: Callable[[Json], Result]
) -> JobHandle[Result]:
    return JobHandle(connection, connection.post(Job, PATH, request), read_result)


def solve_in_job(
    connection: Connection, kind: type[Answer], name: str, body: Mapping[str, Any]
) -> Answer:
    """Answer a route's request in a job. Only the caller waits for it, so the job ends with it."""
    request = {"kind": "solve", "name": name, "body": given(body)}
    job = start_job(connection, request, partial(kind.model_validate, extra="ignore"))
    try:
        return job.wait()
    except KeyboardInterrupt:
        job.cancel()
        raise
