"""Accept a job, and send each of its tasks to the module of its kind.

Each module has `plan`, which refuses a bad request at once and returns the job's parts, and `run`.
Parts come in waves: each wave starts when the one before has ended. `run_part` does one part.
"""

import json

from pydantic import TypeAdapter

from lightloom.broker import Broker
from lightloom.domain.errors import InvalidInputError
from lightloom.domain.job_requests import (
    ComponentStudyJob,
    FinetuneJob,
    GenerateJob,
    JobRequest,
    SolveJob,
    TrainJob,
)
from lightloom.domain.jobs import Job, Json
from lightloom.storage.leases import Lease
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.jobs import component_study, generate, solve, train
from lightloom.workflows.jobs.context import Context, Outcome

_REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)


def submit(catalog: Catalog, broker: Broker, request: JobRequest, key: str | None) -> Job:
    """Store the job, then publish its id. A repeated idempotency key returns the first job."""
    jobs = catalog.store.jobs
    try:
        body = json.loads(request.model_dump_json(exclude_unset=True))
    except ValueError:
        raise InvalidInputError(
            "This is nested too deeply, or is not valid text.", "body"
        ) from None
    job_id = jobs.with_key(key, body) if key else None
    if job_id is None:
        waves = _plan(catalog, request)
        job_id = jobs.add(body, waves, catalog.stored_ids_used, key)
        broker.publish(job_id)
    return jobs.get(job_id)


def run_task(context: Context, lease: Lease) -> Outcome:
    match request := _REQUEST.validate_python(lease.request):
        case GenerateJob() if lease.part is not None:
            return Outcome(generate.run_part(context, request, lease.part))
        case GenerateJob():
            return generate.run(context, request, lease.part_results)
        case TrainJob() | FinetuneJob():
            return train.run(context, request)
        case SolveJob():
            return solve.run(context, request)
        case ComponentStudyJob() if lease.part is not None:
            return Outcome(
                component_study.run_part(context, request, lease.part, lease.part_results)
            )
        case ComponentStudyJob():
            return component_study.run(context, request, lease.part_results)


def _plan(catalog: Catalog, request: JobRequest) -> list[list[Json]]:
    match request:
        case GenerateJob():
            return generate.plan(catalog, request)
        case TrainJob() | FinetuneJob():
            return train.plan(catalog, request)
        case SolveJob():
            return solve.plan(catalog, request)
        case ComponentStudyJob():
            return component_study.plan(catalog, request)
