"""The feasible designs of a problem, in scaled coordinates where its bounds are ±1."""

import copy
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from lightloom.design.coverage import Coverage
from lightloom.problems.parameters import Constraint, Parameter
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.values import Flags, Floats

# Points are put this far inside a constraint, so that it still holds after scaling back.
MARGIN = 1e-9
ROUND_OFF = 1e-14
PROJECTION_SWEEPS = 200


class Region:
    """A box cut by half spaces, and perhaps to what can exist or what a sweep covers.

    Points are (..., parameters). `low`, `high` and `grid` are in the parameters' units.
    A grid of 0 allows any value.
    """

    def __init__(
        self, parameters: Sequence[Parameter], constraints: Sequence[Constraint] = ()
    ) -> None:
        self.low: Floats = np.array([parameter.low for parameter in parameters])
        self.high: Floats = np.array([parameter.high for parameter in parameters])
        self.grid: Floats = np.zeros(len(parameters))
        self.centre: Floats = (self.high + self.low) / 2
        self.half_width: Floats = (self.high - self.low) / 2
        self.floor, self.ceiling = -np.ones(len(parameters)), np.ones(len(parameters))
        self.is_free: Flags = np.ones(len(parameters), dtype=bool)
        self.coverage: Coverage | None = None
        self._exists: Callable[[Floats], Flags] | None = None
        weights = np.array(
            [[rule.weights.get(each.name, 0.0) for each in parameters] for rule in constraints]
        ).reshape(len(constraints), len(parameters))
        lengths = np.linalg.norm(weights * self.half_width, axis=1)
        self._normals = weights * self.half_width / lengths[:, None]
        self._offsets = ([rule.minimum for rule in constraints] - weights @ self.centre) / lengths

    @classmethod
    def of(cls, problem: SpectralProblem, exists: Callable[[Floats], Flags] | None = None) -> Self:
        """Return a problem's region. `exists` says which designs, (rows, parameters), can be."""
        region = cls(problem.parameters, problem.constraints)
        region._exists = exists
        return region

    def narrowed(self, low: Floats, high: Floats, grid: Floats) -> Self:
        """Return a part of the region, with the same scaling."""
        part = copy.copy(self)
        part.low, part.high, part.grid, part.is_free = low, high, grid, low < high
        part.floor, part.ceiling = self.scale(low), self.scale(high)
        return part

    def within(self, coverage: Coverage) -> Self:
        part = copy.copy(self)
        part.coverage = coverage
        return part

    def holding(self, is_held: Flags) -> Self:
        """Return the region in which a search leaves some parameters where they are."""
        part = copy.copy(self)
        part.is_free = self.is_free & ~is_held
        return part

    def scale(self, designs: Floats) -> Floats:
        return (designs - self.centre) / self.half_width

    def physical(self, points: Floats) -> Floats:
        """Return points in the parameters' units, even those off the grid or out of bounds."""
        return self.centre + points * self.half_width

    def unscale(self, points: Floats) -> Floats:
        """Return the nearest designs that are on the grid and within the bounds."""
        designs = self.physical(points)
        if self.grid.any():
            multiples = np.round(designs / np.where(self.grid, self.grid, 1))
            designs = np.where(self.grid, np.round(multiples * self.grid, 12), designs)
        return np.minimum(np.maximum(designs, self.low), self.high)

    def snap(self, points: Floats) -> Floats:
        """Return the nearest points that are on the grid and within the bounds."""
        return self.scale(self.unscale(points))

    def obeys_constraints(self, points: Floats) -> Flags:
        return np.asarray((points @ self._normals.T >= self._offsets - ROUND_OFF).all(-1))

    def allows(self, points: Floats) -> Flags:
        """Say which points within the bounds may be proposed."""
        is_allowed = self.obeys_constraints(points)
        if self._exists:
            designs = self.physical(points).clip(self.low, self.high)
            rows = designs.reshape(is_allowed.size, len(self.low))
            is_allowed = is_allowed & self._exists(rows).reshape(is_allowed.shape)
        return is_allowed & self.coverage.covers(points) if self.coverage else is_allowed

    def contains(self, points: Floats) -> Flags:
        is_inside = (np.abs(points - points.clip(self.floor, self.ceiling)) <= ROUND_OFF).all(-1)
        return np.asarray(is_inside & self.allows(points))

    def walls(self) -> tuple[Floats, Floats]:
        """Return every bound and constraint as normal · point ≥ offset, with unit normals."""
        axes = np.eye(len(self.low))
        offsets = np.concatenate([self.floor, -self.ceiling, self._offsets])
        return np.concatenate([axes, -axes, self._normals]), offsets

    def project(self, points: Floats) -> Floats:
        """Return feasible points close to the given ones, by projecting on each wall in turn."""
        points = points.clip(self.floor, self.ceiling)
        if self.coverage:
            pulled = self.coverage.pull(points).clip(self.floor, self.ceiling)
            points = np.where(self.is_free, pulled, points)
        for sweep in range(PROJECTION_SWEEPS):
            if self.obeys_constraints(points).all():
                break
            # Overshooting more on each sweep gets out of a corner in finitely many steps.
            overshoot = min(1 + sweep / 4, 1.9)
            for normal, offset in zip(self._normals, self._offsets, strict=True):
                shortfall, way = (offset - points @ normal)[..., None], normal * self.is_free
                push = (shortfall > ROUND_OFF) * (overshoot * shortfall + MARGIN)
                points = points + push * way / (way @ way or 1)
            points = points.clip(self.floor, self.ceiling)
        return points
