"""Geometry to far field: the request and its answer."""

from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Discriminator, Field, Tag

from lightloom.domain.errors import InvalidInputError
from lightloom.domain.problems import ArrayProblem
from lightloom.domain.requests import ForwardRequest
from lightloom.domain.structures import AngleDeg, ArraySetup, AzimuthDeg, LengthUm, PolarAnglesDeg
from lightloom.domain.values import Count, Floats, Number, Polarization, Value

MAX_SIDE, MAX_ELEMENTS = 1024, 256 * 256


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


def _check_grids(grids: list[list[list[float]]]) -> list[list[list[float]]]:
    _check_rectangle([grid[0] for grid in _check_rectangle(grids)])
    return grids


_Items = Field(min_length=1, max_length=MAX_SIDE, fail_fast=True)
_Row = Annotated[list[Annotated[Number, Field(ge=0, le=1e6)]], _Items]
_Grid = Annotated[list[_Row], _Items, AfterValidator(_check_rectangle)]
_Grids = Annotated[list[_Grid], _Items, AfterValidator(_check_grids)]
Geometry = Annotated[
    Annotated[_Grid, Tag("[N × M]")] | Annotated[_Grids, Tag("[C × N × M]")],
    Discriminator(_nesting),
]


def check_elements(problem: ArrayProblem, sizes_um: Floats, block: int) -> None:
    """Refuse a geometry, (C, N, M), that is too large or has the wrong number of grids."""
    if len(sizes_um) != len(problem.parameters):
        names = ", ".join(parameter.name for parameter in problem.parameters)
        raise InvalidInputError(
            f"There are {len(sizes_um)} grids. Give one for each of: {names}.", "geometry"
        )
    rows, columns = (side * block for side in sizes_um.shape[1:])
    if max(rows, columns) > MAX_SIDE or rows * columns > MAX_ELEMENTS:
        raise InvalidInputError(
            f"With `block`, this makes {rows} × {columns} elements, but the limit is "
            f"{MAX_ELEMENTS:,} in all and {MAX_SIDE:,} along a side. Use a smaller array.",
            "geometry",
        )


class FarFieldRequest(ForwardRequest):
    """A layout, and any changes to the problem's set-up. The default model is `spheres-si`."""

    geometry: Geometry = Field(description="Sizes in µm. Columns run along +x and rows along +y.")
    block: Count = Field(1, le=MAX_SIDE, description="Each entry is block × block equal elements.")
    angle_deg: AngleDeg | None = Field(None, description="The wave runs along −(sin a, 0, cos a).")
    polarization: Polarization | None = Field(None, description="TE has E along y.")
    phi_deg: AzimuthDeg | None = Field(None, description="The azimuth of the observed half-plane.")
    pitch_um: LengthUm | None = None
    wavelength_um: LengthUm | None = None
    theta_deg: PolarAnglesDeg | None = Field(None, description="Polar angles from +z.")

    @cached_property
    def sizes_um(self) -> Floats:
        """The geometry, with shape (C, N, M)."""
        return np.array(self.geometry, dtype=np.float64, ndmin=3)

    @property
    def elements(self) -> tuple[int, int]:
        return self.sizes_um.shape[1] * self.block, self.sizes_um.shape[2] * self.block

    def changes_to(self, setup: ArraySetup) -> dict[str, Any]:
        """Return the overrides that differ from a problem's own set-up."""
        overrides = {name: getattr(self, name, None) for name in ArraySetup.model_fields}
        del overrides["elements"]
        return {
            name: value
            for name, value in overrides.items()
            if value is not None and value != getattr(setup, name)
        }


class FarFieldAnswer(Value):
    """One cut through the far field. The scattered field is F exp(ikr) / r for a unit wave."""

    theta_deg: tuple[float, ...]
    phi_deg: float
    amplitude_um: list[float] = Field(description="|F| at each polar angle.")
    engine: Literal["solver", "surrogate"]
    elements: tuple[int, int]
    warnings: list[str] = []
