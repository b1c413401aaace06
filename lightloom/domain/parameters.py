"""Design variables, their bounds, and linear constraints between them."""

from typing import Self

from pydantic import Field, model_validator

from lightloom.domain.values import Value


class Parameter(Value):
    """One design variable and the closed range that it can take."""

    name: str = Field(min_length=1)
    unit: str = Field(description="The unit of both bounds, or nothing.")
    low: float
    high: float

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.low >= self.high:
            raise ValueError(f"{self.name}: low ({self.low}) must be below high ({self.high})")
        return self

    @property
    def range_text(self) -> str:
        return f"{self.low:g} to {self.high:g} {self.unit}".strip()


class Constraint(Value):
    """A weighted sum of parameters that must reach a minimum."""

    weights: dict[str, float] = Field(min_length=1, examples=[{"p": 1, "w": -1}])
    minimum: float

    def __hash__(self) -> int:
        return hash((frozenset(self.weights.items()), self.minimum))

    def __str__(self) -> str:
        terms = " ".join(
            f"{'−' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{abs(weight):g} '}{name}"
            for name, weight in self.weights.items()
        )
        return f"{terms.removeprefix('+ ')} ≥ {self.minimum:g}"
