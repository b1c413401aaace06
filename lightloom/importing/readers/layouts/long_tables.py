"""Tables with a row for each point: a spectrum, spectra side by side, or a whole sweep."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightloom.importing.readers.curves import NOT_CHOSEN, NUMBERING, Curves, Findings, Named
from lightloom.importing.readers.layouts.masks import bad_places, is_mask, masked
from lightloom.importing.readers.limits import MAX_PARAMETERS, MAX_RESPONSES, check_count
from lightloom.importing.readers.numerics import first_rows, is_monotonic, number_alike
from lightloom.importing.readers.spelling.headings import (
    assignments,
    axis_heading,
    is_numbering,
    split_heading,
    unique_labels,
)
from lightloom.importing.readers.spelling.meanings import bare_label, may_be_size, read_meaning
from lightloom.importing.readers.spelling.numbers import read_number
from lightloom.importing.readers.tables.blocks import Table
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats, Indices

# A parameter's values each come with at least this share of the axis.
_PARAMETER_FILL = 0.75
# Runs share one axis if they fill this much of it. Their gaps are then failed points.
_SHARED_FILL = 0.85
# Above this share, rows that repeat a point are not a few reruns but an unseen parameter.
_MOST_REPEATS = 0.1
_Label = tuple[str, tuple[tuple[Named, float], ...]]


def read_long(table: Table, axes: list[int], findings: Findings) -> list[Curves]:
    """`axes` are the columns that could be the axis."""
    width = len(table.columns)
    if len(own := _own_axes(table, axes)) > 1:
        is_after = own[-1] == width - 1 and own[0] > 0  # Each axis follows its values.
        edges = [0, *(axis + 1 for axis in own)] if is_after else [*own, width]
        return [
            replace(curves, sample=" ".join(filter(None, table.groups[start:stop])))
            for axis, start, stop in zip(own, edges, edges[1:], strict=False)
            for others in [sorted({*range(edges[0]), *range(start, stop)} - {axis})]
            for curves in _read(table, axis, others, findings)
        ]
    if len(axes) > 1:  # Drop the columns that only say the axis again, as COMSOL's do.
        counts = {each: _count([table.columns[each]]) for each in axes}
        axis = max(axes, key=counts.__getitem__)
        axes = [axis] + [
            each
            for each in axes
            if _count([table.columns[each], table.columns[axis]]) < 1.5 * counts[each]
        ]
    findings.leave_out((table.name(at) for at in axes if at != axes[0]), "as the axis again")
    return _read(table, axes[0], sorted(set(range(width)) - set(axes)), findings)


def _own_axes(table: Table, axes: list[int]) -> list[int]:
    """Spectra side by side each have an axis: under the same heading, or between two responses."""
    names = [re.sub(r"\.\d+$", "", each) for each in table.headings]  # As pandas numbers them.
    optical = [read_meaning(bare_label(each)).is_optical for each in names if axes[1:]]
    return axes[:1] + [
        axis
        for before, axis in pairwise(axes)
        if names[axis] == names[axes[0]] or (any(optical[before:axis]) and any(optical[axis:]))
    ]


def _count(columns: list[NDArray[Any]]) -> int:
    return int(number_alike((column.real for column in columns), len(columns[0])).max()) + 1


def _read(table: Table, axis_column: int, others: list[int], findings: Findings) -> list[Curves]:
    headings, columns, axis = table.headings, table.columns, table.columns[axis_column].real
    unit = axis_heading(headings[axis_column]) or split_heading(headings[axis_column])[1]
    is_one_run = is_monotonic(axis) and bool(np.isfinite(axis).all())
    masks = [each for each in others if is_mask(headings[each], columns[each])]
    others = sorted(set(others) - set(masks))
    points = np.arange(len(axis)) if is_one_run else number_alike([axis], len(axis))
    splitting, responses = _roles(table, others, axis, points, findings)
    named = tuple(split_heading(table.name(each)) for each in splitting)

    if is_one_run and not splitting:
        parts = [(axis, np.arange(len(axis))[None], np.zeros(1, np.intp))]
    else:
        keys = [columns[each].real for each in splitting]
        parts = list(_runs(axis, points, keys, [columns[each] for each in responses], findings))
    curves = []
    for (label, shared), response in _labels(table, responses, findings).items():
        for own_axis, rows, firsts in parts:
            designs = np.array([columns[each].real[firsts] for each in splitting]).T
            values = _gathered(columns[response], rows)
            each = Curves(label, own_axis, unit, values, named, designs.reshape(len(firsts), -1))
            for mask in masks:
                each = masked(
                    each, bad_places(headings[mask], _gathered(columns[mask], rows), findings)
                )
            curves.append(each.with_parameters(dict(shared)))
    return curves


def _gathered(column: NDArray[Any], rows: Indices) -> NDArray[Any]:
    values = column[rows]
    values[rows < 0] = np.nan
    return values


def _labels(table: Table, responses: list[int], findings: Findings) -> dict[_Label, int]:
    """Return each response's label, and the parameters in its heading."""
    labels: dict[_Label, int] = {}
    headings = unique_labels([table.headings[each] for each in responses], responses)
    for column, heading in zip(responses, headings, strict=True):
        values, rest = assignments(heading)
        if heading and len(responses) > 1 and (number := read_number(heading)):
            name = (*findings.answers.parameters, "parameter")[0]
            values, rest = {split_heading(f"{name} ({number.unit})"): number.value.real}, ""
        label, shared = bare_label(rest), tuple(values.items())
        if (label, shared) in labels:
            label = f"{label} column {column + 1}".strip()
        labels[label, shared] = column
    return labels


def _roles(
    table: Table, others: list[int], axis: Floats, points: Indices, findings: Findings
) -> tuple[list[int], list[int]]:
    """Return the columns that tell runs apart, and those that are responses."""
    if not others:
        raise InvalidInputError("It has an axis but no response. Export the values too.")
    answers, headings = findings.answers, table.headings
    names = [each for each in others if "=" not in headings[each]]
    count = sum(not headings[each] or not read_number(headings[each]) for each in names)
    check_count(count, MAX_PARAMETERS + MAX_RESPONSES, "parameters and responses")
    chosen = [each for each in table.find(answers.columns) if each in others]
    given = table.find(answers.parameters + answers.conditions)
    splitting = [
        each
        for each in others
        if each not in chosen
        and len(others) > 1
        and (each in given or _is_parameter(headings[each], table.columns[each], axis, points))
    ]
    responses = sorted(set(others) - set(splitting))
    if any(headings[each] for each in responses):
        counts = [at for at in responses if is_numbering(headings[at], table.columns[at])]
        findings.leave_out(map(table.name, counts), NUMBERING)
        responses = [each for each in responses if each not in counts] or responses
    unchosen = [at for at in responses if chosen and at not in chosen]
    findings.leave_out(map(table.name, unchosen), NOT_CHOSEN)
    check_count(len(splitting), MAX_PARAMETERS, "parameters")
    if not responses:
        return splitting[:-1], splitting[-1:]
    return splitting, chosen or responses


def _is_parameter(heading: str, column: NDArray[Any], axis: Floats, points: Indices) -> bool:
    meaning = read_meaning(bare_label(heading))
    is_power = meaning.is_optical
    is_letter = may_be_size(heading)
    is_complex = np.iscomplexobj(column) or meaning.part
    if is_complex or "=" in heading or (is_power and not is_letter):
        return False
    low, high = np.fmin.reduce(column), np.fmax.reduce(column)
    if low == high:  # T = 0 is a response, but t = 20 is a thickness.
        return not (is_letter and (low == 0 or (heading.isupper() and low <= 1)))
    # It changes only where the axis starts again, or else each value has most of the axis.
    changes, restarts = np.abs(np.diff(column)) > 1e-11 * np.abs(column[1:]), _restarts(axis)
    if 2 * restarts.sum() < len(axis) and changes.any() and restarts[changes].mean() > 0.9:
        return True
    is_filled = np.isfinite(column) & np.isfinite(axis)
    point_count = int(points.max()) + 1
    if len(np.unique(column)) * point_count > 4 * len(column):
        return False
    levels = number_alike([column], len(column))[is_filled]
    pairs = len(np.unique(levels * point_count + points[is_filled]))
    return pairs >= _PARAMETER_FILL * len(np.unique(levels)) * len(np.unique(points[is_filled]))


def _restarts(axis: Floats) -> NDArray[np.bool_]:
    steps = np.diff(axis)
    return ~(steps > 0) if (steps > 0).sum() >= (steps < 0).sum() else ~(steps < 0)


def _runs(
    axis: Floats,
    points: Indices,
    keys: list[Floats],
    responses: list[NDArray[Any]],
    findings: Findings,
) -> Iterator[tuple[Floats, Indices, Indices]]:
    """Yield an axis, the rows of its runs as (runs, points) with -1 for none, and one row a run."""
    is_placed = np.isfinite(axis)
    for key in keys:
        is_placed &= np.isfinite(key)
    rows = np.flatnonzero(is_placed)
    if not len(rows):
        raise InvalidInputError("Every row lacks a parameter or the axis. Check the export.")
    if len(rows) < len(axis):
        if lost := int(np.isfinite([each[~is_placed] for each in responses]).any(0).sum()):
            findings.warn(f"{lost} rows lack a parameter or the axis, and are left out.")
        axis, keys = axis[rows], [key[rows] for key in keys]
        points = number_alike([points[rows]], len(rows))
    runs, point_count = number_alike(keys, len(rows)), int(points.max()) + 1
    restarts = _restarts(axis)
    if not runs.any() and point_count < 0.7 * len(rows) and 2 * restarts.sum() < len(rows):
        runs = np.append(0, np.cumsum(restarts))  # Spectra stand one below another.
    firsts = first_rows(runs)
    if len(rows) >= _SHARED_FILL * len(firsts) * point_count:
        grid = np.full((len(firsts), point_count), -1)
        grid[runs, points] = rows
        if (grid >= 0).sum() < len(rows):
            _check_repeats(responses, grid[runs, points], rows, findings)
        yield axis[first_rows(points)], grid, rows[firsts]
        return
    if 2 * len(firsts) > len(rows):
        raise InvalidInputError(
            "Most runs have a single point. Name the responses in `columns`, "
            "so that none is taken for a parameter."
        )
    pairs = number_alike([runs, points], len(rows))
    _check_repeats(responses, rows[first_rows(pairs)][pairs], rows, findings)
    for own in np.split(np.argsort(runs, kind="stable"), np.cumsum(np.bincount(runs))[:-1]):
        yield axis[own], rows[own][None], rows[own[:1]]


def _check_repeats(
    responses: list[NDArray[Any]], kept: Indices, rows: Indices, findings: Findings
) -> None:
    """`kept` has the row that stands for each of the `rows`."""
    repeats = int((kept != rows).sum())
    differing = max(
        int((np.abs(each[kept] - each[rows]) > 1e-9 * np.abs(each[rows])).sum())
        for each in responses
    )
    if differing > max(1, _MOST_REPEATS * len(rows)):
        raise InvalidInputError(
            f"{differing} rows repeat another's parameters and point with a different value. "
            "Add the parameter that tells them apart as a column, and name it in "
            "`parameters` or `conditions`. If it is a scan up and back down, send one direction."
        )
    if repeats:
        findings.warn(
            f"{repeats} rows repeat a point, {differing} with another value. One of each is kept."
        )
