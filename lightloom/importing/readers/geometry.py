"""An array's layout from a table, a workbook, or an NPY, NPZ or MAT file."""

import re
from typing import IO

import numpy as np

from lightloom.arrays.contract.far_fields import MAX_ELEMENTS
from lightloom.importing.contract.files import Answers
from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.array_files import Arrays, read_arrays
from lightloom.importing.readers.containers.text import size_bytes
from lightloom.importing.readers.containers.workbooks import texts
from lightloom.importing.readers.curves import Findings
from lightloom.importing.readers.numerics import is_number, without_counted_header
from lightloom.importing.readers.spelling.headings import is_index, split_heading
from lightloom.importing.readers.spelling.numbers import known_unit, plain, read_number
from lightloom.importing.readers.tables.blocks import Table
from lightloom.importing.readers.tables.gaps import EMPTY_SITE, check_gaps
from lightloom.importing.readers.tables.scanner import all_tables, scan_tables
from lightloom.problems.elements import MAX_ELEMENT_PARAMETERS
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.units import unit_ratio
from lightloom.problems.values import Floats

# A unit beside a number, as in `pitch 3 um` or `pitch (um): 3`, is that number's.
_STATED_UNIT = re.compile(
    r"(?<![^\W_])(?<!\d\W)([nuμmc]m|(?:nano|micro)?met(?:er|re)s?|microns?|(?<=in )m|(?<=[(\[])m)"
    r"\b(?!\W*[\d.]+ ?(?:[,;]|$))",
    re.I,
)
_OTHER_LENGTH = re.compile(r"(wave.?length|lambda|λ|pitch|period|spacing|lattice)[^,;]*", re.I)


def read_geometry(file: IO[bytes], encoding: str | None = None) -> tuple[Floats, list[str]]:
    """Return sizes in µm, (C, N, M), and warnings. Each table is the grid of one size."""
    findings = Findings(Answers(encoding=encoding))
    with located("file"):
        limits.check_size(size_bytes(file), limits.MAX_ELEMENT_BYTES)
        if (arrays := read_arrays(file, "geometry")) is not None:
            return _checked(_layout_in(arrays)), []
        sheets = [
            (title, list(chunks))
            for title, chunks in texts(file, limits.MAX_ELEMENT_BYTES, findings)
        ]
        warnings = findings.warnings
        tables = all_tables(scan_tables(chunks, title) for title, chunks in sheets)
        grids = [_sizes_um(table, warnings) for table in tables]
        if len({grid.shape for grid in grids}) > 1:
            raise InvalidInputError(f"It holds {len(grids)} tables of unlike shapes. Keep one.")
        sizes = _checked(np.stack(grids))
        warnings += check_gaps(["".join(chunks) for _, chunks in sheets], sizes.shape)
        return sizes, list(dict.fromkeys(warnings))


def _checked(sizes: Floats) -> Floats:
    if sizes.dtype.kind not in "fiu" or sizes.ndim not in (2, 3) or not sizes.size:
        raise InvalidInputError("Give real sizes as N × M, or as C × N × M.")
    limits.check_count(sizes.size, MAX_ELEMENT_PARAMETERS * MAX_ELEMENTS, "sizes")
    sizes = sizes.astype(float)
    for fault, has_it in {"no size": ~is_number(sizes), "a negative size": sizes < 0}.items():
        if has_it.any():
            row, column = np.argwhere(has_it)[0][-2:] + 1
            raise InvalidInputError(
                f"Row {row} of its numbers has {fault} in column {column}. {EMPTY_SITE}"
            )
    return sizes.reshape(-1, *sizes.shape[-2:])


def _layout_in(arrays: Arrays) -> Floats:
    names = [name for name, each in arrays.items() if each.ndim > 1 and each.size > 1]
    if len(names) != 1 and "geometry" not in names:
        raise InvalidInputError(f"It has {len(names)} matrices. Name the layout `geometry`.")
    return arrays["geometry" if "geometry" in names else names[0]]


def _sizes_um(table: Table, warnings: list[str]) -> Floats:
    table.check_unbroken()
    if {"x", "y"} <= {split_heading(each)[0].lower() for each in table.headings}:
        raise InvalidInputError("It lists positions x and y. Give only the sizes, as a grid.")
    if not _has_plain_header(table):
        raise InvalidInputError(
            "Its first row mixes sizes and words or empty cells. Give only sizes, with no "
            f"margin or positions around them. {EMPTY_SITE}"
        )
    if _is_row_labels(table):
        table = table.with_columns(range(1, len(table.columns)))
    grid = without_counted_header(np.column_stack(table.columns), fewest=3)
    warnings += [
        f"Its first {name} counts up by 1, and is read as sizes. If it is a numbering, remove it."
        for name, cells in (("row", grid[:1].ravel()), ("column", grid[:, 0]))
        if _is_count(cells)
    ]
    return grid / _units_per_um(table, warnings)


def _units_per_um(table: Table, warnings: list[str]) -> Floats:
    """A column with no unit has the one that the other columns or the lines above them state."""
    units = [split_heading(each)[1] for each in table.headings]
    if not all(units) and _OTHER_LENGTH.search(" ".join(table.headings)):
        units = [""] * len(units)  # A title, whose words happen to fit the columns.
    if not any(table.headings[1:]) and not known_unit(units[0]):  # A title such as `Lens (final)`.
        units[0] = ""
    stated = ["um"]
    if any(not unit and column.any() for unit, column in zip(units, table.columns, strict=True)):
        notes = [_OTHER_LENGTH.sub("", plain(note[:300])) for note in table.notes]
        noted = [unit for note in notes for unit in _STATED_UNIT.findall(note)]
        known = {unit_ratio("um", unit): unit for unit in [*noted, *units]}
        stated = [unit for per_um, unit in known.items() if per_um] or stated
    if len(stated) > 1:
        raise InvalidInputError(f"It names {limits.listed(stated)}. Keep only the sizes' unit.")
    if unit_ratio("um", stated[0]) != 1:
        warnings.append(f"Sizes with no unit are read in {stated[0]}, which the file names.")
    per_um = [unit_ratio("um", unit or stated[0]) for unit in units]
    if None in per_um:
        heading = table.headings[per_um.index(None)]
        raise InvalidInputError(f"{heading!r} is not a length. Give sizes in µm or nm.")
    return np.array(per_um)


def _has_plain_header(table: Table) -> bool:
    """Numbers there count the columns, or give evenly spaced places beside the rows' labels."""
    numbers = [each.value.real for each in map(read_number, filter(None, table.headings)) if each]
    if _is_row_labels(table) or len(numbers) < 2:  # One whole number may be a title's.
        return np.allclose(np.diff(numbers, 2) if len(numbers) > 2 else np.mod(numbers, 1), 0)
    return any(numbers == list(range(first, first + len(table.columns))) for first in (0, 1))


def _is_row_labels(table: Table) -> bool:
    """Spreadsheets and pandas put names, or a count, before the rows of a table with a header."""
    first = table.columns[0]
    is_count = _is_count(first) and (len(first) > 2 or is_index(table.headings[0]))
    is_names = bool((any(table.headings) or 0 in table.words) and np.isnan(first).all())
    return is_names or (is_count and any(table.headings[1:]))  # One heading is a title.


def _is_count(cells: Floats) -> bool:
    return len(cells) > 1 and cells[0] in (0, 1) and bool((np.diff(cells) == 1).all())
