"""A request's bands as limits on single responses, and the room that values leave to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from lightloom.design.axes import fine_axis, locate, range_text
from lightloom.design.contract.bands import Band, BandResult
from lightloom.design.evaluators import Trace
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.responses import Response
from lightloom.problems.units import AxisUnit
from lightloom.problems.values import Floats

MOST_COVERINGS = 4  # How many times over the bands' limits may cover the axis.
AMPLE_ROOM = 0.1


@dataclass(frozen=True)
class Limit:
    """One side of one band, on one response. Its room is a share of that response's span."""

    band: int
    row: int  # Which of the problem's responses it is.
    response: Response
    span: float
    axis: Floats  # Ascending points, from one end of the band to the other.
    level: float
    sign: int  # 1 for a floor, and −1 for a ceiling.
    half_arc: float = 0.0  # A phase's `level` is the middle of its arc, and it may be this far off.

    def room(self, values: Floats) -> Floats:
        return (self.sign * self.response.residual(values, self.level) + self.half_arc) / self.span

    def doubt(self, values: Floats, errors: Floats) -> Floats:
        """Return the room that errors could take away. No error makes a power negative."""
        if self.response.is_phase:
            return errors / self.span
        worst = self.response.confine(values - self.sign * errors)
        return np.abs(values - worst) / self.span

    def along(self, trace: Trace, accuracy: float) -> tuple[Floats, Floats]:
        """Return the least room around each point, and its doubt, from a continuous curve.

        The doubt is infinite where the curve is not within the accuracy.
        """
        is_inside = (trace.axis >= self.axis[0]) & (trace.axis <= self.axis[-1])
        values, errors = trace.values[self.row, is_inside], trace.error[self.row, is_inside]
        axis, room = trace.axis[is_inside], self.room(values)
        if self.response.is_phase:  # Between two points it may pass the far side of the circle.
            passes_over = np.abs(np.diff(self.response.residual(values, self.level))) > 180
            room[:-1][passes_over] = (self.half_arc - 180) / self.span
        sure = np.where(errors <= accuracy * self.span, room - self.doubt(values, errors), -np.inf)
        nearest = ((self.axis[1:] + self.axis[:-1]) / 2).searchsorted(axis)
        least, least_sure = np.interp(self.axis, axis, room), np.full(len(self.axis), np.inf)
        np.minimum.at(least, nearest, room)
        np.minimum.at(least_sure, nearest, sure)
        return least, np.maximum(least - least_sure, 0)

    @property
    def headroom(self) -> float:
        """How much room there can be, as a share of ample. A ceiling of 1e-4 leaves little."""
        low, high = self.response.limits
        most = self.half_arc or (high - self.level if self.sign > 0 else self.level - low)
        return min(most / self.span / AMPLE_ROOM, 1) or 1


def read_bands(
    problem: SpectralProblem, spans: Floats, bands: Sequence[Band], unit: AxisUnit | None
) -> tuple[Limit, ...]:
    """Return the limits of some bands, or refuse them."""
    if not bands:
        return ()
    fine, limits = fine_axis(problem), list[Limit]()
    for index, band in enumerate(bands):
        with located("bands", index):
            ends, is_covered = locate(problem, np.array([band.start, band.end]), unit)
            if not is_covered.all():
                raise InvalidInputError(
                    f"It runs from {band.start:g} to {band.end:g}, but the problem covers "
                    f"{range_text(problem, unit)}. Keep it inside, or set `axis_unit`."
                )
            axis = np.union1d(ends, fine[(fine > ends.min()) & (fine < ends.max())])
            for name in band.response if isinstance(band.response, tuple) else [band.response]:
                with located("response"):
                    row = problem.response_index(name)
                response = problem.observed[row]
                limits += [
                    Limit(index, row, response, spans[row], axis, *side)
                    for side in _sides(band, response)
                ]
    most_points = MOST_COVERINGS * (len(fine) + len(bands)) * len(problem.observed)
    if sum(len(limit.axis) for limit in limits) > most_points:
        raise InvalidInputError("They overlap many times over. Merge those that repeat.", "bands")
    _check_agreement(limits, bands)
    return tuple(limits)


def spans_of(limits: Sequence[Limit]) -> list[tuple[float, float]]:
    """Return the parts of the axis that some limits cover."""
    return sorted({(limit.axis[0], limit.axis[-1]) for limit in limits})


def describe_bands(
    bands: Sequence[Band], limits: Sequence[Limit], margins: Floats, sure_margins: Floats
) -> list[BandResult]:
    """Return how one design does in each band, from its least room to each limit."""
    least, holds = [math.inf] * len(bands), [True] * len(bands)
    for limit, margin, sure in zip(limits, margins.tolist(), sure_margins.tolist(), strict=True):
        least[limit.band] = min(least[limit.band], margin * limit.span)
        holds[limit.band] &= sure >= 0
    return [
        BandResult(**dict(band), margin=margin, met=met)
        for band, margin, met in zip(bands, least, holds, strict=True)
    ]


def _sides(band: Band, response: Response) -> list[tuple[float, int, float]]:
    """Return the level, the sign and the half arc of each limit."""
    if response.is_phase:
        if band.min is None or band.max is None:
            raise InvalidInputError("A phase needs both `min` and `max`, the ends of an arc.")
        arc = 360 if band.max - band.min >= 360 else (band.max - band.min) % 360
        return [(band.min + arc / 2, sign, arc / 2) for sign in (1, -1)]
    sides = [(x, sign, 0.0) for x, sign in ((band.min, 1), (band.max, -1)) if x is not None]
    if response.is_power and not all(0 <= level <= 1 for level, _, _ in sides):
        raise InvalidInputError(
            "Limits are fractions from 0 to 1. If they are in percent, divide by 100."
        )
    if sides[0][0] > sides[-1][0]:
        raise InvalidInputError(f"`min` ({band.min:g}) is above `max` ({band.max:g}). Swap them.")
    return sides


def _check_agreement(limits: Sequence[Limit], bands: Sequence[Band]) -> None:
    for floor, ceiling in permutations((x for x in limits if not x.response.is_phase), 2):
        is_pair = floor.row == ceiling.row and floor.sign > 0 > ceiling.sign
        if is_pair and floor.level > ceiling.level:
            ends = [sorted((bands[x.band].start, bands[x.band].end)) for x in (floor, ceiling)]
            if (low := max(ends[0][0], ends[1][0])) <= (high := min(ends[0][1], ends[1][1])):
                raise InvalidInputError(
                    f"bands[{floor.band}] needs at least {floor.level:g} and "
                    f"bands[{ceiling.band}] at most {ceiling.level:g}, both from {low:g} to "
                    f"{high:g}. Leave a gap between them.",
                    "bands",
                )
