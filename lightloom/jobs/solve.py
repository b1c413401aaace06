"""The `solve` job: an inference request without the routes' time limit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from lightloom.arrays.contract.far_fields import FarFieldRequest
from lightloom.arrays.far_fields import IN_JOB, plan_far_field
from lightloom.catalog.lookup import Catalog
from lightloom.compute.cores import on_one_core
from lightloom.compute.plans import Plan, carry_out, plan_all
from lightloom.design.contract.designs import DesignRequest
from lightloom.design.contract.spectra import SpectrumRequest
from lightloom.design.designs import plan_design
from lightloom.design.spectra import plan_spectrum
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.requests import SolveJob
from lightloom.jobs.contract.status import Json
from lightloom.problems.errors import located, without_index
from lightloom.problems.requests import Batch
from lightloom.problems.values import Value, parse

_ROUTES: dict[str, tuple[Callable[..., Plan[Any]], type[Value], type[Batch[Any]]]] = {
    "designs": (plan_design, DesignRequest, Batch[DesignRequest]),
    "spectra": (plan_spectrum, SpectrumRequest, Batch[SpectrumRequest]),
    "far-fields": (
        partial(plan_far_field, allowance=IN_JOB),
        FarFieldRequest,
        Batch[FarFieldRequest],
    ),
}


def plan(catalog: Catalog, request: SolveJob) -> list[list[Json]]:
    with _plans(catalog, request):
        return []


@on_one_core()
def run(context: Context, request: SolveJob, _: Sequence[Json]) -> Outcome:
    with _plans(context.catalog, request) as plans:
        answers = carry_out(plans, context.monitor.progress)
    results = [answer.model_dump(mode="json") for answer in answers]
    return Outcome({"results": results} if request.name.endswith("/batch") else results[0])


@contextmanager
def _plans(catalog: Catalog, request: SolveJob) -> Iterator[list[Plan[Any]]]:
    """Check the requests in the job's body, and locate any refusal within that body."""
    planner, single, batch = _ROUTES[request.name.removesuffix("/batch")]
    with located("body"):
        if request.name.endswith("/batch"):
            bodies, place = parse(batch, request.body).requests, located("requests")
        else:
            bodies, place = [parse(single, request.body)], without_index()
        with place:
            yield plan_all(partial(planner, catalog), bodies)
