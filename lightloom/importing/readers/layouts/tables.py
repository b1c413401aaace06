"""Decide which way a table runs, and read it as curves."""

from dataclasses import replace

import numpy as np

from lightloom.importing.readers.curves import Curves, Findings, not_a_spectrum
from lightloom.importing.readers.layouts.conditions import without_words
from lightloom.importing.readers.layouts.instruments import described
from lightloom.importing.readers.layouts.long_tables import read_long
from lightloom.importing.readers.layouts.wide_tables import find_points, read_library, read_wide
from lightloom.importing.readers.limits import listed
from lightloom.importing.readers.numerics import is_monotonic
from lightloom.importing.readers.spelling.headings import (
    axis_heading,
    is_angle,
    is_axis,
    noted_parameters,
    split_heading,
    unknown_name,
)
from lightloom.importing.readers.spelling.meanings import in_unit, read_meaning, titled
from lightloom.importing.readers.tables.blocks import Table
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import find_unit, unit_name


def table_curves(tables: list[Table], findings: Findings) -> list[Curves]:
    curves: list[Curves] = []
    previous: tuple[str, ...] = ()
    unit = ""
    for table in described(tables, findings):
        noted, title, unit = noted_parameters(table.notes), table.title, table.y_unit or unit
        # A table with no header goes on from the one before, unless its title names a quantity.
        if not any(table.headings) and len(table.columns) == len(previous):
            kept = 1 if read_meaning(title).quantity else len(previous)
            table = replace(table, headings=previous[:kept] + table.headings[kept:])
        previous = table.headings
        numbers, conditions = without_words(table, findings)
        for condition, rows in conditions.items():
            part = replace(numbers, columns=[column[rows] for column in numbers.columns])
            for each in _read(part, findings):
                label = in_unit(titled(each.label, title), unit)
                curves.append(
                    replace(each, label=label, condition=condition).with_parameters(noted)
                )
    return curves


def _read(table: Table, findings: Findings) -> list[Curves]:
    headings, answers = table.headings, findings.answers
    is_lone = len(headings) == 1 and not read_meaning(headings[0]).is_optical
    if not headings or (is_lone and (not table.is_narrow or is_axis(headings[0]))):
        raise InvalidInputError("It has no rows of numbers for a response. Export its values too.")
    if len(headings) == 1 or (not any(headings[1:]) and len(table.columns[0]) == 1):
        values = np.concatenate(table.columns)[None]
        axis = findings.missing_axis(values.size)
        return [Curves(headings[0] * (len(headings) == 1), axis, "", values, (), np.empty((1, 0)))]
    if name := answers.axis_column:
        if not (axes := table.find([name])):
            raise unknown_name(name, headings, "axis_column")
        return read_long(table, axes, findings)
    named = table.find(answers.parameters + answers.conditions)
    spectral = [at for at, heading in enumerate(headings) if axis_heading(heading) is not None]
    axes = [place for place in spectral if _varies(table, place)]
    points = find_points(table) if len(headings) > 2 or not axes else {}
    is_placed = len(points) > 2 and not any(
        point.is_numbered or unit_name(point.unit) == "deg" for point in points.values()
    )
    if axes and (
        not is_placed
        or (len(points) == len(headings) - 1 and is_monotonic(table.columns[axes[0]].real))
    ):
        return read_long(table, axes, findings)
    if points:
        return read_wide(table, points, findings)
    if answers.axis_start is not None and answers.axis_stop in (None, answers.axis_start):
        return read_library(table, [], findings)
    angles = [at for at, heading in enumerate(headings) if is_angle(heading) and at not in named]
    if angles := [place for place in angles if _varies(table, place)]:
        return read_long(table, angles[:1], findings)
    name, unit = split_heading(headings[0])
    is_ordered = is_monotonic(table.columns[0].real)
    if not name and (is_ordered or len(headings) == 2):
        return read_long(table, [0], findings)
    if not any(headings):
        raise InvalidInputError(
            f"Its {len(headings)} columns have no header. Add one, or give the axis's column "
            "number in `axis_column`."
        )
    is_pair = len(headings) == 2 and is_ordered
    if is_pair and not spectral and (not unit or (find_unit(unit) and answers.axis_unit)):
        if answers.axis_unit:
            findings.warn(f"{listed(headings)} is read as a header, and the first as the axis.")
        else:
            findings.ask_unit(f"If {listed(headings[:1])} is the axis, in which unit?")
        return read_long(table, [0], findings)
    if spectral or answers.columns or any(read_meaning(each).is_optical for each in headings):
        return read_library(table, spectral, findings)
    raise not_a_spectrum(f"none of {listed(headings)} is an axis")


def _varies(table: Table, place: int) -> bool:
    column = table.columns[place].real
    return len(column) == 1 or bool(np.fmin.reduce(column) < np.fmax.reduce(column))
