"""Background jobs."""

from functools import partial
from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query, Response
from fastapi.responses import StreamingResponse

from lightloom.app.downloads import BINARY, PNG, answers_with, gds_file
from lightloom.app.examples import JOBS
from lightloom.app.inference import InferenceDep
from lightloom.app.json_route import JsonRoute
from lightloom.app.paging import PAGE_SIZE, Limit, Offset
from lightloom.app.services import ServicesDep
from lightloom.app.uploads import IdempotencyKey
from lightloom.catalog.contract.entries import MAX_NAME, NAME_PATTERN, Renaming
from lightloom.jobs.contract.requests import JobRequest
from lightloom.jobs.contract.status import Job, JobState, JobSummary
from lightloom.jobs.drawings import plan_figure, plan_mask
from lightloom.jobs.kinds import submit
from lightloom.problems.requests import Page
from lightloom.storage.jobs import Jobs

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"], route_class=JsonRoute)


@router.post("", status_code=202, response_model=Job)
def submit_job(
    body: Annotated[JobRequest, Body(openapi_examples=JOBS)],
    services: ServicesDep,
    name: Annotated[str, Query(max_length=MAX_NAME, pattern=NAME_PATTERN)] = "",
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Start a job. What it makes takes its `name`. A repeated key returns the same job."""
    job_id = submit(services.catalog(), services.broker, body, idempotency_key, name)
    return _answer(services.store.jobs, job_id, 202)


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


@router.get("/{job_id}", response_model=Job)
def read_job(job_id: str, services: ServicesDep) -> Response:
    """Follow a job's progress, and get its result."""
    return _answer(services.store.jobs, job_id)


@router.patch("/{job_id}", status_code=204)
def rename_job(job_id: str, body: Renaming, services: ServicesDep) -> None:
    """Give a job another name."""
    services.store.jobs.rename(job_id, body.name)


def _whole_job(job_id: str, services: ServicesDep) -> Job:
    return services.store.jobs.get(job_id)


JobDep = Annotated[Job, Depends(_whole_job)]


@router.get("/{job_id}/figures/{name}.png", response_class=Response, responses=answers_with(PNG))
async def read_figure(job: JobDep, name: str, inference: InferenceDep) -> Response:
    """Draw one of the figures that a study's result links to."""
    return Response(await inference.one(partial(plan_figure, name), job), media_type=PNG)


@router.get("/{job_id}/layout.gds", response_class=Response, responses=answers_with(BINARY))
async def read_layout(job: JobDep, inference: InferenceDep) -> Response:
    """Draw the layout that an `array-design` job has found."""
    return gds_file(await inference.one(plan_mask, job))


@router.post("/{job_id}/cancel", response_model=Job)
def cancel_job(job_id: str, services: ServicesDep) -> Response:
    """Stop a job. One that has already ended stays as it is."""
    services.store.jobs.cancel(job_id)
    return _answer(services.store.jobs, job_id)


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: str, services: ServicesDep) -> None:
    """Forget a job that has ended. The dataset or model that it made stays."""
    services.store.jobs.delete(job_id)


def _answer(jobs: Jobs, job_id: str, status: int = 200) -> Response:
    """Pass a result on as the text that is stored. Parsed, it would take many times its size."""
    job = jobs.without_result(job_id)
    if job.state != "succeeded":
        return Response(job.model_dump_json(), status, media_type="application/json")
    opening = job.model_dump_json(exclude={"result"}).removesuffix("}") + ',"result":'
    pieces = jobs.result_text(job_id)
    text = chain([opening.encode() + next(pieces)], pieces, [b"}"])
    return StreamingResponse(text, status, media_type="application/json")
