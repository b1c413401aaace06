"""The shipped models: safetensors weights beside a JSON card. Nothing is pickled."""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path

import safetensors.torch
from torch import Tensor

from lightloom.models.cards import ModelCard
from lightloom.problems.values import read_stored

SHIPPED = files("lightloom.models") / "pretrained"

Weights = dict[str, Tensor]


@cache
def shipped_ids() -> list[str]:
    names = (file.name for file in SHIPPED.iterdir())
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def read_shipped(model_id: str) -> tuple[ModelCard, Weights]:
    card = read_stored(ModelCard, json.loads((SHIPPED / f"{model_id}.json").read_bytes()))
    return card, safetensors.torch.load((SHIPPED / f"{model_id}.safetensors").read_bytes())


def write_shipped(folder: Path, card: ModelCard, weights: Weights) -> None:
    (folder / f"{card.id}.safetensors").write_bytes(safetensors.torch.save(weights))
    (folder / f"{card.id}.json").write_text(card.model_dump_json(indent=1) + "\n", "utf-8")
