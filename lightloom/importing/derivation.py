"""Derive a problem from a user's sweep."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from lightloom.design.region import Region
from lightloom.importing.contract.uploads import DatasetForm
from lightloom.importing.links import find_links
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
from lightloom.problems.values import parse

FEWEST_RUNS, MOST_SCALE_RATIO = 4, 30
MAX_VARYING = 2 * MAX_PARAMETERS  # Some may follow from the others.


def derive_samples(
    sweep: Sweep, form: DatasetForm, earlier: Samples | None = None
) -> tuple[Samples, Sweep]:
    """Return the samples, and the sweep with what was dropped. It may extend `earlier` ones."""
    sweep = _thinned(without_repeats(_without_numbering(sweep)))
    _check_scales(sweep)
    if len(sweep.designs) < FEWEST_RUNS:
        raise InvalidInputError(
            f"A dataset needs {FEWEST_RUNS} distinct runs, and this has {len(sweep.designs)}. "
            "To design for one spectrum, send it to /v1/designs/file.",
            "file",
        )
    _check_columns(sweep)
    parameters, links = find_links(sweep.names, sweep.units, sweep.designs)
    if not parameters:
        raise InvalidInputError("No parameter varies. Add a column for each that does.", "file")
    draft = parse(
        SpectralProblem,
        {
            "id": "",
            "parameters": parameters,
            "links": links,
            "axis": sweep.axis.tolist(),
            "axis_unit": sweep.axis_unit,
            "quantity": sweep.quantity,
            "responses": list(sweep.responses) if len(sweep.responses) > 1 else [],
        },
    )
    problem = named_by_content(_limited(draft, form, earlier))
    designs = sweep.designs[:, [sweep.names.index(name) for name in problem.names]]
    region = Region(problem.parameters, problem.constraints)
    if not region.contains(region.scale(designs)).any():
        raise InvalidInputError("No run obeys the `bounds` and `constraints`. Check their units.")
    notes = [f"In every run {link}. Designs will keep to that." for link in links if link.weights]
    return samples_of(problem, designs, sweep), replace(sweep, warnings=sweep.warnings + notes)


def _limited(draft: SpectralProblem, form: DatasetForm, earlier: Samples | None) -> SpectralProblem:
    """Add the user's limits. An earlier problem's stay, except bounds that its runs had set."""
    bounds = {each.name: (each.low, each.high) for each in draft.parameters}
    constraints = form.constraints
    if earlier and isinstance(known := earlier.problem, SpectralProblem):
        constraints = list(known.constraints) if constraints is None else constraints
        for each, runs in zip(known.parameters, earlier.designs.T, strict=True):
            low, high = bounds.get(each.name, (each.low, each.high))
            bounds[each.name] = (
                each.low if each.low > runs.min() else min(each.low, low),
                each.high if each.high < runs.max() else max(each.high, high),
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


def _without_numbering(sweep: Sweep) -> Sweep:
    """A column such as `3D Run ID` only counts the runs."""
    kept = [
        at
        for at, (name, column) in enumerate(zip(sweep.names, sweep.designs.T, strict=True))
        if not re.search(r"(?i)(\b|_)(run|id|index|case)(\b|_)", name)
        or (column % 1).any()
        or len(np.unique(column)) < len(column)
    ]
    names, units = (tuple(each[at] for at in kept) for each in (sweep.names, sweep.units))
    return replace(sweep, names=names, units=units, designs=sweep.designs[:, kept])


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
    sizes = [np.abs(values).max() for values in sweep.responses.values()]
    if sweep.quantity == "other" and max(sizes) > MOST_SCALE_RATIO * min(sizes):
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
