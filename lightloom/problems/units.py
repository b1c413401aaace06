"""The units of an axis: a wavelength, a frequency, an energy or the angle of incidence."""

import math
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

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


class Unit(NamedTuple):
    """A unit that users write, as a `size` in one of lightloom's own, its `base`."""

    base: AxisUnit
    size: float
    other_spellings: str = ""


# What a heading or a cell may carry, and so what an answer may name.
UNITS = {
    "nm": Unit("nm", 1, "nanometer nanometers nanometre nanometres нм"),
    "um": Unit("um", 1, "μm micron microns micrometer micrometers micrometre micrometres мкм"),
    "mm": Unit("mm", 1),
    "cm": Unit("mm", 10),
    "m": Unit("m", 1, "meter meters metre metres"),
    "angstrom": Unit("nm", 0.1, "å angstroms ångström"),
    "Hz": Unit("Hz", 1),
    "kHz": Unit("Hz", 1e3),
    "MHz": Unit("GHz", 1e-3),
    "GHz": Unit("GHz", 1),
    "THz": Unit("THz", 1),
    "PHz": Unit("THz", 1e3),
    "rad/s": Unit("Hz", 1 / math.tau),
    "cm-1": Unit("THz", 0.0299792458, "1/cm cm^-1"),
    "um-1": Unit("THz", 299.792458, "1/um um^-1 μm-1 1/μm μm^-1"),
    "eV": Unit("eV", 1),
    "meV": Unit("eV", 1e-3),
    "deg": Unit("deg", 1, "° degree degrees"),
    "rad": Unit("deg", 180 / math.pi, "radian radians"),
}
_NAMES = {
    spelling: name
    for name, unit in UNITS.items()
    for spelling in (name.casefold(), *unit.other_spellings.split())
}


@lru_cache(maxsize=256)
def unit_name(spelling: str) -> str:
    """Return a unit's name in `UNITS` however it is spelled, as `cm⁻¹` or `NM`, or else ""."""
    plain = unicodedata.normalize("NFKC", spelling).casefold().replace("−", "-")
    return _NAMES.get(plain.strip(), "")


def find_unit(spelling: str) -> Unit | None:
    return UNITS.get(unit_name(spelling))


def is_length(spelling: str) -> bool:
    return (unit := find_unit(spelling)) is not None and unit.base in NM_PER_UNIT


def unit_ratio(spelling: str, new_spelling: str) -> float | None:
    """Return the factor from one unit to another, or None if no factor converts them."""
    old, new = find_unit(spelling), find_unit(new_spelling)
    if old and new and (old.base == new.base or (is_length(spelling) and is_length(new_spelling))):
        return old.size * NM_PER_UNIT.get(old.base, 1) / (new.size * NM_PER_UNIT.get(new.base, 1))
    return None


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
