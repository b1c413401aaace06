"""Design to spectrum: the request and its answer."""

from typing import Literal

from pydantic import Field

from lightloom.problems.problems import SpectrumValues
from lightloom.problems.requests import ForwardRequest
from lightloom.problems.responses import Quantity
from lightloom.problems.units import AxisUnit
from lightloom.problems.values import LightPolarization, Number, Value

DEFAULT_ACCURACY = 3e-3
UNCERTAINTY = "An ensemble's standard deviation, scaled to its error on held-out rows."


class SpectrumRequest(ForwardRequest):
    """A design to simulate. The default model is `absorber`."""

    design: dict[str, Number] = Field(description="Every parameter, in the problem's units.")
    accuracy: Number = Field(
        DEFAULT_ACCURACY, ge=1e-5, le=1, description="The largest error that the solver may make."
    )
    axis_unit: AxisUnit | None = Field(None, description="The default is the problem's.")


class SpectralAnswer(Value):
    """What an answer's spectra are."""

    axis: list[float]
    axis_unit: AxisUnit
    quantity: Quantity
    polarization: LightPolarization | None
    warnings: list[str] = []


class SpectrumAnswer(SpectralAnswer):
    """The spectrum of one design."""

    design: dict[str, float] = Field(description="The parameters, and the values that follow.")
    spectrum: SpectrumValues
    uncertainty: SpectrumValues | None = Field(None, description=UNCERTAINTY)
    engine: Literal["solver", "surrogate"]
