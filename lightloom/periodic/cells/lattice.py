"""The cell's two vectors, and which points are the same point in different cells."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from lightloom.problems.values import Floats

Points = NDArray[np.complex128]
Indices = NDArray[np.intp]

ROUNDING = 1e-9  # Points that are nearer than this differ by rounding alone.


@dataclass(frozen=True)
class Lattice:
    first: complex  # Along x
    second: complex

    def shifts(self, reach: int) -> Points:
        """Return the vectors to the cells at most `reach` steps away along either vector."""
        steps = np.arange(-reach, reach + 1)
        return (steps[:, None] * self.first + steps * self.second).ravel()

    def wrapped(self, points: Points) -> Points:
        """Return the points moved into the cell about the origin."""
        steps = np.round(self._steps(points))
        return np.asarray(points - steps @ np.array([self.first, self.second]))

    def labels(self, points: Points, tolerance: float = ROUNDING) -> Indices:
        """Number the points from 0 up, with one number for all that are the same."""
        pairs = self._tree(points).query_pairs(tolerance, output_type="ndarray")
        return components(points.size, *pairs.T).reshape(points.shape)

    def find(self, points: Points, among: Points) -> Indices | None:
        """Return where each point is among some others, or None if one is not there."""
        distance, index = self._tree(among).query(self._steps(points), distance_upper_bound=1e-8)
        return np.asarray(index) if np.isfinite(distance).all() else None

    def _steps(self, points: Points) -> Floats:
        second = points.imag / self.second.imag
        return np.stack([(points.real - second * self.second.real) / self.first.real, second], -1)

    def _tree(self, points: Points) -> KDTree:
        # A tiny negative number leaves a remainder of 1, which the second pass takes to 0.
        return KDTree(self._steps(points.ravel()) % 1 % 1, boxsize=1)


def components(count: int, first: Indices, second: Indices) -> Indices:
    """Number `count` things from 0 up, with one number for all that some pairs join."""
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)


def dot(first: Points | complex, second: Points | complex) -> Floats:
    return np.asarray((np.conj(first) * second).real)


def cross(first: Points | complex, second: Points | complex) -> Floats:
    return np.asarray((np.conj(first) * second).imag)
