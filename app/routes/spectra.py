"""Design to spectrum."""

from typing import Annotated

from fastapi import APIRouter, Body

from lightloom.app.examples import SPECTRA, as_batch
from lightloom.app.inference import InferenceDep
from lightloom.app.json_route import JsonRoute
from lightloom.design.contract.spectra import SpectrumAnswer, SpectrumRequest
from lightloom.design.spectra import plan_spectrum
from lightloom.problems.requests import Batch, Results

router = APIRouter(prefix="/v1/spectra", tags=["Design to spectrum"], route_class=JsonRoute)


@router.post("")
async def spectra(
    body: Annotated[SpectrumRequest, Body(openapi_examples=SPECTRA)], inference: InferenceDep
) -> SpectrumAnswer:
    """Compute the spectrum of a geometry."""
    return await inference.one(plan_spectrum, body)


@router.post("/batch")
async def spectra_batch(
    body: Annotated[Batch[SpectrumRequest], Body(openapi_examples=as_batch(SPECTRA))],
    inference: InferenceDep,
) -> Results[SpectrumAnswer]:
    """Answer many requests together, which is faster than one by one."""
    return Results[SpectrumAnswer](results=await inference.batch(plan_spectrum, body))
