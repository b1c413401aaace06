"""One design's spectrum on one mesh at a time, from a rational fit wherever that is cheaper."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lightloom.compute.cores import core_count, map_on_cores
from lightloom.periodic.fits.anomalies import anomalies
from lightloom.periodic.fits.broad_lines import broad_poles
from lightloom.periodic.fits.rational import MOST_SOLVES, Interval, RationalFit, cut
from lightloom.periodic.meshed.meshing import Cost, Mesher
from lightloom.periodic.observing import Observer
from lightloom.periodic.patterned import Meshed
from lightloom.periodic.scattering import Scattering, as_columns, from_columns
from lightloom.periodic.simulation import Curves, Simulation, Span
from lightloom.periodic.tracing import visible
from lightloom.problems.values import Complexes, Floats

TASK_ENTRIES, TASK_SECONDS = 2**16, 0.25  # So many matrix entries fit a core's cache.
ROUND_SECONDS = 2e-3  # What a round of a fit costs beside its solves
FIT_SHARE = 0.4  # Of the accuracy, for the amplitudes of a fit
KINKED = 3e-5  # A fit with more noise than this has met the kinks of a table.
LINE_TOLERANCE = 1e-3  # A line with a Q of 10⁶ leaves a larger trace in the field inside.


class Solved(NamedTuple):
    """A spectrum at some points."""

    columns: Complexes  # (points, columns)
    values: Floats  # (response, points)
    doubt: Floats  # How far the fit may be off
    fit: RationalFit | None


class Spectrum:
    """A design under a beam, within the range of an axis."""

    def __init__(
        self, simulation: Simulation, mesher: Mesher, design: Floats, axis: Floats
    ) -> None:
        self._simulation, self._mesher, self._design, self._axis = simulation, mesher, design, axis
        self._orders = mesher.orders(design, axis)
        self._latest: list[Scattering] = []  # The shapes in which columns are read
        self._anomalies: dict[Span, Floats] = {}

    def meshed(self, level: int) -> Meshed:
        section = self._mesher.section(self._design, self._axis, level)
        return self._mesher.batch(self._design[None, None], [section], self._orders)

    def observer(self, points: Floats) -> Observer:
        incidence = self._simulation.incidence(self._design, points)
        return self._simulation.observer(self._design, incidence, self._orders[0])

    def solve(self, meshed: Meshed, points: Floats) -> list[Scattering]:
        """Return the amplitudes, as (..., points)."""

        def scatter(part: slice) -> list[Scattering]:
            incidence = self._simulation.incidence(self._design[None, None], points[part])
            return meshed.scatter(incidence, self._simulation.beam.passages)

        cost = self._mesher.cost(meshed.section, meshed.carried)
        solves = task_solves(cost)
        if len(points) * cost.seconds > ROUND_SECONDS:
            solves = min(solves, math.ceil(len(points) / core_count()))
        solved = map_on_cores(scatter, list(parts(len(points), solves)))
        self._latest = [
            Scattering(*(np.concatenate(x, -1)[..., 0, 0, :] for x in zip(*each, strict=True)))
            for each in zip(*solved, strict=True)
        ]
        return self._latest

    def intervals(self, spans: Sequence[Span]) -> list[Interval]:
        """Cut spans at the anomalies of the half spaces and of incoherent layers."""
        simulation, design = self._simulation, self._design
        media = list({x for each in simulation.beam.passages for x in (each.entry, each.exit)})
        at, intervals = partial(simulation.incidence, design), []
        for span in spans:
            if span not in self._anomalies:
                cell_nm = simulation.cell_nm(design)
                self._anomalies[span] = anomalies(at, cell_nm, self._orders[0], media, span)
            intervals += cut(*span, self._anomalies[span])
        return intervals

    def at_points(
        self,
        points: Floats,
        level: int,
        accuracy: float,
        coarser: Complexes | None = None,
        first: RationalFit | None = None,
    ) -> Solved:
        """Return it at ascending points. It never solves at more, and mostly at far fewer.

        Given a coarser mesh's columns and the `first` mesh's fit, it fits the change from those
        columns. That is small except near the poles, so it takes fewer solves still.
        """
        meshed, observer = self.meshed(level), self.observer(points)
        seconds = self._mesher.cost(meshed.section, meshed.carried).seconds
        known = np.zeros((len(points), 1)) if coarser is None else coarser
        if (len(points) - 8) * seconds <= (2 if first is None else 0.5) * ROUND_SECONDS:
            passes = self.solve(meshed, points)
            values = observer.values(passes)
            return Solved(as_columns(passes), values, np.zeros_like(values), None)

        def change(own: Floats) -> Complexes:
            return as_columns(self.solve(meshed, own)) - known[np.searchsorted(points, own)]

        intervals = self.intervals([(points[0], points[-1])])
        count = _first_solves(seconds) if first is None else 4 if len(intervals) == 1 else 3
        # Where the first mesh was solved, the change has none of its fit's error.
        exact = points if first is None else np.intersect1d(points, first.points)
        poles = np.empty(0) if first is None else first.poles(are_confirmed=True)
        starts = []
        for each in intervals:
            own = each.within(exact) if len(each.within(exact)) >= count else each.within(points)
            lines = each.within(poles.real[np.abs(poles.imag) < (each.high - each.low) / 10])
            aims = np.append(each.spread(count), lines)
            starts.append(
                own[np.abs(own - aims[:, None]).argmin(1)] if len(own) > len(aims) else own
            )
        fit = RationalFit(
            change,
            intervals,
            np.concatenate(starts),
            _tolerance(accuracy),
            wanted=points,
            is_cheap=seconds < ROUND_SECONDS,
        )
        both, noise = fit(points)
        solved = np.searchsorted(points, list(fit.solved))
        both[:, solved], noise[solved] = list(fit.solved.values()), 0
        columns = both[0] + known
        values, earlier = (self._values(observer, each) for each in (columns, both[1] + known))
        doubt = self._doubt(values, earlier, noise)
        # A phase near a zero of its amplitude, or a wave that grazes, asks for more than the fit.
        again = ~(doubt <= 0.7 * accuracy * self._simulation.spans).all(0)
        if again.any():
            columns[again], doubt[:, again] = as_columns(self.solve(meshed, points[again])), 0
            values = self._values(observer, columns)
        return Solved(columns, values, doubt, fit)

    def curves(
        self,
        spans: Sequence[Span],
        level: int,
        accuracy: float,
        starts: Floats | None,
        most_solves: int = MOST_SOLVES,
    ) -> Curves:
        """Return it everywhere in some spans."""
        meshed = self.meshed(level)
        seconds = self._mesher.cost(meshed.section, meshed.carried).seconds
        intervals = self.intervals(spans)
        if starts is None:
            starts = np.concatenate([each.spread(_first_solves(seconds)) for each in intervals])
        fit = RationalFit(
            lambda points: as_columns(self.solve(meshed, points)),
            intervals,
            starts,
            _tolerance(accuracy),
            is_cheap=seconds < ROUND_SECONDS,
            most_solves=most_solves,
        )

        def at(points: Floats) -> tuple[Floats, Floats]:
            (both, noise), observer = fit(points), self.observer(points)
            values, earlier = (self._values(observer, each) for each in both)
            return values, self._doubt(values, earlier, noise)

        def leaving(points: Floats) -> Complexes:
            passes = from_columns(fit(points)[0][0], self._latest)
            sides = zip(
                (passes[0].reflected, passes[-1].transmitted),
                self.observer(points).travels,
                strict=True,
            )
            return np.concatenate(
                [(x * travels[:, None]).reshape(-1, len(points)) for x, travels in sides]
            )

        poles = visible(fit.poles(are_confirmed=True), leaving, spans)
        if len(fit.pieces) > len(intervals) or max(each.noise for each in fit.pieces) > KINKED:
            broad = np.concatenate(
                [poles[:0], *(broad_poles(leaving, x) for x in intervals if x.low < x.high)]
            )
            distance = np.abs(broad.real[:, None] - poles.real).min(1, initial=np.inf)
            poles = np.append(
                poles, visible(broad[distance > np.abs(broad.imag) / 2], leaving, spans)
            )
        return Curves(at, fit.points, poles)

    def _doubt(self, values: Floats, earlier: Floats, noise: Floats) -> Floats:
        """Two fits can agree across a table's kink, which then shows only in their noise."""
        floor = noise * self._simulation.spans
        for row, response in enumerate(self._simulation.beam.responses):
            if response.quantity in ("reflectance", "transmittance"):  # The square of an amplitude
                floor[row] *= np.minimum(2 * np.sqrt(values[row]) + noise, 1.5)
        return np.asarray(np.maximum(self._simulation.distance(values, earlier), floor))

    def _values(self, observer: Observer, columns: Complexes) -> Floats:
        return observer.values(from_columns(columns, self._latest))


def task_solves(cost: Cost) -> int:
    """Return how many solves make one task."""
    return max(int(min(TASK_ENTRIES / cost.waves**2, TASK_SECONDS / cost.seconds)), 1)


def parts(count: int, most: int) -> Iterator[slice]:
    """Cut a range into the fewest equal parts that have at most `most` each."""
    step = math.ceil(count / math.ceil(count / most))
    return (slice(start, start + step) for start in range(0, count, step))


def _tolerance(accuracy: float) -> float:
    return min(FIT_SHARE * accuracy, LINE_TOLERANCE)


def _first_solves(seconds: float) -> int:
    return 10 if seconds < ROUND_SECONDS / 4 else 7 if seconds < ROUND_SECONDS else 6
