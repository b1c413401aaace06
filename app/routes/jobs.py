"""Background jobs."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Header, Query, Response

from lightloom.app.downloads import BINARY, PNG, answers_with, gds_file
from lightloom.app.examples import JOBS
from lightloom.app.inference import InferenceDep
from lightloom.app.json_route import JsonRoute
from lightloom.app.paging import PAGE_SIZE, Limit, Offset
from lightloom.app.services import ServicesDep
from lightloom.jobs.contract.requests import JobRequest
from lightloom.jobs.contract.status import Job, JobState, JobSummary
from lightloom.jobs.drawings import plan_figure, plan_mask
from lightloom.jobs.kinds import submit
from lightloom.problems.requests import Page

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"], route_class=JsonRoute)


@router.post("", status_code=202)
def submit_job(
    body: Annotated[JobRequest, Body(openapi_examples=JOBS)],
    services: ServicesDep,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> Job:
    """Start a job. Sending the same `Idempotency-Key` again returns the same job."""
    return submit(services.catalog(), services.broker, body, idempotency_key)


@router.get("")
def list_jobs(
    services: ServicesDep,
    state: JobState | None = None,
    kind: Annotated[str | None, Query(pattern="^[a-z-]+$")] = None,
    offset: Offset = 0,
    limit: Limit = PAGE_SIZE,
) -> Page[JobSummary]:
    """List jobs, without their requests, results and loss curves."""
    items, total = services.store.jobs.page(state, kind, offset, limit)
    return Page[JobSummary](items=items, total=total)


@router.get("/{job_id}")
def read_job(job_id: str, services: ServicesDep) -> Job:
    """Follow a job's progress, and get its result."""
    return services.store.jobs.get(job_id)


JobDep = Annotated[Job, Depends(read_job)]


@router.get("/{job_id}/figures/{name}.png", response_class=Response, responses=answers_with(PNG))
async def read_figure(job: JobDep, name: str, inference: InferenceDep) -> Response:
    """Draw one of the figures that a study's result links to."""
    return Response(await inference.one(partial(plan_figure, name), job), media_type=PNG)


@router.get("/{job_id}/layout.gds", response_class=Response, responses=answers_with(BINARY))
async def read_layout(job: JobDep, inference: InferenceDep) -> Response:
    """Draw the layout that an `array-design` job has found."""
    return gds_file(await inference.one(plan_mask, job))


@router.post("/{job_id}/cancel")
def cancel_job(job_id: str, services: ServicesDep) -> Job:
    """Stop a job. One that has already ended stays as it is."""
    services.store.jobs.cancel(job_id)
    return services.store.jobs.get(job_id)


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: str, services: ServicesDep) -> None:
    """Forget a job that has ended. The dataset or model that it made stays."""
    services.store.jobs.delete(job_id)
