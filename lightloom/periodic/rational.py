"""A spectrum from a few solves. The amplitudes are nearly rational functions of the axis.

All columns share one barycentric denominator, as in the AAA algorithm. The next solves go where the
last two fits differ most, until they agree. The axis is cut at the Rayleigh anomalies, and each
piece has a variable in which their square roots are smooth.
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
from lightloom.problems.values import Complexes, Floats

FIRST_SOLVES, MOST_PER_PIECE, MOST_SOLVES = 6, 44, 4000
NARROWEST = 1e-9  # Half widths, as a share of the axis value. A narrower pole is no line.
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
        return np.arcsin((first + share * (last - first)).clip(-1, 1))

    def point(self, variable: NDArray[Any]) -> NDArray[Any]:
        first, last = map(math.sin, self.ends)
        return self.low + (self.high - self.low) * (np.sin(variable) - first) / (last - first)

    def spread(self, count: int) -> Floats:
        """Return points from end to end, as dense as a polynomial of the variable needs."""
        share = (1 - np.cos(np.linspace(0, math.pi, count))) / 2
        share = (share + np.linspace(0, 1, count)) / 2
        return self.point(self.ends[0] + share * (self.ends[1] - self.ends[0])).clip(
            self.low, self.high
        )


class Barycentric:
    """It passes through two of every three samples, and as near as it can to the rest."""

    def __init__(self, places: Floats, columns: Complexes) -> None:
        is_free = np.arange(len(places)) % 3 == 1
        self.nodes, self.values = places[~is_free], columns[~is_free]
        self.weights = np.ones(len(self.nodes), dtype=complex)
        if len(self.nodes) > 1:
            free = columns[is_free]
            scale = 1 / ((places[is_free, None] - self.nodes) * _size(free)[:, None])
            loewner = ((free[..., None] - self.values.T) * scale[:, None]).reshape(
                -1, len(self.nodes)
            )
            norms = np.sqrt((loewner.real**2 + loewner.imag**2).sum(0)) + 1e-100
            self.weights = np.linalg.svd(np.linalg.qr(loewner / norms, "r"))[2][-1].conj() / norms
            self.weights /= np.abs(self.weights).max()

    def __call__(self, places: Floats) -> Complexes:
        gaps = places[:, None] - self.nodes
        cauchy = (self.weights + 1e-60) / np.where(gaps == 0, 1e-200, gaps)
        return np.asarray((cauchy / cauchy.sum(1, keepdims=True)) @ self.values)

    @cached_property
    def poles(self) -> Complexes:
        """Eliminating the largest weight's node leaves a diagonal matrix plus one of rank one."""
        last = np.abs(self.weights).argmax()
        nodes, weights = np.delete(self.nodes, last), np.delete(self.weights, last)
        update = weights * (self.nodes[last] - nodes) / (self.weights.sum() + 1e-30)
        return np.linalg.eigvals(np.diag(nodes) + update).astype(complex)


@dataclass
class Piece:
    """The solves in one interval, with the fit of them all and the one before the last solves."""

    interval: Interval
    points: Floats
    columns: Complexes
    fits: list[Barycentric] = field(default_factory=list)
    is_settled: bool = False

    def add(self, points: Floats, columns: Complexes) -> None:
        self.points, first = np.unique(np.concatenate([self.points, points]), return_index=True)
        self.columns = np.concatenate([self.columns.reshape(-1, columns.shape[1]), columns])[first]
        places = self.interval.variable(self.points)
        if not self.fits:
            rest = np.arange(len(places)) != max(len(places) // 2, 1)
            self.fits = [Barycentric(places[rest], self.columns[rest])]
        self.fits = [Barycentric(places, self.columns), self.fits[0]]

    def __call__(self, points: Floats) -> Complexes:
        """Return both fits, (2, points, columns). At a solved point, both are its solve."""
        places = self.interval.variable(points)
        both = np.stack([fit(places) for fit in self.fits])
        rows = np.searchsorted(self.points, points).clip(max=len(self.points) - 1)
        is_solved = self.points[rows] == points
        both[:, is_solved] = self.columns[rows[is_solved]]
        return both

    def poles(self) -> Complexes:
        """Return those that lie near the interval, in the axis's unit."""
        (first, last), poles = self.interval.ends, self.fits[0].poles
        poles = poles[
            (first < poles.real) & (poles.real < last) & (np.abs(poles.imag) < last - first)
        ]
        poles = self.interval.point(poles)
        return np.asarray(poles[np.abs(poles.imag) > NARROWEST * np.abs(poles.real)])

    def next_points(self, wanted: Floats | None, tolerance: float, most: int) -> Floats:
        """Return where to solve next: nowhere once the last two fits agree."""
        low, high = self.interval.low, self.interval.high
        if wanted is None:
            places, poles = self.interval.variable(self.points), self.poles()
            between = places[:-1] + np.diff(places) * np.array([[0.25], [0.5], [0.75]])
            around = poles.real + np.abs(poles.imag) * AROUND_A_POLE[:, None]
            wanted = np.concatenate([self.interval.point(between), around], axis=None)
        wanted = np.setdiff1d(wanted[(low <= wanted) & (wanted <= high)], self.points)
        if not len(wanted):
            return wanted
        latest, earlier = self(wanted)
        doubt = np.abs(latest - earlier).max(1) / _size(latest)
        missed = self.fits[0](self.interval.variable(self.points)) - self.columns
        misses = np.abs(missed).max(1) / _size(self.columns)
        gap = np.searchsorted(self.points, wanted)
        doubt = np.maximum(
            doubt, 0.5 * np.maximum(misses[gap.clip(max=len(misses) - 1)], misses[gap - 1])
        )
        if doubt.max() <= tolerance:
            return wanted[:0]
        # The worst point of each gap between solves, and the worst gaps first.
        order = np.argsort(-doubt)
        worst = order[np.sort(np.unique(gap[order], return_index=True)[1])]
        count = int((doubt[worst] > tolerance).sum())
        return np.asarray(wanted[worst[: np.clip(count, 2, most)]])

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
        tolerance: float,
        *,
        wanted: Floats | None = None,
        starts: Floats | None = None,
        first_solves: int = FIRST_SOLVES,
        is_cheap: bool = False,
        most_solves: int = MOST_SOLVES,
    ) -> None:
        """With `wanted`, it solves only among those points and need only be right at them.

        Cheap solves are made more at a time, since each round has a cost of its own.
        """
        pending = []
        for interval in intervals:
            points = interval.spread(first_solves)
            if starts is not None:
                points = np.append(points, _within(interval, starts))
            if wanted is not None:
                own = _within(interval, wanted)
                if len(own) > len(points) + 2:
                    own = own[np.abs(own - points[:, None]).argmin(1)]
                points = own
            if len(points):
                pending.append(
                    (Piece(interval, points[:0], np.empty(0, complex)), np.unique(points))
                )

        self.pieces, solves = [piece for piece, _ in pending], 0
        while pending and solves < most_solves:
            counts = np.cumsum([len(points) for _, points in pending])
            solved = np.split(solve(np.concatenate([x for _, x in pending])), counts[:-1])
            grown, solves = [], solves + counts[-1]
            for (piece, points), columns in zip(pending, solved, strict=True):
                stop_if_cancelled()
                piece.add(points, np.nan_to_num(columns))
                parts = piece.halves() if len(piece.points) > MOST_PER_PIECE else [piece]
                at = next(i for i, each in enumerate(self.pieces) if each is piece)
                self.pieces[at : at + 1] = parts
                grown += parts
            pending = []
            for piece in grown:
                most = max(2, len(piece.points) // (2 if is_cheap else 5))
                points = piece.next_points(wanted, tolerance, most)
                piece.is_settled = not len(points)
                pending += [(piece, points)] * bool(len(points))

    @property
    def points(self) -> Floats:
        """Where it solved."""
        return np.concatenate([piece.points for piece in self.pieces])

    def __call__(self, points: Floats) -> tuple[Complexes, NDArray[np.bool_]]:
        """Return the last two fits, (2, points, columns), and where they were seen to agree."""
        lows = np.array([piece.interval.low for piece in self.pieces])
        rows = (np.searchsorted(lows, points, "right") - 1).clip(min=0)
        both = np.empty((2, len(points), self.pieces[0].columns.shape[1]), dtype=complex)
        for row in np.unique(rows):
            both[:, rows == row] = self.pieces[row](points[rows == row])
        return both, np.array([piece.is_settled for piece in self.pieces])[rows]

    def poles(self, *, are_confirmed: bool) -> Complexes:
        """Return the poles. Both of the last two fits have a confirmed one, to a tenth of its width."""
        found = [np.empty(0, complex)]
        for piece in self.pieces:
            poles, earlier = piece.poles(), piece.fits[1].poles
            earlier = piece.interval.point(earlier[np.abs(earlier.imag) < 10])
            shift = np.abs(poles[:, None] - earlier).min(1, initial=np.inf)
            found.append(poles[shift < 0.2 * np.abs(poles.imag)] if are_confirmed else poles)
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


def _within(interval: Interval, points: Floats) -> Floats:
    return points[(interval.low <= points) & (points <= interval.high)]


def _size(columns: Complexes) -> Floats:
    """Errors are absolute, except where a resonance raises the field inside above 1."""
    return np.asarray(np.abs(columns).max(1).clip(min=1))
