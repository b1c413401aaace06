"""From a wanted pattern to a layout: the job's settings and its result."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lightloom.arrays.contract.far_fields import MAX_SIDE, FarFieldAnswer
from lightloom.design.contract.designs import Narrowing
from lightloom.jobs.contract.status import Json
from lightloom.problems.array_setup import MAX_ANGLES, AzimuthDeg, PolarAngleDeg, SetupChanges
from lightloom.problems.requests import SourcedRequest
from lightloom.problems.values import Count, NonNegative, Positive, Seed, Value

_Side = Annotated[Count, Field(le=MAX_SIDE)]
_Cut = Annotated[tuple[NonNegative, ...], Field(min_length=1, max_length=MAX_ANGLES)]


class Direction(Value):
    """A direction of the far field, and how much it counts."""

    theta_deg: PolarAngleDeg
    phi_deg: AzimuthDeg = 180
    weight: Positive = 1


class ArrayDesignJob(SourcedRequest, SetupChanges, Narrowing):
    """Optimise a layout. With no goal, it steers light to θ = 30°, φ = 180°."""

    kind: Literal["array-design"]
    brighten: tuple[Direction, ...] = Field((), max_length=100)
    darken: tuple[Direction, ...] = Field((), max_length=1000)
    target_um: _Cut | None = Field(None, description="|F| at each angle of the cut.")
    target_shape: _Cut | None = Field(None, description="The same, on any scale.")
    elements: tuple[_Side, _Side] | None = Field(None, description="By default the problem's.")
    block: _Side = Field(1, description="Each block × block elements share their sizes.")
    aperture: tuple[tuple[bool, ...], ...] | None = Field(
        None, description="One entry for each block. Where it is false, the sites stay empty."
    )
    starts: Count = Field(4, le=64)
    steps: Count = Field(60, le=5000)
    seed: Seed = 0

    @model_validator(mode="after")
    def _check_goal(self) -> Self:
        goals = (self.brighten or self.darken, self.target_um, self.target_shape)
        if sum(map(bool, goals)) > 1:
            raise ValueError("Give one goal: directions, `target_um` or `target_shape`.")
        if self.target and not any(self.target):
            raise ValueError("The target is 0 everywhere. To remove light, use `darken`.")
        return self

    @property
    def target(self) -> tuple[float, ...] | None:
        return self.target_um or self.target_shape

    @property
    def directions(self) -> tuple[tuple[Direction, ...], tuple[Direction, ...]]:
        """Those to brighten, and those to darken."""
        has_goal = self.brighten or self.darken or self.target
        return self.brighten if has_goal else (Direction(theta_deg=30),), self.darken


class DirectionResult(Direction):
    """How a layout does in one direction."""

    goal: Literal["brighten", "darken"]
    amplitude_um: float
    uniform_amplitude_um: float = Field(description="Of the best uniform array.")


class ArrayDesign(Value):
    """The best layout found. Every figure is the solver's, for the layout exactly as returned."""

    geometry: list[list[float]] | list[list[list[float]]]
    block: int
    far_field: FarFieldAnswer
    directions: list[DirectionResult]
    target_error: float | None = Field(description="Σ|error| / Σ target, after any scaling.")
    gain: float = Field(
        description="Over the best uniform array: in intensity where it brightens, else in its "
        "inverse, or for a target in the inverse of its error."
    )
    uniform_size: list[float] = Field(description="That array's size.")
    start_losses: list[float] = Field(description="Where each start ended. Lower is better.")
    gds: str = Field(description="The link to the mask.")
    mask_request: Json = Field(
        description="With the `geometry`, this body draws it at /v1/layouts."
    )
    warnings: list[str]
