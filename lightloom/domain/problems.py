"""What varies and what is observed. Built-in problems are data of the same kind as a user's."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lightloom.domain.errors import InvalidInputError
from lightloom.domain.parameters import Constraint, Parameter
from lightloom.domain.structures import ArraySetup, Grating
from lightloom.domain.units import AxisUnit
from lightloom.domain.values import Count, Value

Quantity = Literal["absorbance", "reflectance", "transmittance"]


class SpectralProblem(Value):
    """A few parameters give a spectrum."""

    family: Literal["spectral"] = "spectral"
    id: str
    description: str = ""
    parameters: tuple[Parameter, ...] = Field(min_length=1)
    constraints: tuple[Constraint, ...] = ()
    axis: tuple[float, ...] = Field(min_length=1)
    axis_unit: AxisUnit
    quantity: Quantity
    simulator: Grating | None = None

    @model_validator(mode="after")
    def _check_constraints(self) -> Self:
        for constraint in self.constraints:
            if unknown := constraint.weights.keys() - self.names:
                raise ValueError(f"{constraint} names no parameter with {sorted(unknown)}")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def shape(self) -> str:
        """What a network must fit to serve this problem."""
        return f"{len(self.parameters)} parameters to {len(self.axis)} points"

    def check_names(self, names: Iterable[str]) -> None:
        """Refuse a name that is not a parameter's."""
        for name in names:
            if name not in self.names:
                raise InvalidInputError(
                    f"{name!r} is not a parameter. Use {', '.join(self.names)}."
                )

    def ordered(self, design: Mapping[str, float]) -> list[float]:
        """Return a design's values in the order of the parameters."""
        self.check_names(design)
        for name in self.names:
            if name not in design:
                raise InvalidInputError(f"{name!r} is missing. Give {', '.join(self.names)}.")
        return [design[name] for name in self.names]

    def violations(self, design: Mapping[str, float]) -> list[str]:
        """Describe each bound and constraint that a design breaks."""
        outside = [
            f"{parameter.name} = {design[parameter.name]:g} is outside {parameter.range_text}"
            for parameter in self.parameters
            if not parameter.low <= design[parameter.name] <= parameter.high
        ]
        return outside + [
            f"{constraint} does not hold"
            for constraint in self.constraints
            # The allowance is for round-off: 360.1 − 160.1 is 200.
            if sum(weight * design[name] for name, weight in constraint.weights.items())
            < constraint.minimum - 1e-12 * abs(constraint.minimum)
        ]


class ArrayProblem(Value):
    """A C × N × M grid of element sizes gives a far field. Designs hold one entry per block."""

    family: Literal["array"] = "array"
    id: str
    description: str = ""
    parameters: tuple[Parameter, ...] = Field(min_length=1, description="Of each element.")
    blocks: tuple[Count, Count] = Field(description="Rows and columns of blocks.")
    block: Count = Field(description="Equal elements along each side of a block.")
    simulator: ArraySetup

    @property
    def elements(self) -> tuple[int, int]:
        return self.blocks[0] * self.block, self.blocks[1] * self.block

    @property
    def shape(self) -> str:
        """What a network must fit to serve this problem."""
        return f"{self.blocks[0]} × {self.blocks[1]} blocks of side {self.block} to a far field"


Problem = Annotated[SpectralProblem | ArrayProblem, Field(discriminator="family")]
