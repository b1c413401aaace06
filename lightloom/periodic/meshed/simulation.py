"""A beam on a grating or a cell: batches of solves, and refinement until two meshes agree."""

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from functools import cached_property, partial

import numpy as np
from scipy.ndimage import maximum_filter1d

from lightloom.compute.cores import core_count, map_on_cores
from lightloom.periodic.gratings.section import Grating
from lightloom.periodic.meshed.meshing import Mesher
from lightloom.periodic.meshed.spectrum import (
    ROUND_SECONDS,
    TASK_ENTRIES,
    Spectrum,
    parts,
    task_solves,
)
from lightloom.periodic.observing import Observer
from lightloom.periodic.patterned import Meshed
from lightloom.periodic.scattering import Scattering
from lightloom.periodic.sections import Section
from lightloom.periodic.simulation import Curves, Simulation, Span
from lightloom.periodic.tracing import FEWEST_TO_SHOW_LINES, narrower_than
from lightloom.problems.values import Complexes, Flags, Floats

TYPICAL_SOLVES = 20  # Of a rational fit
CROSSING_SHARE = 0.3
# At level 0, and a quarter of it at each next. A cell's meshes can agree over a whole spectrum by
# chance: on gold crosses, levels 1 and 2 agreed to 3e-4 and were 2.3e-3 off.
LEAST_CELL_ERROR = 0.016
MOST_FOR_A_NOTE = 150  # Solves
# No finer mesh is tried if one solve would take longer than this over the root of the accuracy.
GRATING_SECONDS, CELL_SECONDS, MOST_WAVES = 0.05, 1.5, 3000


class MeshSimulation(Simulation):
    def values(self, designs: Floats, axis: Floats, level: int, accuracy: float) -> Floats:
        first = self._mesher.section(designs[0], axis, level)
        saved_seconds = (len(axis) - 1.5 * TYPICAL_SOLVES) * self._mesher.cost_of(
            designs[0], axis, first
        ).seconds
        if saved_seconds > 10 * ROUND_SECONDS:
            solve = partial(self._refine, axis=axis, levels=[level], accuracy=accuracy / 2)
            return np.array([values for values, _ in map_on_cores(solve, list(designs))])
        sections = [first, *(self._mesher.section(each, axis, level) for each in designs[1:])]
        return np.concatenate(self._solve_all(list(designs[:, None]), sections, axis))

    def near(
        self, probes: Floats, exists: Flags, axis: Floats, level: int, accuracy: float
    ) -> Floats:
        shares_modes, places, sections = self.moves_only_thickness(probes), [], []
        for row, own in enumerate(probes):
            base = self._mesher.section(own[0], axis, level)
            places.append((row, np.flatnonzero(shares_modes & exists[row])))
            sections.append(base)
            for move in np.flatnonzero(~shares_modes & exists[row]):
                places.append((row, np.array([move])))
                sections.append(self._mesher.section(own[move], axis, level, base))
        values = np.full((*probes.shape[:2], len(self.beam.rows), len(axis)), np.nan)
        solved = self._solve_all([probes[place] for place in places], sections, axis)
        for place, own in zip(places, solved, strict=True):
            values[place] = own
        return values

    def estimate(self, designs: Floats, axis: Floats, accuracy: float) -> tuple[Floats, Floats]:
        def refine(design: Floats) -> tuple[Floats, Floats]:
            return self._refine(design, axis, self.levels(accuracy), accuracy)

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
        return Spectrum(self, self._mesher, design, outline).curves(spans, level, accuracy, starts)

    def hidden_poles(self, design: Floats, axis: Floats, accuracy: float) -> Complexes:
        if len(axis) < FEWEST_TO_SHOW_LINES or _key(design, axis) in self._without_lines:
            return np.empty(0, dtype=complex)
        spectrum, level = Spectrum(self, self._mesher, design, axis), self.levels(accuracy)[0]
        curves = spectrum.curves([(axis.min(), axis.max())], level, accuracy, None, MOST_FOR_A_NOTE)
        return narrower_than(axis, curves.poles)

    def scatter(
        self, design: Floats, axis: Floats, level: int
    ) -> tuple[Observer, list[Scattering]]:
        spectrum = Spectrum(self, self._mesher, design, axis)
        return spectrum.observer(axis), spectrum.solve(spectrum.meshed(level), axis)

    def meshed(self, design: Floats, axis: Floats, level: int) -> Meshed:
        mesher = self._mesher
        section = mesher.everywhere(design, axis, level)
        return mesher.batch(design[None, None], [section], mesher.orders(design, axis))

    def levels(self, accuracy: float) -> range:
        return range(self._mesher.first_level(accuracy), self._mesher.max_level + 1)

    def affords(self, design: Floats, axis: Floats, level: int, accuracy: float) -> bool:
        seconds, waves = self._mesher.cost_of(design, axis, self._mesher.whole(design, axis, level))
        most_seconds = CELL_SECONDS if self._mesher.is_cell else GRATING_SECONDS
        return waves <= MOST_WAVES and seconds <= most_seconds / math.sqrt(accuracy)

    def seconds(self, design: Floats, axis: Floats, level: int) -> float:
        mesher = self._mesher
        whole, each = (
            mesher.cost_of(design, axis, x(design, axis, level)).seconds
            for x in (mesher.whole, mesher.section)
        )
        solving = len(axis) * each
        if solving > 10 * ROUND_SECONDS:
            pieces = len(Spectrum(self, mesher, design, axis).intervals([(axis.min(), axis.max())]))
            solving = min(solving, (1 + pieces) * (TYPICAL_SOLVES / 2 * each + 2 * ROUND_SECONDS))
        # A cell has its matrices to assemble, and a reduced basis takes a solve of the whole mesh.
        return solving + (0.02 + 2 * whole if mesher.is_cell else 3e-4)

    def memory_bytes(self, design: Floats, axis: Floats, accuracy: float) -> int:
        _, level, *finer = self.levels(accuracy)
        tried = itertools.takewhile(partial(self.affords, design, axis, accuracy=accuracy), finer)
        section = self._mesher.whole(design, axis, max([level, *tried]))
        entries = max(self._mesher.cost_of(design, axis, section).waves ** 2, TASK_ENTRIES)
        # A cell's probe keeps each pattern's modes and masses, beside the slab's transfer.
        return 16 * (len(section.slabs) * (4 if self._mesher.is_cell else 1) + 16) * entries

    @cached_property
    def _mesher(self) -> Mesher:
        return Mesher(self)

    @cached_property
    def _without_lines(self) -> deque[Hashable]:
        """The latest spectra whose fits showed no sign of a line between their points."""
        return deque(maxlen=256)

    def _refine(
        self, design: Floats, axis: Floats, levels: Sequence[int], accuracy: float
    ) -> tuple[Floats, Floats]:
        """Solve on finer and finer meshes, each only where the two before it differ."""
        points, places = np.unique(axis, return_inverse=True)
        spectrum, rows = Spectrum(self, self._mesher, design, points), np.arange(len(points))
        columns, values, doubts, fit = spectrum.at_points(points, levels[0], accuracy)
        if fit and not len(narrower_than(points, fit.poles(are_confirmed=False))):
            self._without_lines.append(_key(design, axis))
        errors = np.full_like(values, np.inf)
        for count, level in enumerate(levels[1:]):
            if not len(rows) or (count and not self.affords(design, axis, level, accuracy)):
                break
            finer = spectrum.at_points(points[rows], level, accuracy, columns[rows], fit)
            # A fit of the change carries the coarser fit's doubt with it.
            doubts[:, rows] = np.maximum(finer.doubt, doubts[:, rows] * (finer.fit is not None))
            change = self.distance(finer.values, values[:, rows])
            # Two meshes also agree wherever their curves cross, but not at the points around.
            around = maximum_filter1d(change, 2 * (len(rows) // 16) + 1) * CROSSING_SHARE
            errors[:, rows] = np.maximum.reduce([change, around, doubts[:, rows]])
            if self._mesher.is_cell:
                least = LEAST_CELL_ERROR / 4**level * self.spans
                errors[:, rows] = errors[:, rows].clip(min=least)
            columns[rows], values[:, rows] = finer.columns, finer.values
            rows = np.flatnonzero(~(errors <= accuracy * self.spans).all(0))
        return values[:, places], np.where(np.isnan(errors), np.inf, errors)[:, places]

    def _solve_all(
        self, designs: Sequence[Floats], sections: Sequence[Section], axis: Floats
    ) -> list[Floats]:
        """Return the values, (design, response, point), of the designs on each mesh."""
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for row, (own, section) in enumerate(zip(designs, sections, strict=True)):
            groups[len(own), section.topology if isinstance(section, Grating) else row].append(row)
        mesher, tasks = self._mesher, []
        for rows in groups.values():
            orders = mesher.orders(np.array([designs[row][0] for row in rows]), axis)
            solves = max(
                task_solves(mesher.cost(sections[rows[0]], orders[1])) // len(designs[rows[0]]), 1
            )
            solves = min(solves, math.ceil(len(designs) * len(axis) / core_count()))
            for part in parts(len(rows), max(solves // len(axis), 1)):
                batch = np.array([designs[row] for row in rows[part]])
                meshed = mesher.batch(batch, [sections[row] for row in rows[part]], orders)
                tasks += [(rows[part], batch, meshed, each) for each in parts(len(axis), solves)]
        values = [np.empty((len(own), len(self.beam.rows), len(axis))) for own in designs]

        def solve(task: tuple[list[int], Floats, Meshed, slice]) -> None:
            rows, batch, meshed, columns = task
            incidence = self.incidence(batch[:, :1], axis[columns])
            passes = meshed.scatter(incidence, self.beam.passages)
            solved = self.observer(batch, incidence, meshed.orders).values(passes)
            for row, each in zip(rows, solved.transpose(1, 2, 0, 3), strict=True):
                values[row][..., columns] = each

        map_on_cores(solve, tasks)
        return values


def _key(design: Floats, axis: Floats) -> Hashable:
    return hash((design.tobytes(), axis.tobytes()))
