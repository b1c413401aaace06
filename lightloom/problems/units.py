"""The units of an axis: a wavelength, a frequency, an energy or the angle of incidence."""

from typing import Literal

from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats

AxisUnit = Literal["nm", "um", "mm", "m", "Hz", "GHz", "THz", "eV", "deg"]

NM_PER_UNIT: dict[str, float] = {"nm": 1.0, "um": 1e3, "mm": 1e6, "m": 1e9}
# Wavelength in nm times the frequency or energy: c, or hc, from the exact SI constants.
_NM_TIMES_UNIT = {
    "Hz": 299_792_458e9,
    "GHz": 299_792_458.0,
    "THz": 299_792.458,
    "eV": 6.62607015e-34 * 299_792_458e9 / 1.602176634e-19,
}


def to_wavelength_nm(axis: Floats, unit: AxisUnit) -> Floats:
    """Return the vacuum wavelength of each point."""
    return axis * NM_PER_UNIT[unit] if unit in NM_PER_UNIT else _NM_TIMES_UNIT[unit] / axis


def convert_axis(axis: Floats, unit: AxisUnit, new_unit: AxisUnit) -> Floats:
    """Return the same points, in the same order, in another unit."""
    if new_unit == unit:
        return axis
    if "deg" in (unit, new_unit):
        raise InvalidInputError(f"An axis in {unit} cannot be given in {new_unit}.", "axis_unit")
    wavelength_nm = to_wavelength_nm(axis, unit)
    if new_unit in NM_PER_UNIT:
        return wavelength_nm / NM_PER_UNIT[new_unit]
    return _NM_TIMES_UNIT[new_unit] / wavelength_nm
