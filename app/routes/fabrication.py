"""From a design to its yield and its mask."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from lightloom.app.downloads import BINARY, answers_with, gds_file
from lightloom.app.examples import LAYOUTS, YIELDS
from lightloom.app.inference import InferenceDep
from lightloom.app.json_route import JsonRoute
from lightloom.design.contract.yields import YieldAnswer, YieldRequest
from lightloom.design.yields import plan_yield
from lightloom.exporting.contract import LayoutRequest
from lightloom.exporting.masks import plan_layout

router = APIRouter(prefix="/v1", tags=["Fabrication"], route_class=JsonRoute)


@router.post("/yield")
async def fabrication_yield(
    body: Annotated[YieldRequest, Body(openapi_examples=YIELDS)], inference: InferenceDep
) -> YieldAnswer:
    """Estimate the share of devices that meet some bands, given the errors of fabrication."""
    return await inference.one(plan_yield, body)


@router.post("/layouts", response_class=Response, responses=answers_with(BINARY))
async def layout(
    body: Annotated[LayoutRequest, Body(openapi_examples=LAYOUTS)], inference: InferenceDep
) -> Response:
    """Draw a grating or an array as GDSII: in µm on a grid of 1 pm, with the pattern on layer 1."""
    return gds_file(await inference.one(plan_layout, body))
