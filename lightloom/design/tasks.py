"""Check a design request, and turn it into a goal and a region to search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lightloom.design.axes import converted, locate, range_text
from lightloom.design.contract.designs import NOISE_ALLOWANCE, DesignRequest
from lightloom.design.evaluators import Evaluators, Resonance, check_design, memory_bytes_of
from lightloom.design.goal import Curve, Goal, Pole
from lightloom.design.limits import read_bands
from lightloom.design.narrowing import narrow
from lightloom.design.region import Region
from lightloom.design.sampling import typical_design
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.responses import Response
from lightloom.problems.values import Floats

# A curve is whole if it leaves no longer stretch of the axis without a point.
WIDEST_GAP_SHARE = 0.06
DEFAULT_TOLERANCE = 0.02
FINEST_ACCURACY = 1e-5
# Where a solve takes this long, it is not spent on an error within this share of its accuracy.
COSTLY_SECONDS, COSTLY_ERROR_SHARE = 0.15, 0.25
POLE_SCALE_SHARE = 0.1  # Of the axis.

Refinement = Literal["none", "surrogate", "solver"]


@dataclass(frozen=True)
class DesignTask:
    """One checked request. Its evaluators include the solver only if it is to be used."""

    request: DesignRequest
    evaluators: Evaluators
    refine: Refinement
    region: Region
    goal: Goal
    starts: Floats  # The user's own, as scaled points.
    is_whole: bool  # Whether the curve gives every response over the whole axis.
    span: float  # The unit of the answer's errors: that of the curve's responses.
    solve_seconds: float  # Of one converged spectrum, or 0 with no solver.
    memory_bytes: int
    warnings: list[str]

    @property
    def problem(self) -> SpectralProblem:
        return self.evaluators.problem

    @property
    def is_costly(self) -> bool:
        """If so, only the best design is worth correcting."""
        return self.solve_seconds > COSTLY_SECONDS

    @property
    def tolerance(self) -> float:
        return self.request.tolerance or DEFAULT_TOLERANCE * self.span


def read_task(evaluators: Evaluators, request: DesignRequest) -> DesignTask:
    problem, model, warnings = evaluators.problem, evaluators.model, list[str]()
    refine = _choose_refinement(evaluators, request)
    _check_polarization(problem, request)
    if request.measurement and not problem.parameters:
        raise InvalidInputError("The problem has no `parameters` to fit. Add some.", "measurement")
    with located("errors"):
        problem.check_names(request.errors or {})

    curve, is_whole, span = _read_curve(evaluators, request, warnings)
    if refine == "none" and not is_whole:
        whole = f"a whole spectrum, from {range_text(problem, request.axis_unit)}"
        raise InvalidInputError(f"`none` needs {whole}. Use another level.", "refine")
    limits = read_bands(problem, evaluators.spans, request.bands, request.axis_unit)
    goal = Goal(curve, limits, _read_poles(problem, request))

    if model and refine != "solver":  # Nothing else will check these designs.
        evaluators = replace(evaluators, solver=None)
        warnings += [f"Of this model: {warning}" for warning in model.warnings]
    elif (solver := evaluators.solver) and curve and curve.tolerance < 2 * solver.accuracy:
        accuracy = max(curve.tolerance / 2, FINEST_ACCURACY)
        evaluators = replace(evaluators, solver=solver.with_accuracy(accuracy))
    region = evaluators.region
    if request.bounds or (request.grid and problem.parameters):
        region = narrow(problem, region, request)
    solve_seconds, memory_bytes = 0.0, 0
    if solver := evaluators.solver:
        design = typical_design(region)
        check_design(solver, design, field := "bounds" if request.bounds else "problem")
        if not region.allows(region.scale(design)):
            rules = " and ".join(map(str, problem.constraints))
            raise InvalidInputError(f"No design that can exist was found with {rules}.", field)
        solve_seconds = solver.seconds(design, np.array(problem.axis))
        memory_bytes = memory_bytes_of(solver, design, solve_seconds)
        if solve_seconds > COSTLY_SECONDS:
            goal = replace(goal, floor_mse=(COSTLY_ERROR_SHARE * solver.accuracy) ** 2)
    starts = _read_starts(problem, region, request)
    return DesignTask(
        request,
        evaluators,
        refine,
        region,
        goal,
        starts,
        is_whole,
        span,
        solve_seconds,
        memory_bytes,
        warnings,
    )


def together(tasks: Sequence[DesignTask]) -> DesignTask:
    """Join tasks that differ in nothing but their curves' values, as one with several targets."""
    first, curves = tasks[0], [task.goal.curve for task in tasks if task.goal.curve]
    if not curves:
        return first
    curve = replace(curves[0], targets=np.concatenate([each.targets for each in curves]))
    return replace(first, goal=replace(first.goal, curve=curve))


def _choose_refinement(evaluators: Evaluators, request: DesignRequest) -> Refinement:
    name, has_solver = evaluators.problem.id, evaluators.solver is not None
    refine = request.refine or ("solver" if has_solver else "surrogate")
    if refine == "solver" and not has_solver:
        raise InvalidInputError(f"{name} has no solver. Use `surrogate`.", "refine")
    if refine != "solver" and not evaluators.model:
        raise InvalidInputError(f"`{refine}` needs a `model`. Use `solver`.", "refine")
    for field, task in (("measurement", "fit a measurement"), ("resonances", "find resonances")):
        if getattr(request, field) and not has_solver:
            raise InvalidInputError(f"{name} has no solver to {task} with. Remove it.", field)
        if getattr(request, field) and refine != "solver":
            raise InvalidInputError(f"Only the solver can {task}. Use `solver`.", "refine")
    return refine


def _read_curve(
    evaluators: Evaluators, request: DesignRequest, warnings: list[str]
) -> tuple[Curve | None, bool, float]:
    """Return the curve at the points that count, whether it is whole, and its span."""
    problem, curves, unit = evaluators.problem, request.curves, request.axis_unit
    if not curves:
        return None, False, float(evaluators.spans[0])
    with located("spectrum"):
        named = {problem.response_index(name): values for name, values in curves.items()}
        rows = sorted(named)
        target, observed = np.array([named[row] for row in rows]), problem.observed
        for row, values in zip(rows, target, strict=True):
            _check_scale(observed[row], values)
    own = np.array(problem.axis)
    axis, is_covered = own, np.full(len(own), True)
    if request.axis:
        axis, is_covered = locate(problem, np.array(request.axis), unit)
    weights = np.array(request.weights) if request.weights else np.ones(target.shape[1])
    if len(weights) != len(axis):
        raise InvalidInputError(
            f"There are {len(weights)} values. Give {len(axis)}, one for each point, in order from "
            f"{range_text(problem, unit)}, or give their own `axis`.",
            "spectrum",
        )
    if not (counts := is_covered & (weights > 0)).any():
        raise InvalidInputError(
            f"No point with a weight lies within the problem's {range_text(problem, unit)}. "
            "Check `axis_unit`.",
            "axis",
        )
    if outside := (~is_covered).sum():
        covered = range_text(problem, unit)
        warnings.append(f"{outside} points are outside {covered}, and are left out.")
    is_whole = (axis is own and counts.all()) or _has_no_wide_gap(axis[counts], own)

    # Beside any other response, a phase's error counts as a share of its own span.
    spans, weights = evaluators.spans, weights[counts] / weights[counts].max()
    span = float(spans[min(rows, key=lambda row: observed[row].is_phase)])
    curve = Curve(
        axis=axis[counts],
        rows=rows,
        responses=[observed[row] for row in rows],
        spans=spans[rows],
        targets=target[None, :, counts],
        weights=weights / weights.mean(),
        tolerance=request.tolerance / span if request.tolerance else DEFAULT_TOLERANCE,
    )
    return curve, is_whole and len(rows) == len(observed), span


def _check_scale(response: Response, values: Floats) -> None:
    if response.is_power and (high := values.max()) > 1 + NOISE_ALLOWANCE:
        raise InvalidInputError(
            f"The values reach {high:g}, but must be fractions from 0 to 1. "
            "If they are in percent, divide them by 100."
        )
    if response.is_power and (low := values.min()) < -NOISE_ALLOWANCE:
        raise InvalidInputError(
            f"The values go down to {low:g}, but must be fractions from 0 to 1. "
            "If they are in dB, convert them to power."
        )


def _has_no_wide_gap(axis: Floats, own: Floats) -> bool:
    marks = np.sort(np.append(axis, [own.min(), own.max()]))
    allowed = max(WIDEST_GAP_SHARE * np.ptp(own), np.diff(np.sort(own)).max(initial=0))
    return bool(np.diff(marks).max() <= allowed)


def _read_poles(problem: SpectralProblem, request: DesignRequest) -> tuple[Pole, ...]:
    poles, unit = [], request.axis_unit or problem.axis_unit
    for index, wanted in enumerate(request.resonances):
        is_covered = locate(problem, np.array([wanted.centre]), unit)[1].all()
        if not is_covered or len(problem.axis) == 1:
            raise InvalidInputError(
                f"It is at {wanted.centre:g}, but the problem covers {range_text(problem, unit)}. "
                "Keep it inside a range, or set `axis_unit`.",
                "resonances",
                index,
            )
        least, most = wanted.width or (abs(wanted.centre) or 1.0,) * 2
        middle = Resonance(wanted.centre, math.sqrt(least * most))
        centre, width = converted(middle, unit, problem.axis_unit)
        scale = POLE_SCALE_SHARE * (max(problem.axis) - min(problem.axis))
        poles.append(Pole(centre, scale, width, math.log(most / least) / 2 or math.inf))
    return tuple(poles)


def _read_starts(problem: SpectralProblem, region: Region, request: DesignRequest) -> Floats:
    """A start beyond the bounds moves to the nearest design within them."""
    designs = []
    for index, start in enumerate(request.start if isinstance(request.start, tuple) else ()):
        with located("start", index):
            designs.append(problem.ordered(start))
    if isinstance(request.start, dict):
        with located("start"):
            designs.append(problem.ordered(request.start))
    if not designs:
        return np.empty((0, len(problem.parameters)))
    return region.project(region.scale(np.array(designs)))


def _check_polarization(problem: SpectralProblem, request: DesignRequest) -> None:
    """A spectrum that was measured in other light would be fitted wrongly."""
    if request.polarization is None:
        return
    for name in request.curves:
        with located("spectrum"):
            light = problem.observed[problem.response_index(name)].light
        if light and light.polarization not in (None, request.polarization):
            polarizer = {
                "TM": "a polarizer with E across the ridges, or in the plane of incidence",
                "TE": "a polarizer with E along the ridges, or across the plane of incidence",
                "unpolarized": "no polarizer",
            }.get(str(light.polarization), "a circular polarizer")
            raise InvalidInputError(
                f"The spectrum is {request.polarization}, but {problem.id} is "
                f"{light.polarization}. Measure through {polarizer}, or use that light.",
                "polarization",
            )
