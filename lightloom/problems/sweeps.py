"""What users' own simulations hold, once their files have been read."""

from dataclasses import dataclass, field
from typing import Self

from pydantic import Field

from lightloom.problems.responses import Quantity
from lightloom.problems.units import AxisUnit
from lightloom.problems.values import Floats, Indices, Value

RUNS_NAMED = 20


class Dropped(Value):
    """Runs that were left out for one reason."""

    reason: str
    count: int
    runs: tuple[int, ...] = Field((), description="The first of them, counted from 0 in the file.")

    @classmethod
    def of(cls, reason: str, runs: Indices) -> Self:
        return cls(reason=reason, count=len(runs), runs=tuple(runs[:RUNS_NAMED].tolist()))


@dataclass(frozen=True)
class Sweep:
    """Runs with finite values on one ascending axis.

    `designs` has shape (runs, parameters), and keeps any constant columns. A parameter without
    a unit has "". Each response has shape (runs, points) and one of the `quantities`:
    a power as a fraction, a phase in degrees, or `other` as it was written.
    """

    names: tuple[str, ...]
    units: tuple[str, ...]
    designs: Floats
    axis: Floats
    axis_unit: AxisUnit
    quantities: dict[str, Quantity]
    responses: dict[str, Floats]
    dropped: list[Dropped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def quantity(self) -> Quantity:
        """That of all the responses, or `other` if they differ."""
        first, *others = set(self.quantities.values())
        return "other" if others else first


@dataclass(frozen=True)
class Patterns:
    """Layouts, (runs, C, N, M), and their finite |E|, (runs, angles), on any one scale."""

    geometry: Floats
    amplitude: Floats
    theta_deg: Floats | None
    dropped: list[Dropped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
