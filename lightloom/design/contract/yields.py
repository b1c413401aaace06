"""Fabrication yield: the request and its answer."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lightloom.design.contract.bands import Bands
from lightloom.design.contract.spectra import SpectralAnswer
from lightloom.problems.problems import SpectrumValues
from lightloom.problems.requests import SourcedRequest
from lightloom.problems.units import AxisUnit
from lightloom.problems.values import Count, NonNegative, Number, Seed, Value


class FabricationError(Value):
    """The standard deviation of one parameter. If both parts are given, their variances add."""

    absolute: NonNegative = Field(0.0, description="In the parameter's unit.")
    relative: Number = Field(0.0, ge=0, lt=1, description="A fraction: 0.03 for 3 %.")


FabricationErrors = Annotated[dict[str, FabricationError], Field(min_length=1)]


class YieldRequest(SourcedRequest):
    """A design, what it must do, and how exactly it can be made."""

    design: dict[str, Number]
    bands: Bands
    errors: FabricationErrors = Field(description="Independent and Gaussian. Others are exact.")
    axis_unit: AxisUnit | None = Field(None, description="The default is the problem's.")
    draws: Count = Field(10_000, ge=100, le=20_000)
    seed: Seed = 0
    engine: Literal["auto", "solver"] = Field("auto", description="`solver` solves every draw.")

    @model_validator(mode="after")
    def _check_bands(self) -> Self:
        if not self.bands:
            raise ValueError("`bands` is empty. Give at least one band for devices to pass.")
        return self


class Yield(Value):
    """The share of devices that meet every band."""

    share: float
    interval: tuple[float, float] = Field(description="At 95 % confidence.")


class YieldAnswer(Yield, SpectralAnswer):
    """The yield, what decides it, and how far the solver has confirmed it."""

    most_important: str | None = Field(description="The parameter whose error matters most.")
    importance: dict[str, float] = Field(description="Each error's share in the margin's variance.")
    spread: dict[str, SpectrumValues] = Field(
        description="The 5th, 50th and 95th percentile spectra."
    )
    beyond_bounds: int = Field(description="Draws outside the problem's bounds.")
    solved: int = Field(description="Draws that the solver computed.")
    disagreed: int = Field(description="Those of them where the estimated verdict was wrong.")
