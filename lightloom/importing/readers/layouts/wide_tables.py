"""Tables with a row for each run, and a column for each point of each response."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lightloom.importing.readers.curves import NOT_CHOSEN, Curves, Findings, Named, not_a_spectrum
from lightloom.importing.readers.layouts.masks import bad_places, is_mask, masked
from lightloom.importing.readers.limits import listed
from lightloom.importing.readers.spelling.headings import (
    MAX_HEADING_CHARACTERS,
    assignments,
    axis_heading,
    is_index,
    split_heading,
    unique_labels,
)
from lightloom.importing.readers.spelling.meanings import (
    bare_label,
    is_stated,
    may_be_size,
    read_meaning,
)
from lightloom.importing.readers.spelling.numbers import NUMBER, folded, plain, read_number
from lightloom.importing.readers.tables.blocks import Table
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import find_unit, is_length, unit_name

# 400, 400 nm, TE 400 nm, A_400, R(400 nm), 400nm TE and 400 (%).
_POINT = re.compile(
    rf"(?P<before>.*?)(?:[ _@(\[]|at )*(?<![\d.,])(?P<place>{NUMBER.removeprefix('[-+]?')})"
    r"[ _]?[(\[]?(?P<unit>[cuμ]m-1|1/[cuμ]m|°|[^\W\d_]*)[)\]]?(?P<after>[ _]\D*|)",
    re.I,
)
_OWN_POINT = re.compile(rf"'?(.+) at ({NUMBER}) (\w+)")
# What a table of lightloom's candidates says of each.
_SCORE = re.compile(r"met|mse|max_error|pi|yield|reduced_chi2|margin \d.*|uncertainty of .*")
_STRAY_POINT = re.compile(r"nan|inf|n/a|#.+|(.* )?\d{3,}([.,]\d+)?( \w+)?", re.I)
_Series = tuple[str, str, tuple[tuple[Named, float], ...]]


class Point(NamedTuple):
    """A column's place on the axis. A numbered one, such as `y1`, only gives its order."""

    label: str
    place: float
    unit: str
    parameters: tuple[tuple[Named, float], ...] = ()
    is_numbered: bool = False


def find_points(table: Table) -> dict[int, Point]:
    """Return the columns that are points. `h1 (nm)` and `h2 (nm)` only look like them."""
    by_label: dict[str, dict[int, Point]] = defaultdict(dict)
    for column, heading in enumerate(table.headings):
        if point := _read_point(heading, table.decimal):
            by_label[folded(point.label)][column] = point
    series = [
        {column: point._replace(is_numbered=is_numbered) for column, point in points.items()}
        for points in by_label.values()
        for is_numbered in [_is_numbered(list(points.values()))]
        if len(_places(points.values())) > 1 + is_numbered
        or re.search(r"=| at ", table.headings[min(points)])
    ]

    def rank(points: dict[int, Point]) -> tuple[bool, bool]:
        first = points[min(points)]
        is_told = first.unit or not first.label or read_meaning(first.label).polarization
        return not first.is_numbered, bool(is_told and not first.is_numbered)

    best = max(series, key=lambda points: (rank(points), len(points)), default={})
    axis = _places(best.values())

    def belongs(points: dict[int, Point]) -> bool:
        meaning = read_meaning(points[min(points)].label)
        is_response = (meaning.quantity or meaning.polarization or meaning.part) and rank(points)[0]
        return bool(is_response) or _places(points.values()) == axis

    return dict(sorted(item for each in series if belongs(each) for item in each.items()))


def _places(points: Iterable[Point]) -> list[float]:
    return sorted({point.place for point in points})


def _is_numbered(points: list[Point]) -> bool:
    first, places = points[0], _places(points)
    meaning, unit = read_meaning(first.label), find_unit(first.unit)
    is_response = (
        not first.label or meaning.polarization or (len(first.label) > 1 and meaning.quantity)
    )
    if unit and unit.base == "deg":  # `R 1 deg` is a point, but `a1 (deg)` a parameter.
        is_response = is_response or first.label in ("R", "T", "A")
    is_frequency = unit and unit.base != "deg" and not is_length(first.unit)
    if first.parameters or is_frequency or (unit and is_response):
        return False
    is_counting = places[0] <= 1 and places == [places[0] + step for step in range(len(places))]
    return places[0].is_integer() and (is_counting or (not is_response and places[-1] < 10))


def _read_point(heading: str, decimal: str) -> Point | None:
    own_form = _OWN_POINT.fullmatch(heading[:MAX_HEADING_CHARACTERS])
    if own_form and is_stated(own_form[1]):
        return Point(own_form[1], float(own_form[2].replace(",", ".")), own_form[3])
    values, rest = assignments(heading[:MAX_HEADING_CHARACTERS])
    for (name, unit), place in values.items():
        if axis_heading(f"{name} ({unit})") is not None:
            others = tuple(item for item in values.items() if item[0] != (name, unit))
            return Point(bare_label(rest), place, unit, others)
    text = re.sub(r"(?<=\d)[ ,](?=\d{3}\.|\d{3},)|(?<=\d) (?=\d{3}\b)", "", plain(rest))
    if values or not (match := _POINT.fullmatch(text)):
        return None
    unit, after = match["unit"], match["after"]
    if unit and not find_unit(unit):
        unit, after = "", text[match.end("place") :]
    before, sign = match["before"], 1
    if unit_name(unit) == "deg" and before.endswith("-"):
        before, sign = re.sub(r"( at)?[ _]?-$", "", before), -1
    if (own := axis_heading(before)) is not None:
        before, unit = "", unit or own
    number = read_number(match["place"], decimal if "," in match["place"] else ".")
    place = number.value.real if number else np.nan
    label = bare_label(f"{before} {after.strip(' _')}")
    return Point(label, sign * place, unit) if before or not after or unit or "%" in after else None


def read_wide(table: Table, points: dict[int, Point], findings: Findings) -> list[Curves]:
    others = [column for column in range(len(table.columns)) if column not in points]
    names = {folded(split_heading(table.headings[column])[0]) for column in others}
    is_solution = any("@" in table.headings[column] for column in points)
    if is_solution and names & {"x", "r"} and len(table.columns[0]) > 1:
        raise not_a_spectrum("it is a field, with a row for each place in space")
    if "met" in names and "checked_by" in findings.left_out:
        scores = [each for each in others if _SCORE.fullmatch(table.headings[each])]
        findings.leave_out((table.headings[each] for each in scores), "as scores")
        others = [each for each in others if each not in scores]
    for column in others[1:] if others[:1] == [0] else others:
        if _STRAY_POINT.fullmatch(heading := table.headings[column]) or not heading:
            raise InvalidInputError(
                f"Column {column + 1} is headed {listed([heading])}, which names neither a "
                "parameter nor a point like the others. Correct the heading, or remove the column."
            )
    masks = [each for each in others if is_mask(table.headings[each], table.columns[each])]
    kept = _without_results(table, [x for x in others if x not in masks], min(points), findings)
    parameters = tuple(split_heading(table.headings[column]) for column in kept)
    designs = np.array([table.columns[each].real for each in kept]).T
    designs = designs.reshape(len(table.columns[0]), len(kept))
    curves = []
    for (label, unit, shared), columns in _series(table, points).items():
        axis = np.array([points[column].place for column in columns])
        if points[columns[0]].is_numbered:
            axis = findings.missing_axis(len(axis))
        elif len(set(axis)) < len(axis):
            raise InvalidInputError(
                "Several columns stand for the same point. "
                "Name each response in its headings, as in `TE 400 nm` and `TM 400 nm`."
            )
        values = np.stack([table.columns[column] for column in columns], axis=1)
        each = Curves(label, axis, unit, values, parameters, designs)
        for mask in masks:
            bad = bad_places(table.headings[mask], table.columns[mask], findings)
            each = masked(each, bad[:, None])
        curves.append(each.with_parameters(dict(shared)))
    return curves


def _without_results(table: Table, columns: list[int], start: int, findings: Findings) -> list[int]:
    """If parameters stand before the points' `start`, a column after it may be a result."""
    if all(at > start or is_index(table.headings[at]) for at in columns):
        return columns
    named = table.find(findings.answers.parameters + findings.answers.conditions)
    late = {at: table.headings[at] for at in columns if at > start and at not in named}
    results = {at: name for at, name in late.items() if not find_unit(split_heading(name)[1])}
    findings.leave_out(results.values(), "as after the points, and not named in `parameters`")
    if sizes := listed(name for at, name in late.items() if at not in results):
        findings.warn(f"Read as parameters, though after the points: {sizes}.")
    return [at for at in columns if at not in results]


def read_library(table: Table, axes: list[int], findings: Findings) -> list[Curves]:
    """Read a wide table of a single point, which any of the constant columns `axes` gives."""
    headings, answers = table.headings, findings.answers
    named = table.find(answers.parameters + answers.conditions)
    others = [column for column in range(len(headings)) if column not in axes]
    optical = [at for at in others if at not in named and _may_be_response(table, at)]
    # Beside a power, `t` is a thickness. With none, it may be one, and so may `amplitude`.
    letters = [at for at in optical if may_be_size(headings[at]) and headings[at].islower()]
    letters += [at for at in others if read_meaning(headings[at]).scale and at not in optical]
    optical = [at for at in optical if at not in letters]
    has_power = any(read_meaning(bare_label(headings[at])).part != "phase" for at in optical)
    # Among the parameters, `R` may be a radius.
    sizes = [at for at in others if at not in optical and at < max(optical, default=0)]
    radii = [at for at in optical if may_be_size(headings[at]) and at <= max(others[:1] + sizes)]
    responses = table.find(answers.columns)
    if not responses and (not optical or radii or (letters and not has_power)):
        choices = [headings[each] for each in others]
        findings.ask("columns", f"Which of {listed(choices)} are the responses to read?", choices)
    responses = responses or optical or others[-1:]
    # What follows the responses may be another result, unless it is a size.
    last = max(responses) if others and others[0] < min(responses) else len(headings)
    results = [at for at in others if at > last and not find_unit(split_heading(headings[at])[1])]
    results = [at for at in results if not is_mask(headings[at], table.columns[at])]
    rest = sorted({*optical, *results} - {*responses, *named, *radii})
    findings.leave_out((headings[at] for at in rest), f"{NOT_CHOSEN} or `parameters`")
    findings.leave_out((headings[at] for at in axes[1:]), "as the axis again")
    place = np.fmax.reduce(table.columns[axes[0]].real if axes else findings.missing_axis(1))
    unit = (axes and axis_heading(headings[axes[0]])) or ""
    labels = unique_labels([headings[at] for at in responses], responses)
    kept = [at for at in others if at not in (*responses, *rest)]
    points = {at: Point(bare_label(x), place, unit) for at, x in enumerate(labels, len(kept))}
    return read_wide(table.with_columns([*kept, *responses]), points, findings)


def _may_be_response(table: Table, column: int) -> bool:
    heading = table.headings[column]
    is_size = may_be_size(heading) and np.nanmedian(table.columns[column].real) > 2
    return read_meaning(bare_label(heading)).is_optical and not is_size


def _series(table: Table, points: dict[int, Point]) -> dict[_Series, list[int]]:
    series: dict[_Series, list[int]] = defaultdict(list)
    group = ""
    for column, point in points.items():
        group = (table.groups and table.groups[column]) or group
        meaning = read_meaning(bare_label(group))
        says_more = not meaning.detail and (meaning.quantity or meaning.polarization)
        label = f"{group} {point.label}".strip() if says_more else point.label
        series[label, point.unit, point.parameters].append(column)
    if len({(label, shared) for label, _, shared in series}) < len(series):
        raise InvalidInputError("The headings of its points mix units. Write them in one.")
    return series
