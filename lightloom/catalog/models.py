"""Stored models: storing, uploading and deleting."""

from collections.abc import Collection
from dataclasses import replace

import safetensors.torch

from lightloom.catalog.lookup import Catalog
from lightloom.catalog.model_file import read_model_file
from lightloom.catalog.problems import as_defined, problem_artifacts
from lightloom.learning.building import Model, build_model
from lightloom.learning.memory import check_weights
from lightloom.models.cards import ModelCard
from lightloom.models.files import shipped_ids
from lightloom.problems.errors import ConflictError, InvalidInputError, located
from lightloom.storage.artifacts import Artifact, new_id
from lightloom.storage.store import Store


def store_model(store: Store, model: Model, folder: str, needs: Collection[str] = ()) -> Artifact:
    """Write the weights, and return the artifact that makes them a stored model."""
    weights = safetensors.torch.save(model.network.state_dict())
    path = store.files.write(folder, ".safetensors", weights)
    return Artifact(model.card.id, "model", model.card.model_dump(mode="json"), [path], needs)


def upload_model(
    catalog: Catalog, content: bytes, model_id: str | None = None, name: str = ""
) -> ModelCard:
    """Store a model that was downloaded from this or another instance, under a new id."""
    model_id = model_id or new_id("model")
    with located("file"):
        card, weights = read_model_file(content)
        definition = problem_artifacts(as_defined(card.problem))
        if not all(
            not each.is_complex() and each.float().isfinite().all() for each in weights.values()
        ):
            raise InvalidInputError("Some weights are not finite numbers. Download it again.")
        if card.problem.family == "array" and "mare" not in card.scores:
            raise InvalidInputError("Its card lacks `mare`. Download it again.")
        try:
            check_weights(card.problem, card.architecture, card.samples)
            model = build_model(card.model_copy(update={"id": model_id}), weights)
        except (RuntimeError, TypeError) as error:
            raise InvalidInputError(
                "Its weights do not fit its card. Download it again."
            ) from error
    with catalog.store.artifacts.upload_folder() as folder:
        stored = store_model(catalog.store, model, folder, [each.id for each in definition])
        catalog.store.artifacts.add([*definition, replace(stored, name=name)], folder)
    return model.card


def rename_model(store: Store, model_id: str, name: str) -> None:
    if model_id in shipped_ids():
        raise ConflictError(f"{model_id} ships with lightloom, and keeps its name.")
    store.artifacts.rename("model", model_id, name)


def delete_model(store: Store, model_id: str, *, force: bool) -> None:
    if model_id in shipped_ids():
        raise ConflictError(f"{model_id} ships with lightloom, and cannot be deleted.")
    store.artifacts.delete("model", model_id, force=force)
