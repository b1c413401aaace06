"""Design to spectrum: the request and its answer."""

from typing import Literal

from pydantic import Field

from lightloom.design.contract.bands import BandResult, Bands, FoundResonance
from lightloom.periodic.contract.fields import Fields, FieldsRequest
from lightloom.problems.definitions import Axis
from lightloom.problems.problems import SpectrumValues
from lightloom.problems.requests import ForwardRequest
from lightloom.problems.responses import Quantity
from lightloom.problems.units import AxisUnit
from lightloom.problems.values import LightPolarization, Number, Value, optional

ESTIMATED_ERROR = "The solver's largest error in a power, or in a phase over 180°."
UNCERTAINTY = "An ensemble's standard deviation, scaled to its error on held-out rows."


class SpectrumRequest(ForwardRequest):
    """A design to simulate. The default model is `absorber`."""

    design: dict[str, Number] = Field({}, description="Every parameter, in the problem's units.")
    accuracy: Number | None = Field(
        None,
        ge=1e-5,
        le=1,
        description="The largest error in a power: by default 3e-3, or 1e-2 for a cell.",
    )
    axis: Axis | None = Field(None, description="Other points than the problem's.")
    axis_unit: AxisUnit | None = Field(None, description="The default is the problem's.")
    bands: Bands = Field((), description="Bands to judge the design by.")
    resonances: bool = Field(False, description="Also find those within the axis.")
    fields: FieldsRequest | None = Field(None, description="Also give the fields in a plane.")


class SpectralAnswer(Value):
    """What an answer's spectra are."""

    axis: list[float]
    axis_unit: AxisUnit
    quantity: Quantity
    quantities: dict[str, Quantity] | None = optional("That of each named response.")
    polarization: LightPolarization | None
    units: dict[str, str] = Field({}, description="Of each value in a design.")
    warnings: list[str] = []


class SpectrumAnswer(SpectralAnswer):
    """The spectrum of one design."""

    design: dict[str, float] = Field(description="The parameters, and the values that follow.")
    spectrum: SpectrumValues
    uncertainty: SpectrumValues | None = Field(None, description=UNCERTAINTY)
    engine: Literal["solver", "surrogate"]
    estimated_error: float | None = optional(ESTIMATED_ERROR)
    violations: list[str] = Field([], description="The bounds and constraints that it breaks.")
    bands: list[BandResult] | None = optional()
    resonances: list[FoundResonance] | None = optional()
    fields: Fields | None = optional()
