"""Where a sweep has been, for a model that has no solver to check it. Bounds are scaled to ±1."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from lightloom.problems.parameters import Constraint, Parameter
from lightloom.problems.values import Flags, Floats

GRID_SHARE, NEIGHBOURED_SHARE = 0.25, 0.9  # Of the runs on a grid, and of those with a neighbour.
GRID_REACH = 0.51  # In steps.
HOLE_STEPS, HOLE_SHARE = 3, 0.1  # A gap beyond both is a hole, not a step.
EXPECTED_RUNS = 8  # A part that should hold this many, and holds none, was left out on purpose.
MOST_EDGES = 48
FAR = 1e3


class Coverage:
    """The points near a run: within half a step on a grid, and otherwise the usual gap.

    `on_grid` marks the runs that form a grid, if there is one. Others may have been added to it.
    """

    def __init__(self, points: Floats) -> None:
        from scipy.spatial import KDTree  # SciPy takes half a second, and few models need it.

        points, count = points.round(6), points.shape[1]
        repeats = (np.unique(x, return_inverse=True, return_counts=True)[1:] for x in points.T)
        self.on_grid: Flags = np.all([sizes[at] > (count > 1) for at, sizes in repeats], axis=0)
        self._holes: list[tuple[int, float, float]] = []
        if self.on_grid.mean() >= GRID_SHARE:
            self._rulers = [_ruler(np.unique(column)) for column in points[self.on_grid].T]
            steps = _gaps(self._measured(points[self.on_grid]))
            self.on_grid &= np.mean(steps < 1.01) >= NEIGHBOURED_SHARE
        self._reach = GRID_REACH
        if self.on_grid.mean() < GRID_SHARE:
            self.on_grid[:] = False
            self._rulers = [(np.array([-FAR, FAR]),) * 2] * count
            # Twice the volume in which nearly every run has a neighbour leaves no chance holes.
            self._reach = 2 ** (1 / count) * float(np.quantile(_gaps(points), 0.97))
            # With many parameters that reach is long, and would bridge a hole in one of them.
            for index, levels in enumerate(map(np.unique, points.T)):
                expected = np.diff(levels) / (np.ptp(levels) or 1) * len(points)
                for at in np.flatnonzero((_steps(levels) > 1) & (expected > EXPECTED_RUNS)):
                    self._holes.append((index, levels[at] + 1e-6, levels[at + 1] - 1e-6))
        self._tree = KDTree(self._measured(points))

    def covers(self, points: Floats) -> Flags:
        is_near = self._tree.query(self._measured(points), p=np.inf)[0] <= self._reach
        for index, low, high in self._holes:
            is_near &= (points[..., index] <= low) | (points[..., index] >= high)
        return np.asarray(is_near)

    def pull(self, points: Floats) -> Floats:
        """Return each point, moved if need be to within reach of its nearest run."""
        measured = self._measured(points)
        anchors, reach = self._tree.data[self._tree.query(measured, p=np.inf)[1]], 0.9 * self._reach
        moved = np.moveaxis(measured.clip(anchors - reach, anchors + reach), -1, 0)
        back = [np.interp(x, marks, at) for x, (at, marks) in zip(moved, self._rulers, strict=True)]
        for index, low, high in self._holes:
            is_inside = (low < back[index]) & (back[index] < high)
            back[index] = np.where(is_inside, anchors[..., index].clip(low, high), back[index])
        return np.where(self.covers(points)[..., None], points, np.stack(back, -1))

    def _measured(self, points: Floats) -> Floats:
        columns = np.moveaxis(points, -1, 0)
        return np.stack([np.interp(x, *r) for x, r in zip(columns, self._rulers, strict=True)], -1)


def _gaps(points: Floats) -> Floats:
    """Return how far some of the points are from their nearest neighbours."""
    from scipy.spatial import KDTree

    points = np.unique(points, axis=0)
    return np.asarray(
        KDTree(points).query(points[:: 1 + len(points) // 2000], 2, p=np.inf)[0][:, 1]
    )


def _steps(levels: Floats) -> Floats:
    """Count the steps between a parameter's values: 1 however uneven, but more for a hole."""
    gaps = np.diff(levels)
    beside = np.maximum(np.append(0, gaps[:-1]), np.append(gaps[1:], 0))[: len(gaps)]
    ratios = gaps / np.where(beside > 0, beside, gaps)
    is_hole = (ratios > HOLE_STEPS) & (gaps > HOLE_SHARE * np.ptp(levels)) & (len(gaps) > 2)
    return np.where(is_hole, ratios, 1)


def _ruler(levels: Floats) -> tuple[Floats, Floats]:
    """Return values and their distances in steps, going on beyond both ends."""
    marks = np.append(0.0, _steps(levels).cumsum())
    first, last = np.diff(levels)[[0, -1]] if len(levels) > 1 else (0.1, 0.1)
    values = np.concatenate([[levels[0] - FAR * first], levels, [levels[-1] + FAR * last]])
    return values, np.concatenate([[-FAR], marks, [marks[-1] + FAR]])


def empty_corners(parameters: Sequence[Parameter], designs: Floats) -> list[Constraint]:
    """Return limits between two parameters that every run keeps, such as a width under a period.

    They are the edges of each pair's hull that cut off more than chance would leave empty.
    """
    from scipy.spatial import ConvexHull, QhullError

    low, span = designs.min(0), np.ptp(designs, axis=0)
    square = (np.indices((40, 40)).reshape(2, -1) + 0.5) / 40
    edges = []
    for pair in map(list, combinations(np.flatnonzero(span).tolist(), 2)):
        try:
            hull = ConvexHull((designs[:, pair] - low[pair]) / span[pair])
        except QhullError:  # The two lie on a line.
            continue
        for *normal, offset in hull.equations:
            if (area := np.mean(normal @ square + offset > 0)) * len(designs) > EXPECTED_RUNS:
                weights = -np.array(normal) / span[pair]
                named = {parameters[i].name: w for i, w in zip(pair, weights.tolist(), strict=True)}
                minimum = offset + weights @ low[pair] - 1e-6
                edges.append((area, Constraint(weights=named, minimum=minimum)))
    return [rule for _, rule in sorted(edges, key=lambda edge: -edge[0])[:MOST_EDGES]]
