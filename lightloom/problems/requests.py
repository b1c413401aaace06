"""What several routes' requests and answers share."""

from typing import Generic, Literal, Self, TypeVar

from pydantic import Field, model_validator

from lightloom.problems.definitions import ProblemSource
from lightloom.problems.values import AnyValue, Value

MAX_BATCH, MAX_PAGE = 1000, 500

Item = TypeVar("Item")


class SourcedRequest(Value):
    """A request that names a model, or only a problem."""

    model: str | None = None
    problem: ProblemSource | None = Field(
        None, description="An id or a definition. In place of `model`, it uses the solver alone."
    )

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.model is not None and self.problem is not None:
            raise ValueError("Give `model` or `problem`, not both. A model knows its problem.")
        return self


class ForwardRequest(SourcedRequest):
    """It also chooses what computes the answer."""

    engine: Literal["auto", "solver", "surrogate"] = Field(
        "auto", description="`auto` is the solver wherever the problem has one."
    )

    @model_validator(mode="after")
    def _check_engine(self) -> Self:
        if self.problem is not None and self.engine == "surrogate":
            raise ValueError("The surrogate `engine` needs a `model` in place of `problem`.")
        return self


class Batch(Value, Generic[AnyValue]):
    """Requests to compute together. One bad item refuses them all."""

    requests: list[AnyValue] = Field(min_length=1, max_length=MAX_BATCH)


class Results(Value, Generic[AnyValue]):
    """The answers, in the order of the requests."""

    results: list[AnyValue]


class Page(Value, Generic[Item]):
    """Some items, newest first. Built-in ones come before all others."""

    items: list[Item]
    total: int = Field(description="The number of items on all pages.")
