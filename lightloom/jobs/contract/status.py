"""A job as its user sees it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from lightloom.problems.values import Value

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
LIVE_STATES: tuple[JobState, ...] = ("queued", "running")
Json = dict[str, Any]


class LossCurve(Value):
    """The losses of one network. A long run is thinned."""

    epoch: list[int]
    training: list[float]
    validation: list[float]


class JobSummary(Value):
    """A job without its larger parts."""

    id: str
    name: str = ""
    kind: str
    inputs: dict[str, str] = Field({}, description="The `problem`, `model` and `dataset` it names.")
    made: list[str] = Field([], description="The ids of what it made, unless since deleted.")
    state: JobState
    progress: float = Field(description="From 0 to 1.")
    seconds_left: float | None = Field(description="An estimate, while it runs.")
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Job(JobSummary):
    """Work that goes on after its request has been answered."""

    request: Json = Field(description="As it was sent, without any `body`.")
    result: Json | None
    partial_result: Json | None = Field(
        None, description="The best so far, of a job that has not succeeded and can show one."
    )
    losses: dict[str, LossCurve] = Field(description="One curve for each network in training.")
    warnings: list[str]
