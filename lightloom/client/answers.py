"""The service's answers, with numpy arrays in place of their lists of numbers."""

# Each class narrows a few fields of the domain's answer, and inherits all the others.
# mypy: disable-error-code="assignment"

from typing import Annotated, Any

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator

from lightloom.arrays.contract import designs as array_designs
from lightloom.arrays.contract import far_fields
from lightloom.design.contract import designs, measurements, spectra, yields
from lightloom.importing.contract import files
from lightloom.problems.values import Complexes, Floats, Value


def _to_arrays(values: Any) -> Any:
    if isinstance(values, dict):
        return {name: _to_arrays(each) for name, each in values.items()}
    return np.asarray(values, dtype=np.float64)


def _to_lists(values: Any) -> Any:
    if isinstance(values, dict):
        return {name: _to_lists(each) for name, each in values.items()}
    return values.tolist()


Array = Annotated[Floats, PlainValidator(_to_arrays), PlainSerializer(_to_lists)]
# An array, or a dict of them if the model has several responses. Only the caller knows which.
Curves = Annotated[Floats | Any, PlainValidator(_to_arrays), PlainSerializer(_to_lists)]
ComplexArray = Annotated[
    Complexes,
    PlainValidator(lambda grid: _to_arrays(grid["real"]) + 1j * _to_arrays(grid["imag"])),
    PlainSerializer(lambda grid: _to_lists({"real": grid.real, "imag": grid.imag})),
]


class Spectrum(spectra.SpectrumAnswer):
    """The spectrum of one design."""

    axis: Array
    spectrum: Curves
    uncertainty: Curves | None = None


class Fit(measurements.Fit):
    """A candidate as the explanation of a measurement."""

    spectrum: Curves


class Candidate(designs.Candidate):
    """One design, and how close it comes."""

    spectrum: Curves
    uncertainty: Curves | None = None
    fit: Fit | None = None


class Proposal(designs.Proposal):
    """The candidates for one target, best first."""

    axis: Array
    candidates: list[Candidate]
    model: str = Field("", exclude=True, description="The model that was asked.")


class Yield(yields.YieldAnswer):
    """The share of devices that meet every band, and what decides it."""

    axis: Array
    spread: dict[str, Curves]


class Pattern(far_fields.Pattern):
    """The far field in all directions, with shape (theta, phi)."""

    theta_deg: Array
    phi_deg: Array
    amplitude_um: Array
    f_theta_um: ComplexArray
    f_phi_um: ComplexArray


class FarField(far_fields.FarFieldAnswer):
    """One cut through the far field."""

    theta_deg: Array
    amplitude_um: Array
    pattern: Pattern | None = None

    @property
    def unit(self) -> str:
        """With no solver, the amplitudes are on the scale of the upload."""
        return "a.u." if self.phi_deg is None else "µm"


class Comparison(Value):
    """The surrogate beside the solver. The times include the round trip, and any pattern."""

    surrogate: FarField
    solver: FarField
    surrogate_seconds: float
    solver_seconds: float
    mare: float = Field(description="The mean of |surrogate − solver| / solver.")


class ArrayLayout(array_designs.ArrayDesign):
    """The best layout that an `array-design` job found."""

    geometry: Array
    far_field: FarField


class Curve(files.Curve):
    """One response of one run in a file."""

    axis: Array
    values: Array


class Preview(files.Preview):
    """What a file would give."""

    curves: list[Curve]


class Trained(Value):
    """A new model's id and held-out scores. Fine-tuning adds those to compare them with."""

    model: str
    scores: dict[str, float]
    parent_scores: dict[str, float] | None = None
    scratch_scores: dict[str, float] | None = None
    warnings: list[str] = []
