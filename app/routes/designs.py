"""Spectrum to designs."""

from typing import Annotated

from fastapi import APIRouter, Body

from lightloom.app.examples import DESIGNS, as_batch
from lightloom.app.inference import infer_batch, infer_one
from lightloom.app.services import ServicesDep
from lightloom.domain.designs import DesignRequest, Proposal
from lightloom.domain.requests import Batch, Results
from lightloom.workflows.designs import propose_designs

router = APIRouter(prefix="/v1/designs", tags=["Spectrum to designs"])


@router.post("")
async def designs(
    body: Annotated[DesignRequest, Body(openapi_examples=DESIGNS)], services: ServicesDep
) -> Proposal:
    """Propose geometries that produce a spectrum, best first."""
    return await infer_one(services, propose_designs, body)


@router.post("/batch")
async def designs_batch(
    body: Annotated[Batch[DesignRequest], Body(openapi_examples=as_batch(DESIGNS))],
    services: ServicesDep,
) -> Results[Proposal]:
    """Answer many requests together, which is faster than one by one."""
    return Results[Proposal](results=await infer_batch(services, propose_designs, body))
