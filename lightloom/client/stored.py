"""What the service keeps: list it, read it, download it and delete it."""

import io
from pathlib import Path
from typing import Any, Generic
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, RootModel

from lightloom.client.connection import Connection
from lightloom.client.encoding import FilePath, Source, given
from lightloom.models.cards import ModelCard
from lightloom.problems.datasets import Dataset
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import Problem
from lightloom.problems.requests import MAX_PAGE, Item, Page


class _Bare(RootModel[Item], Generic[Item]):
    """An answer that is one item. Its schema is built on first use, so commands start sooner."""

    model_config = ConfigDict(defer_build=True)


def read_pages(
    connection: Connection, kind: type[Page[Item]], path: str, limit: int | None, /, **query: Any
) -> list[Item]:
    """Return the first `limit` items, or all of them."""
    items: list[Item] = []
    while size := MAX_PAGE if limit is None else min(MAX_PAGE, limit - len(items)):
        params = given(query) | {"offset": len(items), "limit": size}
        page = connection.read(kind, connection.send("GET", path, params=params))
        items += page.items
        if not page.items or len(items) >= page.total:
            break
    return items


def item_path(path: str, item_id: str) -> str:
    if not item_id.strip("."):  # Such a path would name the whole list.
        raise InvalidInputError(f"{item_id!r} is not an id.")
    return f"{path}/{quote(item_id, safe='')}"


class Shelf(Generic[Item]):
    """One kind of stored thing."""

    _path: str
    _page: type[Page[Item]]
    _item: type[_Bare[Item]]

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def list(self, limit: int | None = None) -> list[Item]:
        """Return the built-in ones, then the others, newest first."""
        return read_pages(self._connection, self._page, self._path, limit)

    def get(self, item_id: str) -> Item:
        response = self._connection.send("GET", item_path(self._path, item_id))
        return self._connection.read(self._item, response).root

    def delete(self, item_id: str, *, force: bool = False) -> None:
        """`force` deletes it even if a stored model was made from it."""
        self._connection.send("DELETE", item_path(self._path, item_id), params={"force": force})


class Problems(Shelf[Problem]):
    """Parameters, bounds, constraints, axes and materials."""

    _path, _page, _item = "/v1/problems", Page[Problem], _Bare[Problem]


class Models(Shelf[ModelCard]):
    """Shipped and trained models."""

    _path, _page, _item = "/v1/models", Page[ModelCard], _Bare[ModelCard]

    def download(self, model_id: str, path: FilePath) -> Path:
        """Save the weights and the card as one safetensors file."""
        return self._connection.download(f"{item_path(self._path, model_id)}/download", path)

    def upload(self, file: Source) -> ModelCard:
        """Add a model that was downloaded from any instance."""
        return self._connection.upload(ModelCard, self._path, file, {})


class Datasets(Shelf[Dataset]):
    """Generated and uploaded datasets."""

    _path, _page, _item = "/v1/datasets", Page[Dataset], _Bare[Dataset]

    def download(self, dataset_id: str, path: FilePath) -> Path:
        """Save all the rows: as CSV if the path ends in .csv, and else as NPZ."""
        kind = "csv" if Path(path).suffix.lower() == ".csv" else "npz"
        return self._connection.download(self._link(dataset_id, kind), path)

    def arrays(self, dataset_id: str) -> dict[str, NDArray[Any]]:
        """Return all the rows, such as `designs` and `spectra`, or `geometry` and `amplitude`."""
        content = self._connection.send("GET", self._link(dataset_id, "npz")).content
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            return dict(archive)

    def _link(self, dataset_id: str, kind: str) -> str:
        return f"{item_path(self._path, dataset_id)}/download?format={kind}"
