"""From a user's sweep to samples of a problem."""

from dataclasses import replace

import numpy as np

from lightloom.design.interpolation import Interpolation
from lightloom.design.region import Region
from lightloom.importing.readers.limits import listed
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.responses import Response
from lightloom.problems.sweeps import Dropped, Sweep
from lightloom.problems.units import convert_axis, unit_ratio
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
    sources = match_responses(problem, sweep)
    if len(sources) < len(problem.observed):
        needed = " and ".join(
            f"{x.name} ({x.quantity})" if x.name else x.quantity for x in problem.observed
        )
        held = " and ".join(
            dict.fromkeys(
                f"{name} ({x})" if name != x else x for name, x in sweep.quantities.items()
            )
        )
        raise InvalidInputError(
            f"The file gives {held}, but the problem has {needed}. Choose with `quantity` or "
            f"`columns`, or head the columns as in its CSV download.",
            "file",
        )
    designs = _designs_for(problem, sweep)
    at_axis, is_between = _onto_axis(problem, sweep)
    notes = ["Its spectra were interpolated to the problem's axis."] * is_between
    known = {name.casefold() for name in problem.units}
    unused = [name for name in sweep.names if name.casefold() not in known]
    if unused := unused + [name for name in sweep.responses if name not in sources.values()]:
        notes.append(f"Left out, as the problem has no such: {listed(unused)}.")
    responses = [
        np.angle(at_axis(np.exp(1j * np.radians(values))), deg=True)
        if each.is_phase
        else at_axis(values)
        for each in problem.observed
        for values in [sweep.responses[sources[each.name]]]
    ]
    return replace(
        _as_sweep(problem, designs, responses),
        dropped=sweep.dropped,
        warnings=sweep.warnings + notes,
    )


def match_responses(problem: SpectralProblem, sweep: Sweep) -> dict[str, str]:
    """Return the sweep's name for each of a problem's responses that it has.

    It is the one of that name, or else the only one of its quantity on both sides.
    """
    sources = {}
    for each in problem.observed:
        alike = [name for name, quantity in sweep.quantities.items() if quantity == each.quantity]
        is_only = len(alike) == sum(x.quantity == each.quantity for x in problem.observed) == 1
        if each.name in alike or is_only:
            sources[each.name] = each.name if each.name in alike else alike[0]
    return sources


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
    slack = AXIS_ROUNDING * np.abs(wanted)
    if (wanted + slack < axis.min()).any() or (wanted - slack > axis.max()).any():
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
    responses = samples.responses.astype(np.float64).swapaxes(0, 1)
    return _as_sweep(problem, problem.whole_table(samples.designs), [*responses])


def joined(earlier: Sweep, more: Sweep) -> Sweep:
    """Return the runs of two sweeps that are in one problem's terms."""
    pairs = zip(earlier.responses.values(), more.responses.items(), strict=True)
    responses = {name: np.concatenate([old, new]) for old, (name, new) in pairs}
    return replace(
        more, designs=np.concatenate([earlier.designs, more.designs]), responses=responses
    )


def _as_sweep(problem: SpectralProblem, designs: Floats, responses: list[Floats]) -> Sweep:
    quantities = {each.name or each.quantity: each.quantity for each in problem.observed}
    columns, named = problem.units, dict(zip(quantities, responses, strict=True))
    facts = (np.array(problem.axis), problem.axis_unit, quantities, named)
    return Sweep(tuple(columns), tuple(columns.values()), designs, *facts)


def _factor(name: str, unit: str, wanted: str) -> float:
    """A column with no unit is taken to be in the problem's."""
    unit, wanted = (each.replace("µ", "u").replace("μ", "u") for each in (unit, wanted))
    if factor := not unit or not wanted or unit == wanted or unit_ratio(unit, wanted):
        return float(factor)
    raise InvalidInputError(f"{name!r} is in {unit}, but must be in {wanted}. Convert it.", "file")


def samples_of(problem: SpectralProblem, designs: Floats, sweep: Sweep) -> Samples:
    """A solver's mesh can leave a fraction a little beyond 0 or 1, so it is clipped."""
    pairs = zip(problem.observed, sweep.responses.values(), strict=True)
    values = [each.confine(own).astype(np.float32) for each, own in pairs]
    return Samples(problem, designs, np.stack(values, 1))


def without_repeats(sweep: Sweep) -> Sweep:
    steps = np.round(sweep.designs / (1e-8 * np.abs(sweep.designs).max(0, initial=1e-300)))
    _, first, group = np.unique(steps, axis=0, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(first[group] != np.arange(len(group)))
    for name, values in sweep.responses.items():
        response = Response(name, sweep.quantities[name])
        differences = np.abs(response.residual(values[repeats], values[first[group[repeats]]]))
        if len(repeats) and differences.max() > 0.05 * np.ptp(values):
            raise InvalidInputError(
                "Some runs have the same parameters and different spectra. Add a column for what "
                "differs between them, and name it in `conditions` if it is no parameter.",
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
