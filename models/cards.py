"""A model's card: everything about it except the weights."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from lightloom.models.recipes import Architecture, Recipe
from lightloom.problems.problems import Problem, upgraded_problem
from lightloom.problems.values import Stored, Value


class Scaling(Value):
    """Networks see a response as (value − mean) / spread. Designs are scaled by their bounds."""

    mean: float = 0.0
    spread: float = Field(1.0, gt=0)


class ModelCard(Stored):
    """What a model is for, how it was made and how well it does."""

    id: str
    problem: Problem
    architecture: Architecture
    scaling: Scaling = Scaling()
    recipes: dict[str, Recipe] = Field({}, description="One for each network.")
    seed: int
    parent: str | None = Field(None, description="The model whose weights training started from.")
    dataset: str
    dataset_seed: int = Field(description="It also decides which rows are held out.")
    samples: int = Field(description="Training, validation and held-out rows together.")
    scores: dict[str, float] = Field({}, description="Measured on the held-out rows.")
    held_out_values: dict[str, list[float]] = Field(
        {}, description="For a sweep on a grid, the values whose runs were all held out."
    )
    warnings: list[str] = []
    typical_layouts: dict[str, tuple[float, float]] = Field(
        {}, description="For an array, the range of each statistic over the training layouts."
    )

    @classmethod
    def from_version_1(cls, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**fields, "problem": upgraded_problem(fields.get("problem"))}
