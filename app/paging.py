"""The query that chooses a page of a list."""

from typing import Annotated

from fastapi import Query

from lightloom.problems.requests import MAX_PAGE

Offset = Annotated[int, Query(ge=0, le=10**9, description="Items to skip.")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE, description="The most items to return.")]
PAGE_SIZE = 50
