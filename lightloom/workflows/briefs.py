"""Check a design request against its model, and turn it into a goal and a region to search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lightloom.domain.designs import DesignRequest
from lightloom.domain.errors import InvalidInputError, located
from lightloom.domain.problems import SpectralProblem
from lightloom.domain.values import Floats
from lightloom.search.goal import Curve, Goal, Interpolation
from lightloom.search.lattice import range_on_grid
from lightloom.search.region import Region
from lightloom.workflows.probing import Probes
from lightloom.workflows.spectral_models import SpectralModel

# A curve is whole if it leaves no longer stretch of the axis without a point.
WIDEST_GAP_SHARE = 0.06


@dataclass(frozen=True)
class Brief:
    """One checked request. `axis`, `target` and `weights` are the curve's points that count."""

    request: DesignRequest
    model: SpectralModel
    refine: Literal["none", "surrogate", "solver"]
    region: Region
    probes: Probes
    axis: Floats
    target: Floats
    weights: Floats
    is_whole: bool
    warnings: list[str]


def read_brief(model: SpectralModel, request: DesignRequest) -> Brief:
    problem, warnings = model.problem, []
    refine = request.refine or ("solver" if problem.simulator else "surrogate")
    if refine == "solver" and not problem.simulator:
        raise InvalidInputError(f"{problem.id} has no solver. Use `surrogate`.", "refine")
    if request.measurement and not problem.simulator:
        raise InvalidInputError(
            f"{problem.id} has no solver to fit with. Remove it.", "measurement"
        )
    if request.measurement and refine != "solver":
        raise InvalidInputError("Only the solver can fit a measurement. Use `solver`.", "refine")
    _check_polarization(problem, request)
    with located("errors"):
        problem.check_names(request.errors or {})

    given_axis = None if request.axis is None else np.array(request.axis)
    probes = Probes(model, request.axis_unit, request.bands, given_axis)
    axis = probes.own if given_axis is None else probes.in_own_unit(given_axis)
    target = np.array(request.spectrum or [])
    if request.spectrum is None:
        axis = axis[:0]
    elif len(target) != len(axis):
        raise InvalidInputError(
            f"There are {len(target)} values. Give {len(axis)}, one for each point, in order from "
            f"{probes.range_text}, or give their own `axis`.",
            "spectrum",
        )
    weights = np.ones(len(axis)) if request.weights is None else np.array(request.weights)
    is_covered = probes.covers(axis)
    counts = is_covered & (weights > 0)
    if request.spectrum and not counts.any():
        raise InvalidInputError(
            f"No point with a weight lies within the model's {probes.range_text}. "
            "Check `axis_unit`.",
            "axis",
        )
    if not is_covered.all():
        warnings.append(
            f"{(~is_covered).sum()} points are outside {probes.range_text}, and are left out."
        )

    is_complete = given_axis is None and len(axis) > 0 and counts.all()
    is_whole = bool(is_complete) or _has_no_wide_gap(axis[counts], probes.own)
    if refine == "none" and not is_whole:
        raise InvalidInputError(
            f"`none` needs a whole spectrum, from {probes.range_text}. Use another level.",
            "refine",
        )
    region = _narrow(model, request) if request.bounds or request.grid else model.region
    curve = axis[counts], target[counts], weights[counts] / weights[counts].max(initial=1e-300)
    return Brief(request, model, refine, region, probes, *curve, is_whole, warnings)


def shared_goal(briefs: Sequence[Brief]) -> Goal:
    """Return the goal of requests that differ in nothing but their targets' values."""
    first, curve = briefs[0], None
    if len(first.axis):
        targets = np.array([brief.target for brief in briefs])
        at_points = Interpolation.between(first.probes.axis, first.axis)
        curve = Curve(at_points, targets, first.weights / first.weights.mean())
    return Goal(curve, first.probes.limits)


def _has_no_wide_gap(axis: Floats, own: Floats) -> bool:
    marks = np.sort(np.append(axis, [own.min(), own.max()]))
    allowed = max(WIDEST_GAP_SHARE * np.ptp(own), np.abs(np.diff(own)).max(initial=0))
    return bool(len(axis) and np.diff(marks).max() <= allowed)


def _check_polarization(problem: SpectralProblem, request: DesignRequest) -> None:
    own = problem.simulator.polarization if problem.simulator else None
    if own and request.polarization not in (None, own):
        field = "across" if own == "TM" else "along"
        raise InvalidInputError(
            f"The spectrum is {request.polarization}, but {problem.id} is {own}. Measure through a "
            f"polarizer with the electric field {field} the ridges, or use a model of that light.",
            "polarization",
        )


def _narrow(model: SpectralModel, request: DesignRequest) -> Region:
    problem = model.problem
    steps = (
        request.grid
        if isinstance(request.grid, dict)
        else dict.fromkeys(problem.names, request.grid or 0.0)
    )
    for field, names in (("bounds", request.bounds), ("grid", steps)):
        with located(field):
            problem.check_names(names)

    ranges = []
    for parameter in problem.parameters:
        name = parameter.name
        low, high = request.bounds.get(name, (parameter.low, parameter.high))
        if low > high:
            raise InvalidInputError(f"{low:g} is above {high:g}. Give [low, high].", "bounds", name)
        if high < parameter.low or low > parameter.high:
            raise InvalidInputError(
                f"The model only knows {parameter.range_text}. Choose values in that.",
                "bounds",
                name,
            )
        low, high, step = max(low, parameter.low), min(high, parameter.high), steps.get(name, 0.0)
        with located("grid", name):
            ranges.append((*range_on_grid(low, high, step), step))

    region = model.region.narrowed(*np.array(ranges).T)
    if not region.obeys_constraints(region.project((region.floor + region.ceiling) / 2)):
        involved = [
            f"{name} from {low:g} to {high:g}"
            for name, (low, high, _) in zip(problem.names, ranges, strict=True)
            if any(name in constraint.weights for constraint in problem.constraints)
        ]
        rules = " and ".join(map(str, problem.constraints))
        raise InvalidInputError(
            f"{rules} cannot hold with {' and '.join(involved)}. Widen them.", "bounds"
        )
    return region
