"""From the designs that a search has found to the candidates of an answer."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from lightloom.design.axes import describe_axis, describe_resonance, unconverged_warnings
from lightloom.design.contract.designs import Candidate, Proposal, Stop
from lightloom.design.contract.measurements import Fit
from lightloom.design.evaluators import Estimate, Resonance
from lightloom.design.goal import ABSENT
from lightloom.design.limits import describe_bands
from lightloom.design.search.starts import Mixture
from lightloom.design.search.trials import NO_COMPONENT, Budget, Checked
from lightloom.design.tasks import DesignTask
from lightloom.design.yields import candidate_yield
from lightloom.problems.values import Floats, Indices


@dataclass
class Outcome:
    """What a search for some targets has found, apart from the designs."""

    task: DesignTask
    mixture: Mixture | None
    budget: Budget
    targets: int
    filtered: Indices | None = None
    out_of_time: dict[int, bool] = field(default_factory=dict)
    fits: list[Fit] | None = None
    warnings: list[str] | None = None  # A fit brings its own.


def describe(outcome: Outcome, found: Checked, *, is_final: bool = True) -> list[Proposal]:
    """Return each target's answer, from designs in the order of their targets, best first."""
    task, request, solver = outcome.task, outcome.task.request, outcome.task.evaluators.solver
    designs, axis = task.region.unscale(found.points), np.array(task.problem.axis)
    spectra = _spectra(outcome, found, designs)
    columns = _verdicts(task, found) | _origins(outcome, found) | _curves(task, designs, spectra)
    if outcome.fits:
        columns["fit"] = outcome.fits
        columns["met"] = [
            x and fit.is_consistent for x, fit in zip(columns["met"], outcome.fits, strict=True)
        ]
    if request.errors and is_final:
        columns["fabrication_yield"] = [candidate_yield(task, x, outcome.budget) for x in designs]
    rows = zip(*columns.values(), strict=True)
    candidates = [Candidate(**dict(zip(columns, row, strict=True))) for row in rows]

    shared = describe_axis(task.problem, axis, request.axis_unit) | {"tolerance": task.tolerance}
    edges, proposals = found.target.searchsorted(np.arange(outcome.targets + 1)).tolist(), []
    for target, (start, stop) in enumerate(pairwise(edges)):
        own = candidates[start:stop]
        if request.rank_by == "yield":
            own.sort(key=lambda x: -x.fabrication_yield.share if x.fabrication_yield else 0)
        own = own[: request.top_k]
        stopped: Stop = "time" if outcome.out_of_time.get(target) else "converged"
        stopped = "met" if any(each.met for each in own) else stopped
        misses = _misses(task, own, stopped) if outcome.warnings is None else outcome.warnings
        warnings = task.warnings + misses * is_final
        if solver and own:
            shares = spectra.uncertainty[start:stop] / task.evaluators.spans[:, None]
            points = axis[(shares > solver.accuracy).any((0, 1))]
            warnings += solver.notes(designs[start], axis)
            warnings += unconverged_warnings(
                task.problem, points, request.axis_unit, solver.accuracy
            )
        proposals.append(
            Proposal(
                candidates=own,
                filtered=0 if outcome.filtered is None else outcome.filtered[target],
                stopped=stopped,
                solves=outcome.budget.solves // outcome.targets,
                warnings=warnings,
                **shared,
            )
        )
    return proposals


def _spectra(outcome: Outcome, found: Checked, designs: Floats) -> Estimate:
    """Return the values on the problem's own axis, which the judge may have had no need of."""
    task, axis = outcome.task, np.array(outcome.task.problem.axis)
    if task.goal.curve and np.array_equal(task.goal.curve.axis, axis):
        return Estimate(found.values, found.errors)
    outcome.budget.solves += len(designs) * (task.refine == "solver")
    return task.evaluators.best.estimate(designs, axis)


def _curves(task: DesignTask, designs: Floats, spectra: Estimate) -> dict[str, list[Any]]:
    problem, model, solver = task.problem, task.evaluators.model, task.evaluators.solver
    columns: dict[str, list[Any]] = {
        "design": problem.whole_designs(designs),
        "spectrum": [problem.by_response(values) for values in spectra.values],
        "checked_by": ["solver" if solver else "surrogate"] * len(designs),
    }
    if solver:
        columns["estimated_error"] = problem.largest_share(spectra.uncertainty).tolist()
    elif model and model.has_ensemble:
        columns["uncertainty"] = [problem.by_response(sigmas) for sigmas in spectra.uncertainty]
    return columns


def _verdicts(task: DesignTask, found: Checked) -> dict[str, list[Any]]:
    goal, unit = task.goal, task.request.axis_unit
    errors, _, poles = goal.parts(found.deviations)
    columns: dict[str, list[Any]] = {"met": goal.is_met(found.deviations, found.doubts).tolist()}
    if goal.curve:
        columns["mse"] = (goal.curve.mse(errors) * task.span**2).tolist()
        columns["max_error"] = (np.abs(errors).max(-1) * task.span).tolist()
    if goal.limits:
        margins = goal.margins(found.deviations), goal.margins(found.deviations - found.doubts)
        columns["bands"] = [
            describe_bands(task.request.bands, goal.limits, *row)
            for row in zip(*margins, strict=True)
        ]
    if goal.poles:
        columns["resonances"] = [
            [
                None
                if own[0] == ABSENT
                else describe_resonance(task.problem, Resonance(*pole.found(own)), unit)
                for pole, own in zip(goal.poles, row, strict=True)
            ]
            for row in zip(*poles, strict=True)
        ]
    return columns


def _origins(outcome: Outcome, found: Checked) -> dict[str, list[Any]]:
    if outcome.mixture is None:
        return {}
    region, names = outcome.task.region, outcome.task.problem.names

    def named(values: Floats) -> list[dict[str, float]]:
        return [dict(zip(names, row, strict=True)) for row in values.tolist()]

    pi, mu, sigma = (each[found.target, found.component] for each in outcome.mixture)
    origins: dict[str, list[Any]] = {
        "pi": pi.tolist(),
        "mu": named(region.physical(mu)),
        "sigma": named(sigma * region.half_width),
    }
    has_origin = (found.component != NO_COMPONENT).tolist()
    return {
        name: [each if has else None for each, has in zip(column, has_origin, strict=True)]
        for name, column in origins.items()
    }


def _misses(task: DesignTask, candidates: list[Candidate], stopped: Stop) -> list[str]:
    """Say why a target is not met. A search cannot show that it is impossible."""
    if stopped == "met":
        return []
    if not candidates and task.refine == "none":
        return ["Every component breaks a constraint. Set `refine` to search among valid designs."]
    if not candidates:
        return ["No design that was tried is on the grid and allowed. Use a finer `grid`."]
    reason = (
        "Time ran out, so more `seconds` may find better designs than these."
        if stopped == "time"
        else "New starts found nothing better than these designs, though one may exist. "
        "Wider bounds or a `start` of your own may find it."
    )
    is_searched = task.refine != "none" and task.region.is_free.any()
    warnings = [f"The target is not met. {reason}" if is_searched else "The target is not met."]
    if any(band.margin >= 0 and not band.met for band in candidates[0].bands):
        warnings.append(
            f"A band has a positive margin, but the {candidates[0].checked_by} is not accurate "
            "enough there to show that it holds."
        )
    return warnings
