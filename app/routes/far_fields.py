"""Geometry to far field."""

from typing import Annotated

from fastapi import APIRouter, Body

from lightloom.app.examples import FAR_FIELDS, as_batch
from lightloom.app.inference import InferenceDep
from lightloom.app.json_route import JsonRoute
from lightloom.arrays.contract.far_fields import FarFieldAnswer, FarFieldRequest
from lightloom.arrays.far_fields import plan_far_field
from lightloom.problems.requests import Batch, Results

router = APIRouter(prefix="/v1/far-fields", tags=["Geometry to far field"], route_class=JsonRoute)


@router.post("")
async def far_fields(
    body: Annotated[FarFieldRequest, Body(openapi_examples=FAR_FIELDS)], inference: InferenceDep
) -> FarFieldAnswer:
    """Compute one cut through the far field of an array."""
    return await inference.one(plan_far_field, body)


@router.post("/batch")
async def far_fields_batch(
    body: Annotated[Batch[FarFieldRequest], Body(openapi_examples=as_batch(FAR_FIELDS))],
    inference: InferenceDep,
) -> Results[FarFieldAnswer]:
    """Answer many requests together, which is faster than one by one."""
    return Results[FarFieldAnswer](results=await inference.batch(plan_far_field, body))
