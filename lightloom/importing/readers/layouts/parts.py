"""A data set that keeps its parameters, spectra and axis in files or sheets of their own."""

import re
from collections.abc import Callable, Collection
from pathlib import PurePosixPath

import numpy as np

from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.array_files import Arrays
from lightloom.importing.readers.curves import NUMBERING, Findings
from lightloom.importing.readers.layouts.conditions import without_words
from lightloom.importing.readers.layouts.wide_tables import find_points, read_wide
from lightloom.importing.readers.numerics import is_monotonic, without_counted_header
from lightloom.importing.readers.spelling.headings import axis_heading, is_axis, is_numbering, stem
from lightloom.importing.readers.spelling.meanings import in_unit, read_meaning, titled
from lightloom.importing.readers.tables.blocks import Table
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import find_unit

MAX_PARTS = 16
_DESIGNS = re.compile(r"param|design|input|geometr|struct|dimension|sizes|^x(\b|_)|_in$", re.I)
_NO_DATA = re.compile(r"readme|licen[cs]e|\.(md|py|m|ipynb|png|jpg|pdf|json)$", re.I)
_NUMBERED = re.compile(r"(run|design|sample)?[ _]?\d+(?= \(|$)(?<!s\d\d)", re.I)
_LETTER = re.compile(r"(?<![^\W_])[Aart](?![^\W_])")


def _name(path: str, given: list[str]) -> str:
    """Return `params` for the file of the parameters, and that of an axis without other words."""
    name = stem(PurePosixPath(path).name)
    endings = [name[mark.end() :] for mark in re.finditer(r"^|[ _-]", name)]
    axes = [each for each in endings if is_axis(each) and (each == name or not find_unit(each))]
    if path in given if given else _DESIGNS.search(name) and not axes:
        return "params"
    # `a.csv` may as well be the first of a, b and c, so its letter must not pass for a quantity.
    return axes[0] if axes else f"file {name}" if _LETTER.search(name) else name


def read_parts(
    paths: Collection[str], read: Callable[[str], Arrays | list[Table]], findings: Findings
) -> Arrays | None:
    """Return the parts as named arrays, if one alone is that of the parameters or of the axis."""
    given = [path for path in paths if PurePosixPath(path).name in findings.answers.parameters]
    names = {path: _name(path, given) for path in paths if not _NO_DATA.search(path)}
    count = [*names.values()].count("params") or sum(map(is_axis, names.values()))
    if count != 1 or not 1 < len(names) <= MAX_PARTS:
        return None
    arrays: Arrays = {}
    for path, name in sorted(names.items(), key=lambda item: item[1] != "params"):
        with limits.in_file(path):
            if isinstance(found := read(path), list):
                if (name == "params" or is_axis(name)) and _is_spectrum(found[0], name):
                    return None
                found = _table_arrays(found, name, arrays, findings)
            elif len(found) == 1 and (name == "params" or is_axis(name) or "" in found):
                found = dict(zip([name], found.values(), strict=True))
        for key in found.keys() & arrays.keys():
            if not np.array_equal(arrays[key], found[key]):
                raise InvalidInputError(f"The files differ in their {limits.listed([key])}.")
        arrays |= found
        limits.check_count(sum(each.size for each in arrays.values()), limits.MAX_VALUES, "values")
    findings.leave_out(sorted({*paths} - {*names}), "as no data")
    files = {PurePosixPath(path).name for path in given}
    rest = tuple(name for name in findings.answers.parameters if name not in files)
    findings.answers = findings.answers.model_copy(update={"parameters": rest})
    return {name: each for name, each in arrays.items() if name != "run numbers"}


def _is_spectrum(table: Table, name: str) -> bool:
    """A whole spectrum or sweep may be named as a part is, such as `R_vs_wavelength.txt`."""
    first, *others = table.headings
    has_axis = any(axis_heading(each) is not None for each in table.headings)
    has_power = any(read_meaning(each).is_optical for each in others if each not in "art")
    is_wide = name == "params" and any(not x.is_numbered for x in find_points(table).values())
    return is_wide or (has_axis and has_power) or bool(others and is_axis(first) and is_axis(name))


def _table_arrays(tables: list[Table], name: str, known: Arrays, findings: Findings) -> Arrays:
    table, conditions = without_words(tables[0], findings)
    if len(tables) > 1 or "" not in conditions or not table.columns:
        raise InvalidInputError("Beside other files, it must be one table with a row for each run.")
    arrays: Arrays = {}
    heading, is_headed = table.headings[0], any(table.headings)
    has_axis = name != "params" and is_axis(heading)
    if is_headed and table.columns[1:] and (has_axis or is_numbering(heading, table.columns[0])):
        findings.leave_out([] if has_axis else [heading], NUMBERING)
        arrays[heading if has_axis else "run numbers"] = table.columns[0]
        table = table.with_columns(range(1, len(table.columns)))
    matrix = np.column_stack(table.columns)
    matrix = matrix if is_headed else without_counted_header(matrix)
    if name == "params":
        is_named = is_headed and table.headings[0] != "0"
        return arrays | {name: matrix} | ({"names": np.array(table.headings)} if is_named else {})
    if is_axis(name):
        if 1 not in matrix.shape:
            raise InvalidInputError("By its name it is the axis. Give only that, or rename it.")
        return {table.headings[0] if axis_heading(table.headings[0]) else name: matrix}
    name = in_unit(titled(table.title, name) or name, table.y_unit)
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
        return arrays | {in_unit(titled(_shared_label(table), name) or name, table.y_unit): matrix}
    curves = read_wide(table, points, findings)
    sizes = dict(zip(known.get("names", ()), known.get("params", matrix).T, strict=False))
    for heading, column in zip(table.headings, table.columns, strict=True):
        if not np.array_equal(sizes.get(heading, column), column, equal_nan=True):
            raise InvalidInputError(f"The parameters have another {limits.listed([heading])}.")
    findings.leave_out((name for name, _ in curves[0].parameters), "as no points of the axis")
    if any(not np.array_equal(each.axis, curves[0].axis) for each in curves):
        raise InvalidInputError("Its responses have different points. Give each the same.")
    arrays[f"axis ({curves[0].axis_unit})"] = curves[0].axis
    return arrays | {in_unit(titled(x.label, name) or name, table.y_unit): x.values for x in curves}


def _shared_label(table: Table) -> str:
    """Return what the headings of a matrix say beside their numbers, such as `R (%)`, or ""."""
    labels = {_NUMBERED.sub("", each).strip() for each in table.headings}
    if not any(x.is_optical or x.scale or x.polarization for x in map(read_meaning, labels)):
        return ""
    if len(labels) > 1:
        raise InvalidInputError(
            f"Its columns {limits.listed(sorted(labels))} hold different things. "
            "Give each response a file of its own, and head the runs with numbers."
        )
    return labels.pop()
