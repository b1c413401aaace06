"""Spectrum to designs."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Response
from fastapi.concurrency import run_in_threadpool

from lightloom.app.downloads import attachment
from lightloom.app.examples import DESIGNS, SUGGESTIONS, as_batch
from lightloom.app.inference import infer_batch, infer_one
from lightloom.app.services import ServicesDep
from lightloom.domain.designs import DesignRequest, Proposal
from lightloom.domain.requests import Batch, Results
from lightloom.domain.suggestions import SuggestionRequest, Suggestions
from lightloom.formats.candidates_csv import candidates_csv, suggestions_csv
from lightloom.workflows.spectral.designs import propose_designs
from lightloom.workflows.spectral.suggestions import suggest

router = APIRouter(prefix="/v1", tags=["Spectrum to designs"])


@router.post("/designs", response_model=Proposal)
async def designs(
    body: Annotated[DesignRequest, Body(openapi_examples=DESIGNS)],
    services: ServicesDep,
    format: Literal["json", "csv"] = "json",
) -> Proposal | Response:
    """Propose geometries that produce a spectrum or meet bands, best first."""
    proposal = await infer_one(services, propose_designs, body)
    if format == "json":
        return proposal
    model = await run_in_threadpool(services.catalog().spectral_model, body.model)
    return Response(
        candidates_csv(model.problem, proposal), 200, attachment("designs.csv"), "text/csv"
    )


@router.post("/designs/batch")
async def designs_batch(
    body: Annotated[Batch[DesignRequest], Body(openapi_examples=as_batch(DESIGNS))],
    services: ServicesDep,
) -> Results[Proposal]:
    """Answer many requests together, which is faster than one by one."""
    return Results[Proposal](results=await infer_batch(services, propose_designs, body))


@router.post("/suggestions", response_model=Suggestions)
async def suggestions(
    body: Annotated[SuggestionRequest, Body(openapi_examples=SUGGESTIONS)],
    services: ServicesDep,
    format: Literal["json", "csv"] = "json",
) -> Suggestions | Response:
    """Say which designs to simulate next, for a target or for the model as a whole."""
    found = await infer_one(services, suggest, body)
    if format == "json":
        return found
    return Response(suggestions_csv(found), 200, attachment("suggestions.csv"), "text/csv")
