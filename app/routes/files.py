"""Users' own files."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, File, Response, UploadFile
from pydantic import Field

from lightloom.app.downloads import CSV, answers_with
from lightloom.app.inference import InferenceDep
from lightloom.app.routes.designs import proposal_file
from lightloom.design.contract.designs import Proposal
from lightloom.design.designs import plan_design
from lightloom.importing.contract.files import Answers, GeometryFile, Preview
from lightloom.importing.previews import preview_file, request_from_file
from lightloom.importing.readers import read_geometry

router = APIRouter(prefix="/v1", tags=["Files"])


class FileForm(Answers):
    """A file and its answers. The file is one of the model's fields, so that others are refused."""

    file: UploadFile


class TargetForm(FileForm):
    """A measured spectrum to design for."""

    curve: str | None = Field(
        None, description="Of several curves: its name, or its place in the preview from 0."
    )
    response: str | None = Field(None, description="Of a model with several: the one measured.")
    request: str = Field(
        "{}", description="JSON: a request to /v1/designs, without `spectrum` and `axis`."
    )


@router.post("/files/preview")
async def preview(form: Annotated[FileForm, File()], inference: InferenceDep) -> Preview:
    """Show what a file holds and what it leaves open. Nothing is stored."""
    file = form.file
    return await inference.read(lambda: preview_file(file.file, file.filename or "", form), file)


@router.post("/files/geometry")
async def geometry(file: UploadFile, inference: InferenceDep) -> GeometryFile:
    """Read an array's grid of sizes from text, xlsx, NPY, NPZ or MAT. Nothing is stored."""
    read = partial(read_geometry, file.file, file.filename or "")
    sizes, warnings = await inference.read(read, file)
    return GeometryFile(geometry=sizes.tolist(), warnings=warnings)


@router.post("/designs/file", response_model=Proposal, responses=answers_with(CSV))
async def designs_from_file(
    form: Annotated[TargetForm, File()],
    inference: InferenceDep,
    format: Literal["json", "csv"] = "json",
) -> Proposal | Response:
    """Propose geometries that produce the spectrum in a file, best first."""
    read = partial(
        request_from_file,
        inference.catalog,
        form.file.file,
        form.file.filename or "",
        form,
        curve=form.curve,
        request_json=form.request,
        target_response=form.response,
    )
    request, warnings = await inference.read(read, form.file)
    proposal = await inference.one(plan_design, request)
    proposal = proposal.model_copy(update={"warnings": warnings + proposal.warnings})
    return proposal if format == "json" else proposal_file(inference.catalog, request, proposal)
