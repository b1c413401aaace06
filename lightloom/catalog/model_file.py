"""A model as one file: safetensors, with the JSON card in its metadata under `card`."""

from collections.abc import Mapping

import safetensors.torch
from pydantic_core import from_json
from safetensors import SafetensorError
from torch import Tensor

from lightloom.models.cards import ModelCard
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import read_stored


def write_model_file(card: ModelCard, weights: Mapping[str, Tensor]) -> bytes:
    return safetensors.torch.save(dict(weights), {"card": card.model_dump_json()})


def read_model_file(content: bytes) -> tuple[ModelCard, dict[str, Tensor]]:
    try:
        weights = safetensors.torch.load(content)
        # The library gives metadata only for a path. The header is a length, and then JSON.
        header = from_json(content[8 : 8 + int.from_bytes(content[:8], "little")])
        card = dict(from_json(header["__metadata__"]["card"]))
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InvalidInputError(
            "This is not a whole lightloom model. Send a file from /v1/models/{id}/download."
        ) from error
    return read_stored(ModelCard, card), weights
