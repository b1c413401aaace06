"""Geometry to far field: the request and its answer."""

from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from lightloom.problems.array_setup import SetupChanges
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import MAX_PARAMETERS, ArrayProblem
from lightloom.problems.requests import ForwardRequest
from lightloom.problems.values import Count, Floats, Number, Value, optional

MAX_SIDE, MAX_ELEMENTS = 1024, 512 * 512


def _check_rectangle(rows: list[list[Any]]) -> list[list[Any]]:
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"The grid is ragged: entry {index} has length {len(row)}, but entry 0 has length "
                f"{len(rows[0])}. Give them all the same length."
            )
    return rows


def _nesting(geometry: Any) -> str:
    depth = 0
    while isinstance(geometry, list) and geometry:
        geometry, depth = geometry[0], depth + 1
    return "[C × N × M]" if depth > 2 else "[N × M]"


def _lone_size(geometry: Any) -> Any:
    """Any longer flat list could be a row or a column."""
    if not (isinstance(geometry, list) and geometry and isinstance(geometry[0], int | float)):
        return geometry
    if len(geometry) > 1:
        raise ValueError("Give a list of rows: [[a, b]] is one row, and [[a], [b]] one column.")
    return [geometry]


def _check_grids(grids: list[list[list[float]]]) -> list[list[list[float]]]:
    _check_rectangle([grid[0] for grid in _check_rectangle(grids)])
    return grids


_Items = Field(min_length=1, max_length=MAX_SIDE, fail_fast=True)
_Row = Annotated[list[Annotated[Number, Field(ge=0, le=1e6)]], _Items]
_Grid = Annotated[list[_Row], _Items, AfterValidator(_check_rectangle)]
_Grids = Annotated[
    list[_Grid],
    Field(min_length=1, max_length=MAX_PARAMETERS, fail_fast=True),
    AfterValidator(_check_grids),
]
Geometry = Annotated[
    Annotated[_Grid, Tag("[N × M]")] | Annotated[_Grids, Tag("[C × N × M]")],
    Discriminator(_nesting),
    BeforeValidator(_lone_size),
]


def check_elements(problem: ArrayProblem, sizes: Floats, block: int) -> None:
    """Refuse a geometry, (C, N, M), that is too large or has the wrong number of grids."""
    if len(sizes) != len(problem.parameters):
        names = ", ".join(parameter.name for parameter in problem.parameters)
        raise InvalidInputError(
            f"There are {len(sizes)} grids. Give one for each of: {names}.", "geometry"
        )
    rows, columns = (side * block for side in sizes.shape[1:])
    if max(rows, columns) > MAX_SIDE or rows * columns > MAX_ELEMENTS:
        raise InvalidInputError(
            f"With `block`, this makes {rows} × {columns} elements, but the limit is "
            f"{MAX_ELEMENTS:,} in all and {MAX_SIDE:,} along a side. Use a smaller array.",
            "geometry",
        )


class FarFieldRequest(ForwardRequest, SetupChanges):
    """A layout, and any changes to the problem's set-up. The default model is `spheres-si`."""

    geometry: Geometry = Field(description="Sizes in µm. Columns run along +x and rows along +y.")
    block: Count = Field(1, le=MAX_SIDE, description="Each entry is block × block equal elements.")
    resolve_beams: bool = Field(
        False, description="Without `theta_deg`, the solver adds the angles that narrow beams need."
    )
    cross_sections: bool = Field(False, description="Also give the three cross sections.")
    pattern: bool = Field(False, description="Also give those, and the field in all directions.")
    pattern_step_deg: Number | None = Field(
        None, ge=0.01, le=90, description="By default, half of the narrowest beam's width."
    )

    @property
    def wants_pattern(self) -> bool:
        return self.pattern or self.pattern_step_deg is not None

    @property
    def wants_cross_sections(self) -> bool:
        return self.cross_sections or self.wants_pattern

    @cached_property
    def sizes(self) -> Floats:
        """The geometry, with shape (C, N, M)."""
        return np.array(self.geometry, dtype=np.float64, ndmin=3)

    @property
    def elements(self) -> tuple[int, int]:
        return self.sizes.shape[1] * self.block, self.sizes.shape[2] * self.block


class CrossSections(Value):
    """Powers over the incident intensity. Scattering includes what a substrate absorbs of it."""

    scattering: float
    absorption: float
    extinction: float


class ComplexGrid(Value):
    """Complex values in exp(−iωt), with the phase of the incident wave at the origin."""

    real: list[list[float]]
    imag: list[list[float]]


class Pattern(Value):
    """The far field in all directions. Rows follow `theta_deg`, and columns `phi_deg`."""

    theta_deg: list[float]
    phi_deg: list[float]
    amplitude_um: list[list[float]]
    f_theta_um: ComplexGrid = Field(description="The part along θ̂: p polarization.")
    f_phi_um: ComplexGrid = Field(description="The part along φ̂: s polarization.")


class FarFieldAnswer(Value):
    """One cut through the far field. The scattered field is F exp(ikr) / r for a unit wave."""

    theta_deg: tuple[float, ...]
    phi_deg: float | None = Field(description="Null for a problem with no solver.")
    amplitude_um: list[float] = Field(description="|F| at each polar angle.")
    engine: Literal["solver", "surrogate"]
    elements: tuple[int, int]
    multipole_order: int | None
    held_out_mare: float | None = optional(
        "Of a surrogate: its mean relative error on layouts like those that it learnt from."
    )
    cross_sections_um2: CrossSections | None = None
    pattern: Pattern | None = None
    warnings: list[str] = []

    @property
    def unit(self) -> str:
        """With no solver, the amplitudes are on the scale of the upload."""
        return "a.u." if self.phi_deg is None else "µm"
