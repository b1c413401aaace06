"""Stored datasets."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, File
from fastapi.responses import StreamingResponse

from lightloom.app.downloads import CSV, ZIP, answers_with, attachment
from lightloom.app.inference import InferenceDep
from lightloom.app.paging import PAGE_SIZE, Limit, Offset, entries
from lightloom.app.routes.files import Files, uploads_of
from lightloom.app.services import ServicesDep
from lightloom.app.uploads import MAX_FILES, IdempotencyKey, upload_id
from lightloom.catalog.contract.entries import DatasetEntry, Renaming
from lightloom.catalog.datasets import check_shards, read_shards
from lightloom.exporting.samples_csv import csv_chunks
from lightloom.exporting.samples_npz import export_chunks
from lightloom.importing.contract.uploads import DatasetForm
from lightloom.importing.uploads import upload_dataset
from lightloom.problems.datasets import Dataset
from lightloom.problems.requests import Page
from lightloom.problems.values import read_stored

router = APIRouter(prefix="/v1/datasets", tags=["Datasets"], form_limits={"max_files": MAX_FILES})


class DatasetUpload(DatasetForm):
    """A sweep as its solver wrote it, layouts with their |E|, or a download from lightloom."""

    file: Files


@router.post("", status_code=201)
async def add_dataset(
    form: Annotated[DatasetUpload, File()],
    inference: InferenceDep,
    idempotency_key: IdempotencyKey = None,
) -> Dataset:
    """Upload your own simulations. /v1/files/preview shows how they will be read."""
    catalog, fields = inference.catalog, form.model_dump(exclude={"file"})

    def add() -> Dataset:
        with upload_id(catalog.store, "dataset", idempotency_key, form.file, fields) as dataset_id:
            return upload_dataset(catalog, uploads_of(form.file), form, dataset_id)

    return await inference.read(add, *form.file)


@router.get("")
def list_datasets(
    services: ServicesDep, offset: Offset = 0, limit: Limit = PAGE_SIZE
) -> Page[DatasetEntry]:
    """List datasets."""
    cards, total = services.store.artifacts.cards("dataset", offset, limit)
    items = [read_stored(Dataset, card) for card in cards]
    return Page[DatasetEntry](items=entries(services.store, items), total=total)


@router.get("/{dataset_id}")
def read_dataset(dataset_id: str, services: ServicesDep) -> Dataset:
    """Describe a dataset."""
    return services.catalog().dataset(dataset_id)


@router.get(
    "/{dataset_id}/download", response_class=StreamingResponse, responses=answers_with(ZIP, CSV)
)
def download_dataset(
    dataset_id: str, services: ServicesDep, format: Literal["npz", "csv"] = "npz"
) -> StreamingResponse:
    """Download all the rows. Only NPZ holds an array's dipoles, and the problem."""
    catalog = services.catalog()
    dataset, shards = catalog.dataset(dataset_id), partial(read_shards, catalog, dataset_id)
    check_shards(catalog, dataset_id)  # Once the answer has started, it can only be cut short.
    first = next(shards())
    headers = attachment(f"{dataset.id}.{format}")
    if format == "csv":
        return StreamingResponse(csv_chunks(first.problem, shards()), 200, headers, CSV)
    return StreamingResponse(export_chunks(dataset, first, shards), 200, headers, ZIP)


@router.patch("/{dataset_id}", status_code=204)
def rename_dataset(dataset_id: str, body: Renaming, services: ServicesDep) -> None:
    """Give a dataset another name."""
    services.store.artifacts.rename("dataset", dataset_id, body.name)


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: str, services: ServicesDep, force: bool = False) -> None:
    """Delete a dataset. `force` deletes it even if a stored model was trained on it."""
    services.store.artifacts.delete("dataset", dataset_id, force=force)
