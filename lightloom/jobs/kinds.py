"""Accept a job, and send each of its tasks to the module of its kind.

Each module has `plan`, which refuses a bad request at once and returns the job's parts, and `run`.
Parts come in waves: each wave starts when the one before has ended. `run_part` does one part.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from lightloom.catalog.lookup import Catalog
from lightloom.catalog.problems import add_problem
from lightloom.jobs import array_design, generate, metalens, solve, train
from lightloom.jobs.broker import Broker
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.requests import JobRequest
from lightloom.jobs.contract.status import Json
from lightloom.problems.definitions import ArrayDefinition, PeriodicDefinition
from lightloom.studies import component_study, similarity_study, transfer_study

REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)


class _Kind(NamedTuple):
    plan: Callable[[Catalog, Any], list[list[Json]]]
    run: Callable[[Context, Any, Sequence[Json]], Outcome]
    run_part: Callable[[Context, Any, Json, Sequence[Json]], Json] | None = None


_KINDS = {
    "generate": _Kind(generate.plan, generate.run, generate.run_part),
    "train": _Kind(train.plan, train.run),
    "finetune": _Kind(train.plan, train.run),
    "solve": _Kind(solve.plan, solve.run),
    "component-study": _Kind(component_study.plan, component_study.run, component_study.run_part),
    "transfer-study": _Kind(transfer_study.plan, transfer_study.run, transfer_study.run_part),
    "similarity-study": _Kind(
        similarity_study.plan, similarity_study.run, similarity_study.run_part
    ),
    "array-design": _Kind(array_design.plan, array_design.run),
    "metalens": _Kind(metalens.plan, metalens.run),
}


def submit(
    catalog: Catalog, broker: Broker, request: JobRequest, key: str | None, name: str = ""
) -> str:
    """Store the job, then publish its id. A repeated idempotency key returns the first job's id."""
    jobs, body = catalog.store.jobs, request.model_dump(mode="json", exclude_unset=True)
    job_id = jobs.with_key(key, body) if key else None
    if job_id is None:
        waves = plan_job(catalog, request)
        if isinstance(
            source := getattr(request, "problem", ""), PeriodicDefinition | ArrayDefinition
        ):
            # What the job makes will name its problem, so that has to be stored.
            catalog.problem(add_problem(catalog.store, catalog.problem(source)).id)
        job_id = jobs.add(body, waves, catalog.stored_ids_used, key, name)
        broker.publish(job_id)
    return job_id


def plan_job(catalog: Catalog, request: JobRequest) -> list[list[Json]]:
    """Return a job's parts, wave by wave, or refuse it."""
    return _KINDS[request.kind].plan(catalog, request)


def run_task(
    context: Context, request: JobRequest, part: Json | None, earlier: Sequence[Json]
) -> Outcome:
    """Do one part, or with none the job's last task. `earlier` are the earlier waves' results."""
    kind = _KINDS[request.kind]
    if kind.run_part and part is not None:
        return Outcome(kind.run_part(context, request, part, earlier))
    return kind.run(context, request, earlier)
