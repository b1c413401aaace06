"""Explain a measured spectrum: fit the geometry together with all that is in doubt.

The optical constants and the intensity scale become parameters with Gaussian priors. The solver
fits them all, and the curvature at the best fit gives the uncertainty of the geometry.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lightloom.design.briefs import Brief
from lightloom.design.candidates import Found
from lightloom.design.contract.measurements import Fit, Measurement
from lightloom.design.descent import SAME_POINT, descend, distinct
from lightloom.design.design_search import CLEARLY_DIFFERENT
from lightloom.design.goal import Curve
from lightloom.design.region import Region
from lightloom.periodic.simulators import SpectrumSimulator
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.materials import Material
from lightloom.problems.parameters import Parameter
from lightloom.problems.permittivity import Shift, permittivity
from lightloom.problems.values import Floats, Indices

# Each step costs about ten solves, so only candidates near the best go on after the first few.
FIRST_STEPS, MORE_STEPS, CONTENDER_RATIO = 2, 10, 2.5
FIRST_DAMPING = 3e-5
PRIOR_REACH = 4  # Standard deviations.
NOISE_FLOOR = 1e-3  # The solver's own error.
MEDIAN_SQUARE = 0.455  # Of a standard normal variable.
MOST_NOISE = 0.05  # A larger estimate is more likely a misfit.
Z_90 = 1.645
EQUALLY_GOOD_CHI2 = 6.0  # Odds of 20 to 1.
POOR_FIT_SIGMAS = 5


class _Doubt(NamedTuple):
    name: str
    material: Material | None
    kind: str
    sigma: float


def _doubts(simulator: SpectrumSimulator, measurement: Measurement) -> list[_Doubt]:
    doubts, seen = [_Doubt("scale", None, "scale", measurement.scale)], Counter[str]()
    for material in simulator.materials:
        seen[name := str(material)] += 1
        name += f" ({seen[name]})" * (seen[name] > 1)  # Two tables may have one name.
        doubts.append(_Doubt(f"index of {name}", material, "index", measurement.index))
        if permittivity(material, simulator.wavelength_nm).imag.any():
            doubts.append(_Doubt(f"loss of {name}", material, "loss", measurement.loss))
    return [doubt for doubt in doubts if doubt.sigma]


class _Experiment:
    """The measured spectrum as a function of scaled geometry followed by scaled doubts."""

    def __init__(self, brief: Brief, measurement: Measurement) -> None:
        self._brief, problem, own = brief, brief.model.problem, brief.region
        self.doubts = _doubts(brief.probes.simulator, measurement)
        self.size, ones = len(problem.parameters), np.ones(len(self.doubts))
        extra = [Parameter(name=doubt.name, unit="", low=-1, high=1) for doubt in self.doubts]
        self.region = Region([*problem.parameters, *extra], problem.constraints).narrowed(
            np.append(own.low, -ones), np.append(own.high, ones), np.append(own.grid, 0 * ones)
        )

    def shifts(self, points: Floats) -> Floats:
        return PRIOR_REACH * points[..., self.size :] * [doubt.sigma for doubt in self.doubts]

    def spectra(self, points: Floats) -> Floats:
        flat = points.reshape(-1, points.shape[-1])
        designs = self._designs(flat[:, : self.size])
        gains, groups = np.ones((len(flat), 1)), defaultdict(list)
        for row, values in enumerate(self.shifts(flat).tolist()):
            shifts: dict[Material, Shift] = {}
            for (_, material, kind, _), value in zip(self.doubts, values, strict=True):
                if material is None:
                    gains[row] += value
                else:
                    shifts[material] = replace(shifts.get(material, Shift()), **{kind: value})
            groups[tuple(shifts.items())].append(row)
        spectra = np.empty((len(flat), len(self._brief.probes.axis)))
        for key, rows in groups.items():
            self._brief.on_step()
            simulator = SpectrumSimulator(
                self._brief.model.problem, self._brief.probes.axis, dict(key)
            )
            spectra[rows] = simulator(designs[rows])
        return (gains * spectra).reshape(*points.shape[:-1], -1)

    def _designs(self, points: Floats) -> Floats:
        """A probe for a slope may pass a bound, but no ridge can be wider than its period."""
        problem, designs = self._brief.model.problem, self._brief.region.physical(points)
        if (grating := problem.simulator) and isinstance(grating.width_nm, str):
            columns, period = dict(zip(problem.names, designs.T, strict=True)), grating.period_nm
            width_nm = columns[grating.width_nm]
            width_nm.clip(max=columns[period] if isinstance(period, str) else period, out=width_nm)
        return designs


def fit_measurement(brief: Brief, measurement: Measurement, curve: Curve, found: Found) -> Found:
    """Refit the candidates of one target. Their own spectra stay those at the nominal constants."""
    experiment, region, trials = _Experiment(brief, measurement), brief.region, found.trials
    size, in_order = experiment.size, brief.axis.argsort()

    def misfits(spectra: Floats) -> Floats:
        errors = curve.errors(spectra, np.zeros(1, dtype=np.intp))
        return np.asarray(np.sqrt(curve.weights) * errors)[..., in_order]

    def residuals(points: Floats, _: Indices) -> Floats:
        terms = misfits(experiment.spectra(points)) / rough_noise, PRIOR_REACH * points[..., size:]
        return np.concatenate(terms, axis=-1)

    # At the nominal constants a sharp peak is displaced, so only the median is to be trusted.
    rough_noise = measurement.noise or _noise(misfits(found.spectra)[0], robust=True)
    rough_noise = max(rough_noise, NOISE_FLOOR)
    starts = np.pad(trials.points, ((0, 0), (0, len(experiment.doubts))))
    fit = partial(descend, residuals, region=experiment.region, damping=FIRST_DAMPING)
    points, cost, curvature = fit(starts, steps=FIRST_STEPS)
    close = cost <= CONTENDER_RATIO * cost.min()
    points[close], cost[close], curvature[close] = fit(points[close], steps=MORE_STEPS)
    fitted = experiment.spectra(points)
    noise = max(measurement.noise or _noise(misfits(fitted)[cost.argmin()]), NOISE_FLOOR)
    chi2 = np.square(misfits(fitted) / noise).sum(1) + np.square(
        PRIOR_REACH * points[:, size:]
    ).sum(1)
    freedom = max(len(curve.weights) - int(region.is_free.sum()), 1)

    # A poor fit widens the intervals. A unit prior stands for the geometry's bounds.
    prior = np.diag([0] * size + [PRIOR_REACH**2] * len(experiment.doubts))
    trust = (rough_noise / noise) ** 2 / np.maximum(chi2 / freedom, 1)
    precision = trust[:, None, None] * (curvature - prior) + np.maximum(prior, np.eye(len(prior)))
    sigmas = np.sqrt(np.linalg.inv(precision).diagonal(0, 1, 2)[:, :size])
    sigmas *= region.half_width * region.is_free
    designs = region.unscale(points[:, :size])
    ends = (designs[..., None] + Z_90 * sigmas[..., None] * [-1, 1]).clip(
        region.low[:, None], region.high[:, None]
    )

    order = chi2.argsort()
    order = order[distinct(points[order, :size], separation=SAME_POINT)]
    names, doubts = brief.model.problem.names, [doubt.name for doubt in experiment.doubts]
    fits = [
        Fit(
            uncertainty=dict(zip(names, sigmas[row].tolist(), strict=True)),
            interval=dict(zip(names, ends[row].tolist(), strict=True)),
            shifts=dict(zip(doubts, experiment.shifts(points[row]).tolist(), strict=True)),
            spectrum=fitted[row, : len(brief.probes.own)].tolist(),
            noise=noise,
            strain=0,
            is_consistent=True,
            reduced_chi2=chi2[row] / freedom,
        )
        for row in order
    ]
    trials = trials._replace(points=points[:, :size]).take(order)
    warnings = _warnings(trials.points, chi2[order], freedom)
    if measurement.noise is None and noise > MOST_NOISE:
        warnings = [
            f"No geometry fits, unless the noise really is {noise:.2f}. If so, state that `noise`."
        ]
    return Found(trials, brief.probes.simulator(designs[order]), fits, warnings)


def _noise(misfits: Floats, *, robust: bool = False) -> float:
    """Second differences keep the noise, with six times its variance, and drop a smooth misfit."""
    if len(misfits) < 3:
        raise InvalidInputError(
            "There are too few points to tell the noise. State it.", "measurement", "noise"
        )
    squares = np.square(np.diff(misfits, 2)) / 6
    return float(np.sqrt(np.median(squares) / MEDIAN_SQUARE if robust else squares.mean()))


def _warnings(points: Floats, chi2: Floats, freedom: int) -> list[str]:
    """The best fit comes first."""
    if chi2[0] > freedom + POOR_FIT_SIGMAS * np.sqrt(2 * freedom):
        return [
            f"No geometry fits: the best leaves {np.sqrt(chi2[0] / freedom):.1f} times the noise, "
            "so do not trust the intervals. Check the structure, materials and polarization."
        ]
    is_elsewhere = np.abs(points - points[0]).max(1) > 2 * CLEARLY_DIFFERENT
    if (is_elsewhere & (chi2 - chi2[0] < EQUALLY_GOOD_CHI2)).any():
        return [
            "Different geometries fit equally well, and each interval holds only for its own. "
            "Measure a wider range, or fix a known parameter with `bounds`."
        ]
    return []
