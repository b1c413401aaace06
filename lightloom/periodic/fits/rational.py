"""A spectrum from a few solves. The amplitudes are nearly rational functions of the axis.

The next solves go where the last two fits differ most, until they agree. The axis is cut at the
Rayleigh anomalies, and each piece has a variable in which their square roots are smooth.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.periodic.fits.barycentric import Barycentric, size_of
from lightloom.problems.values import Complexes, Floats

MOST_PER_PIECE, MOST_SOLVES = 44, 4000
NARROWEST = 1e-9  # Half widths, as a share of the axis value. A narrower pole is no line.
BETWEEN = np.array([0.25, 0.5, 0.75])  # Of a gap between solves
AROUND_A_POLE = np.array([0, -1, 1, -3, 3])  # In half widths

Solve = Callable[[Floats], Complexes]  # Points to (points, columns)


@dataclass(frozen=True)
class Interval:
    """A part of the axis. Its variable is an arc sine, which is stretched at an anomalous end."""

    low: float
    high: float
    is_anomaly: tuple[bool, bool] = (False, False)

    @cached_property
    def ends(self) -> tuple[float, float]:
        low, high = (math.pi / 2 if each else 0.1 for each in self.is_anomaly)
        return -low, high

    def variable(self, points: Floats) -> Floats:
        first, last = map(math.sin, self.ends)
        share = (points - self.low) / (self.high - self.low or 1)
        return np.asarray(np.arcsin((first + share * (last - first)).clip(-1, 1)))

    def point(self, variable: NDArray[Any]) -> NDArray[Any]:
        first, last = map(math.sin, self.ends)
        share = (np.sin(variable) - first) / (last - first)
        return np.asarray(self.low + (self.high - self.low) * share)

    def within(self, points: Floats) -> Floats:
        return points[(self.low <= points) & (points <= self.high)]

    def spread(self, count: int) -> Floats:
        """Return points from end to end, as dense as a polynomial of the variable needs."""
        share = (1 - np.cos(np.linspace(0, math.pi, count))) / 2
        share = (share + np.linspace(0, 1, count)) / 2
        inner = self.point(self.ends[0] + share[1:-1] * (self.ends[1] - self.ends[0]))
        return np.array([self.low, *inner, self.high])


@dataclass
class Piece:
    """The solves in one interval, with the fit of them all and the one before the last solves."""

    interval: Interval
    points: Floats
    columns: Complexes
    fits: list[Barycentric] = field(default_factory=list)
    noise: float = math.inf  # How far the fit misses its own solves, once it has settled

    def add(self, points: Floats, columns: Complexes) -> None:
        self.points, first = np.unique(np.concatenate([self.points, points]), return_index=True)
        self.columns = np.concatenate([self.columns.reshape(-1, columns.shape[1]), columns])[first]
        places = self.interval.variable(self.points)
        if not self.fits:
            rest = np.arange(len(places)) != max(len(places) // 2, 1)
            self.fits = [Barycentric(places[rest], self.columns[rest])]
        self.fits = [Barycentric(places, self.columns), self.fits[0]]

    def __call__(self, points: Floats) -> Complexes:
        """Return both fits, (2, points, columns)."""
        places = self.interval.variable(points)
        return np.stack([fit(places) for fit in self.fits])

    def poles(self) -> Complexes:
        """Return those that lie near the interval, in the axis's unit."""
        (first, last), poles = self.interval.ends, self.fits[0].poles
        poles = poles[
            (first < poles.real) & (poles.real < last) & (np.abs(poles.imag) < last - first)
        ]
        poles = self.interval.point(poles)
        return np.asarray(poles[np.abs(poles.imag) > NARROWEST * np.abs(poles.real)])

    def misses(self) -> Floats:
        """Return how far the fit is from each solve."""
        fitted = self.fits[0](self.interval.variable(self.points))
        return np.asarray(np.abs(fitted - self.columns).max(1) / size_of(self.columns))

    def doubtful(self, wanted: Floats | None, tolerance: float) -> tuple[Floats, Floats]:
        """Return where the last two fits differ, worst first: one point of each gap, and all."""
        places = self.interval.variable(self.points)
        if wanted is None:
            between, poles = places[:-1] + np.diff(places) * BETWEEN[:, None], self.poles()
            around = poles.real + np.abs(poles.imag) * AROUND_A_POLE[:, None]
            wanted = np.concatenate([self.interval.point(between), around], axis=None)
        wanted = np.setdiff1d(self.interval.within(wanted), self.points)
        latest, earlier = self(wanted)
        gap = np.searchsorted(self.points, wanted)
        misses = self.misses()
        beside = np.maximum(misses[gap.clip(max=len(misses) - 1)], misses[(gap - 1).clip(min=0)])
        doubt = np.maximum(np.abs(latest - earlier).max(1) / size_of(latest), beside / 2)
        order = np.argsort(-doubt)[: (doubt > tolerance).sum()]
        is_worst = np.zeros(len(order), dtype=bool)
        is_worst[np.unique(gap[order], return_index=True)[1]] = True
        return wanted[order[is_worst]], wanted[order]

    def halves(self) -> list["Piece"]:
        middle, whole = len(self.points) // 2, self.interval
        cut, pieces = float(self.points[middle]), []
        for interval, rows in (
            (Interval(whole.low, cut, (whole.is_anomaly[0], False)), slice(middle + 1)),
            (Interval(cut, whole.high, (False, whole.is_anomaly[1])), slice(middle, None)),
        ):
            pieces.append(Piece(interval, self.points[:0], self.columns[:0]))
            pieces[-1].add(self.points[rows], self.columns[rows])
        return pieces


class RationalFit:
    """Columns over some intervals of an axis, to within a tolerance."""

    def __init__(
        self,
        solve: Solve,
        intervals: Sequence[Interval],
        starts: Floats,
        tolerance: float,
        *,
        wanted: Floats | None = None,
        is_cheap: bool = False,
        most_solves: int = MOST_SOLVES,
    ) -> None:
        """With `wanted`, it solves only among those points and need only be right at them.

        Cheap solves are made more at a time, since each round has a cost of its own.
        """
        self.solved: dict[float, Complexes] = {}
        self.pieces: list[Piece] = []
        pending = [
            (Piece(each, starts[:0], np.empty(0, complex)), each.within(starts), False)
            for each in intervals
            if len(each.within(starts))
        ]
        while pending:
            new = np.array(
                sorted({x for _, own, _ in pending for x in own.tolist()} - {*self.solved})
            )
            self.solved.update(
                zip(new.tolist(), np.nan_to_num(solve(new)), strict=True) if len(new) else ()
            )
            grown = []
            for piece, points, is_last in pending:
                stop_if_cancelled()
                if is_last:
                    piece.noise = min(piece.misses().max(), tolerance)
                    self.pieces.append(piece)
                else:
                    piece.add(points, np.array([self.solved[x] for x in points.tolist()]))
                    grown += piece.halves() if len(piece.points) > MOST_PER_PIECE else [piece]
            pending = []
            for piece in grown:
                worst, points = piece.doubtful(wanted, tolerance)
                most = max(2, len(piece.points) // (2 if is_cheap else 5))
                if not len(points) or len(self.solved) >= most_solves:
                    piece.noise = math.inf if len(points) else min(piece.misses().max(), tolerance)
                    self.pieces.append(piece)
                elif wanted is not None and len(points) <= 1.5 * most:
                    pending.append(
                        (piece, points, True)
                    )  # To solve them all is quicker than to fit.
                else:
                    pending.append(
                        (piece, np.union1d(worst[:most], points[[0, len(points) // 2]]), False)
                    )
        self.pieces.sort(key=lambda piece: piece.interval.low)

    @property
    def points(self) -> Floats:
        """Where it solved."""
        return np.array(sorted(self.solved))

    def __call__(self, points: Floats) -> tuple[Complexes, Floats]:
        """Return the last two fits, (2, points, columns), and their `Piece.noise`."""
        lows = np.array([piece.interval.low for piece in self.pieces])
        rows = (np.searchsorted(lows, points, "right") - 1).clip(min=0)
        both = np.empty((2, len(points), self.pieces[0].columns.shape[1]), dtype=complex)
        for row in np.unique(rows):
            both[:, rows == row] = self.pieces[row](points[rows == row])
        return both, np.array([piece.noise for piece in self.pieces])[rows]

    def poles(self, *, are_confirmed: bool) -> Complexes:
        """Return the poles. The last two fits agree on those that are confirmed."""
        found = [np.empty(0, complex)]
        for piece in self.pieces:
            poles, earlier = piece.poles(), piece.fits[1].poles
            earlier = piece.interval.point(earlier[np.abs(earlier.imag) < 10])
            shift = np.abs(poles[:, None] - earlier).min(1, initial=np.inf)
            # A broad pole lies far from every solve, and has to agree better to be believed.
            half_widths, length = np.abs(poles.imag), piece.interval.high - piece.interval.low
            allowed = 0.2 * half_widths / (1 + (20 * half_widths / (length or 1)) ** 2)
            found.append(poles[shift < allowed] if are_confirmed else poles)
        return np.concatenate(found)


def cut(low: float, high: float, anomalies: Floats) -> list[Interval]:
    """Return a span as intervals between its anomalies."""
    margin = 1e-9 * max(abs(low), abs(high))
    inner = np.sort(anomalies[(low + margin < anomalies) & (anomalies < high - margin)])
    ends = [low, *inner[np.diff(inner, prepend=-np.inf) > margin].tolist(), high]
    is_anomaly = [bool((np.abs(anomalies - end) <= margin).any()) for end in ends]
    return [
        Interval(*pair, (is_anomaly[i], is_anomaly[i + 1]))
        for i, pair in enumerate(itertools.pairwise(ends))
    ]
