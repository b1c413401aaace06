"""Users' own elements."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile

from lightloom.app.inference import InferenceDep
from lightloom.importing.contract.element_files import ElementForm, ElementProblem
from lightloom.importing.elements import upload_elements
from lightloom.importing.touchstone import Upload

router = APIRouter(prefix="/v1/elements", tags=["Problems"])


class ElementUpload(ElementForm):
    """Touchstone files with four ports, or one table of polarizabilities."""

    files: list[UploadFile]


@router.post("", status_code=201)
async def add_elements(
    form: Annotated[ElementUpload, Form(media_type="multipart/form-data")], inference: InferenceDep
) -> ElementProblem:
    """Make an array problem of your own elements, from S-parameters or polarizabilities."""
    uploads = [Upload(each.filename or "", each.file) for each in form.files]
    store = inference.catalog.store
    return await inference.read(lambda: upload_elements(store, uploads, form), *form.files)
