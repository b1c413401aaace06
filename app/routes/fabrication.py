"""From a design to its yield and its mask."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from lightloom.app.downloads import gds_file
from lightloom.app.examples import LAYOUTS, YIELDS
from lightloom.app.inference import infer_one
from lightloom.app.services import ServicesDep
from lightloom.domain.layouts import LayoutRequest
from lightloom.domain.yields import YieldAnswer, YieldRequest
from lightloom.workflows.layouts import draw_layout
from lightloom.workflows.spectral.yields import compute_yields

router = APIRouter(prefix="/v1", tags=["Fabrication"])


@router.post("/yield")
async def fabrication_yield(
    body: Annotated[YieldRequest, Body(openapi_examples=YIELDS)], services: ServicesDep
) -> YieldAnswer:
    """Estimate the share of devices that meet some bands, given the errors of fabrication."""
    return await infer_one(services, compute_yields, body)


@router.post("/layouts", response_class=Response)
def layout(
    body: Annotated[LayoutRequest, Body(openapi_examples=LAYOUTS)], services: ServicesDep
) -> Response:
    """Draw a grating or an array as GDSII: in µm on a grid of 1 pm, with the pattern on layer 1."""
    return gds_file(draw_layout(services.catalog(), body))
