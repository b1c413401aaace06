"""Spectrum to designs: the request and its answer."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from lightloom.design.contract.bands import (
    MAX_RESONANCES,
    BandResult,
    Bands,
    FoundResonance,
    WantedResonance,
)
from lightloom.design.contract.measurements import Fit, Measurement
from lightloom.design.contract.spectra import ESTIMATED_ERROR, UNCERTAINTY, SpectralAnswer
from lightloom.design.contract.yields import FabricationErrors, Yield
from lightloom.problems.errors import located
from lightloom.problems.problems import Problem, SpectrumValues
from lightloom.problems.requests import SourcedRequest
from lightloom.problems.units import AxisUnit
from lightloom.problems.values import (
    Bounded,
    Count,
    LightPolarization,
    NonNegative,
    Number,
    Positive,
    Value,
    one_or_several,
    optional,
)

NOISE_ALLOWANCE = 0.25
MAX_POINTS = 10_000
MOST_COSTLY, MAX_STARTS = 10, 100
ROUTE_SECONDS, JOB_SECONDS = 20.0, 600.0

Stop = Literal["met", "converged", "time"]
_Points = Field(min_length=1, max_length=MAX_POINTS)
_Curve = Annotated[list[Bounded], _Points]
Spectrum = Annotated[
    Annotated[_Curve, Tag("[one]")]
    | Annotated[dict[str, _Curve], Field(min_length=1), Tag("[each]")],
    Discriminator(lambda spectrum: "[each]" if isinstance(spectrum, dict) else "[one]"),
]
_Design = dict[str, Number]
Starts = Annotated[
    Annotated[_Design, Tag("[one]")]
    | Annotated[tuple[_Design, ...], Field(max_length=MAX_STARTS), Tag("[several]")],
    Discriminator(one_or_several),
]
_Step = Annotated[Number, Field(ge=1e-9, le=1e30)]
Grid = Annotated[
    Annotated[_Step, Tag("[all]")] | Annotated[dict[str, _Step], Tag("[each]")],
    Discriminator(lambda grid: "[each]" if isinstance(grid, dict) else "[all]"),
]


class Narrowing(Value):
    """The values that a design's parameters may take."""

    bounds: dict[str, tuple[Number, Number]] = Field({}, description="Low and high, by parameter.")
    grid: Grid | None = Field(None, description="Parameters are multiples of it.")

    def steps_for(self, problem: Problem) -> list[float]:
        """Return each parameter's step, or 0. Refuse a name that is not the problem's."""
        steps = (
            self.grid if isinstance(self.grid, dict) else dict.fromkeys(problem.names, self.grid)
        )
        for field, names in (("bounds", self.bounds), ("grid", steps)):
            with located(field):
                problem.check_names(names)
        return [steps.get(name) or 0.0 for name in problem.names]


class Target(SourcedRequest, Narrowing):
    """A curve, bands or both, and where to look. The default model is `absorber`."""

    spectrum: Spectrum | None = Field(
        None, description="One value for each point of the axis, or such a list for each response."
    )
    axis: Annotated[list[Bounded], _Points] | None = Field(
        None, description="The spectrum's own points, in any order. Elsewhere it is free."
    )
    axis_unit: AxisUnit | None = Field(None, description="Of `axis`, `bands` and the answer.")
    weights: Annotated[list[NonNegative], _Points] | None = Field(
        None, description="Of each point's squared error. A point with 0 is left out."
    )
    bands: Bands = ()

    @property
    def curves(self) -> dict[str, list[float]]:
        """The target of each response. A problem's only response has an empty name."""
        if isinstance(self.spectrum, dict):
            return self.spectrum
        return {"": self.spectrum} if self.spectrum else {}

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        count = len(next(iter(self.curves.values()), ()))
        if any(len(curve) != count for curve in self.curves.values()):
            raise ValueError("The responses differ in length. Give them all the same points.")
        for name, values in (("axis", self.axis), ("weights", self.weights)):
            if values is not None and len(values) != count:
                raise ValueError(
                    f"`{name}` has {len(values)} values, `spectrum` {count}. Give one for each."
                )
        return self


class DesignRequest(Target):
    """A target, and how hard to look for designs that reach it."""

    resonances: tuple[WantedResonance, ...] = Field((), max_length=MAX_RESONANCES)
    start: Starts = Field((), description="A design, or several, to try as well.")
    seconds: Number | None = Field(
        None,
        gt=0,
        le=86_400,
        description=f"The most time to spend: {ROUTE_SECONDS:g} on the route and {JOB_SECONDS:g} "
        "in a job. The first design is always confirmed, however long that takes.",
    )
    top_k: Count = Field(4, le=100, description="The most candidates to return.")
    refine: Literal["none", "surrogate", "solver"] | None = Field(
        None, description="The default is `solver` wherever the problem has one."
    )
    tolerance: Positive | None = Field(
        None,
        description="The RMS error that counts as met. No point may be 5 times that. By default "
        "0.02 of a power, 3.6° of a phase, or for an `other` quantity 0.08 of the data's "
        "standard deviation.",
    )
    polarization: LightPolarization | None = Field(
        None, description="Of the spectrum. It must be the problem's."
    )
    measurement: Measurement | None = Field(
        None, description="Fit the spectrum as a measurement. `{}` takes the usual doubts."
    )
    errors: FabricationErrors | None = Field(None, description="Gives each candidate's yield.")
    rank_by: Literal["error", "yield"] = "error"

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.spectrum is None and not self.bands and not self.resonances:
            raise ValueError("There is no target. Give `spectrum`, `bands` or `resonances`.")
        if (self.measurement or self.errors) and self.top_k > MOST_COSTLY:
            raise ValueError(f"With `measurement` or `errors`, `top_k` is at most {MOST_COSTLY}.")
        if self.measurement and (self.bands or self.grid or self.resonances):
            raise ValueError(
                "A `measurement` is of a made device. Remove `bands`, `resonances` and `grid`."
            )
        if (self.errors and not self.bands) or (self.rank_by == "yield" and not self.errors):
            raise ValueError("Yield needs both `bands` and the fabrication `errors`. Add them.")
        return self


class Candidate(Value):
    """One design, and how close it comes."""

    pi: float | None = Field(None, description="The weight of the component that it started from.")
    mu: dict[str, float] | None = Field(None, description="That component's mean, in its units.")
    sigma: dict[str, float] | None = Field(None, description="Its standard deviation.")
    design: dict[str, float] = Field(description="What to build. It obeys every constraint.")
    spectrum: SpectrumValues = Field(description="On the answer's axis, which is the problem's.")
    uncertainty: SpectrumValues | None = Field(None, description=UNCERTAINTY)
    mse: float | None = Field(None, description="Weighted, at the target's own points.")
    max_error: float | None = None
    bands: list[BandResult] = []
    resonances: list[FoundResonance | None] | None = optional("The nearest to each one wanted.")
    estimated_error: float | None = optional(ESTIMATED_ERROR)
    checked_by: Literal["surrogate", "solver"]
    met: bool
    fit: Fit | None = None
    fabrication_yield: Yield | None = None


class Proposal(SpectralAnswer):
    """The candidates for one target, best first."""

    filtered: int = Field(description="Components dropped for breaking a constraint.")
    candidates: list[Candidate]
    tolerance: float = Field(description="The RMS error of a curve that counted as met.")
    stopped: Stop = Field(
        description="`met`: it found what was asked for. `converged`: new starts had stopped "
        "finding anything better. `time`: its `seconds` ran out."
    )
    solves: int = Field(description="The spectra that the solver computed, on any mesh.")


class ProposalFile(SourcedRequest):
    """An answer of /v1/designs, to be written as a table."""

    proposal: Proposal
