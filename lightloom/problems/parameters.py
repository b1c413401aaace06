"""Design variables, their bounds, and linear constraints between them."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from lightloom.problems.values import Flags, Floats, Value

LINK_TOLERANCE = 5e-3


class Parameter(Value):
    """One design variable and the closed range that it can take."""

    name: str = Field(min_length=1, max_length=200)
    unit: str = Field("", max_length=50, description="The unit of both bounds, or nothing.")
    low: float = Field(ge=-1e30)
    high: float = Field(le=1e30)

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
    minimum: float = Field(description="A `maximum` may stand in its place.")

    @model_validator(mode="before")
    @classmethod
    def _turn_maximum(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and {"minimum", "maximum"} <= fields.keys():
            raise ValueError("Give the `minimum` and the `maximum` as two constraints.")
        if not isinstance(fields, dict) or fields.keys() != {"weights", "maximum"}:
            return fields
        turned = cls(weights=fields["weights"], minimum=fields["maximum"])
        return {"weights": {k: -w for k, w in turned.weights.items()}, "minimum": -turned.minimum}

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if not 0 < max(map(abs, self.weights.values())) < 1e30:
            raise ValueError("Give at least one weight that is not 0, and none above 1e30.")
        return self

    def __hash__(self) -> int:
        return hash((frozenset(self.weights.items()), self.minimum))

    def __str__(self) -> str:
        return f"{_sum_text(self.weights)} ≥ {self.minimum:g}"


class Link(Value):
    """A column of a sweep that was not free. With no weights, it was constant."""

    name: str
    unit: str = ""
    weights: dict[str, float] = Field(
        {}, description="It is this sum of parameters, plus `offset`."
    )
    offset: float = 0.0
    is_product: bool = Field(False, description="Then it is `offset` times powers by `weights`.")
    span: float = Field(0.0, description="Its range in the sweep.")
    curve: tuple[tuple[float, float], ...] = Field((), description="Maps that sum to its value.")

    def __hash__(self) -> int:
        return hash((self.name, self.offset))

    def __str__(self) -> str:
        if self.curve or self.is_product:
            return f"{self.name} follows {' and '.join(self.weights)}"
        terms = [_sum_text(self.weights)] * bool(self.weights) + [f"{self.offset:g}"] * bool(
            self.offset
        )
        return f"{self.name} = {' + '.join(terms).replace('+ -', '− ') or 0}"

    def value(self, design: Mapping[str, float] | Mapping[str, Floats]) -> Floats:
        if self.is_product:
            powers = (np.abs(design[name]) ** power for name, power in self.weights.items())
            return np.asarray(self.offset * math.prod(powers))
        curve = np.array(self.curve)
        total = np.asarray(self.offset + sum(w * design[name] for name, w in self.weights.items()))
        return np.asarray(np.interp(total, curve[:, 0], curve[:, 1])) if self.curve else total

    def agrees(self, given: Floats | float, expected: Floats) -> Flags:
        """Allow for the rounding in a file."""
        return np.asarray(
            np.abs(given - expected) <= LINK_TOLERANCE * (self.span or np.abs(expected))
        )


def _sum_text(weights: Mapping[str, float]) -> str:
    terms = " ".join(
        f"{'−' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{abs(weight):g} '}{name}"
        for name, weight in weights.items()
    )
    return terms.removeprefix("+ ")
