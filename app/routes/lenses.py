"""The files of a `metalens` job. They are drawn from its result when asked for."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse

from lightloom.app.downloads import BINARY, CSV, PNG, answers_with, attachment
from lightloom.app.inference import InferenceDep
from lightloom.app.routes.jobs import JobDep
from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import Plan, Progress, plan_alone
from lightloom.exporting.figures.styles import DRAWING
from lightloom.exporting.lens_csv import lens_csv
from lightloom.exporting.lens_gds import lens_gds
from lightloom.jobs.drawings import FIGURE_SECONDS
from lightloom.lenses.contract.jobs import MetalensJob
from lightloom.lenses.contract.results import FigureName, Metalens
from lightloom.lenses.lens import Lens
from lightloom.problems.errors import NotFoundError

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["Jobs"])


def _result(job: JobDep) -> Metalens:
    if job.kind != "metalens" or job.result is None:
        raise NotFoundError("It has made no lens. A `metalens` result links to its files.", "job")
    return Metalens.model_validate(job.result)


ResultDep = Annotated[Metalens, Depends(_result)]


def _lens(job: JobDep, result: ResultDep) -> Lens:
    return Lens.of_result(MetalensJob.model_validate(job.request), result)


LensDep = Annotated[Lens, Depends(_lens)]


@router.get("/lens.gds", response_class=StreamingResponse, responses=answers_with(BINARY))
def read_lens_mask(lens: LensDep, result: ResultDep) -> StreamingResponse:
    """Download the mask of a lens. It takes 30 bytes for each element."""
    return StreamingResponse(lens_gds(lens, result), 200, attachment("lens.gds"), BINARY)


@router.get("/lens.csv", response_class=StreamingResponse, responses=answers_with(CSV))
def read_lens_table(lens: LensDep, result: ResultDep) -> StreamingResponse:
    """Download the place and the sizes of each element of a lens."""
    return StreamingResponse(lens_csv(lens, result), 200, attachment("lens.csv"), CSV)


@router.get("/lens/{name}.png", response_class=Response, responses=answers_with(PNG))
async def read_lens_figure(
    result: ResultDep, name: FigureName, inference: InferenceDep
) -> Response:
    """Draw the library, the layout or the focus of a lens."""
    return Response(await inference.one(partial(_plan_figure, name), result), media_type=PNG)


def _plan_figure(name: FigureName, _: Catalog, result: Metalens) -> Plan[bytes]:
    from lightloom.exporting.figures.lenses import draw_lens

    def draw(_: Progress) -> bytes:
        with DRAWING:
            return draw_lens(result, name).as_png()

    return plan_alone(draw, FIGURE_SECONDS)
