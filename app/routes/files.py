"""Users' own files."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, File, Response, UploadFile
from pydantic import Field

from lightloom.app.downloads import CSV, answers_with
from lightloom.app.inference import InferenceDep
from lightloom.app.routes.designs import proposal_file
from lightloom.app.uploads import MAX_FILES
from lightloom.design.contract.designs import Proposal
from lightloom.design.designs import plan_design
from lightloom.importing.contract.files import GeometryFile, Preview, TextAnswers
from lightloom.importing.contract.targets import FileTarget, TargetAnswers
from lightloom.importing.contract.uploads import DatasetForm
from lightloom.importing.previews import preview_files
from lightloom.importing.readers import Upload, read_geometry
from lightloom.importing.targets import request_from_file

router = APIRouter(prefix="/v1", tags=["Files"], form_limits={"max_files": MAX_FILES})

# The files are among a form's fields, so that other fields are refused.
Files = Annotated[list[UploadFile], Field(min_length=1, description="One file, or several.")]


class PreviewForm(DatasetForm):
    """Files, and all that a dataset of them would be sent with."""

    file: Files


class TargetForm(TargetAnswers):
    """A measured spectrum to design for."""

    file: Files


class GeometryForm(TextAnswers):
    """A grid of sizes."""

    file: UploadFile


def uploads_of(files: Sequence[UploadFile]) -> list[Upload]:
    return [Upload(each.filename or "", each.file) for each in files]


@router.post("/files/preview")
async def preview(form: Annotated[PreviewForm, File()], inference: InferenceDep) -> Preview:
    """Show what files hold and what they leave open. Nothing is stored."""
    read = partial(preview_files, inference.catalog, uploads_of(form.file), form)
    return await inference.read(read, *form.file)


@router.post("/files/geometry")
async def geometry(form: Annotated[GeometryForm, File()], inference: InferenceDep) -> GeometryFile:
    """Read an array's grid of sizes from text, xlsx, NPY, NPZ or MAT. Nothing is stored."""
    read = partial(read_geometry, form.file.file, form.encoding)
    sizes, warnings = await inference.read(read, form.file)
    return GeometryFile(geometry=sizes.tolist(), warnings=warnings)


@router.post("/files/target", response_model_exclude_unset=True)
async def target(form: Annotated[TargetForm, File()], inference: InferenceDep) -> FileTarget:
    """Return the request that /v1/designs/file would search for, to send as a `solve` job."""
    read = partial(request_from_file, inference.catalog, uploads_of(form.file), form)
    return await inference.read(read, *form.file)


@router.post("/designs/file", response_model=Proposal, responses=answers_with(CSV))
async def designs_from_file(
    form: Annotated[TargetForm, File()],
    inference: InferenceDep,
    format: Literal["json", "csv"] = "json",
) -> Proposal | Response:
    """Propose geometries that produce the spectrum in a file, best first."""
    read = await target(form, inference)
    proposal = await inference.one(plan_design, read.request)
    proposal = proposal.model_copy(update={"warnings": read.warnings + proposal.warnings})
    if format == "json":
        return proposal
    return proposal_file(inference.catalog, read.request, proposal)
