"""Accept a job, and send each of its tasks to the module of its kind.

Each module has `plan`, which refuses a bad request at once and returns the job's parts, and `run`.
One with parts also has `run_part`.
"""

from pydantic import TypeAdapter

from lightloom.broker import Broker
from lightloom.domain.job_requests import FinetuneJob, GenerateJob, JobRequest, SolveJob, TrainJob
from lightloom.domain.jobs import Job, Json
from lightloom.storage.leases import Lease
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.jobs import generate, solve, train
from lightloom.workflows.jobs.context import Context, Outcome

_REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)


def submit(catalog: Catalog, broker: Broker, request: JobRequest, key: str | None) -> Job:
    """Store the job, then publish its id. A repeated idempotency key returns the first job."""
    jobs, body = catalog.store.jobs, request.model_dump(mode="json", exclude_unset=True)
    job_id = jobs.with_key(key, body) if key else None
    if job_id is None:
        parts = _plan(catalog, request)
        job_id = jobs.add(body, parts, catalog.stored_ids_used, key)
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


def _plan(catalog: Catalog, request: JobRequest) -> list[Json]:
    match request:
        case GenerateJob():
            return generate.plan(catalog, request)
        case TrainJob() | FinetuneJob():
            return train.plan(catalog, request)
        case SolveJob():
            return solve.plan(catalog, request)
