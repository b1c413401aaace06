"""Shipped and stored models."""

from fastapi import APIRouter, Response, UploadFile

from lightloom.app.downloads import BINARY, answers_with, attachment
from lightloom.app.inference import InferenceDep
from lightloom.app.paging import PAGE_SIZE, Limit, Offset, entries
from lightloom.app.services import ServicesDep
from lightloom.app.uploads import IdempotencyKey, upload_id
from lightloom.catalog import models as model_files
from lightloom.catalog.contract.entries import MAX_NAME, ModelEntry, Renaming
from lightloom.catalog.model_file import write_model_file
from lightloom.models.cards import ModelCard
from lightloom.problems.requests import Page

router = APIRouter(prefix="/v1/models", tags=["Models"])


@router.post("", status_code=201)
async def add_model(
    file: UploadFile, inference: InferenceDep, idempotency_key: IdempotencyKey = None
) -> ModelCard:
    """Upload a model that this or another instance wrote. It takes the file's name."""
    catalog = inference.catalog

    def add() -> ModelCard:
        with upload_id(catalog.store, "model", idempotency_key, [file], None) as model_id:
            name = (file.filename or "").removesuffix(".safetensors")[:MAX_NAME]
            return model_files.upload_model(catalog, file.file.read(), model_id, name)

    return await inference.read(add, file)


@router.get("")
def list_models(
    services: ServicesDep, offset: Offset = 0, limit: Limit = PAGE_SIZE
) -> Page[ModelEntry]:
    """List the cards of all models."""
    items, total = services.catalog().model_cards(offset, limit)
    return Page[ModelEntry](items=entries(services.store, items), total=total)


@router.get("/{model_id}")
def read_model(model_id: str, services: ServicesDep) -> ModelCard:
    """Read a model's card: its problem, how it was trained, and its held-out scores."""
    return services.catalog().model(model_id).card


@router.get("/{model_id}/download", response_class=Response, responses=answers_with(BINARY))
async def download_model(model_id: str, inference: InferenceDep) -> Response:
    """Download the weights as safetensors, with the card in their metadata."""

    def write() -> Response:
        model = inference.catalog.model(model_id)
        content = write_model_file(model.card, model.network.state_dict())
        return Response(content, 200, attachment(f"{model.card.id}.safetensors"), BINARY)

    return await inference.read(write)


@router.patch("/{model_id}", status_code=204)
def rename_model(model_id: str, body: Renaming, services: ServicesDep) -> None:
    """Give a stored model another name."""
    model_files.rename_model(services.store, model_id, body.name)


@router.delete("/{model_id}", status_code=204)
def delete_model(model_id: str, services: ServicesDep, force: bool = False) -> None:
    """Delete a stored model. `force` deletes it even if another was fine-tuned from it."""
    model_files.delete_model(services.store, model_id, force=force)
