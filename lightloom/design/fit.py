"""Explain a measured spectrum: fit the geometry together with all that is in doubt.

The optical constants and the intensity scale become parameters with Gaussian priors. The solver
fits them all, and the curvature at the best fit gives the uncertainty of the geometry.
"""

from collections import Counter
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from lightloom.design.axes import on_fewest_points
from lightloom.design.contract.measurements import Fit, Measurement
from lightloom.design.evaluators import Solver
from lightloom.design.goal import Curve
from lightloom.design.region import Region
from lightloom.design.search.descent import SAME_POINT, descend, distinct
from lightloom.design.search.objectives import Judge
from lightloom.design.search.starts import CLEARLY_DIFFERENT
from lightloom.design.search.trials import Budget, Checked, take
from lightloom.design.tasks import DesignTask
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.materials import AIR, Medium, VariableMaterial
from lightloom.problems.parameters import Parameter
from lightloom.problems.permittivity import Shift, permittivity
from lightloom.problems.values import Flags, Floats, Indices

# Each step costs about ten solves, so only candidates near the best go on after the first few.
FIRST_STEPS, MORE_STEPS, CONTENDER_RATIO = 2, 10, 2.5
FIRST_DAMPING = 3e-5
PRIOR_REACH = 4  # Standard deviations.
NOISE_FLOOR = 1e-3  # The solver's own error.
MOST_NOISE = 0.05  # A larger estimate is more likely a misfit.
Z_90 = 1.645
EQUALLY_GOOD_CHI2 = 6.0  # Odds of 20 to 1.
POOR_FIT_SIGMAS = 5
FALSE_STRAIN_RATE = 0.05  # How often a fit of the right structure is called strained.
LEAST_DETERMINED = 0.25  # A shift that the data hardly moves is judged as if it moved so much.

_ONLY_TARGET = np.zeros(1, dtype=np.intp)


class _Doubt(NamedTuple):
    name: str
    medium: Medium | None
    kind: str
    sigma: float


def _doubts(solver: Solver, measurement: Measurement) -> list[_Doubt]:
    """Return those that can change the spectrum. An index that is a parameter has none."""
    problem, seen = solver.problem, Counter[str]()
    has_powers = any(response.is_power for response in problem.observed)
    doubts = [_Doubt("scale", None, "scale", measurement.scale * has_powers)]
    for medium in problem.simulator.media if problem.simulator else []:
        if medium == AIR or isinstance(medium, VariableMaterial):
            continue
        seen[name := str(medium)] += 1
        name += f" ({seen[name]})" * (seen[name] > 1)  # Two tables may have one name.
        doubts.append(_Doubt(f"index of {name}", medium, "index", measurement.index))
        if permittivity(medium, problem.wavelengths_nm()).imag.any():
            doubts.append(_Doubt(f"loss of {name}", medium, "loss", measurement.loss))
    return [doubt for doubt in doubts if doubt.sigma]


class _Experiment:
    """The measured values as a function of scaled geometry, followed by scaled doubts."""

    def __init__(
        self, task: DesignTask, solver: Solver, doubts: list[_Doubt], budget: Budget
    ) -> None:
        self._geometry, self._solver, self._budget, self.doubts = (
            task.region,
            solver,
            budget,
            doubts,
        )
        problem, own, ones = task.problem, task.region, np.ones(len(doubts))
        self._is_power = np.array([[response.is_power] for response in problem.observed])
        self.size = len(problem.parameters)
        extra = [Parameter(name=f"doubt {index}", low=-1, high=1) for index in range(len(ones))]
        self.region = Region([*problem.parameters, *extra], problem.constraints).narrowed(
            np.append(own.low, -ones), np.append(own.high, ones), np.append(own.grid, 0 * ones)
        )

    def shifts(self, point: Floats) -> Floats:
        return PRIOR_REACH * point[self.size :] * [doubt.sigma for doubt in self.doubts]

    def near(self, point: Floats, moves: Floats, axis: Floats) -> Floats:
        """Return the values on the coarsest mesh after each small move: (move, response, point)."""
        is_geometric = np.count_nonzero(moves[:, self.size :], axis=1) == 0
        design = self._geometry.physical(point[None, : self.size])
        steps = moves[is_geometric, : self.size] * self._geometry.half_width
        values = np.empty((len(moves), len(self._is_power), len(axis)))
        for row, move in enumerate(moves):
            solver, gain = self._shifted(point + move)
            if row == 0 or not is_geometric[row]:
                forward = on_fewest_points(solver.on, solver.problem, axis)
                rows, own = (row, steps[:1]) if row else (is_geometric, steps)
                values[rows] = gain * forward.near(design, own)[0]
        self._budget.solves += len(moves)
        return values

    def exact(self, point: Floats, axis: Floats) -> Floats:
        """Return the converged values."""
        solver, gain = self._shifted(point)
        self._budget.solves += 1
        design = self._geometry.unscale(point[None, : self.size])
        return np.asarray(gain * solver.estimate(design, axis).values[0])

    def _shifted(self, point: Floats) -> tuple[Solver, Floats]:
        gain, shifts = 1.0, dict[Medium, Shift]()
        for (_, medium, kind, _), value in zip(self.doubts, self.shifts(point), strict=True):
            if medium is None:
                gain += value
            else:
                shifts[medium] = replace(shifts.get(medium, Shift()), **{kind: float(value)})
        return self._solver.with_shifts(shifts), np.where(self._is_power, gain, 1)


def fit_measurement(
    task: DesignTask, measurement: Measurement, found: Checked, budget: Budget
) -> tuple[Checked, list[Fit], list[str]]:
    """Refit the candidates of one target. Their own spectra stay those at the nominal constants."""
    curve, solver, region = task.goal.curve, task.evaluators.solver, task.region
    if not (curve and solver and len(found.points)):
        return found, [], ["No design that was tried can exist. Check the bounds."]
    if len(curve.axis) < 3 and measurement.noise is None:
        raise InvalidInputError(
            "There are too few points to tell the noise. State it.", "measurement", "noise"
        )
    experiment = _Experiment(task, solver, _doubts(solver, measurement), budget)
    size, stated = experiment.size, measurement.noise and measurement.noise / task.span
    # At the nominal constants a sharp peak is displaced, so only the median is to be trusted.
    rough_noise = max(stated or curve.noise(found.deviations[0]), NOISE_FLOOR)
    starts = np.pad(found.points, ((0, 0), (0, len(experiment.doubts))))
    points, errors, curvature = _fit(experiment, curve, starts, rough_noise, solver.is_proven)

    def chi2_with(noise: float) -> Floats:
        misfit = np.square(errors) @ curve.term_weights / noise**2
        return np.asarray(misfit + np.square(PRIOR_REACH * points[:, size:]).sum(1))

    leftover = curve.roughness(errors[chi2_with(rough_noise).argmin()])
    noise = max(stated or float(np.sqrt(np.square(leftover).mean())), NOISE_FLOOR)
    chi2, freedom = chi2_with(noise), max(len(curve.term_weights) - int(region.is_free.sum()), 1)
    is_poor = chi2 > freedom + POOR_FIT_SIGMAS * np.sqrt(2 * freedom)

    order = chi2.argsort()
    order = order[distinct(points[order, :size], separation=SAME_POINT)]
    names, doubts = task.problem.names, [doubt.name for doubt in experiment.doubts]
    prior = np.diag([0] * size + [PRIOR_REACH**2] * len(doubts))
    fits, strained = [], []
    for row in order:
        # A poor fit widens the intervals.
        trust = (rough_noise / noise) ** 2 / max(chi2[row] / freedom, 1)
        excess = is_poor[row] * freedom * (1 - freedom / chi2[row])
        sigmas, strains = _uncertainty(trust * (curvature[row] - prior), points[row], size, excess)
        sigmas *= region.half_width * region.is_free
        design = region.unscale(points[row, :size])
        ends = (design + Z_90 * sigmas * [[-1], [1]]).clip(region.low, region.high).T
        strained.append(doubts[strains.argmax()] if _is_strained(strains) else None)
        fits.append(
            Fit(
                uncertainty=dict(zip(names, sigmas.tolist(), strict=True)),
                interval=dict(zip(names, ends.tolist(), strict=True)),
                shifts=dict(zip(doubts, experiment.shifts(points[row]).tolist(), strict=True)),
                spectrum=task.problem.by_response(
                    experiment.exact(points[row], np.array(task.problem.axis))
                ),
                noise=noise * task.span,
                reduced_chi2=chi2[row] / freedom,
                strain=strains.max(initial=0),
                is_consistent=not (is_poor[row] or strained[-1]),
            )
        )
    trials = take(found.trials._replace(points=points[:, :size]), order)
    warnings = _warnings(trials.points, chi2[order], is_poor[order], fits[0], strained[0])
    if stated is None and noise > MOST_NOISE:
        warnings = [
            f"No geometry fits, unless the noise really is {fits[0].noise:.2f}. "
            "If so, state that `noise`."
        ]
    return Judge(task.evaluators, task.goal, region, budget)(trials), fits, warnings


def _fit(
    experiment: _Experiment, curve: Curve, starts: Floats, noise: float, is_mesh_proven: bool
) -> tuple[Floats, Floats, Floats]:
    """Return the fitted points, their errors, and the curvature JᵀJ there."""
    size, bias = experiment.size, np.zeros((len(starts), len(curve.term_weights)))

    def errors_near(point: Floats, moves: Floats) -> Floats:
        return curve.errors(experiment.near(point, moves, curve.axis), _ONLY_TARGET)

    def fit(points: Floats, rows: Indices, steps: int) -> tuple[Floats, Floats, Floats]:
        def residuals(points: Floats, moves: Floats, index: Indices) -> Floats:
            errors = np.array([errors_near(x, moves) for x in points]) + bias[rows[index], None]
            priors = PRIOR_REACH * (points[:, None] + moves)[..., size:]
            return np.concatenate([errors * np.sqrt(curve.term_weights) / noise, priors], axis=-1)

        return descend(residuals, points, experiment.region, steps=steps, damping=FIRST_DAMPING)

    points, cost, curvature = fit(starts, np.arange(len(starts)), FIRST_STEPS)
    close, no_move = np.flatnonzero(cost <= CONTENDER_RATIO * cost.min()), 0 * starts[:1]
    for row in () if is_mesh_proven else close:  # The coarse mesh's error would bias the fit.
        exact = curve.errors(experiment.exact(points[row], curve.axis)[None], _ONLY_TARGET)
        bias[row] = (exact - errors_near(points[row], no_move))[0]
    points[close], _, curvature[close] = fit(points[close], close, MORE_STEPS)
    return points, np.concatenate([errors_near(x, no_move) for x in points]) + bias, curvature


def _uncertainty(
    information: Floats, point: Floats, size: int, excess: float
) -> tuple[Floats, Floats]:
    """Return the geometry's standard deviations, and each shift in those expected of it.

    `information` is the data's part of JᵀJ. A unit prior stands for the geometry's bounds.

    A wrong structure can hide in the shifts, where it leaves no residual. They are then larger than
    their priors allow, and the misfit that they have taken up, ρ in units of the noise, is of
    unknown origin. A misfit of that size can move the geometry by ρ times its deviation with the
    shifts held, which is therefore added. The `excess` of a poor fit's χ² is a part of ρ² too.
    """
    prior = np.where(np.arange(len(point)) < size, 1, PRIOR_REACH**2)
    precision, shifts = information + np.diag(prior), point[size:]
    variances = np.linalg.inv(precision).diagonal()
    # Over many measurements, a fitted shift varies by as much as the data has narrowed its prior.
    determined = np.maximum(1 - PRIOR_REACH**2 * variances[size:], LEAST_DETERMINED)
    strains = PRIOR_REACH * np.abs(shifts) / np.sqrt(determined)
    unexplained = excess + _is_strained(strains) * (shifts @ information[size:, size:] @ shifts)
    with_shifts_held = np.linalg.inv(precision[:size, :size]).diagonal()
    return np.sqrt(variances[:size] + unexplained * with_shifts_held), strains


def _is_strained(strains: Floats) -> bool:
    """Say whether the largest of some standard normal variables is larger than is likely."""
    each_rate = 1 - (1 - FALSE_STRAIN_RATE) ** (1 / max(len(strains), 1))
    return bool((strains > NormalDist().inv_cdf(1 - each_rate / 2)).any())


def _warnings(
    points: Floats, chi2: Floats, is_poor: Flags, best: Fit, strained: str | None
) -> list[str]:
    """The best fit comes first."""
    check = "Check the structure, such as its wall angle, the materials and the polarization."
    if is_poor[0]:
        return [
            f"No geometry fits: the best leaves {np.sqrt(best.reduced_chi2):.1f} times the noise, "
            f"so do not trust the intervals. {check}"
        ]
    if strained:
        return [
            f"The fit has moved the {strained} by {best.strain:.1f} standard deviations, which may "
            f"hide a wrong structure. The intervals are widened for that. {check}"
        ]
    is_elsewhere = np.abs(points - points[0]).max(1, initial=0) > 2 * CLEARLY_DIFFERENT
    if (is_elsewhere & (chi2 - chi2[0] < EQUALLY_GOOD_CHI2)).any():
        return [
            "Different geometries fit equally well, and each interval holds only for its own. "
            "Measure a wider range, or fix a known parameter with `bounds`."
        ]
    return []
