"""Spectrum to designs."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Response

from lightloom.app.downloads import CSV, answers_with, csv_file
from lightloom.app.examples import DESIGNS, SUGGESTIONS, as_batch
from lightloom.app.inference import InferenceDep
from lightloom.app.json_route import JsonRoute
from lightloom.app.services import ServicesDep
from lightloom.catalog.lookup import Catalog
from lightloom.design.contract.designs import DesignRequest, Proposal, ProposalFile
from lightloom.design.contract.suggestions import SuggestionRequest, Suggestions
from lightloom.design.designs import plan_design
from lightloom.design.suggestions import plan_suggestions
from lightloom.exporting.candidates_csv import candidates_csv, suggestions_csv
from lightloom.problems.requests import Batch, Results, SourcedRequest

router = APIRouter(prefix="/v1", tags=["Spectrum to designs"], route_class=JsonRoute)


@router.post("/designs", response_model=Proposal, responses=answers_with(CSV))
async def designs(
    body: Annotated[DesignRequest, Body(openapi_examples=DESIGNS)],
    inference: InferenceDep,
    format: Literal["json", "csv"] = "json",
) -> Proposal | Response:
    """Propose geometries that produce a spectrum or meet bands, best first."""
    proposal = await inference.one(plan_design, body)
    return proposal if format == "json" else proposal_file(inference.catalog, body, proposal)


@router.post("/designs/csv", response_class=Response, responses=answers_with(CSV))
def designs_csv(body: ProposalFile, services: ServicesDep) -> Response:
    """Write an answer that you already have as the table of `?format=csv`."""
    return proposal_file(services.catalog(), body, body.proposal)


def proposal_file(catalog: Catalog, request: SourcedRequest, proposal: Proposal) -> Response:
    _, problem = catalog.spectral_source(request.model, request.problem)
    return csv_file("designs", candidates_csv(problem, proposal))


@router.post("/designs/batch")
async def designs_batch(
    body: Annotated[Batch[DesignRequest], Body(openapi_examples=as_batch(DESIGNS))],
    inference: InferenceDep,
) -> Results[Proposal]:
    """Answer many requests together, which is faster than one by one."""
    return Results[Proposal](results=await inference.batch(plan_design, body))


@router.post("/suggestions", response_model=Suggestions, responses=answers_with(CSV))
async def suggestions(
    body: Annotated[SuggestionRequest, Body(openapi_examples=SUGGESTIONS)],
    inference: InferenceDep,
    format: Literal["json", "csv"] = "json",
) -> Suggestions | Response:
    """Say which designs to simulate next, for a target or for the model as a whole."""
    found = await inference.one(plan_suggestions, body)
    if format == "json":
        return found
    return csv_file("suggestions", suggestions_csv(found))
