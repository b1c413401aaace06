"""A beam on a grating or a cell: meshes, batches of solves, and refinement until meshes agree."""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.compute.cores import core_count, map_on_cores
from lightloom.periodic.cells import section as cells
from lightloom.periodic.gratings import mesh as grating_mesh
from lightloom.periodic.gratings.section import Grating, grating_of, joined
from lightloom.periodic.incidence import Incidence
from lightloom.periodic.observing import Observer
from lightloom.periodic.patterned import Meshed, sectors
from lightloom.periodic.rational import Interval, RationalFit, cut
from lightloom.periodic.scattering import TM, Scattering, as_columns, from_columns
from lightloom.periodic.sections import FieldScales, Section, Walls
from lightloom.periodic.simulation import Curves, Simulation, Span
from lightloom.periodic.tracing import visible
from lightloom.problems.values import Complexes, Flags, Floats, Indices

TASK_ENTRIES, TASK_SECONDS = 2**17, 0.25  # Matrix entries that fit a core's cache
ROUND_SECONDS = 2e-3  # What a round of a rational fit costs beside its solves
TYPICAL_SOLVES = 24  # Of a rational fit
FIT_SHARE = 0.3  # Of the accuracy, for the amplitudes of a rational fit
# No finer mesh is tried if one solve would take longer than this over the root of the accuracy.
GRATING_SECONDS, CELL_SECONDS, MOST_WAVES = 0.05, 1.5, 3000
CLEAR = 0.05  # A medium with a smaller extinction k has sharp Rayleigh anomalies.


class _Batch(NamedTuple):
    """Designs, (mesh, design on it, parameter). Those on one mesh differ only in thickness."""

    designs: Floats
    meshed: Meshed


class MeshSimulation(Simulation):
    def values(self, designs: Floats, axis: Floats, level: int, accuracy: float) -> Floats:
        if self._pays_to_fit(designs[0], axis, level):
            solve = partial(self._refine, axis=axis, levels=[level], accuracy=accuracy / 2)
            return np.array([values for values, _ in map_on_cores(solve, list(designs))])
        sections = [self.section(design, axis, level) for design in designs]
        return np.concatenate(self._solve_all(list(designs[:, None]), sections, axis))

    def near(
        self, probes: Floats, exists: Flags, axis: Floats, level: int, accuracy: float
    ) -> Floats:
        shares_modes = ~((probes != probes[:, :1]).any(0) & ~self.sets_only_thickness).any(1)
        places, sections = [], []
        for row, own in enumerate(probes):
            base = self.section(own[0], axis, level)
            places.append((row, np.flatnonzero(shares_modes & exists[row])))
            sections.append(base)
            for move in np.flatnonzero(~shares_modes & exists[row]):
                places.append((row, np.array([move])))
                sections.append(self.section(own[move], axis, level, base))
        values = np.full((*probes.shape[:2], len(self.beam.rows), len(axis)), np.nan)
        solved = self._solve_all([probes[place] for place in places], sections, axis)
        for place, own in zip(places, solved, strict=True):
            values[place] = own
        return values

    def estimate(self, designs: Floats, axis: Floats, accuracy: float) -> tuple[Floats, Floats]:
        def refine(design: Floats) -> tuple[Floats, Floats]:
            return self._refine(design, axis, self.levels(design, axis, accuracy), accuracy)

        values, errors = zip(*map_on_cores(refine, list(designs)), strict=True)
        return np.array(values), np.array(errors)

    def curves(
        self,
        design: Floats,
        spans: Sequence[Span],
        level: int,
        accuracy: float,
        starts: Floats | None,
    ) -> Curves:
        outline = np.concatenate([np.linspace(*span, 17) for span in spans])
        batch = self._batch([design[None]], [self.section(design, outline, level)], outline)
        orders, like = batch.meshed.orders, list[Scattering]()

        def solve(points: Floats) -> Complexes:
            like[:] = self._solve_one(batch, points)
            return as_columns(like)

        fit = RationalFit(
            solve,
            self._intervals(design, spans, orders),
            FIT_SHARE * accuracy,
            starts=starts,
            first_solves=10 if starts is None else 2,
            is_cheap=self._solve_seconds(batch.meshed.section) < ROUND_SECONDS,
        )

        def at(points: Floats) -> tuple[Floats, Floats]:
            observer = self.observer(design, self.incidence(design, points), orders)
            both, is_settled = fit(points)
            values, earlier = (observer.values(from_columns(each, like)) for each in both)
            return values, np.where(is_settled, self.distance(values, earlier), np.inf)

        def leaving(points: Floats) -> Complexes:
            travels = self.observer(design, self.incidence(design, points), orders).travels
            passes = from_columns(fit(points)[0][0], like)
            parts = (
                passes[0].reflected * travels[0, :, None],
                passes[-1].transmitted * travels[1, :, None],
            )
            return np.concatenate([each.reshape(-1, len(points)) for each in parts])

        return Curves(at, fit.points, visible(fit.poles(), leaving, spans))

    def scatter(
        self, design: Floats, axis: Floats, level: int
    ) -> tuple[Observer, list[Scattering]]:
        batch = self._batch([design[None]], [self.section(design, axis, level)], axis)
        observer = self.observer(design, self.incidence(design, axis), batch.meshed.orders)
        return observer, self._solve_one(batch, axis)

    def meshed(self, design: Floats, axis: Floats, level: int) -> Meshed:
        section = self.section(design, axis, level)
        if not self._is_cell:
            scales = self._outline(design, axis)[0]
            section = grating_of(
                self.geometry(design), scales, level, is_upright=False, has_tm=True
            )
        return self._batch([design[None]], [section], axis).meshed

    def levels(self, design: Floats, axis: Floats, accuracy: float) -> range:
        return range(
            (cells if self._is_cell else grating_mesh).first_level(accuracy), self._max_level + 1
        )

    def affords(self, design: Floats, axis: Floats, level: int, accuracy: float) -> bool:
        section = self.section(design, axis, level)
        most_seconds = (CELL_SECONDS if self._is_cell else GRATING_SECONDS) / math.sqrt(accuracy)
        return self._size(section) <= MOST_WAVES and self._solve_seconds(section) <= most_seconds

    def seconds(self, design: Floats, axis: Floats, level: int) -> float:
        each = self._solve_seconds(self.section(design, axis, level))
        fitted = (TYPICAL_SOLVES * each + 5 * ROUND_SECONDS) * self._pieces(design, axis)
        return 3e-4 + min(len(axis) * each, fitted)

    def memory_bytes(self, design: Floats, axis: Floats, accuracy: float) -> int:
        _, level, *finer = self.levels(design, axis, accuracy)
        level = max(
            [level, *itertools.takewhile(lambda x: self.affords(design, axis, x, accuracy), finer)]
        )
        section = self.section(design, axis, level)
        return 16 * (len(section.slabs) + 16) * max(self._size(section) ** 2, TASK_ENTRIES)

    def section(
        self, design: Floats, axis: Floats, level: int, like: Section | None = None
    ) -> Section:
        """Mesh a design. One mesh serves the problem's own axis and all parts of it."""
        stop_if_cancelled()
        geometry, level = self.geometry(design), min(level, self._max_level)
        scales, incidence = self._outline(design, axis)
        if self._is_cell:
            return cells.section_of(geometry, scales, level, like)
        is_conical = incidence.azimuth[1].any()
        return grating_of(
            geometry,
            scales,
            level,
            like if isinstance(like, Grating) else None,
            is_upright=not incidence.sine.any() and self._carried(design, incidence)[1] == 1,
            has_tm=bool(is_conical) or TM in self.beam.components,
        )

    def _refine(
        self, design: Floats, axis: Floats, levels: Sequence[int], accuracy: float
    ) -> tuple[Floats, Floats]:
        """Solve on finer and finer meshes, each only where the two before it differ.

        What is fitted is a mesh's change from the one before, which is small and takes few solves.
        """
        points, places = np.unique(axis, return_inverse=True)
        values = np.zeros((len(self.beam.rows), len(points)))
        errors, rows = np.full_like(values, np.inf), np.arange(len(points))
        known, starts, like = np.zeros((len(points), 1), dtype=complex), None, list[Scattering]()
        for count, level in enumerate(levels):
            if count > 1 and not self.affords(design, axis, level, accuracy):
                break
            batch = self._batch([design[None]], [self.section(design, points, level)], points)
            wanted, orders = points[rows], batch.meshed.orders
            observer = self.observer(design, self.incidence(design, wanted), orders)

            def change(own: Floats, batch: _Batch = batch, known: Complexes = known) -> Complexes:
                like[:] = self._solve_one(batch, own)
                return as_columns(like) - known[np.searchsorted(points, own)]

            each = self._solve_seconds(batch.meshed.section)
            if (len(wanted) - 8) * each > 2 * ROUND_SECONDS:
                fit = RationalFit(
                    change,
                    self._intervals(design, [(wanted[0], wanted[-1])], orders),
                    FIT_SHARE * accuracy,
                    wanted=wanted,
                    starts=starts,
                    first_solves=4 if count else 10 if each < ROUND_SECONDS else 6,
                    is_cheap=each < ROUND_SECONDS,
                )
                (both, is_settled), poles = fit(wanted), fit.poles()
                starts = poles.real if starts is None else starts
                latest, earlier = both + known[rows]
                own = observer.values(from_columns(latest, like))
                doubt = self.distance(own, observer.values(from_columns(earlier, like)))
                # A phase near a zero of its amplitude, or a wave that grazes, asks for more.
                again = ~is_settled | (doubt > accuracy * self.spans).any(0)
            else:
                latest = np.zeros((len(wanted), 1), dtype=complex)
                doubt, again = np.zeros_like(values[:, rows]), np.ones(len(wanted), dtype=bool)
            if again.any():
                solved = change(wanted[again]) + known[rows[again]]
                latest = np.broadcast_to(latest, (len(wanted), solved.shape[1])).copy()
                latest[again], doubt[:, again] = solved, 0
                own = observer.values(from_columns(latest, like))
            if count:
                errors[:, rows] = np.maximum(self.distance(own, values[:, rows]), doubt)
            known = np.broadcast_to(known, (len(points), latest.shape[1])).copy()
            values[:, rows], known[rows] = own, latest
            rows = np.flatnonzero(~(errors <= accuracy * self.spans).all(0))
            if not len(rows):
                break
        return values[:, places], np.nan_to_num(errors, nan=np.inf)[:, places]

    def _solve_all(
        self, designs: Sequence[Floats], sections: Sequence[Section], axis: Floats
    ) -> list[Floats]:
        """Return the values, (design, response, point), of the designs on each mesh."""
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for row, (own, section) in enumerate(zip(designs, sections, strict=True)):
            groups[len(own), section.topology if isinstance(section, Grating) else row].append(row)
        values = [np.empty((len(own), len(self.beam.rows), len(axis))) for own in designs]
        tasks = []
        for rows in groups.values():
            solves = max(self._task_solves(sections[rows[0]]) // len(designs[rows[0]]), 1)
            solves = min(solves, math.ceil(len(designs) * len(axis) / core_count()))
            step = max(solves // len(axis), 1)
            for start in range(0, len(rows), step):
                own_rows = rows[start : start + step]
                batch = self._batch(
                    [designs[x] for x in own_rows], [sections[x] for x in own_rows], axis
                )
                tasks += [(own_rows, batch, each) for each in _slices(len(axis), solves)]

        def solve(task: tuple[list[int], _Batch, slice]) -> None:
            rows, (own, meshed), columns = task
            incidence = self.incidence(own[:, :1], axis[columns])
            passes = meshed.scatter(incidence, self.beam.passages)
            solved = self.observer(own, incidence, meshed.orders).values(passes)
            for row, each in zip(rows, solved.transpose(1, 2, 0, 3), strict=True):
                values[row][..., columns] = each

        map_on_cores(solve, tasks)
        return values

    def _solve_one(self, batch: _Batch, points: Floats) -> list[Scattering]:
        """Return one design's amplitudes, as (..., points)."""

        def solve(columns: slice) -> list[Scattering]:
            return batch.meshed.scatter(
                self.incidence(batch.designs, points[columns]), self.beam.passages
            )

        section = batch.meshed.section
        solves = self._task_solves(section)
        if len(points) * self._solve_seconds(section) > ROUND_SECONDS:
            solves = min(solves, math.ceil(len(points) / core_count()))
        parts = map_on_cores(solve, list(_slices(len(points), solves)))
        return [
            Scattering(
                *(np.concatenate(arrays, -1)[..., 0, 0, :] for arrays in zip(*each, strict=True))
            )
            for each in zip(*parts, strict=True)
        ]

    def _batch(
        self, designs: Sequence[Floats], sections: Sequence[Section], axis: Floats
    ) -> _Batch:
        own, section = np.array(designs), sections[0]
        if len(sections) > 1:
            section = joined([each for each in sections if isinstance(each, Grating)])
        layer_nm = self.thickness_nm(own)[[slab.layer for slab in section.slabs]]
        first_nm = np.array([[slab.thickness_nm for slab in each.slabs] for each in sections]).T
        thickness_nm = first_nm[..., None, None] + layer_nm - layer_nm[:, :, :1]
        orders, carried = self._carried(own[:, :1], self.incidence(own[:, :1], _thinned(axis)))
        cell_nm = self.resolve(self.named(own[:, :1])).cell_nm
        return _Batch(own, Meshed(section, cell_nm, thickness_nm, orders, carried))

    def _carried(self, designs: Floats, incidence: Incidence) -> tuple[Indices, int]:
        """Return the orders to read, and how many of the first can cross an incoherent layer."""
        cell_nm = self.resolve(self.named(designs)).cell_nm
        orders = incidence.orders(cell_nm, is_grating=not self._is_cell)
        asked = {x.order for x in self.beam.responses if x.order} - set(map(tuple, orders.tolist()))
        orders = np.array([*orders, *sorted(asked)])
        if not self.beam.incoherent:
            return orders, 1
        eps = incidence.eps[[passage.entry for passage in self.beam.passages[1::2]]].real.max(0)
        travels = (incidence.directions(cell_nm, orders) ** 2).sum(1) < eps
        is_carried = travels.reshape(len(orders), -1).any(1) | ~orders.any(1)
        return orders[np.argsort(~is_carried, kind="stable")], int(is_carried.sum())

    def _intervals(self, design: Floats, spans: Sequence[Span], orders: Indices) -> list[Interval]:
        """Cut spans where an order starts to travel in a half space or in an incoherent layer."""
        media = list({x for passage in self.beam.passages for x in (passage.entry, passage.exit)})
        cell_nm = self.geometry(design).cell_nm

        def excess(points: Floats) -> Floats:
            incidence = self.incidence(design, points)
            eps, squares = (
                incidence.eps[media, None],
                (incidence.directions(cell_nm, orders) ** 2).sum(1),
            )
            own = np.where(np.sqrt(eps).imag < CLEAR, eps.real - squares, np.nan)
            return np.broadcast_to(own, (*own.shape[:2], len(points))).reshape(-1, len(points))

        intervals = []
        for span in spans:
            grid = np.linspace(*span, 65)
            sampled = excess(grid)
            rows, gaps = np.nonzero(sampled[:, :-1] * sampled[:, 1:] < 0)
            points, slope = grid[gaps], (np.diff(sampled)[rows, gaps]) / np.diff(grid)[gaps]
            step = sampled[rows, gaps] / slope
            for _ in range(3 if len(rows) else 0):
                points = (points - step).clip(grid[gaps], grid[gaps + 1])
                step = np.nan_to_num(excess(points)[rows, np.arange(len(rows))] / slope)
            on_grid = grid[(np.abs(sampled) < 1e-12).any(0)]
            intervals += cut(*span, np.concatenate([points - step, on_grid]))
        return intervals

    def _outline(self, design: Floats, axis: Floats) -> tuple[FieldScales, Incidence]:
        """Return the scales and the light at a few points. Shifts of materials leave them be."""
        own = self._own_points
        low, high = min(axis.min(), own[0]), max(axis.max(), own[-1])
        key = (low, high, *design[self._sets_light].tolist())
        if key not in self._outlines:
            points = (
                own
                if (low, high) == (own[0], own[-1])
                else np.append(own, np.linspace(low, high, 17))
            )
            incidence = replace(self.illumination, shifts={}).at(self.named(design), points)
            self._outlines.clear()
            self._outlines[key] = found = incidence.scales(), incidence
            return found
        return self._outlines.get(key) or self._outline(design, axis)

    @cached_property
    def _outlines(self) -> dict[Hashable, tuple[FieldScales, Incidence]]:
        return {}

    @cached_property
    def _own_points(self) -> Floats:
        return _thinned(np.array(self.problem.axis))

    @cached_property
    def _sets_light(self) -> Flags:
        fields = ("n", "k", "angle_deg", "phi_deg", "wavelength_nm")
        return self.are_used(
            [text for where, text, _ in self.setup.expressions() if where[-1] in fields]
        )

    @cached_property
    def _is_cell(self) -> bool:
        return self.setup.is_two_dimensional

    @property
    def _max_level(self) -> int:
        return int((cells if self._is_cell else grating_mesh).MAX_LEVEL)

    @cached_property
    def _typical(self) -> Incidence:
        return self.incidence(self.middle, self._own_points)

    def _size(self, section: Section) -> int:
        return max(section.size(walls) for walls in self._sectors(section))

    def _sectors(self, section: Section) -> list[Walls]:
        return sectors(section.mirrors, self._typical, self.beam.components)

    def _solve_seconds(self, section: Section) -> float:
        """Return the rough cost of one point: the layers' modes, and the recursion."""
        patterns = len({slab.pattern for slab in section.slabs if slab.pattern.inclusions})
        modes = patterns * (1 if self._typical.eps.imag.any() else 0.4)
        modes += 0.4 * self._typical.sine.any()
        if isinstance(section, Grating):
            modes *= 0.05 if section.is_even else 0.4 if self._sectors(section)[0][1] is None else 1
        return sum(
            modes * n**2 * (4e-9 * n + 6e-7) + len(section.slabs) * n**2 * (4e-10 * n + 3e-8)
            for n in map(section.size, self._sectors(section))
        )

    def _task_solves(self, section: Section) -> int:
        most = min(
            TASK_ENTRIES / self._size(section) ** 2, TASK_SECONDS / self._solve_seconds(section)
        )
        return max(int(most), 1)

    def _pieces(self, design: Floats, axis: Floats) -> int:
        orders = self._carried(design, self._outline(design, axis)[1])[0]
        return len(self._intervals(design, [(axis.min(), axis.max())], orders))

    def _pays_to_fit(self, design: Floats, axis: Floats, level: int) -> bool:
        if len(axis) < 1.5 * TYPICAL_SOLVES:
            return False
        each = self._solve_seconds(self.section(design, axis, level))
        return (len(axis) - TYPICAL_SOLVES) * each > 10 * ROUND_SECONDS


def _thinned(axis: Floats) -> Floats:
    """Return at most 101 of the points, in order and with both ends."""
    return np.sort(axis)[np.linspace(0, len(axis) - 1, min(len(axis), 101)).round().astype(int)]


def _slices(count: int, most: int) -> Iterator[slice]:
    """Cut a range into the fewest equal parts that have at most `most` each."""
    step = math.ceil(count / math.ceil(count / most))
    return (slice(start, start + step) for start in range(0, count, step))
