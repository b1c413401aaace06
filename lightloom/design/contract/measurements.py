"""Fitting a measured spectrum: what is in doubt, and what the fit says."""

from pydantic import Field

from lightloom.problems.problems import SpectrumValues
from lightloom.problems.values import Number, Value


class Measurement(Value):
    """Standard deviations of all that could make a measurement differ from the solver."""

    noise: Number | None = Field(
        None, ge=1e-6, le=180, description="By default, from the residual."
    )
    index: Number = Field(0.02, ge=0, le=0.2, description="Of each material's real index n.")
    loss: Number = Field(0.2, ge=0, le=1, description="Of each material's Im ε, as a fraction.")
    scale: Number = Field(0.02, ge=0, le=0.25, description="Of the intensity, as a fraction.")


class Fit(Value):
    """A candidate as the explanation of a measurement."""

    uncertainty: dict[str, float] = Field(description="Each parameter's standard deviation.")
    interval: dict[str, tuple[float, float]] = Field(
        description="Holds the truth 90 % of the time."
    )
    shifts: dict[str, float] = Field(description="The fitted value of each doubt.")
    spectrum: SpectrumValues = Field(description="With those shifts, on the answer's axis.")
    noise: float
    reduced_chi2: float = Field(description="Near 1 when noise explains the residual.")
    strain: float = Field(description="The largest shift, over its expected size.")
    is_consistent: bool = Field(description="Neither the residual nor a shift is too large.")
