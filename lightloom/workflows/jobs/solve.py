"""The `solve` job: an inference request without the routes' time limit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from lightloom.domain.designs import DesignRequest
from lightloom.domain.errors import located, without_index
from lightloom.domain.far_fields import FarFieldRequest
from lightloom.domain.job_requests import SolveJob
from lightloom.domain.jobs import Json
from lightloom.domain.requests import Batch
from lightloom.domain.spectra import SpectrumRequest
from lightloom.domain.values import Value, parse
from lightloom.physics.array.solver import Effort
from lightloom.physics.cores import on_one_core
from lightloom.workflows.arrays.far_fields import Allowance, far_field_planner
from lightloom.workflows.arrays.solving import MAX_JOB_COST
from lightloom.workflows.batches import Plan, Progress, answer_all, ignore_progress, plan_all
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.jobs.context import Context, Outcome
from lightloom.workflows.spectral.designs import plan_design
from lightloom.workflows.spectral.spectra import plan_spectrum

Planner = Callable[[Any], Plan[Any, Any]]

SECONDS_FOR_AN_ARRAY, MAX_DIRECTIONS = 1800, 2_000_000
_ROUTES: dict[str, tuple[type[Value], type[Batch[Any]]]] = {
    "designs": (DesignRequest, Batch[DesignRequest]),
    "spectra": (SpectrumRequest, Batch[SpectrumRequest]),
    "far-fields": (FarFieldRequest, Batch[FarFieldRequest]),
}


class Heartbeat:
    """Passes progress on, and repeats it within a long solve, which is how a job is cancelled."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._share = progress, 0.0
        effort = Effort(
            seconds=SECONDS_FOR_AN_ARRAY, may_factorise=True, on_step=lambda: progress(self._share)
        )
        self.allowance = Allowance(effort, MAX_JOB_COST, MAX_DIRECTIONS)

    def __call__(self, share: float) -> None:
        self._share = share
        self._progress(share)


def plan(catalog: Catalog, request: SolveJob) -> list[list[Json]]:
    with _bodies(request) as bodies:
        plan_all(bodies, _planner(catalog, bodies, Heartbeat(ignore_progress).allowance))
    return []


@on_one_core()
def run(context: Context, request: SolveJob, _: Sequence[Json]) -> Outcome:
    heartbeat = Heartbeat(context.monitor.progress)
    with _bodies(request) as bodies:
        planner = _planner(context.catalog, bodies, heartbeat.allowance)
        answers = answer_all(bodies, planner, heartbeat)
    results = [answer.model_dump(mode="json") for answer in answers]
    return Outcome({"results": results} if request.name.endswith("/batch") else results[0])


def _planner(catalog: Catalog, bodies: Sequence[Any], allowance: Allowance) -> Planner:
    if isinstance(bodies[0], FarFieldRequest):
        return far_field_planner(catalog, bodies, allowance)
    if isinstance(bodies[0], DesignRequest):
        return partial(plan_design, catalog)
    return partial(plan_spectrum, catalog)


@contextmanager
def _bodies(request: SolveJob) -> Iterator[Sequence[Value]]:
    """Give the requests in the job's body, and locate any refusal within that body."""
    single, batch = _ROUTES[request.name.removesuffix("/batch")]
    with located("body"):
        if request.name.endswith("/batch"):
            bodies, place = parse(batch, request.body).requests, located("requests")
        else:
            bodies, place = [parse(single, request.body)], without_index()
        with place:
            yield bodies
