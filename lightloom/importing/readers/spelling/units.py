"""Units, as files spell them."""

import unicodedata
from functools import lru_cache

from lightloom.problems.units import NM_PER_UNIT, AxisUnit

# Each spelling's unit in lightloom, and its size in that unit.
_AXIS_SPELLINGS: dict[tuple[AxisUnit, float], str] = {
    ("nm", 1): "nm nanometer nanometers nanometre nanometres",
    ("nm", 0.1): "å angstrom angstroms",
    ("um", 1): "um μm micron microns micrometer micrometers micrometre micrometres",
    ("mm", 1): "mm",
    ("mm", 10): "cm",
    ("m", 1): "m meter meters metre metres",
    ("Hz", 1): "hz",
    ("Hz", 1e3): "khz",
    ("GHz", 1e-3): "mhz",
    ("GHz", 1): "ghz",
    ("THz", 1): "thz",
    ("THz", 1e3): "phz",
    ("THz", 0.0299792458): "1/cm cm-1 cm^-1 cm−1",
    ("eV", 1): "ev",
    ("eV", 1e-3): "mev",
}
_AXIS_UNITS = {word: unit for unit, words in _AXIS_SPELLINGS.items() for word in words.split()}
LENGTHS = ("nm", "um", "mm", "m")
ANGLES = ("deg", "degree", "degrees", "°", "rad")
_OTHERS = ("%", "db", "mil", "ohm")


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


@lru_cache(maxsize=256)
def axis_unit(spelling: str) -> tuple[AxisUnit, float] | None:
    """Return lightloom's unit, and the factor that takes values to it."""
    return _AXIS_UNITS.get(folded(spelling))


def known_unit(spelling: str) -> bool:
    return bool(axis_unit(spelling)) or folded(spelling) in ANGLES + _OTHERS


def length_ratio(spelling: str, new_spelling: str) -> float | None:
    """Return the factor from one unit of length to another, or None if either is no length."""
    sizes_nm = [
        NM_PER_UNIT[known[0]] * known[1]
        for known in map(axis_unit, (spelling, new_spelling))
        if known and known[0] in NM_PER_UNIT
    ]
    return sizes_nm[0] / sizes_nm[1] if len(sizes_nm) == 2 else None
