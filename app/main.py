"""Assemble the web application."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from lightloom.app import examples
from lightloom.app.capacity import Capacity
from lightloom.app.errors import REFUSALS, handle_errors
from lightloom.app.guard import Guard
from lightloom.app.routes import (
    datasets,
    designs,
    elements,
    fabrication,
    far_fields,
    files,
    health,
    jobs,
    lenses,
    materials,
    models,
    page,
    problems,
    spectra,
)
from lightloom.app.services import Services
from lightloom.arrays.contract.far_fields import FarFieldRequest
from lightloom.arrays.far_fields import plan_far_field
from lightloom.catalog.lookup import Catalog
from lightloom.compute.chores import every
from lightloom.compute.plans import carry_out
from lightloom.design.contract.designs import DesignRequest
from lightloom.design.designs import plan_design
from lightloom.settings import Settings

CHORE_SECONDS = 1
DESCRIPTION = """
Give lightloom a spectrum and it returns geometries that produce it, each confirmed by a solver.
Give it a metasurface layout and it returns the far field.

Open a route, choose an example and press **Execute**.
"""


def create_app(settings: Settings) -> FastAPI:
    """Return the application, which answers once its default models are loaded."""
    app = FastAPIOffline(
        title="lightloom",
        version=version("lightloom"),
        description=DESCRIPTION,
        redoc_url=None,
        responses=REFUSALS,
        lifespan=_lifespan,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
    )
    app.state.services = Services(settings)
    app.add_middleware(Capacity)
    app.add_middleware(Guard, api_key=settings.api_key)
    handle_errors(app)

    # The guard checks the key. This only makes /docs ask for it.
    bearer = [Depends(HTTPBearer(auto_error=False))] if settings.api_key else []
    inference = (designs, spectra, far_fields, fabrication, lenses)
    for routes in (*inference, files, jobs, datasets, models, problems, elements, materials):
        app.include_router(routes.router, dependencies=bearer)
    app.include_router(health.router)
    app.include_router(page.router)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    services: Services = app.state.services
    await services.lanes.quick.run(partial(_warm_up, services.catalog()))
    gc.freeze()  # Or each full collection would stop all threads to look through torch's modules.
    sys.setswitchinterval(0.001)  # The event loop waits this long for each busy thread.
    with every(CHORE_SECONDS, services.do_chores):
        yield


def _warm_up(catalog: Catalog) -> None:
    """Run each default model once, so that the first request is as fast as any other."""
    carry_out([plan_design(catalog, DesignRequest(spectrum=examples.SPECTRUM))])
    carry_out([plan_far_field(catalog, FarFieldRequest(geometry=examples.BLOCKS, block=5))])
