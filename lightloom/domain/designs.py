"""Spectrum to designs: the request and its answer."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from lightloom.domain.spectra import SpectralAnswer
from lightloom.domain.units import AxisUnit
from lightloom.domain.values import Count, Number, Value

NOISE_ALLOWANCE = 0.25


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


Spectrum = Annotated[
    list[Number], Field(min_length=1, max_length=100_000), AfterValidator(_check_fractions)
]


class DesignRequest(Value):
    """A target, and how hard to work for it."""

    spectrum: Spectrum = Field(description="One fraction for each point of the problem's axis.")
    model: str = "absorber"
    top_k: Count = Field(4, le=100, description="The most candidates to return.")
    refine: Literal["none", "surrogate", "solver"] | None = Field(
        None, description="The default is `solver` wherever the problem has one."
    )
    tolerance: Number = Field(
        0.02, gt=0, description="The RMS error that counts as met. No point may be 5 times that."
    )
    axis_unit: AxisUnit | None = Field(None, description="The default is the problem's.")


class Candidate(Value):
    """One design, and how close it comes."""

    pi: float | None = Field(description="The weight of the component that it started from.")
    mu: dict[str, float] | None = Field(description="That component's mean, in physical units.")
    sigma: dict[str, float] | None = Field(description="Its standard deviation.")
    design: dict[str, float] = Field(description="What to build. It obeys every constraint.")
    spectrum: list[float]
    mse: float
    max_error: float
    checked_by: Literal["surrogate", "solver"]
    met: bool


class Proposal(SpectralAnswer):
    """The candidates for one target, best first."""

    filtered: int = Field(description="Components dropped for breaking a constraint.")
    candidates: list[Candidate]
