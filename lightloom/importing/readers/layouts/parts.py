"""A data set that keeps its parameters, its spectra and its axis in files of their own."""

import re
from pathlib import PurePosixPath

import numpy as np

from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.array_files import Arrays, read_arrays
from lightloom.importing.readers.containers.zips import Members
from lightloom.importing.readers.curves import NUMBERING, Findings
from lightloom.importing.readers.layouts.conditions import without_words
from lightloom.importing.readers.layouts.tables import titled
from lightloom.importing.readers.layouts.wide_tables import find_points, read_wide
from lightloom.importing.readers.numerics import is_monotonic, without_counted_header
from lightloom.importing.readers.spelling.headings import axis_heading, is_axis, is_numbering, stem
from lightloom.importing.readers.spelling.meanings import read_meaning
from lightloom.importing.readers.tables.blocks import Table
from lightloom.importing.readers.tables.scanner import read_tables
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import find_unit

MAX_PARTS = 16
_DESIGNS = re.compile(r"param|design|input|geometr|struct|dimension|sizes|^x(\b|_)|_in$", re.I)
_NO_DATA = re.compile(r"readme|licen[cs]e|\.(md|py|m|ipynb|png|jpg|pdf|json)$", re.I)


def _name(path: str) -> str:
    """Return `params` for the file of the parameters, and that of an axis without other words."""
    name = stem(PurePosixPath(path).name)
    endings = [name[mark.end() :] for mark in re.finditer(r"^|[ _-]", name)]
    axes = [each for each in endings if is_axis(each) and (each == name or not find_unit(each))]
    return axes[0] if axes else "params" if _DESIGNS.search(name) else name


def read_parts(members: Members, findings: Findings) -> Arrays | None:
    """Return the files as named arrays, if one alone is that of the parameters or of the axis."""
    answers = findings.answers
    names = {path: _name(path) for path in members if not _NO_DATA.search(path)}
    if named := [path for path in names if PurePosixPath(path).name in answers.parameters]:
        names = {
            k: "params" if k in named else stem(k) if v == "params" else v for k, v in names.items()
        }
        rest = tuple(name for name in answers.parameters if name != PurePosixPath(named[0]).name)
        findings.answers = answers.model_copy(update={"parameters": rest})
    count = [*names.values()].count("params") or sum(map(is_axis, names.values()))
    if count != 1 or not 1 < len(names) <= MAX_PARTS:
        return None
    findings.leave_out(sorted(members.keys() - names), "as no data")
    arrays: Arrays = {}
    for path, name in sorted(names.items(), key=lambda item: item[1] != "params"):
        with limits.in_file(path):
            if (found := read_arrays(members[path], name)) is None:
                tables = read_tables(members[path], limits.MAX_BYTES, findings)
                if (name == "params" or is_axis(name)) and _is_spectrum(tables[0]):
                    return None
                found = _table_arrays(tables, name, arrays, findings)
            elif len(found) == 1 and (name == "params" or is_axis(name)):
                found = dict(zip([name], found.values(), strict=True))
        for key in found.keys() & arrays.keys():
            if not np.array_equal(arrays[key], found[key]):
                raise InvalidInputError(f"The files differ in their {limits.listed([key])}.")
        arrays |= found
        limits.check_count(sum(each.size for each in arrays.values()), limits.MAX_VALUES, "values")
    return {name: each for name, each in arrays.items() if name != "run numbers"}


def _is_spectrum(table: Table) -> bool:
    """A whole spectrum may be named as a part is, such as `R_vs_wavelength.txt`."""
    has_axis = any(axis_heading(each) is not None for each in table.headings)
    return has_axis and any(read_meaning(each).is_optical for each in table.headings)


def _table_arrays(tables: list[Table], name: str, known: Arrays, findings: Findings) -> Arrays:
    table, conditions = without_words(tables[0], findings)
    if len(tables) > 1 or "" not in conditions or not table.columns:
        raise InvalidInputError("Beside other files, it must be one table with a row for each run.")
    arrays: Arrays = {}
    heading, is_headed = table.headings[0], any(table.headings)
    has_axis = name != "params" and is_axis(heading)
    if (
        is_headed
        and len(table.columns) > 1
        and (has_axis or is_numbering(heading, table.columns[0]))
    ):
        findings.leave_out([] if has_axis else [heading], NUMBERING)
        arrays[heading if has_axis else "run numbers"] = table.columns[0]
        table = table.with_columns(range(1, len(table.columns)))
    matrix = np.column_stack(table.columns)
    matrix = matrix if is_headed else without_counted_header(matrix)
    if name == "params":
        is_named = is_headed and table.headings[0] != "0"
        return arrays | {name: matrix} | ({"names": np.array(table.headings)} if is_named else {})
    if is_axis(name):
        if 1 not in matrix.shape or (has_axis and arrays):
            raise InvalidInputError("By its name it is the axis. Give only that, or rename it.")
        return {table.headings[0] if axis_heading(table.headings[0]) else name: matrix}
    runs = set(known.get("params", matrix).shape)
    for each in (matrix, matrix.T) if not is_headed and not runs & set(matrix.shape) else ():
        if len(each) - 1 in runs and is_monotonic(each[0].real):
            findings.warn(f"{limits.listed([name])} has one row more, which is read as the axis.")
            return {"axis": each[0], name: each[1:]}
    if not runs & set(matrix.shape[has_axis:]):
        raise InvalidInputError(
            f"It has shape {matrix.shape}, and the parameters {known['params'].shape}. "
            "Give a row for each run in both. If each run has a file, the parameters must say "
            "which file each row is for, in a column of names or a column `run` of their numbers."
        )
    points = {} if has_axis else find_points(table)
    if not points or points[min(points)].is_numbered:
        return arrays | {name: matrix}
    curves = read_wide(table, points, findings)
    findings.leave_out((name for name, _ in curves[0].parameters), "as no points of the axis")
    if any(not np.array_equal(each.axis, curves[0].axis) for each in curves):
        raise InvalidInputError("Its responses have different points. Give each the same.")
    arrays[f"axis ({curves[0].axis_unit})"] = curves[0].axis
    return arrays | {titled(each, name).label or name: each.values for each in curves}
