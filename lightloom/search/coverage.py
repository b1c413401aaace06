"""Where a sweep has been, for a model that has no solver to check it. Bounds are scaled to ±1."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from lightloom.domain.parameters import Constraint, Parameter
from lightloom.domain.values import Flags, Floats

GRID_SHARE = 0.9  # Of the runs, which must have a neighbour one step away.
GRID_REACH, SCATTER_REACH = 0.51, 1.1  # In steps, and in the widest usual gap between runs.
HOLE_STEPS, HOLE_SHARE = 3, 0.1  # A gap beyond both is a hole, not a step.
EXPECTED_RUNS = 8  # A corner that should hold this many, and holds none, was left out on purpose.
MOST_EDGES = 48


class Coverage:
    """The points near a run: within half a step on a grid, and otherwise the usual gap."""

    def __init__(self, points: Floats) -> None:
        from scipy.spatial import KDTree  # SciPy takes half a second, and few models need it.

        self._points = points = np.unique(points.round(6), axis=0)
        levels = [np.unique(column) for column in points.T]
        self._rulers = [(each, _ranks(each)) for each in levels]
        self._tree, self._reach = KDTree(self._measured(points)), GRID_REACH
        self.is_grid = bool(np.mean(self._gaps() < 1.01) >= GRID_SHARE)
        if not self.is_grid:
            self._rulers = [(each, each) for each in levels]
            self._tree = KDTree(points)
            self._reach = SCATTER_REACH * float(np.quantile(self._gaps(), 0.97))

    def covers(self, points: Floats) -> Flags:
        distances = self._tree.query(self._measured(points), p=np.inf)[0]
        return np.asarray(distances <= self._reach)

    def pull(self, points: Floats) -> Floats:
        """Return each point, moved if need be to within reach of its nearest run."""
        measured = self._measured(points)
        distances, nearest = self._tree.query(measured, p=np.inf)
        anchors, reach = self._tree.data[nearest], 0.9 * self._reach
        moved = np.moveaxis(measured.clip(anchors - reach, anchors + reach), -1, 0)
        back = [np.interp(x, marks, at) for x, (at, marks) in zip(moved, self._rulers, strict=True)]
        return np.where(np.asarray(distances <= self._reach)[..., None], points, np.stack(back, -1))

    def _measured(self, points: Floats) -> Floats:
        columns = np.moveaxis(points, -1, 0)
        return np.stack([np.interp(x, *r) for x, r in zip(columns, self._rulers, strict=True)], -1)

    def _gaps(self) -> Floats:
        some = self._tree.data[:: 1 + len(self._points) // 2000]
        return np.asarray(self._tree.query(some, k=2, p=np.inf)[0][:, 1])


def _ranks(levels: Floats) -> Floats:
    """Number a parameter's values, so that uneven steps count alike and a hole counts for more."""
    gaps = np.diff(levels)
    beside = np.maximum(np.append(0, gaps[:-1]), np.append(gaps[1:], 0))[: len(gaps)]
    ratios = gaps / np.where(beside > 0, beside, gaps)
    is_hole = (ratios > HOLE_STEPS) & (gaps > HOLE_SHARE * np.ptp(levels)) & (len(gaps) > 2)
    return np.append(0.0, np.where(is_hole, ratios, 1).cumsum())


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
