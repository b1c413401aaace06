"""Users' own files."""

from typing import Annotated

from fastapi import APIRouter, File, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from lightloom.app.inference import infer_one
from lightloom.app.services import ServicesDep
from lightloom.domain.designs import Proposal
from lightloom.domain.files import Answers, GeometryFile, Preview
from lightloom.formats.readers import read_geometry
from lightloom.workflows.spectral.designs import propose_designs
from lightloom.workflows.uploads.previews import preview_file, request_from_file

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
def preview(form: Annotated[FileForm, File()]) -> Preview:
    """Show what a file holds and what it leaves open. Nothing is stored."""
    return preview_file(form.file.file, form.file.filename or "", form)


@router.post("/files/geometry")
def geometry(file: UploadFile) -> GeometryFile:
    """Read an array's grid of sizes from text, xlsx, NPY, NPZ or MAT. Nothing is stored."""
    sizes = read_geometry(file.file, file.filename or "")
    return GeometryFile(geometry=sizes.reshape(-1, *sizes.shape[-2:]).tolist())


@router.post("/designs/file")
async def designs_from_file(form: Annotated[TargetForm, File()], services: ServicesDep) -> Proposal:
    """Propose geometries that produce the spectrum in a file, best first."""
    request, warnings = await run_in_threadpool(
        request_from_file,
        services.catalog(),
        form.file.file,
        form.file.filename or "",
        form,
        curve=form.curve,
        request_json=form.request,
        target_response=form.response,
    )
    proposal = await infer_one(services, propose_designs, request)
    return proposal.model_copy(update={"warnings": warnings + proposal.warnings})
