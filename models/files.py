"""A model on disk: safetensors weights beside a JSON card. Nothing is pickled."""

import json
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

import safetensors.torch
from torch import Tensor

from lightloom.domain.cards import MODEL_FORMAT, ModelCard
from lightloom.domain.errors import InvalidInputError

SHIPPED = files("lightloom.models") / "pretrained"

Weights = dict[str, Tensor]


def shipped_ids() -> list[str]:
    names = (file.name for file in SHIPPED.iterdir())
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def read_model(folder: Traversable, model_id: str) -> tuple[ModelCard, Weights]:
    card = json.loads((folder / f"{model_id}.json").read_bytes())
    if (version := card.get("format_version")) != MODEL_FORMAT:
        raise InvalidInputError(
            f"The model has format version {version}, but this lightloom reads version "
            f"{MODEL_FORMAT}. Upgrade lightloom."
        )
    weights = safetensors.torch.load((folder / f"{model_id}.safetensors").read_bytes())
    return ModelCard.model_validate(card), weights


def write_model(folder: Path, card: ModelCard, weights: Weights) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{card.id}.safetensors").write_bytes(safetensors.torch.save(weights))
    (folder / f"{card.id}.json").write_text(card.model_dump_json(indent=1) + "\n", "utf-8")
