"""An array's layout from a table, a workbook, or an NPY, NPZ or MAT file."""

from pathlib import PurePath
from typing import IO

import numpy as np

from lightloom.domain.elements import MAX_ELEMENT_PARAMETERS
from lightloom.domain.errors import InvalidInputError, located
from lightloom.domain.far_fields import MAX_ELEMENTS
from lightloom.domain.values import Floats
from lightloom.formats.readers import limits
from lightloom.formats.readers.containers.array_files import is_mat, read_mat, read_npy, read_npz
from lightloom.formats.readers.containers.text import size_bytes
from lightloom.formats.readers.containers.workbooks import texts
from lightloom.formats.readers.numerics import is_number
from lightloom.formats.readers.spelling.headings import split_heading
from lightloom.formats.readers.spelling.numbers import read_number
from lightloom.formats.readers.spelling.units import length_ratio
from lightloom.formats.readers.tables.blocks import Table
from lightloom.formats.readers.tables.gaps import EMPTY_SITE, check_gaps
from lightloom.formats.readers.tables.scanner import sheet_tables


def read_geometry(file: IO[bytes], filename: str) -> tuple[Floats, list[str]]:
    """Return sizes in µm, (C, N, M), and warnings. Each table is the grid of one size."""
    suffix = PurePath(filename).suffix.lower()
    with located("file"):
        if suffix in (".npy", ".npz") or is_mat(file):
            return _checked(_read_array(file, suffix)), []
        sheets = [(title, list(chunks)) for title, chunks in texts(file, limits.MAX_ELEMENT_BYTES)]
        grids = [_sizes_um(table) for table in sheet_tables(sheets)]
        if len({grid.shape for grid in grids}) > 1:
            raise InvalidInputError(f"It holds {len(grids)} tables of unlike shapes. Keep one.")
        sizes = _checked(np.stack(grids))
        return sizes, check_gaps(["".join(chunks) for _, chunks in sheets], sizes.shape)


def _checked(sizes: Floats) -> Floats:
    if sizes.dtype.kind not in "fiu" or sizes.ndim not in (2, 3) or not sizes.size:
        raise InvalidInputError("Give real sizes as N × M, or as C × N × M.")
    limits.check_count(sizes.size, MAX_ELEMENT_PARAMETERS * MAX_ELEMENTS, "sizes")
    if len(gaps := np.argwhere(~is_number(sizes := sizes.astype(float)))):
        row, column = gaps[0][-2:] + 1
        raise InvalidInputError(
            f"Row {row} of its numbers has no size in column {column}. {EMPTY_SITE}"
        )
    return sizes.reshape(-1, *sizes.shape[-2:])


def _read_array(file: IO[bytes], suffix: str) -> Floats:
    if suffix == ".npy":
        limits.check_size(size_bytes(file), limits.MAX_ELEMENT_BYTES)
        return read_npy(file, "geometry")
    arrays = read_npz(file) if suffix == ".npz" else read_mat(file)
    names = [name for name, each in arrays.items() if each.ndim > 1 and each.size > 1]
    if len(names) != 1 and "geometry" not in names:
        raise InvalidInputError(f"It has {len(names)} matrices. Name the layout `geometry`.")
    return arrays["geometry" if "geometry" in names else names[0]]


def _sizes_um(table: Table) -> Floats:
    if table.skipped:
        raise InvalidInputError(f"{table.skipped[0][:60]!r} stands between its rows. Remove it.")
    if not _has_plain_header(table):
        raise InvalidInputError(
            "Its first row mixes sizes and words or empty cells. Give only sizes, with no "
            f"margin or positions around them. {EMPTY_SITE}"
        )
    columns = list(zip(table.headings, table.columns, strict=True))
    if _is_row_labels(table):
        del columns[0]
    sizes_um = []
    for heading, column in columns:
        if not (per_um := length_ratio("um", split_heading(heading)[1] or "um")):
            raise InvalidInputError(f"{heading!r} is not a length. Give sizes in µm or nm.")
        sizes_um.append(column / per_um)
    grid_um = np.column_stack(sizes_um)
    # With no index, pandas heads its columns 0, 1, 2, …, and that reads as a row.
    is_headed = len(columns) > 2 and np.array_equal(grid_um[0], range(len(columns)))
    return grid_um[1:] if is_headed else grid_um


def _has_plain_header(table: Table) -> bool:
    """Numbers there count the columns, or give evenly spaced places beside the rows' labels."""
    numbers = [each.value.real for each in map(read_number, filter(None, table.headings)) if each]
    if _is_row_labels(table) or len(numbers) < 2:  # One whole number may be a title's.
        return np.allclose(np.diff(numbers, 2) if len(numbers) > 2 else np.mod(numbers, 1), 0)
    return any(numbers == list(range(first, first + len(table.columns))) for first in (0, 1))


def _is_row_labels(table: Table) -> bool:
    """Spreadsheets and pandas put names, or a count, before the rows of a table with a header."""
    first = table.columns[0]
    is_count = first[0] in (0, 1) and bool((np.diff(first) == 1).all()) and len(first) > 1
    return any(table.headings) and (is_count or bool(np.isnan(first).all()))
