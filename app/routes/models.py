"""Shipped and stored models."""

from fastapi import APIRouter, Response, UploadFile

from lightloom.app.downloads import BINARY, answers_with, attachment
from lightloom.app.inference import InferenceDep
from lightloom.app.paging import PAGE_SIZE, Limit, Offset
from lightloom.app.services import ServicesDep
from lightloom.catalog import models as model_files
from lightloom.catalog.model_file import write_model_file
from lightloom.models.cards import ModelCard
from lightloom.problems.requests import Page

router = APIRouter(prefix="/v1/models", tags=["Models"])


@router.post("", status_code=201)
async def add_model(file: UploadFile, inference: InferenceDep) -> ModelCard:
    """Upload a model that was downloaded from this or another instance."""
    catalog = inference.catalog
    return await inference.read(lambda: model_files.upload_model(catalog, file.file.read()), file)


@router.get("")
def list_models(
    services: ServicesDep, offset: Offset = 0, limit: Limit = PAGE_SIZE
) -> Page[ModelCard]:
    """List the cards of all models."""
    items, total = services.catalog().model_cards(offset, limit)
    return Page[ModelCard](items=items, total=total)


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


@router.delete("/{model_id}", status_code=204)
def delete_model(model_id: str, services: ServicesDep, force: bool = False) -> None:
    """Delete a stored model. `force` deletes it even if another was fine-tuned from it."""
    model_files.delete_model(services.store, model_id, force=force)
