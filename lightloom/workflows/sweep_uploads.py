"""From a user's sweep to samples: of a problem derived from it, or of one that exists."""

from dataclasses import replace

import numpy as np

from lightloom.domain.datasets import Samples
from lightloom.domain.errors import InvalidInputError, located
from lightloom.domain.parameters import Parameter
from lightloom.domain.problems import LINK_TOLERANCE, MAX_VALUES, SpectralProblem, named_by_content
from lightloom.domain.sweeps import Dropped, Sweep
from lightloom.domain.units import NM_PER_UNIT, convert_axis
from lightloom.domain.uploads import DatasetForm
from lightloom.domain.values import Flags, Floats, parse
from lightloom.search.goal import Interpolation
from lightloom.search.links import find_links
from lightloom.search.region import Region

FEWEST_RUNS, RUNS_NAMED = 4, 20
SAME_PLACE = 1e-4  # Of the axis's values, as a file rounds them.


def derive_samples(
    sweep: Sweep, form: DatasetForm, known: SpectralProblem | None = None
) -> tuple[Samples, Sweep]:
    """Return the samples, and the sweep with what was dropped. A `known` problem's limits stay."""
    sweep = _thinned(_without_repeats(sweep))
    if len(sweep.designs) < FEWEST_RUNS:
        raise InvalidInputError(
            f"It has {len(sweep.designs)} distinct runs, and a dataset needs {FEWEST_RUNS}. "
            "To design for one spectrum, send it to /v1/designs/file.",
            "file",
        )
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
    problem = named_by_content(_limited(draft, form, known))
    designs = sweep.designs[:, [sweep.names.index(name) for name in problem.names]]
    if (
        not Region(problem.parameters, problem.constraints)
        .contains(_scaled(problem, designs))
        .any()
    ):
        raise InvalidInputError("No run obeys the `bounds` and `constraints`. Check their units.")
    notes = [f"In every run {link}. Designs will keep to that." for link in links if link.weights]
    return _samples(problem, designs, sweep), replace(sweep, warnings=sweep.warnings + notes)


def conform_samples(sweep: Sweep, problem: SpectralProblem) -> tuple[Samples, Sweep]:
    """Return the runs that are a problem's own, and the sweep with the others dropped."""
    sweep = in_terms_of(problem, _without_repeats(sweep))
    is_own = fits(problem, sweep)
    if not is_own.any():
        ranges = ", ".join(f"{each.name} from {each.range_text}" for each in problem.parameters)
        raise InvalidInputError(f"No run fits the problem, which has {ranges}.", "file")
    sweep = _keep(sweep, is_own, "It breaks the problem's bounds, constraints or fixed values.")
    box = Region(problem.parameters)
    designs = sweep.designs[:, : len(box.low)].clip(box.low, box.high)  # Round-off only.
    return _samples(problem, designs, sweep), sweep


def fits(problem: SpectralProblem, sweep: Sweep) -> Flags:
    """Say which runs of a sweep, already in a problem's terms, are designs of it."""
    count, region = len(problem.parameters), Region(problem.parameters, problem.constraints)
    points = _scaled(problem, sweep.designs[:, :count])
    is_own = (np.abs(region.project(points) - points) < 1e-6).all(1)
    expected = _whole_table(problem, sweep.designs[:, :count])
    return np.asarray(is_own & np.isclose(sweep.designs, expected, LINK_TOLERANCE, 0).all(1))


def in_terms_of(problem: SpectralProblem, sweep: Sweep) -> Sweep:
    """Return a sweep with a problem's columns, units, axis and responses, in its order."""
    if sweep.quantity != problem.quantity:
        raise InvalidInputError(
            f"The file gives {sweep.quantity}, but the problem is of {problem.quantity}. "
            "Set `quantity`, and say what the other of R and T is.",
            "file",
        )
    given = {name.casefold(): at for at, name in enumerate(sweep.names)}
    given |= {name: at for at, name in enumerate(sweep.names)}
    places = {name: given.get(name, given.get(name.casefold())) for name in problem.units}
    if missing := [name for name in problem.names if places[name] is None]:
        raise InvalidInputError(
            f"It lacks {missing[0]!r}. Give {', '.join(problem.names)}.", "file"
        )
    for at in sorted(set(range(len(sweep.names))) - set(places.values())):
        if np.ptp(sweep.designs[:, at]):
            raise InvalidInputError(
                f"{sweep.names[at]!r} varies, but the problem has no such parameter. Leave it out "
                "with `parameters`, or upload the file as a problem of its own.",
                "file",
            )
    columns = {
        name: sweep.designs[:, at] * _factor(name, sweep.units[at], problem.units[name])
        for name, at in places.items()
        if at is not None
    }
    designs = _whole_table(problem, np.stack([columns[name] for name in problem.names], 1))
    for at, name in enumerate(problem.units):
        designs[:, at] = columns.get(name, designs[:, at])
    axis, wanted = (
        convert_axis(sweep.axis, sweep.axis_unit, problem.axis_unit),
        np.array(problem.axis),
    )
    if axis.min() > wanted.min() * (1 + SAME_PLACE) or axis.max() < wanted.max() * (1 - SAME_PLACE):
        raise InvalidInputError(
            f"Its axis runs from {axis.min():g} to {axis.max():g} {problem.axis_unit}, but must "
            f"cover {wanted.min():g} to {wanted.max():g}. Upload it as a problem of its own.",
            "file",
        )
    names = problem.responses or list(sweep.responses)[:1]
    if set(names) != sweep.responses.keys():
        needed = " and ".join(problem.responses) or "one response"
        raise InvalidInputError(f"It has {', '.join(sweep.responses)}. Give {needed}.", "file")
    at_axis = Interpolation.between(axis, wanted)
    responses = {name: at_axis(sweep.responses[name]) for name in names}
    return replace(
        _as_sweep(problem, designs, responses), dropped=sweep.dropped, warnings=sweep.warnings
    )


def joined(samples: Samples, problem: SpectralProblem, more: Sweep) -> Sweep:
    """Return a dataset's rows followed by a sweep's, which is in the same problem's terms."""
    known = np.split(samples.responses, len(more.responses), axis=1)
    responses = {
        name: np.concatenate([old, new])
        for old, (name, new) in zip(known, more.responses.items(), strict=True)
    }
    designs = np.concatenate([_whole_table(problem, samples.designs), more.designs])
    return replace(more, designs=designs, responses=responses)


def _as_sweep(problem: SpectralProblem, designs: Floats, responses: dict[str, Floats]) -> Sweep:
    columns, axis = problem.units, np.array(problem.axis)
    facts = (axis, problem.axis_unit, problem.quantity)
    return Sweep(tuple(columns), tuple(columns.values()), designs, *facts, responses)


def _whole_table(problem: SpectralProblem, designs: Floats) -> Floats:
    named = dict(zip(problem.names, designs.T, strict=True))
    linked = (np.broadcast_to(link.value(named), len(designs)) for link in problem.links)
    return np.column_stack([designs, *linked])


def _scaled(problem: SpectralProblem, designs: Floats) -> Floats:
    return Region(problem.parameters).scale(designs)


def _factor(name: str, unit: str, wanted: str) -> float:
    """A column with no unit is taken to be in the problem's."""
    unit, wanted = (each.replace("µ", "u").replace("μ", "u") for each in (unit, wanted))
    if not unit or not wanted or unit == wanted:
        return 1
    if {unit, wanted} <= NM_PER_UNIT.keys():
        return NM_PER_UNIT[unit] / NM_PER_UNIT[wanted]
    raise InvalidInputError(f"{name!r} is in {unit}, but must be in {wanted}. Convert it.", "file")


def _limited(
    draft: SpectralProblem, form: DatasetForm, known: SpectralProblem | None
) -> SpectralProblem:
    bounds = {each.name: (each.low, each.high) for each in draft.parameters}
    for each in known.parameters if known else ():
        if each.name in bounds:
            bounds[each.name] = (
                min(each.low, bounds[each.name][0]),
                max(each.high, bounds[each.name][1]),
            )
    with located("bounds"):
        draft.check_names(form.bounds or {})
        bounds |= form.bounds or {}
        parameters = [
            parse(
                Parameter, dict(each) | dict(zip(("low", "high"), bounds[each.name], strict=True))
            )
            for each in draft.parameters
        ]
    constraints = known.constraints if known and form.constraints is None else form.constraints
    with located("constraints"):
        draft.check_names([name for rule in constraints or () for name in rule.weights])
        return parse(
            SpectralProblem,
            dict(draft) | {"parameters": parameters, "constraints": constraints or ()},
        )


def _samples(problem: SpectralProblem, designs: Floats, sweep: Sweep) -> Samples:
    values = np.concatenate(list(sweep.responses.values()), axis=1, dtype=np.float32)
    if problem.quantity != "other":  # A solver's mesh can leave a fraction a little beyond them.
        values.clip(0, 1, out=values)
    return Samples(problem, designs, values)


def _without_repeats(sweep: Sweep) -> Sweep:
    _, first, group = np.unique(sweep.designs, axis=0, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(first[group] != np.arange(len(group)))
    for values in sweep.responses.values():
        if np.abs(values[repeats] - values[first[group[repeats]]]).max(initial=0) > 0.05 * np.ptp(
            values
        ):
            raise InvalidInputError(
                "Some runs have the same parameters and different spectra. Add a column for what "
                "differs between them.",
                "file",
            )
    return _keep(sweep, first[group] == np.arange(len(group)), "It repeats an earlier run.")


def _keep(sweep: Sweep, is_kept: Flags, reason: str) -> Sweep:
    if is_kept.all():
        return sweep
    rows = np.flatnonzero(~is_kept)
    # Earlier drops have moved the rows, so their numbers would no longer be the file's.
    lost = Dropped(
        reason=reason, count=len(rows), runs=() if sweep.dropped else rows[:RUNS_NAMED].tolist()
    )
    responses = {name: values[is_kept] for name, values in sweep.responses.items()}
    return replace(
        sweep, designs=sweep.designs[is_kept], responses=responses, dropped=[*sweep.dropped, lost]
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
