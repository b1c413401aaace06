"""What to simulate next: the request and its answer."""

from pydantic import Field

from lightloom.design.contract.designs import Target
from lightloom.problems.values import Count, Seed, Value


class SuggestionRequest(Target):
    """With a `spectrum` or `bands`, the designs serve that target. Without, the whole model."""

    count: Count = Field(20, le=500)
    seed: Seed = 0


class Suggestion(Value):
    """One design to simulate."""

    design: dict[str, float]
    uncertainty: float | None = Field(description="The RMS of the ensemble's, if there is one.")


class Suggestions(Value):
    """The most useful come first, so any first part of them is a good choice too."""

    designs: list[Suggestion]
    units: dict[str, str]
    warnings: list[str]
