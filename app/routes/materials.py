"""Optical constants."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, File, Query

from lightloom.app.inference import InferenceDep
from lightloom.app.paging import PAGE_SIZE, Limit, Offset
from lightloom.app.routes.files import Files, uploads_of
from lightloom.importing.contract.files import MaterialAnswers
from lightloom.importing.readers import read_optical_constants
from lightloom.problems.definitions import MaterialPage
from lightloom.problems.errors import located
from lightloom.problems.material_index import IndexCurve, IndexRequest, index_curve
from lightloom.problems.material_pages import search_materials
from lightloom.problems.materials import MaterialTable
from lightloom.problems.requests import Page
from lightloom.problems.values import parse

router = APIRouter(prefix="/v1/materials", tags=["Problems"])


class MaterialForm(MaterialAnswers):
    """A table of n and k or of a permittivity, or a file for each part."""

    file: Files


@router.get("")
def list_materials(
    search: Annotated[str, Query(max_length=200, examples=["gold Johnson"])] = "",
    wavelength_um: Annotated[float | None, Query(gt=0, description="It must be covered.")] = None,
    offset: Offset = 0,
    limit: Limit = PAGE_SIZE,
) -> Page[MaterialPage]:
    """Search the refractiveindex.info database by formula, common name or author, best first."""
    pages = search_materials(search, wavelength_um)
    return Page[MaterialPage](items=pages[offset : offset + limit], total=len(pages))


@router.post("")
async def read_material(
    form: Annotated[MaterialForm, File()], inference: InferenceDep
) -> MaterialTable:
    """Read your own n and k. Nothing is stored: put the answer in a layer, as its `material`."""
    uploads = uploads_of(form.file)
    columns = await inference.read(partial(read_optical_constants, uploads, form), *form.file)
    rows = dict(zip(("wavelength_nm", "n", "k"), (c.tolist() for c in columns), strict=True))
    with located("file"):
        return parse(MaterialTable, rows | {"name": uploads[0].name[:200] or "table"})


@router.post("/index")
def material_index(body: IndexRequest) -> IndexCurve:
    """Give any material's n and k over a range, as the solvers use them."""
    return index_curve(body)
