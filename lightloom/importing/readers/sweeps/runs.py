"""Match curves to runs by their parameters, so that one run's R and T come together."""

from dataclasses import dataclass

import numpy as np

from lightloom.importing.readers import limits
from lightloom.importing.readers.curves import NUMBERING, Curves, Findings
from lightloom.importing.readers.numerics import first_rows, number_alike, rounded
from lightloom.importing.readers.spelling.headings import find_named, is_numbering, unknown_name
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import unit_ratio
from lightloom.problems.values import Floats, Indices


@dataclass(frozen=True)
class Runs:
    """`designs` is (runs, parameters), with NaN for none. `numbers` has each curve's run."""

    names: list[str]
    units: list[str]
    designs: Floats
    numbers: list[Indices]


def match_runs(curves: list[Curves], findings: Findings) -> Runs:
    import pandas as pd

    units, table = _parameter_table(curves)
    counts = [len(each.values) for each in curves]
    samples, labels = (
        np.repeat(pd.factorize(np.array(texts, object))[0], counts)
        for texts in (
            [each.sample for each in curves],
            [f"{c.label}\n{c.condition}" for c in curves],
        )
    )
    alike = number_alike([*table.T, samples], len(table))
    # A design that was run twice stays two runs.
    repeats = pd.Series(alike).groupby([alike, labels]).cumcount().to_numpy()
    numbers = number_alike([alike, repeats], len(table))
    designs = table[first_rows(numbers)]
    short = rounded(designs, 9)
    designs = np.where(np.abs(short - designs) <= 2e-15 * np.abs(designs), short, designs)

    names = list(units)
    headings = [f"{name} ({unit})" if unit else name for name, unit in units.items()]
    chosen = [name for name in findings.answers.parameters if not name.isdecimal()]
    for name in chosen:
        if not find_named([name], headings):
            raise unknown_name(name, names, "parameters")
    named, kept = find_named([*chosen, *findings.answers.free], headings), []
    for place, (heading, column) in enumerate(zip(headings, designs.T, strict=True)):
        reasons = {
            "as not named in `parameters`": bool(chosen),
            NUMBERING: not heading or is_numbering(heading, column),
            "as most runs lack them": 2 * np.isfinite(column).sum() < len(column),
        }
        if place in named or not any(reasons.values()):
            kept.append(place)
        else:
            findings.leave_out([heading or "column 1"], max(reasons, key=reasons.__getitem__))
    return Runs(
        [names[place] for place in kept],
        [units[names[place]] for place in kept],
        designs[:, kept],
        np.split(numbers, np.cumsum(counts)[:-1]),
    )


def _parameter_table(curves: list[Curves]) -> tuple[dict[str, str], Floats]:
    """Return each parameter's unit, which is the first that it has, and a row for each curve."""
    kinds = dict.fromkeys(each.parameters for each in curves)
    units: dict[str, str] = {}
    for parameters in kinds:
        limits.check_count(len({*units, *dict(parameters)}), limits.MAX_PARAMETERS, "parameters")
        if len(dict(parameters)) < len(parameters):
            names = [name for name, _ in parameters]
            twice = limits.listed({name for name in names if names.count(name) > 1})
            raise InvalidInputError(f"Two parameters are both named {twice}. Rename one.")
        units |= {name: unit for name, unit in parameters if name not in units}
    places = {name: place for place, name in enumerate(units)}
    moves = {
        kind: (
            [places[name] for name, _ in kind],
            [_factor(*each, units[each[0]]) for each in kind],
        )
        for kind in kinds
    }
    rows = sum(len(each.values) for each in curves)
    limits.check_count(rows * len(units), limits.MAX_VALUES, "values")
    table, start = np.full((rows, len(units)), np.nan), 0
    for each in curves:
        columns, factors = moves[each.parameters]
        table[start : start + len(each.values), columns] = each.designs * factors
        start += len(each.values)
    return units, table


def _factor(name: str, unit: str, new_unit: str) -> float:
    if factor := unit == new_unit or unit_ratio(unit, new_unit):
        return float(factor)
    raise InvalidInputError(
        f"{limits.listed([name])} is in {unit or 'no unit'} in some runs, and in "
        f"{new_unit or 'no unit'} in others. Write it in one."
    )
