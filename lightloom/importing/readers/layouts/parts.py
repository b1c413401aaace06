"""A data set that keeps its parameters, its spectra and its axis in files of their own."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np

from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.array_files import Arrays, read_arrays
from lightloom.importing.readers.containers.zips import Members
from lightloom.importing.readers.curves import NUMBERING, Findings
from lightloom.importing.readers.layouts.conditions import without_words
from lightloom.importing.readers.layouts.wide_tables import find_points
from lightloom.importing.readers.numerics import is_monotonic
from lightloom.importing.readers.spelling.headings import axis_heading, is_angle, is_numbering, stem
from lightloom.importing.readers.tables.blocks import Table
from lightloom.importing.readers.tables.scanner import read_tables
from lightloom.problems.errors import InvalidInputError

MAX_PARTS = 16
_DESIGNS = re.compile(r"param|design|input|geometr|struct|dimension|sizes|features|^x(\b|_)", re.I)


def _role(path: str) -> str:
    """Return `params` or the axis's heading for a file that is named so, or else nothing."""
    name = stem(PurePosixPath(path).name)
    endings = [name[mark.end() :] for mark in re.finditer(r"^|[ _-]", name)]
    axes = (
        each for each in endings[:-1] or endings if axis_heading(each) is not None or is_angle(each)
    )
    axis = next(axes, endings[-1] if axis_heading(endings[-1]) == "" else "")
    return axis or "params" * bool(_DESIGNS.search(name))


def read_parts(members: Members, findings: Findings) -> Arrays | None:
    """Return the files as named arrays, if one alone is named for the parameters or the axis."""
    roles = [_role(path) for path in members]
    is_apart = roles.count("params") == 1 or ("params" not in roles and sum(map(bool, roles)) == 1)
    if not is_apart or len(members) > MAX_PARTS:
        return None
    arrays: Arrays = {}
    for (path, file), role in sorted(
        zip(members.items(), roles, strict=True), key=lambda x: x[1] != "params"
    ):
        name = role or stem(PurePosixPath(path).name)
        if re.search(r"readme|licen[cs]e|\.(md|py|m|ipynb|png|jpg|pdf|json)$", path, re.I):
            findings.leave_out([path], "as no data")
            continue
        try:
            if (found := read_arrays(file, name)) is None:
                found = _table_arrays(
                    read_tables(file, limits.MAX_BYTES, findings), name, arrays, findings
                )
            elif len(found) == 1 and role:
                found = {role: next(iter(found.values()))}
        except InvalidInputError as error:
            raise InvalidInputError(f"{limits.listed([path])}: {error}", *error.location) from None
        for key, array in found.items():
            if (
                not np.array_equal(arrays.setdefault(key, array), array)
                and arrays[key] is not array
            ):
                what = "their runs' numbers" if key == "run" else limits.listed([key])
                raise InvalidInputError(f"The files differ in {what}. Make them agree.")
        limits.check_count(sum(each.size for each in arrays.values()), limits.MAX_VALUES, "values")
    arrays.pop("run", None)
    return arrays


def _table_arrays(tables: list[Table], name: str, known: Arrays, findings: Findings) -> Arrays:
    table, conditions = without_words(tables[0], findings)
    if len(tables) > 1 or "" not in conditions or not table.columns:
        raise InvalidInputError("Beside other files, it must be one table with a row for each run.")
    arrays: Arrays = {}
    heading, first = table.headings[0], table.columns[0]
    if len(table.columns) > 1 and any(table.headings):
        is_axis = name != "params" and (axis_heading(heading) is not None or is_angle(heading))
        if is_axis or is_numbering(heading, first):
            findings.leave_out([heading] * (not is_axis), NUMBERING)
            arrays[heading if is_axis else "run"] = first
            table = table.with_columns(range(1, len(table.columns)))
    matrix = np.column_stack(table.columns)
    if (
        not any(table.headings)
        and len(matrix[0]) > 1
        and np.array_equal(matrix[0], range(len(matrix[0])))
    ):
        matrix = matrix[1:]  # With no names, pandas heads its columns 0, 1, 2, ….
    if name == "params":
        names = {"names": np.array(table.headings)} if all(table.headings) else {}
        return arrays | names | {name: matrix}
    if _role(name):
        heading = table.headings[0]
        return {heading if axis_heading(heading) or is_angle(heading) else name: matrix}
    runs = known["params"].shape if "params" in known else matrix.shape
    if not any(table.headings) and not set(runs) & set(matrix.shape):
        # One row or column more than there are runs is the axis.
        matrix = matrix if len(matrix) - 1 in runs else matrix.T
        if len(matrix) - 1 in runs and is_monotonic(matrix[0].real):
            findings.warn(f"{limits.listed([name])} starts with its axis, from {matrix[0, 0]:g}.")
            return {"axis": matrix[0], name: matrix[1:]}
    if not set(runs) & set(matrix.shape) or (
        arrays.keys() - {"run"} and len(matrix[0]) not in runs
    ):
        raise InvalidInputError(
            f"It has shape {matrix.shape}, and the parameters {runs}. "
            "Give a row for each run in both. If each run has a file, the parameters must say "
            "which file each row is for, in a column of names or a column `run` of their numbers."
        )
    points, series = find_points(table), defaultdict(list)
    for column, point in points.items():
        series[point.label].append(column)
    if not points or points[min(points)].is_numbered or arrays.keys() - {"run"}:
        return arrays | {name: matrix}
    findings.leave_out(
        (h for at, h in enumerate(table.headings) if at not in points), "as no point"
    )
    axes = {tuple((points[at].place, points[at].unit) for at in own) for own in series.values()}
    if len(axes) > 1:
        raise InvalidInputError("Its responses have different points. Give each the same.")
    places, units = zip(*axes.pop(), strict=True)
    arrays[f"axis ({units[0]})"] = np.array(places)
    return arrays | {label or name: matrix[:, own] for label, own in series.items()}
