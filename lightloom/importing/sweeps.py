"""From a user's sweep to samples of a problem."""

from dataclasses import replace

import numpy as np

from lightloom.design.interpolation import Interpolation
from lightloom.design.region import Region
from lightloom.importing.readers import length_ratio
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.sweeps import Dropped, Sweep
from lightloom.problems.units import convert_axis
from lightloom.problems.values import Flags, Floats

AXIS_ROUNDING = 1e-4  # Of the axis's values, as a file rounds them.


def conform_samples(sweep: Sweep, problem: SpectralProblem) -> tuple[Samples, Sweep]:
    """Return the runs that are a problem's own, and the sweep with the others dropped."""
    sweep = without_repeats(in_terms_of(problem, sweep))
    is_own = _fits(problem, sweep)
    if not is_own.any():
        ranges = ", ".join(f"{each.name} from {each.range_text}" for each in problem.parameters)
        raise InvalidInputError(f"No run fits the problem, which has {ranges}.", "file")
    sweep = _keep(sweep, is_own, "It breaks the problem's bounds, constraints or fixed values.")
    box = Region(problem.parameters)
    designs = sweep.designs[:, : len(box.low)].clip(box.low, box.high)  # Round-off only.
    return samples_of(problem, designs, sweep), sweep


def _fits(problem: SpectralProblem, sweep: Sweep) -> Flags:
    """Say which runs of a sweep, already in a problem's terms, are designs of it."""
    count, region = len(problem.parameters), Region(problem.parameters, problem.constraints)
    points = region.scale(sweep.designs[:, :count])
    is_own = np.asarray((np.abs(region.project(points) - points) < 1e-6).all(1))
    expected = problem.whole_table(sweep.designs[:, :count])
    for at, link in enumerate(problem.links, start=count):
        is_own &= link.agrees(sweep.designs[:, at], expected[:, at])
    return is_own


def in_terms_of(problem: SpectralProblem, sweep: Sweep) -> Sweep:
    """Return a sweep with a problem's columns, units, axis and responses, in its order."""
    if sweep.quantity != problem.quantity:
        raise InvalidInputError(
            f"The file gives {sweep.quantity}, but the problem is of {problem.quantity}. "
            "Set `quantity`, and say what the other of R and T is.",
            "file",
        )
    designs = _designs_for(problem, sweep)
    at_axis, is_between = _onto_axis(problem, sweep)
    names = problem.responses or list(sweep.responses)[:1]
    if set(names) != sweep.responses.keys():
        needed = " and ".join(problem.responses) or "one response"
        raise InvalidInputError(f"It has {', '.join(sweep.responses)}. Give {needed}.", "file")
    notes = ["Its spectra were interpolated to the problem's axis."] * is_between
    responses = {name: at_axis(sweep.responses[name]) for name in names}
    return replace(
        _as_sweep(problem, designs, responses),
        dropped=sweep.dropped,
        warnings=sweep.warnings + notes,
    )


def _designs_for(problem: SpectralProblem, sweep: Sweep) -> Floats:
    """Return a column for each of a problem's parameters and links, in its units."""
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
    designs = problem.whole_table(np.stack([columns[name] for name in problem.names], 1))
    for at, name in enumerate(problem.units):
        designs[:, at] = columns.get(name, designs[:, at])
    return designs


def _onto_axis(problem: SpectralProblem, sweep: Sweep) -> tuple[Interpolation, bool]:
    """Return the way to a problem's axis, and whether its points lie between the sweep's."""
    axis = convert_axis(sweep.axis, sweep.axis_unit, problem.axis_unit)
    wanted = np.array(problem.axis)
    low, high = wanted.min() * (1 + AXIS_ROUNDING), wanted.max() * (1 - AXIS_ROUNDING)
    if axis.min() > low or axis.max() < high:
        raise InvalidInputError(
            f"Its axis runs from {axis.min():g} to {axis.max():g} {problem.axis_unit}, but must "
            f"cover {wanted.min():g} to {wanted.max():g}. Upload it as a problem of its own.",
            "file",
        )
    at_axis = Interpolation.between(axis, wanted)
    gaps = np.abs(axis[at_axis.right] - axis[at_axis.left]) if at_axis.share.any() else np.zeros(1)
    is_between = np.minimum(at_axis.share, 1 - at_axis.share).max(initial=0) > 0.01
    if is_between and gaps.max() > 2 * np.abs(np.diff(wanted)).max(initial=0) > 0:
        raise InvalidInputError(
            f"Its points are up to {gaps.max():g} {problem.axis_unit} apart, over twice the "
            "problem's steps. Simulate on the problem's axis.",
            "file",
        )
    return at_axis, bool(is_between)


def sweep_of(samples: Samples, problem: SpectralProblem) -> Sweep:
    names = problem.responses or [problem.quantity]
    responses = np.split(samples.table.astype(np.float64), len(names), axis=1)
    table = problem.whole_table(samples.designs)
    return _as_sweep(problem, table, dict(zip(names, responses, strict=True)))


def joined(earlier: Sweep, more: Sweep) -> Sweep:
    """Return the runs of two sweeps that are in one problem's terms."""
    pairs = zip(earlier.responses.values(), more.responses.items(), strict=True)
    responses = {name: np.concatenate([old, new]) for old, (name, new) in pairs}
    return replace(
        more, designs=np.concatenate([earlier.designs, more.designs]), responses=responses
    )


def _as_sweep(problem: SpectralProblem, designs: Floats, responses: dict[str, Floats]) -> Sweep:
    columns, axis = problem.units, np.array(problem.axis)
    facts = (axis, problem.axis_unit, problem.quantity)
    return Sweep(tuple(columns), tuple(columns.values()), designs, *facts, responses)


def _factor(name: str, unit: str, wanted: str) -> float:
    """A column with no unit is taken to be in the problem's."""
    unit, wanted = (each.replace("µ", "u").replace("μ", "u") for each in (unit, wanted))
    if factor := not unit or not wanted or unit == wanted or length_ratio(unit, wanted):
        return float(factor)
    raise InvalidInputError(f"{name!r} is in {unit}, but must be in {wanted}. Convert it.", "file")


def samples_of(problem: SpectralProblem, designs: Floats, sweep: Sweep) -> Samples:
    values = np.concatenate(list(sweep.responses.values()), axis=1, dtype=np.float32)
    if problem.quantity != "other":  # A solver's mesh can leave a fraction a little beyond them.
        values.clip(0, 1, out=values)
    return Samples.from_table(problem, designs, values)


def without_repeats(sweep: Sweep) -> Sweep:
    steps = np.round(sweep.designs / (1e-8 * np.abs(sweep.designs).max(0, initial=1e-300)))
    _, first, group = np.unique(steps, axis=0, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(first[group] != np.arange(len(group)))
    for values in sweep.responses.values():
        differences = np.abs(values[repeats] - values[first[group[repeats]]])
        if len(repeats) and differences.max() > 0.05 * np.ptp(values):
            raise InvalidInputError(
                "Some runs have the same parameters and different spectra. Add a column for what "
                "differs between them.",
                "file",
            )
    return _keep(sweep, first[group] == np.arange(len(group)), "It repeats an earlier run.")


def _keep(sweep: Sweep, is_kept: Flags, reason: str) -> Sweep:
    if is_kept.all():
        return sweep
    lost = Dropped.of(reason, np.flatnonzero(~is_kept))
    if sweep.dropped:  # Earlier drops have moved the rows, so these are not the file's numbers.
        lost = Dropped(reason=reason, count=lost.count)
    responses = {name: values[is_kept] for name, values in sweep.responses.items()}
    return replace(
        sweep, designs=sweep.designs[is_kept], responses=responses, dropped=[*sweep.dropped, lost]
    )
