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
from lightloom.physics.cores import on_one_core
from lightloom.workflows.batches import Plan, answer_all, plan_all
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.designs import plan_design
from lightloom.workflows.far_fields import plan_far_field
from lightloom.workflows.jobs.context import Context, Outcome
from lightloom.workflows.spectra import plan_spectrum

Planner = Callable[[Any], Plan[Any, Any]]

_ROUTES: dict[str, tuple[type[Value], type[Batch[Any]], Callable[..., Plan[Any, Any]]]] = {
    "designs": (DesignRequest, Batch[DesignRequest], plan_design),
    "spectra": (SpectrumRequest, Batch[SpectrumRequest], plan_spectrum),
    "far-fields": (FarFieldRequest, Batch[FarFieldRequest], plan_far_field),
}


def plan(catalog: Catalog, request: SolveJob) -> list[list[Json]]:
    with _bodies(catalog, request) as (bodies, planner):
        plan_all(bodies, planner)
    return []


@on_one_core()
def run(context: Context, request: SolveJob) -> Outcome:
    with _bodies(context.catalog, request) as (bodies, planner):
        answers = answer_all(bodies, planner, context.monitor.progress)
    results = [answer.model_dump(mode="json") for answer in answers]
    return Outcome({"results": results} if request.name.endswith("/batch") else results[0])


@contextmanager
def _bodies(catalog: Catalog, request: SolveJob) -> Iterator[tuple[Sequence[Value], Planner]]:
    """Give the requests in the job's body, and locate any refusal within that body."""
    single, batch, planner = _ROUTES[request.name.removesuffix("/batch")]
    with located("body"):
        if request.name.endswith("/batch"):
            bodies, place = parse(batch, request.body).requests, located("requests")
        else:
            bodies, place = [parse(single, request.body)], without_index()
        with place:
            yield bodies, partial(planner, catalog)
