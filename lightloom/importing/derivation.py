"""Derive a problem from a user's sweep."""

import itertools
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from lightloom.design.region import Region
from lightloom.importing.contract.uploads import DatasetForm
from lightloom.importing.links import find_links
from lightloom.importing.readers.spelling.headings import find_named, unknown_name
from lightloom.importing.sweeps import samples_of, without_repeats
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.parameters import Constraint, Parameter
from lightloom.problems.problems import (
    MAX_PARAMETERS,
    MAX_VALUES,
    SpectralProblem,
    named_by_content,
)
from lightloom.problems.sweeps import Sweep
from lightloom.problems.values import Floats, parse

FEWEST_RUNS, MOST_SCALE_RATIO = 4, 30
SPACINGS, MOST_ROOM = 4, 0.1  # How far a bound may lie beyond scattered runs, and of their range.
MAX_VARYING = 2 * MAX_PARAMETERS  # Some may follow from the others.


def derive_samples(
    sweep: Sweep, form: DatasetForm, earlier: Samples | None = None
) -> tuple[Samples, Sweep]:
    """Return the samples, and the sweep with what was dropped. It may extend `earlier` ones."""
    sweep = _thinned(without_repeats(sweep))
    _check_scales(sweep)
    if len(sweep.designs) < FEWEST_RUNS:
        raise InvalidInputError(
            f"A dataset needs {FEWEST_RUNS} distinct runs, and this has {len(sweep.designs)}. "
            "To design for one spectrum, send it to /v1/designs/file.",
            "file",
        )
    _check_columns(sweep)
    kept_free = {*_named(form.free, sweep), *(earlier.problem.names if earlier else ())}
    parameters, links = find_links(sweep.names, sweep.units, sweep.designs, kept_free)
    if not parameters:
        raise InvalidInputError("No parameter varies. Add a column for each that does.", "file")
    quantities = list(sweep.quantities.values())
    draft = parse(
        SpectralProblem,
        {
            "id": "",
            "parameters": parameters,
            "links": links,
            "axis": sweep.axis.tolist(),
            "axis_unit": sweep.axis_unit,
            "quantity": sweep.quantity,
            "quantities": quantities if len(set(quantities)) > 1 else None,
            "responses": list(sweep.responses) if len(sweep.responses) > 1 else [],
        },
    )
    problem = named_by_content(_limited(draft, sweep, form, earlier))
    designs = sweep.designs[:, [sweep.names.index(name) for name in problem.names]]
    region = Region(problem.parameters, problem.constraints)
    if not region.contains(region.scale(designs)).any():
        raise InvalidInputError("No run obeys the `bounds` and `constraints`. Check their units.")
    notes = [
        f"In every run {link}. Designs will keep to that, unless `free` names it."
        for link in links
        if link.weights
    ]
    return samples_of(problem, designs, sweep), replace(sweep, warnings=sweep.warnings + notes)


def _named(names: tuple[str, ...], sweep: Sweep) -> list[str]:
    headings = [f"{name} ({unit})" for name, unit in zip(sweep.names, sweep.units, strict=True)]
    for name in names:
        if not find_named([name], headings):
            raise unknown_name(name, sweep.names, "free")
    return [sweep.names[place] for place in find_named(names, headings)]


def _swept_range(column: Floats) -> tuple[float, float]:
    """Return the range of a grid, or that from which scattered values were probably drawn.

    Random values stop short of their limits by about their mean spacing, and users choose round
    limits. So each bound is the roundest number within a few spacings beyond the values.
    """
    levels = np.unique(column)
    steps = np.diff(levels)
    if len(levels) <= math.sqrt(len(column)) + 1 or np.ptp(steps) < 0.01 * steps.mean():
        return levels[0], levels[-1]
    room = min(SPACINGS * steps.mean(), MOST_ROOM * np.ptp(levels))
    return 0 - _roundest(-levels[0], room), _roundest(levels[-1], room)


def _roundest(least: float, room: float) -> float:
    top = math.ceil(math.log10(abs(least) + room))
    steps = (digit * 10.0**power for power in itertools.count(top, -1) for digit in (1, 0.5))
    found = (float(f"{math.ceil(least / step - 1e-9) * step:.12g}") for step in steps)
    return max(least, next(each for each in found if each <= least + room))


def _limited(
    draft: SpectralProblem, sweep: Sweep, form: DatasetForm, earlier: Samples | None
) -> SpectralProblem:
    """Add the user's limits. An earlier problem's stay, except bounds that new runs go beyond."""
    columns = dict(zip(sweep.names, sweep.designs.T, strict=True))
    bounds = {name: _swept_range(columns[name]) for name in draft.names}
    constraints = form.constraints
    if earlier and isinstance(known := earlier.problem, SpectralProblem):
        constraints = list(known.constraints) if constraints is None else constraints
        for each, runs in zip(known.parameters, earlier.designs.T, strict=True):
            (low, high), column = bounds[each.name], columns[each.name]
            bounds[each.name] = (
                low if column.min() < each.low <= runs.min() else each.low,
                high if column.max() > each.high >= runs.max() else each.high,
            )
    with located("bounds"):
        draft.check_names(form.bounds or {})
        bounds |= form.bounds or {}
        parameters = [
            parse(Parameter, dict(each, low=bounds[each.name][0], high=bounds[each.name][1]))
            for each in draft.parameters
        ]
    with located("constraints"):
        rules = [_of_free_parameters(draft, rule) for rule in constraints or ()]
        return parse(SpectralProblem, dict(draft, parameters=parameters, constraints=rules))


def _of_free_parameters(problem: SpectralProblem, rule: Constraint) -> Constraint:
    """Put each constant, and each column that is a sum of parameters, in terms of those."""
    weights, minimum = defaultdict(float, rule.weights), rule.minimum
    for link in problem.links:
        if link.name in weights and not (link.curve or link.is_product):
            factor = weights.pop(link.name)
            minimum -= factor * link.offset
            for name, weight in link.weights.items():
                weights[name] += factor * weight
    problem.check_names(weights)
    return parse(Constraint, {"weights": weights, "minimum": minimum})


def _check_columns(sweep: Sweep) -> None:
    """Each column that varies is compared with all the others, and may become a parameter."""
    low, high = sweep.designs.min(0), sweep.designs.max(0)
    varying = np.flatnonzero(low < high)
    if len(varying) > MAX_VARYING:
        raise InvalidInputError(
            f"{len(varying)} of its columns vary, and the limit is {MAX_VARYING}. "
            "Name those to keep.",
            "parameters",
        )
    for at in varying:
        with located("file", f"parameter {at + 1}"):
            named = {"name": sweep.names[at], "unit": sweep.units[at]}
            parse(Parameter, named | {"low": low[at], "high": high[at]})


def _check_scales(sweep: Sweep) -> None:
    sizes = [
        np.abs(values).max()
        for name, values in sweep.responses.items()
        if sweep.quantities[name] == "other"
    ]
    if sizes and max(sizes) > MOST_SCALE_RATIO * min(sizes):
        raise InvalidInputError(
            "The responses differ too much in size to be learnt together. Upload each by itself.",
            "columns",
        )


def _thinned(sweep: Sweep) -> Sweep:
    if (most := MAX_VALUES // len(sweep.responses)) >= len(sweep.axis):
        return sweep
    if most < 2:
        raise InvalidInputError("It has too many responses. Choose some with `columns`.", "file")
    picks = np.linspace(0, len(sweep.axis) - 1, most).round().astype(int)
    note = (
        f"The limit is {MAX_VALUES:,} values, so {most} of its {len(sweep.axis)} points are kept."
    )
    responses = {name: values[:, picks] for name, values in sweep.responses.items()}
    return replace(
        sweep, axis=sweep.axis[picks], responses=responses, warnings=[*sweep.warnings, note]
    )
