"""Spectrum to designs."""

from typing import Annotated

from fastapi import APIRouter, Body

from lightloom.app.examples import DESIGNS, as_batch
from lightloom.app.inference import Batch, InferenceDep, Results
from lightloom.domain.designs import DesignRequest, Proposal
from lightloom.workflows.designs import propose_designs

router = APIRouter(prefix="/v1/designs", tags=["Spectrum to designs"])


@router.post("")
async def designs(
    body: Annotated[DesignRequest, Body(openapi_examples=DESIGNS)], inference: InferenceDep
) -> Proposal:
    """Propose geometries that produce a spectrum, best first."""
    return await inference.one(propose_designs, body)


@router.post("/batch")
async def designs_batch(
    body: Annotated[Batch[DesignRequest], Body(openapi_examples=as_batch(DESIGNS))],
    inference: InferenceDep,
) -> Results[Proposal]:
    """Answer many requests together, which is faster than one by one."""
    return Results[Proposal](results=await inference.batch(propose_designs, body))
