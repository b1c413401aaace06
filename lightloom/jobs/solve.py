"""The `solve` job: a computing route's request, without the routes' limits of time and memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from lightloom.arrays.contract.far_fields import FarFieldRequest
from lightloom.arrays.far_fields import IN_JOB, plan_far_field
from lightloom.catalog.lookup import Catalog
from lightloom.compute.cores import on_one_core
from lightloom.compute.plans import Plan, carry_out, peak_memory_bytes, plan_all
from lightloom.design.contract.designs import JOB_SECONDS, DesignRequest
from lightloom.design.contract.spectra import SpectrumRequest
from lightloom.design.contract.yields import YieldRequest
from lightloom.design.designs import Show, plan_design
from lightloom.design.spectra import plan_spectrum
from lightloom.design.yields import plan_yield
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.requests import SolveJob
from lightloom.jobs.contract.status import Json
from lightloom.problems.errors import located, without_index
from lightloom.problems.json_input import read_json
from lightloom.problems.requests import Batch
from lightloom.problems.values import Value

# Each route's planner, its request, and a batch of those.
_ROUTES: dict[str, tuple[Callable[..., Plan[Any]], type[Value], type[Batch[Any]]]] = {
    "designs": (partial(plan_design, seconds=JOB_SECONDS), DesignRequest, Batch[DesignRequest]),
    "spectra": (plan_spectrum, SpectrumRequest, Batch[SpectrumRequest]),
    "yield": (plan_yield, YieldRequest, Batch[YieldRequest]),
    "far-fields": (
        partial(plan_far_field, allowance=IN_JOB),
        FarFieldRequest,
        Batch[FarFieldRequest],
    ),
}


def plan(catalog: Catalog, request: SolveJob) -> list[list[Json]]:
    with _plans(catalog, request) as plans:
        needed_bytes = peak_memory_bytes(plans)
    catalog.store.workers.check_memory(needed_bytes, "Ask for a smaller or coarser solve.", "body")
    return []


@on_one_core()
def run(context: Context, request: SolveJob, _: Sequence[Json]) -> Outcome:
    monitor = context.monitor
    with _plans(
        context.catalog, request, lambda best: monitor.show_result(best.model_dump(mode="json"))
    ) as plans:
        answers = carry_out(plans, monitor.progress)
    results = [answer.model_dump(mode="json") for answer in answers]
    return Outcome({"results": results} if request.name.endswith("/batch") else results[0])


@contextmanager
def _plans(
    catalog: Catalog, request: SolveJob, show: Show | None = None
) -> Iterator[list[Plan[Any]]]:
    """Check the requests in the job's body, and locate any refusal within that body."""
    planner, single, batch = _ROUTES[request.name.removesuffix("/batch")]
    if request.name == "designs":
        planner = partial(planner, show=show)
    bodies: list[Value]
    with located("body"):
        if request.name.endswith("/batch"):
            bodies, place = read_json(batch, request.body).requests, located("requests")
        else:
            bodies, place = [read_json(single, request.body)], without_index()
        with place:
            yield plan_all(partial(planner, catalog), bodies)
