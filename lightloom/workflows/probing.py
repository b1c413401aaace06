"""Where on the axis a request needs the response, and the forward functions that give it there."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lightloom.domain.bands import Band
from lightloom.domain.errors import InvalidInputError
from lightloom.domain.units import AxisUnit, convert_axis
from lightloom.domain.values import Flags, Floats
from lightloom.search.goal import Interpolation, Limits
from lightloom.workflows.simulators import SpectrumSimulator, simulator_for
from lightloom.workflows.spectral_models import SpectralModel

FINE_STEPS = 3  # The checks in each step of the problem's axis.
SAME_PLACE = 1e-6  # Of the axis's values: what rounding in another unit can do to a point.
MOST_COVERINGS = 4  # How many times over the bands' limits may cover the axis.


class Probes:
    """The problem's own axis, and then the further points that a curve or some bands need.

    `curve_axis` and the bands are in `unit`. The probes themselves are in the problem's unit.
    """

    def __init__(
        self,
        model: SpectralModel,
        unit: AxisUnit | None,
        bands: Sequence[Band],
        curve_axis: Floats | None = None,
    ) -> None:
        self._model, self.unit = model, unit or model.problem.axis_unit
        self.own = own = np.array(model.problem.axis)
        self._slack = SAME_PLACE * own.max()
        spans = [self._span(index, band) for index, band in enumerate(bands)]
        self.axis = own
        if spans or curve_axis is not None:
            fine = np.interp(
                np.arange(0, len(own) - 0.9, 1 / FINE_STEPS), np.arange(len(own)), np.sort(own)
            )
            wanted = [np.append(span, fine[self._within(fine, *span)]) for span in spans]
            if curve_axis is not None:
                points = self.in_own_unit(curve_axis)
                points = points[self.covers(points)]
                # A spectrometer's thousands of points are read off the fine axis.
                wanted.append(points if len(points) <= len(fine) else fine)
            more = np.unique(np.concatenate(wanted))
            is_new = np.abs(more[:, None] - own).min(1) > self._slack
            self.axis = np.append(own, more[is_new])
        self.limits = self._limits(bands, spans) if bands else None

    def in_own_unit(self, axis: Floats) -> Floats:
        return convert_axis(axis, self.unit, self._model.problem.axis_unit)

    def covers(self, points: Floats) -> Flags:
        return self._within(points, self.own.min(), self.own.max())

    @property
    def range_text(self) -> str:
        """The problem's axis, from its first point to its last."""
        axis = convert_axis(self.own, self._model.problem.axis_unit, self.unit)
        return f"{axis[0]:.7g} to {axis[-1]:.7g} {self.unit}"

    def surrogate(self, points: Floats) -> Floats:
        """Map scaled designs to the surrogate's spectra, interpolated to the probes."""
        return self.from_own(self._model.predict(points))

    def from_own(self, spectra: Floats) -> Floats:
        return spectra if len(self.axis) == len(self.own) else spectra @ self._interpolation

    @cached_property
    def simulator(self) -> SpectrumSimulator:
        if len(self.axis) == len(self.own):
            return simulator_for(self._model.problem)
        return SpectrumSimulator(self._model.problem, self.axis)

    @cached_property
    def _interpolation(self) -> Floats:
        return Interpolation.between(self.own, self.axis)(np.eye(len(self.own)))

    def _within(self, points: Floats, low: float, high: float) -> Flags:
        return np.asarray((low - self._slack <= points) & (points <= high + self._slack))

    def _span(self, index: int, band: Band) -> Floats:
        span = np.sort(self.in_own_unit(np.array(band.span)))
        if not self.covers(span).all():
            raise InvalidInputError(
                f"It runs from {band.start:g} to {band.end:g}, but the model covers "
                f"{self.range_text}. Keep it inside, or set `axis_unit`.",
                "bands",
                index,
            )
        return span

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
