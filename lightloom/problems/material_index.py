"""A material's n and k over a range."""

import numpy as np
from pydantic import Field

from lightloom.problems.definitions import Axis, points_of
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.material_pages import page_range_um
from lightloom.problems.materials import Material, MaterialTable
from lightloom.problems.permittivity import permittivity
from lightloom.problems.units import AxisUnit, convert_axis
from lightloom.problems.values import Floats, Value

DEFAULT_POINTS = 301
CONSTANT_RANGE_NM = (400.0, 1600.0)


class IndexRequest(Value):
    """A material in any form that a layer takes."""

    material: Material = Field(examples=["main/Au/Johnson"])
    axis: Axis | None = Field(None, description="By default the whole range of its data.")
    axis_unit: AxisUnit = "nm"


class IndexCurve(Value):
    """The refractive index n + ik at each point."""

    axis: list[float]
    axis_unit: AxisUnit
    n: list[float]
    k: list[float]


def index_curve(request: IndexRequest) -> IndexCurve:
    unit = request.axis_unit
    if request.axis is None:
        axis = convert_axis(_whole_range_nm(request.material), "nm", unit)
    elif (axis := np.array(points_of(request.axis))).min() < 1e-30:
        raise InvalidInputError(f"It has the point {axis.min():g}. Give points above 0.", "axis")
    wavelength_nm = convert_axis(axis, unit, "nm")
    with located("material"):
        index = np.sqrt(permittivity(request.material, wavelength_nm))
    return IndexCurve(
        axis=axis.tolist(), axis_unit=unit, n=index.real.tolist(), k=index.imag.tolist()
    )


def _whole_range_nm(material: Material) -> Floats:
    low, high = CONSTANT_RANGE_NM  # An unknown page is refused later, with its remedy.
    if isinstance(material, MaterialTable):
        low, high = min(material.wavelength_nm), max(material.wavelength_nm)
    elif isinstance(material, str) and (range_um := page_range_um(material)):
        low, high = 1000 * range_um[0], 1000 * range_um[1]
    return np.geomspace(low, high, DEFAULT_POINTS)
