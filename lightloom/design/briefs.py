"""Check a design request against its model, and turn it into a goal and a region to search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lightloom.design.contract.designs import NOISE_ALLOWANCE, DesignRequest
from lightloom.design.goal import Curve, Goal, Interpolation
from lightloom.design.narrowing import narrow
from lightloom.design.probing import NOWHERE, Probes, locate, range_text
from lightloom.design.region import Region
from lightloom.learning.spectral_model import SpectralModel
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.values import Floats

# A curve is whole if it leaves no longer stretch of the axis without a point.
WIDEST_GAP_SHARE = 0.06
DEFAULT_TOLERANCE = 0.02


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
    on_step: Callable[[], None] = lambda: None  # Called before each solve. It can raise to cancel.

    @property
    def tolerance(self) -> float:
        return self.request.tolerance or DEFAULT_TOLERANCE * self.model.span


def read_brief(model: SpectralModel, request: DesignRequest) -> Brief:
    problem, warnings = model.problem, list[str]()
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

    if refine != "solver":  # Nothing else will check these designs.
        warnings += [f"Of this model: {warning}" for warning in model.card.warnings]
    places, target, weights, is_whole = _read_curves(model, request, warnings)
    if refine == "none" and not is_whole:
        whole = f"a whole spectrum, from {range_text(problem, request.axis_unit)}"
        raise InvalidInputError(f"`none` needs {whole}. Use another level.", "refine")
    probes = Probes(model, request.axis_unit, request.bands, places if request.axis else NOWHERE)
    region = model.region
    if request.bounds or request.grid:
        region = narrow(problem, region, request)
    return Brief(
        request, model, refine, region, probes, places, target, weights, is_whole, warnings
    )


def _read_curves(
    model: SpectralModel, request: DesignRequest, warnings: list[str]
) -> tuple[Floats, Floats, Floats, bool]:
    """Return the places, values and weights of the points that count, and if they are whole."""
    problem, curves = model.problem, request.curves
    if not curves:
        return NOWHERE, NOWHERE, NOWHERE, False
    with located("spectrum"):
        responses = np.array([[problem.response_index(name)] for name in curves])
        target, own = np.array(list(curves.values())), np.array(problem.axis)
        if model.is_fraction:
            _check_fractions(target)
    axis, is_covered = own, np.full(len(own), True)
    if request.axis:
        axis, is_covered = locate(problem, np.array(request.axis), request.axis_unit)
    weights = np.array(request.weights) if request.weights else np.ones(target.shape[1])
    if len(weights) != len(axis):
        raise InvalidInputError(
            f"There are {len(weights)} values. Give {len(axis)}, one for each point, in order from "
            f"{range_text(problem, request.axis_unit)}, or give their own `axis`.",
            "spectrum",
        )
    if not (counts := is_covered & (weights > 0)).any():
        raise InvalidInputError(
            f"No point with a weight lies within the model's "
            f"{range_text(problem, request.axis_unit)}. Check `axis_unit`.",
            "axis",
        )
    if outside := (~is_covered).sum():
        covered = range_text(problem, request.axis_unit)
        warnings.append(f"{outside} points are outside {covered}, and are left out.")
    is_whole = (axis is own and counts.all()) or _has_no_wide_gap(axis[counts], own)
    return (
        problem.placed(axis[counts], responses).ravel(),
        target[:, counts].ravel(),
        np.concatenate([weights[counts] / weights[counts].max()] * len(curves)),
        bool(is_whole and len(curves) >= len(problem.responses)),
    )


def _check_fractions(values: Floats) -> None:
    if (high := values.max()) > 1 + NOISE_ALLOWANCE:
        raise InvalidInputError(
            f"The values reach {high:g}, but must be fractions from 0 to 1. "
            "If they are in percent, divide them by 100."
        )
    if (low := values.min()) < -NOISE_ALLOWANCE:
        raise InvalidInputError(
            f"The values go down to {low:g}, but must be fractions from 0 to 1. "
            "If they are in dB, convert them to power."
        )


def shared_goal(briefs: Sequence[Brief]) -> Goal:
    """Return the goal of requests that differ in nothing but their targets' values."""
    first, curve = briefs[0], None
    if len(first.axis):
        targets = np.array([brief.target for brief in briefs])
        at_points = Interpolation.between(first.probes.axis, first.axis)
        curve = Curve(at_points, targets, first.weights / first.weights.mean())
    return Goal(curve, first.probes.limits, first.model.span)


def _has_no_wide_gap(axis: Floats, own: Floats) -> bool:
    marks = np.sort(np.append(axis, [own.min(), own.max()]))
    allowed = max(WIDEST_GAP_SHARE * np.ptp(own), np.diff(np.sort(own)).max(initial=0))
    return bool(len(axis) and np.diff(marks).max() <= allowed)


def _check_polarization(problem: SpectralProblem, request: DesignRequest) -> None:
    own = problem.simulator.polarization if problem.simulator else None
    if own and request.polarization not in (None, own):
        light = {
            "TM": "a polarizer with E across the ridges",
            "TE": "a polarizer with E along the ridges",
        }
        raise InvalidInputError(
            f"The spectrum is {request.polarization}, but {problem.id} is {own}. Measure through "
            f"{light.get(own, 'no polarizer')}, or use a model of that light.",
            "polarization",
        )
