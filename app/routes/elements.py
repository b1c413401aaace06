"""Users' own elements."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile

from lightloom.app.inference import InferenceDep
from lightloom.app.uploads import MAX_FILES, IdempotencyKey, upload_id
from lightloom.importing.contract.element_files import ElementForm, ElementProblem
from lightloom.importing.elements import upload_elements
from lightloom.importing.readers import Upload

router = APIRouter(prefix="/v1/elements", tags=["Problems"], form_limits={"max_files": MAX_FILES})


class ElementUpload(ElementForm):
    """Touchstone files with four ports, or one table of polarizabilities."""

    files: list[UploadFile]


@router.post("", status_code=201)
async def add_elements(
    form: Annotated[ElementUpload, Form(media_type="multipart/form-data")],
    inference: InferenceDep,
    idempotency_key: IdempotencyKey = None,
) -> ElementProblem:
    """Make an array problem of your own elements, from S-parameters or polarizabilities."""
    uploads = [Upload(each.filename or "", each.file) for each in form.files]
    store = inference.catalog.store

    def add() -> ElementProblem:
        # A problem is named by its content, so the key has only to refuse another upload.
        fields = form.model_dump(exclude={"files"})
        with upload_id(store, "problem", idempotency_key, form.files, fields):
            return upload_elements(store, uploads, form)

    return await inference.read(add, *form.files)
