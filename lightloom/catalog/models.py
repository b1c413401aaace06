"""Stored models: storing, uploading and deleting."""

from collections.abc import Collection

import safetensors.torch

from lightloom.arrays.typicality import STATISTICS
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


def upload_model(catalog: Catalog, content: bytes) -> ModelCard:
    """Store a model that was downloaded from this or another instance, under a new id."""
    with located("file"):
        card, weights = read_model_file(content)
        definition = problem_artifacts(as_defined(card.problem))
        if not all(
            not each.is_complex() and each.float().isfinite().all() for each in weights.values()
        ):
            raise InvalidInputError("Some weights are not finite numbers. Download it again.")
        is_complete = card.typical_layouts.keys() == STATISTICS.keys() and "mare" in card.scores
        if card.problem.family == "array" and not is_complete:
            raise InvalidInputError(
                "Its card lacks `typical_layouts` or `mare`. Download it again."
            )
        try:
            check_weights(card.problem, card.architecture, card.samples)
            model = build_model(card.model_copy(update={"id": new_id("model")}), weights)
        except (RuntimeError, TypeError) as error:
            raise InvalidInputError(
                "Its weights do not fit its card. Download it again."
            ) from error
    with catalog.store.artifacts.upload_folder() as folder:
        stored = store_model(catalog.store, model, folder, [each.id for each in definition])
        catalog.store.artifacts.add([*definition, stored], folder)
    return model.card


def delete_model(store: Store, model_id: str, *, force: bool) -> None:
    if model_id in shipped_ids():
        raise ConflictError(f"{model_id} ships with lightloom, and cannot be deleted.")
    store.artifacts.delete("model", model_id, force=force)
