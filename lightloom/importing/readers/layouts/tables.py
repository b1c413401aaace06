"""Decide which way a table runs, and read it as curves."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lightloom.importing.readers.curves import Curves, Findings, not_a_spectrum
from lightloom.importing.readers.layouts.instruments import described
from lightloom.importing.readers.layouts.long_tables import read_long
from lightloom.importing.readers.layouts.wide_tables import find_points, read_wide
from lightloom.importing.readers.limits import listed
from lightloom.importing.readers.numerics import is_monotonic
from lightloom.importing.readers.spelling.headings import (
    axis_heading,
    find_named,
    noted_parameters,
    split_heading,
    unknown_name,
)
from lightloom.importing.readers.spelling.meanings import read_meaning, titled_quantity
from lightloom.importing.readers.spelling.units import ANGLES, axis_unit, folded
from lightloom.importing.readers.tables.blocks import Table
from lightloom.problems.errors import InvalidInputError


def table_curves(tables: list[Table], findings: Findings) -> list[Curves]:
    curves: list[Curves] = []
    previous = None
    for table in described(tables, findings):
        if previous and not any(table.headings) and len(table.columns) == len(previous.columns):
            table = replace(table, headings=previous.headings)
        previous = table
        if table.skipped:
            findings.warn(f"Text between the rows is left out: {listed(table.skipped, 3)}.")
        noted = noted_parameters(table.notes)
        title = next(filter(None, map(titled_quantity, reversed(table.notes))), "")
        for polarization, part in _by_polarization(_without_empty(table, findings), findings):
            curves += [
                _titled(each, title, polarization).with_parameters(noted)
                for each in _read(part, findings)
            ]
    return curves


def _titled(curves: Curves, title: str, polarization: str) -> Curves:
    meaning = read_meaning(curves.label)
    if title and not (meaning.polarization if title in ("TE", "TM") else meaning.quantity):
        curves = replace(curves, label=f"{title} {curves.label}".strip())
    return replace(curves, label=f"{polarization} {curves.label}") if polarization else curves


def _without_empty(table: Table, findings: Findings) -> Table:
    empty = [place for place, column in enumerate(table.columns) if np.isnan(column).all()]
    if not empty:
        return table
    if not table.polarizations or len(empty) > 1:
        names = listed(table.headings[place] for place in empty)
        findings.warn(f"Columns without numbers are left out: {names}.")
    return table.with_columns(sorted(set(range(len(table.columns))) - set(empty)))


def _by_polarization(table: Table, findings: Findings) -> Iterator[tuple[str, Table]]:
    """Split a table whose every row says TE or TM."""
    says = np.any([*table.polarizations.values()], 0)
    if len(table.polarizations) > 1 and 0.5 < says.mean() < 1:
        raise InvalidInputError(
            f"Row {says.argmin() + 1} of its numbers says neither TE nor TM. Correct it."
        )
    if not table.columns or not says.all():
        yield "", table
        return
    for name, rows in table.polarizations.items():
        columns = [column[rows] for column in table.columns]
        yield name, _without_empty(replace(table, columns=columns), findings)


def _read(table: Table, findings: Findings) -> list[Curves]:
    headings = table.headings
    if len(headings) < 2:
        raise InvalidInputError("It has numbers in only one column. Give an axis and a response.")
    if name := findings.answers.axis_column:
        if not (axes := find_named([name], headings)):
            raise unknown_name(name, headings, "axis_column")
        return read_long(table, axes, findings)
    axes = [
        place
        for place, heading in enumerate(headings)
        if axis_heading(heading) is not None and _varies(table, place)
    ]
    points = find_points(table) if len(headings) > 2 or not axes else {}
    is_placed = len(points) > 2 and not any(point.is_numbered for point in points.values())
    if axes and (
        not is_placed
        or (len(points) == len(headings) - 1 and is_monotonic(table.columns[axes[0]].real))
    ):
        return read_long(table, axes, findings)
    if points:
        return read_wide(table, points, findings)
    name, unit = map(folded, split_heading(headings[0]))
    if unit in ANGLES or name in ("theta", "phi", "angle"):
        raise not_a_spectrum(f"its first column, {listed(headings[:1])}, is an angle")
    if not name or (name == "x" and not unit and folded(headings[1]) in ("y", "r", "t", "a")):
        if len(headings) == 2 or is_monotonic(table.columns[0].real):
            return read_long(table, [0], findings)
        raise InvalidInputError(
            f"Its {len(headings)} columns have no header. Add one, or give the axis's column "
            "number in `axis_column`."
        )
    if any(axis_heading(heading) is not None for heading in headings):
        raise not_a_spectrum("it has only one wavelength or frequency")
    if len(headings) == 2 and is_monotonic(table.columns[0].real) and (not unit or axis_unit(unit)):
        first = listed(headings[:1])
        if findings.answers.axis_unit:
            findings.warn(f"The column under {first} is taken as the axis.")
        else:
            findings.ask("axis_unit", f"If {first} is a wavelength or a frequency, in which unit?")
        return read_long(table, [0], findings)
    raise not_a_spectrum(f"none of {listed(headings)} is a wavelength, a frequency or an energy")


def _varies(table: Table, place: int) -> bool:
    column = table.columns[place].real
    return len(column) == 1 or bool(np.nanmin(column) < np.nanmax(column))
