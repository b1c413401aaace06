"""Geometry to far field."""

from typing import Annotated

from fastapi import APIRouter, Body

from lightloom.app.examples import FAR_FIELDS, as_batch
from lightloom.app.inference import infer_batch, infer_one
from lightloom.app.services import ServicesDep
from lightloom.domain.far_fields import FarFieldAnswer, FarFieldRequest
from lightloom.domain.requests import Batch, Results
from lightloom.workflows.arrays.far_fields import compute_far_fields

router = APIRouter(prefix="/v1/far-fields", tags=["Geometry to far field"])


@router.post("")
async def far_fields(
    body: Annotated[FarFieldRequest, Body(openapi_examples=FAR_FIELDS)], services: ServicesDep
) -> FarFieldAnswer:
    """Compute one cut through the far field of an array."""
    return await infer_one(services, compute_far_fields, body)


@router.post("/batch")
async def far_fields_batch(
    body: Annotated[Batch[FarFieldRequest], Body(openapi_examples=as_batch(FAR_FIELDS))],
    services: ServicesDep,
) -> Results[FarFieldAnswer]:
    """Answer many requests together, which is faster than one by one."""
    return Results[FarFieldAnswer](results=await infer_batch(services, compute_far_fields, body))
