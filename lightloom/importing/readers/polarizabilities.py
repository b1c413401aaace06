"""A table of polarizabilities: one row for each element, with its sizes and its entries."""

import re
from typing import IO, NamedTuple

import numpy as np

from lightloom.importing.readers import limits
from lightloom.importing.readers.curves import Findings
from lightloom.importing.readers.numerics import is_number
from lightloom.importing.readers.spelling.headings import is_index, split_heading
from lightloom.importing.readers.tables.scanner import read_tables
from lightloom.problems.elements import ENTRY_PLACES, MAX_ELEMENT_PARAMETERS
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import find_unit, unit_ratio
from lightloom.problems.values import Complexes, Floats

MAX_ROWS = 250_000  # Over all its wavelengths.
_ENTRY = re.compile(r"(?:alpha|α|a)?(?P<kinds>[em]{1,2})(?P<axes>[xyz]{2})?")
_PART = re.compile(r"(?<![a-z])(re(?:al)?|im(?:ag|aginary)?)(?:[ _]part)?(?![a-z])")
_WAVELENGTH = re.compile(r"(wave.?length|lambda|wl|λ)s?_?0?", re.I)
_VOLUME = re.compile(r"(?<![a-z])([nucm]?m)\^?[3³]")


class ElementTable(NamedTuple):
    """`sizes` is (rows, C), with lengths in µm, and `alpha_um3` is (rows, 6, 6), as written."""

    names: list[str]
    units: list[str]
    sizes: Floats
    alpha_um3: Complexes
    wavelength_um: Floats | None


def read_element_table(file: IO[bytes], findings: Findings) -> ElementTable:
    table, *others = read_tables(file, limits.MAX_ELEMENT_BYTES, findings)
    if others:
        raise InvalidInputError(f"It holds {len(others) + 1} tables. Send one, with one header.")
    table.check_unbroken()
    limits.check_count(len(table.columns[0]), MAX_ROWS, "rows")
    alpha_um3 = np.zeros((len(table.columns[0]), 6, 6), dtype=np.complex128)
    sizes: dict[tuple[str, str], Floats] = {}
    wavelength_um, filled = None, set[tuple[str, complex]]()
    for heading, column in zip(table.headings, table.columns, strict=True):
        entry = _entry(heading)
        if not entry and (is_index(heading) or np.isnan(column).all()):  # Numbering or notes.
            continue
        if not is_number(np.abs(column)).all():
            raise InvalidInputError(f"{heading!r} has a cell that is not a number. Fill it in.")
        if entry:
            names, part, um3_per_unit = entry
            if repeated := filled & {(name, part) for name in names}:
                raise InvalidInputError(f"Two columns give {repeated.pop()[0]}. Remove one.")
            filled |= {(name, part) for name in names}
            for name in names:
                alpha_um3[(..., *ENTRY_PLACES[name])] += part * um3_per_unit * column
            continue
        name, unit = split_heading(re.sub(r"_m$", " (m)", heading))
        unit = unit or "um"  # As every length of an array is.
        um_per_unit = unit_ratio(unit, "um")
        values = column.real * (um_per_unit or 1)
        if find_unit(unit) and not um_per_unit and not unit_ratio(unit, "deg"):
            raise InvalidInputError(f"{heading!r} is no size. Give a wavelength, in µm or nm.")
        if any(name == other for other, _ in sizes):
            raise InvalidInputError(f"Two columns give {name}. Rename or remove one.")
        if _WAVELENGTH.fullmatch(name):
            wavelength_um = values
        else:
            sizes[name, "um" if um_per_unit else unit] = values
    if not filled or not sizes:
        raise InvalidInputError(
            "It needs a column for each size, such as `radius (um)`, and for each entry, such as "
            "`ee_xx` with complex cells, or `ee_xx real` and `ee_xx imag`, in µm³."
        )
    limits.check_count(len(sizes), MAX_ELEMENT_PARAMETERS, "columns of sizes")
    names, units = ([*each] for each in zip(*sizes, strict=True))
    return ElementTable(names, units, np.stack([*sizes.values()], 1), alpha_um3, wavelength_um)


def _entry(heading: str) -> tuple[list[str], complex, float] | None:
    """Return the entries that a column fills, 1 or i for its part, and its unit in µm³."""
    text = re.sub("[µμ]", "u", heading.lower())
    part, volume = _PART.search(text), _VOLUME.search(text)
    core = re.sub(r"[\W_]", "", _VOLUME.sub("", _PART.sub("", text)))
    match = _ENTRY.fullmatch(core)
    # On its own, a column `m` or `e` is more likely a size.
    if not match or (len(core) == 1 and not part and not volume):
        if part or re.search("^alpha|^α|[em]{2}[xyz]{2}", core):
            raise InvalidInputError(
                f"{heading!r} names no entry in µm³, nm³ or m³. Head it like `em_xy real (um^3)`, "
                "with (p / ε0, Z0 m) = α (E, Z0 H)."
            )
        return None
    kinds, axes = (2 * match["kinds"])[:2], [match["axes"]] if match["axes"] else ["xx", "yy", "zz"]
    factor = 1j if part and part[1].startswith("im") else 1
    um_per_unit = unit_ratio(volume[1] if volume else "um", "um") or 1
    return [f"{kinds}_{each}" for each in axes], factor, um_per_unit**3
