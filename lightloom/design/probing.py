"""Where on the axis a request needs the response, and the forward functions that give it there."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from lightloom.design.contract.bands import Band
from lightloom.design.goal import Interpolation, Limits
from lightloom.learning.spectral_model import SpectralModel
from lightloom.periodic.simulators import SpectrumSimulator, simulator_for
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.units import AxisUnit, convert_axis
from lightloom.problems.values import Flags, Floats

FINE_STEPS = 3  # The checks in each step of the problem's axis.
SAME_PLACE = 1e-6  # Of the axis's values: what rounding in another unit can do to a point.
MOST_SLACK = 0.01  # Of the axis's least step, or a narrow axis would have its points confused.
MOST_DENSE_POINTS = 256
NOWHERE = np.empty(0)
MOST_COVERINGS = 4  # How many times over the bands' limits may cover the axis.


def locate(problem: SpectralProblem, axis: Floats, unit: AxisUnit | None) -> tuple[Floats, Flags]:
    """Return the nearest points within the problem's axis and in its unit, and which it covers."""
    own = convert_axis(axis, unit or problem.axis_unit, problem.axis_unit)
    nearest = own.clip(min(problem.axis), max(problem.axis))
    return nearest, np.abs(own - nearest) <= SAME_PLACE * nearest


def range_text(problem: SpectralProblem, unit: AxisUnit | None) -> str:
    """Describe the problem's axis, from its first point to its last."""
    axis = convert_axis(np.array(problem.axis), problem.axis_unit, unit or problem.axis_unit)
    return f"{axis[0]:.7g} to {axis[-1]:.7g} {unit or problem.axis_unit}"


class Probes:
    """The problem's own axis, and then the further points that a curve or some bands need.

    The bands are in `unit`. The probes and a curve's points are the problem's `places`.
    """

    def __init__(
        self,
        model: SpectralModel,
        unit: AxisUnit | None,
        bands: Sequence[Band],
        curve_places: Floats = NOWHERE,
    ) -> None:
        self._model, self._unit = model, unit
        self.own = own = model.problem.places
        spans = [self._span(index, band) for index, band in enumerate(bands)]
        self.axis = own
        if spans or len(curve_places):
            steps = np.arange(0, len(own) - 0.9, 1 / FINE_STEPS)
            fine = np.interp(steps, np.arange(len(own)), np.sort(own))
            wanted = [np.append(span, fine[self._within(fine, *span)]) for span in spans]
            # A spectrometer's thousands of points are read off the fine axis.
            wanted.append(curve_places if len(curve_places) <= len(fine) else fine)
            more, known = np.unique(np.concatenate(wanted)), np.sort(own)
            is_new = known.searchsorted(more - self._slack) == known.searchsorted(
                more + self._slack
            )
            self.axis = np.append(own, more[is_new])
        self.limits = self._limits(bands, spans) if bands else None

    def surrogate(self, points: Floats) -> Floats:
        """Map scaled designs to the surrogate's spectra, interpolated to the probes."""
        return self.from_own(self._model.predict(points))

    def from_own(self, spectra: Floats) -> Floats:
        return spectra if len(self.axis) == len(self.own) else self._interpolate(spectra)

    @cached_property
    def simulator(self) -> SpectrumSimulator:
        if len(self.axis) == len(self.own):
            return simulator_for(self._model.problem)
        return SpectrumSimulator(self._model.problem, self.axis)

    @property
    def is_unconverged(self) -> Flags:
        """Where the check of the problem's mesh has failed, and up to the next point."""
        is_listed = np.isin(self.own, [])
        return self.from_own(is_listed.astype(np.float64)) > 0

    def check(self, points: Floats) -> Floats:
        """Map scaled designs to spectra from the ensemble, which is slower and better."""
        return self.from_own(self._model.estimate(points)[0])

    @cached_property
    def _interpolate(self) -> Callable[[Floats], Floats]:
        interpolation = Interpolation.between(self.own, self.axis)
        if len(self.own) > MOST_DENSE_POINTS:
            return interpolation
        return interpolation(np.eye(len(self.own))).__rmatmul__  # Faster, for a short axis.

    @cached_property
    def _slack(self) -> float:
        axis = np.sort(self._model.problem.axis)
        return float(np.min(MOST_SLACK * np.diff(axis), initial=SAME_PLACE * axis[-1]))

    def _within(self, points: Floats, low: float, high: float) -> Flags:
        return np.asarray((low - self._slack <= points) & (points <= high + self._slack))

    def _span(self, index: int, band: Band) -> Floats:
        problem = self._model.problem
        span, is_covered = locate(problem, np.array(band.span), self._unit)
        with located("bands", index):
            if not is_covered.all():
                raise InvalidInputError(
                    f"It runs from {band.start:g} to {band.end:g}, but the model covers "
                    f"{range_text(problem, self._unit)}. Keep it inside, or set `axis_unit`."
                )
            if self._model.is_fraction and not all(
                0 <= (x or 0) <= 1 for x in (band.min, band.max)
            ):
                raise InvalidInputError(
                    "Limits are fractions from 0 to 1. If they are in percent, divide by 100."
                )
            with located("response"):
                return problem.placed(np.sort(span), problem.response_index(band.response))

    def _limits(self, bands: Sequence[Band], spans: Sequence[Floats]) -> Limits:
        terms: list[tuple[int, float, float]] = []
        first = []
        for band, span in zip(bands, spans, strict=True):
            first.append(len(terms))
            inside = np.flatnonzero(self._within(self.axis, *span)).tolist()
            for sign, level in ((1.0, band.min), (-1.0, band.max)):
                terms += [(probe, sign, level) for probe in inside if level is not None]
        if len(terms) > MOST_COVERINGS * (len(self.axis) + len(bands)):
            raise InvalidInputError(
                "They overlap many times over. Merge those that repeat.", "bands"
            )
        probes, signs, levels = np.array(terms).T
        return Limits(probes.astype(np.intp), signs, levels, np.array(first))
