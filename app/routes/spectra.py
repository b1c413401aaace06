"""Design to spectrum."""

from typing import Annotated

from fastapi import APIRouter, Body

from lightloom.app.examples import SPECTRA, as_batch
from lightloom.app.inference import infer_batch, infer_one
from lightloom.app.services import ServicesDep
from lightloom.domain.requests import Batch, Results
from lightloom.domain.spectra import SpectrumAnswer, SpectrumRequest
from lightloom.workflows.spectral.spectra import compute_spectra

router = APIRouter(prefix="/v1/spectra", tags=["Design to spectrum"])


@router.post("")
async def spectra(
    body: Annotated[SpectrumRequest, Body(openapi_examples=SPECTRA)], services: ServicesDep
) -> SpectrumAnswer:
    """Compute the spectrum of a geometry."""
    return await infer_one(services, compute_spectra, body)


@router.post("/batch")
async def spectra_batch(
    body: Annotated[Batch[SpectrumRequest], Body(openapi_examples=as_batch(SPECTRA))],
    services: ServicesDep,
) -> Results[SpectrumAnswer]:
    """Answer many requests together, which is faster than one by one."""
    return Results[SpectrumAnswer](results=await infer_batch(services, compute_spectra, body))
