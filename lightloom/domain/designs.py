"""Spectrum to designs: the request and its answer."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from lightloom.domain.bands import BandResult, Bands
from lightloom.domain.measurements import Fit, Measurement
from lightloom.domain.spectra import SpectralAnswer
from lightloom.domain.units import AxisUnit
from lightloom.domain.values import Count, NonNegative, Number, Positive, Value
from lightloom.domain.yields import FabricationErrors, Yield

NOISE_ALLOWANCE = 0.25
MAX_POINTS = 10_000
MOST_COSTLY = 10


def _check_fractions(values: list[float]) -> list[float]:
    low, high = min(values), max(values)
    if high > 1 + NOISE_ALLOWANCE:
        raise ValueError(
            f"The values reach {high:g}, but must be fractions from 0 to 1. "
            "If they are in percent, divide them by 100."
        )
    if low < -NOISE_ALLOWANCE:
        raise ValueError(
            f"The values go down to {low:g}, but must be fractions from 0 to 1. "
            "If they are in dB, convert them to power."
        )
    return values


_Points = Field(min_length=1, max_length=MAX_POINTS, fail_fast=True)
Spectrum = Annotated[list[Number], _Points, AfterValidator(_check_fractions)]
_Step = Annotated[Number, Field(ge=1e-9, le=1e30)]
Grid = Annotated[
    Annotated[_Step, Tag("[all]")] | Annotated[dict[str, _Step], Tag("[each]")],
    Discriminator(lambda grid: "[each]" if isinstance(grid, dict) else "[all]"),
]


class DesignRequest(Value):
    """A target: a curve, bands or both. The rest says where to look, and how hard."""

    spectrum: Spectrum | None = Field(None, description="One fraction for each point of the axis.")
    axis: Annotated[list[Positive], _Points] | None = Field(
        None, description="The spectrum's own points, in any order. Elsewhere it is free."
    )
    axis_unit: AxisUnit | None = Field(None, description="Of `axis`, `bands` and the answer.")
    weights: Annotated[list[NonNegative], _Points] | None = Field(
        None, description="Of each point's squared error. A point with 0 is left out."
    )
    bands: Bands = ()
    bounds: dict[str, tuple[Number, Number]] = Field({}, description="Narrows or fixes parameters.")
    grid: Grid | None = Field(None, description="Parameters are multiples of it.")
    model: str = "absorber"
    top_k: Count = Field(4, le=100, description="The most candidates to return.")
    refine: Literal["none", "surrogate", "solver"] | None = Field(
        None, description="The default is `solver` wherever the problem has one."
    )
    tolerance: Positive = Field(
        0.02, description="The RMS error that counts as met. No point may be 5 times that."
    )
    polarization: Literal["TE", "TM", "unpolarized"] | None = Field(
        None, description="Of the spectrum. It must be the problem's."
    )
    measurement: Measurement | None = Field(
        None, description="Fit the spectrum as a measurement. `{}` takes the usual doubts."
    )
    errors: FabricationErrors | None = Field(None, description="Gives each candidate's yield.")
    rank_by: Literal["error", "yield"] = "error"

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.spectrum is None and not self.bands:
            raise ValueError("There is no target. Give `spectrum`, `bands` or both.")
        count = len(self.spectrum or ())
        for name, values in (("axis", self.axis), ("weights", self.weights)):
            if values is not None and len(values) != count:
                raise ValueError(
                    f"`{name}` has {len(values)} values, `spectrum` {count}. Give one for each."
                )
        if (self.measurement or self.errors) and self.top_k > MOST_COSTLY:
            raise ValueError(f"With `measurement` or `errors`, `top_k` is at most {MOST_COSTLY}.")
        if self.measurement and (self.bands or self.grid):
            raise ValueError("A `measurement` is of a made device. Remove `bands` and `grid`.")
        if (self.errors and not self.bands) or (self.rank_by == "yield" and not self.errors):
            raise ValueError("Yield needs both `bands` and the fabrication `errors`. Add them.")
        return self


class Candidate(Value):
    """One design, and how close it comes."""

    pi: float | None = Field(None, description="The weight of the component that it started from.")
    mu: dict[str, float] | None = Field(None, description="That component's mean, in its units.")
    sigma: dict[str, float] | None = Field(None, description="Its standard deviation.")
    design: dict[str, float] = Field(description="What to build. It obeys every constraint.")
    spectrum: list[float] = Field(description="On the answer's axis, which is the problem's.")
    mse: float | None = Field(None, description="Weighted, at the target's own points.")
    max_error: float | None = None
    bands: list[BandResult] = []
    checked_by: Literal["surrogate", "solver"]
    met: bool
    fit: Fit | None = None
    fabrication_yield: Yield | None = None


class Proposal(SpectralAnswer):
    """The candidates for one target, best first."""

    filtered: int = Field(description="Components dropped for breaking a constraint.")
    candidates: list[Candidate]
