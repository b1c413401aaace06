"""Solve a cell over its sizes, with more solves wherever its amplitude turns fast."""

from collections.abc import Callable, Sequence

import numpy as np

from lightloom.compute.plans import Progress
from lightloom.lenses.cells import Cell
from lightloom.lenses.elements import Survey
from lightloom.lenses.library import Library
from lightloom.lenses.rules import MOST_STEPS, grid_designs, values_each
from lightloom.periodic.cells.section import MAX_LEVEL
from lightloom.problems.values import Complexes, Floats, Indices

ACCURACY = 0.02  # In a complex amplitude: about 1° of phase
ROUGH_ACCURACY = 0.15  # For comparing heights
FIRST_SOLVES, MOST_SOLVES = 9, 130  # Along one size
FIRST_SCATTERED, MOST_SCATTERED = 50, 250  # Over several sizes
STEP_PER_ACCURACY = 15  # Several sizes are not interpolated, so neighbours have to be this close.
HEIGHTS, HEIGHT_BISECTIONS = 9, 2
GOOD_SHARE, SPARE_DEG = 0.95, 10  # A height does well if it comes this close to the best.
SLOWEST_SOLVE_SECONDS = 3


def converged(
    solve: Callable[[int], Complexes | Floats], affords: Callable[[int], bool], first: int
) -> tuple[int, float | None]:
    """Return the first level of mesh that agrees with the next, and how far the two differ.

    If none can be afforded, return the finest that can, and its change from the one before.
    """
    level, error, before = first, None, solve(first)
    while level < MAX_LEVEL and affords(level + 1):
        values = solve(level + 1)
        error, before = float(np.nan_to_num(np.abs(values - before)).max()), values
        if error <= ACCURACY:
            break
        level += 1
    return level, error


class Sampler:
    """The solves of one cell. Each design is solved once on each level."""

    def __init__(self, cell: Cell) -> None:
        self._cell, self._level = cell, 0
        self._known: dict[tuple[int, bytes], Complexes] = {}

    def survey(self, progress: Progress) -> Survey:
        """Choose what the elements share, and then solve over what tells them apart."""
        cell = self._cell
        base = self._lowest_good_height(progress) if cell.heights else cell.typical
        if cell.rotations:
            fins = self._library(base, cell.sizes, ACCURACY)
            if not len(fins):
                raise cell.too_few()
            base = fins.designs[self._designed(fins).transmittance.min(1).argmax()]
        progress(0.5)
        columns = cell.rotations or cell.sizes
        designs = self._allowed(base, columns, values_each(MOST_STEPS, columns))
        if len(designs) < 2:
            raise cell.too_few()
        probes = designs[_first_rows(len(designs))[1::3]]
        self._level, error = converged(
            lambda level: self._solve(probes, level),
            lambda level: (
                cell.solver.seconds(base, cell.wavelengths_nm[:1], level) < SLOWEST_SOLVE_SECONDS
            ),
            first=1,
        )
        library = self._library(base, columns, ACCURACY)
        if len(library) < 2:
            raise cell.too_few()
        warnings = []
        if error is None or error > ACCURACY:
            warnings.append(
                "The solver could not afford a mesh on which the library settles"
                f"{f', and its amplitudes may be off by {error:.2f}' if error else ''}. "
                "A smaller or simpler cell converges sooner."
            )
        return Survey(library, error, warnings)

    def _lowest_good_height(self, progress: Progress) -> Floats:
        """Return a design at the least height that covers the turn about as well as any."""
        cell, region = self._cell, self._cell.region
        count = HEIGHTS if len(cell.heights) == 1 else HEIGHTS // 2
        bases = grid_designs(region, cell.typical, cell.heights, count)
        bases = bases[np.argsort(bases[:, cell.heights].sum(1), kind="stable")]
        scores = np.zeros((len(bases), 2))
        for row, base in enumerate(bases):
            scores[row] = self._score(base)
            progress(0.4 * (row + 1) / len(bases))
        least_deg = scores[:, 0].max() - SPARE_DEG
        least = np.array([least_deg, GOOD_SHARE * scores[scores[:, 0] >= least_deg, 1].max()])
        first = int((scores >= least).all(1).argmax())
        low, good = bases[max(first - 1, 0)], bases[first]
        for _ in range(HEIGHT_BISECTIONS):
            middle = region.unscale(region.scale((low + good) / 2))
            low, good = (low, middle) if (self._score(middle) >= least).all() else (middle, good)
        return np.asarray(good)

    def _score(self, base: Floats) -> Floats:
        """Return the coverage and the efficiency at a height. Turning a fin covers every phase."""
        library = self._designed(self._library(base, self._cell.sizes, ROUGH_ACCURACY))
        if not len(library):
            return np.zeros(2)
        if self._cell.rotations:
            return np.array([360, library.transmittance.min(1).max()])
        return np.array([library.coverage_deg().min(), library.efficiency().min()])

    def _designed(self, library: Library) -> Library:
        return library.at_first(len(self._cell.request.designed_nm))

    def _allowed(self, base: Floats, columns: Sequence[int], most: int) -> Floats:
        cell = self._cell
        designs = grid_designs(cell.region, base, columns, most)
        allows = cell.allows if columns == cell.rotations else cell.allows_turning
        return designs[allows(designs)]

    def _library(self, base: Floats, columns: Sequence[int], accuracy: float) -> Library:
        if len(columns) == 1:
            return self._along(self._allowed(base, columns, MOST_STEPS), accuracy)
        for count in (FIRST_SCATTERED, MOST_STEPS):  # The rules may leave little of the box.
            designs = self._allowed(base, columns, values_each(count, columns))
            if len(designs) >= FIRST_SOLVES:
                break
        return self._scattered(designs, accuracy)

    def _along(self, designs: Floats, accuracy: float) -> Library:
        """Halve each stretch of one size until its middle is as interpolation foretold."""
        rows = _first_rows(len(designs))
        library, starts, ends = self._solved(designs[rows]), rows[:-1], rows[1:]
        while len(library) > 1 and (is_wide := ends - starts > 1).any() and len(rows) < MOST_SOLVES:
            starts, ends = starts[is_wide], ends[is_wide]
            middles = (starts + ends) // 2
            foretold = library.between(designs[middles]).amplitudes
            is_off = np.abs(self._solve(designs[middles], self._level) - foretold).max(1) > accuracy
            library = self._solved(designs[rows := np.union1d(rows, middles)])
            starts, ends = (
                np.append(a[is_off], b[is_off]) for a, b in ((starts, middles), (middles, ends))
            )
        return library.filled(designs) if len(library) > 1 else library

    def _scattered(self, designs: Floats, accuracy: float) -> Library:
        """Solve halfway between the neighbours that differ most, until all are close."""
        region, library = self._cell.region, self._solved(designs)
        while len(library) > 1 and len(designs) < MOST_SCATTERED:
            pairs, distances = library.neighbours()
            steps = library.steps(pairs)
            # Weighting by the distance keeps a sharp resonance from taking all the solves.
            order = np.argsort(-steps * distances)
            pairs = pairs[order[steps[order] > STEP_PER_ACCURACY * accuracy]]
            middles = region.unscale(region.scale(library.designs[pairs].mean(1)))
            is_new = ~(middles[:, None] == designs).all(2).any(1) & self._cell.allows_turning(
                middles
            )
            if not is_new.any():
                break
            designs = np.vstack([designs, middles[is_new][:FIRST_SCATTERED]])
            library = self._solved(designs)
        return library

    def _solved(self, designs: Floats) -> Library:
        return Library.solved(designs, self._solve(designs, self._level))

    def _solve(self, designs: Floats, level: int) -> Complexes:
        keys = [(level, each.tobytes()) for each in designs]
        new = {key: row for row, key in enumerate(keys) if key not in self._known}
        if new:
            amplitudes = self._cell.amplitudes(designs[list(new.values())], level)
            self._known.update(zip(new, amplitudes, strict=True))
        count = len(self._cell.wavelengths_nm)
        return np.array([self._known[key] for key in keys], complex).reshape(-1, count)


def _first_rows(count: int) -> Indices:
    return np.linspace(0, count - 1, min(FIRST_SOLVES, count)).astype(np.intp)
