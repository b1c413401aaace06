"""The query that chooses a page of a list, and the entries on it."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Query

from lightloom.catalog.contract.entries import (
    ArrayProblemEntry,
    DatasetEntry,
    Entry,
    ModelEntry,
    SpectralProblemEntry,
)
from lightloom.models.cards import ModelCard
from lightloom.problems.datasets import Dataset
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.problems.requests import MAX_PAGE
from lightloom.problems.values import Value
from lightloom.storage.store import Store

Offset = Annotated[int, Query(ge=0, le=10**9, description="Items to skip.")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE, description="The most items to return.")]
PAGE_SIZE = 50

_ENTRIES: dict[type[Value], type[Entry]] = {
    ModelCard: ModelEntry,
    Dataset: DatasetEntry,
    SpectralProblem: SpectralProblemEntry,
    ArrayProblem: ArrayProblemEntry,
}


def entries(store: Store, items: Sequence[ModelCard | Dataset | Problem]) -> list[Any]:
    """Return each item as its kind of `Entry`."""
    records = store.artifacts.records([each.id for each in items])
    return [_ENTRIES[type(each)](**dict(each) | records.get(each.id, {})) for each in items]
