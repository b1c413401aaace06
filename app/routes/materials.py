"""Optical constants."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, File, Query, UploadFile
from pydantic import Field

from lightloom.app.inference import InferenceDep
from lightloom.app.paging import PAGE_SIZE, Limit, Offset
from lightloom.importing.readers import read_optical_constants
from lightloom.problems.definitions import MaterialPage
from lightloom.problems.errors import located
from lightloom.problems.material_pages import search_materials
from lightloom.problems.materials import MaterialTable
from lightloom.problems.requests import Page
from lightloom.problems.units import AxisUnit
from lightloom.problems.values import Value, parse

router = APIRouter(prefix="/v1/materials", tags=["Problems"])


class MaterialForm(Value):
    """A table of n and k."""

    file: UploadFile
    axis_unit: AxisUnit | None = Field(None, description="If the file does not say it.")


@router.get("")
def list_materials(
    search: Annotated[str, Query(max_length=200, examples=["gold Johnson"])] = "",
    wavelength_um: Annotated[float | None, Query(gt=0, description="It must be covered.")] = None,
    offset: Offset = 0,
    limit: Limit = PAGE_SIZE,
) -> Page[MaterialPage]:
    """Search the refractiveindex.info database by formula, common name or author."""
    pages = search_materials(search, wavelength_um)
    return Page[MaterialPage](items=pages[offset : offset + limit], total=len(pages))


@router.post("")
async def read_material(
    form: Annotated[MaterialForm, File()], inference: InferenceDep
) -> MaterialTable:
    """Read your own n and k. Nothing is stored: put the answer in a layer, as its `material`."""
    name = form.file.filename or "table"
    read = partial(read_optical_constants, form.file.file, name, form.axis_unit)
    with located("file"):
        columns = await inference.read(read, form.file)
        rows = dict(zip(("wavelength_nm", "n", "k"), (c.tolist() for c in columns), strict=True))
        return parse(MaterialTable, rows | {"name": name[:200]})
