"""Lists come in pages."""

from typing import Annotated, Generic, TypeVar

from fastapi import Query
from pydantic import Field

from lightloom.domain.values import Value

Item = TypeVar("Item")

Offset = Annotated[int, Query(ge=0, le=10**9, description="Items to skip.")]
Limit = Annotated[int, Query(ge=1, le=500, description="The most items to return.")]
PAGE_SIZE = 50


class Page(Value, Generic[Item]):
    """Some items, newest first. Built-in ones come before all others."""

    items: list[Item]
    total: int = Field(description="The number of items on all pages.")
