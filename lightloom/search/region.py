"""The feasible designs of a problem, in scaled coordinates where its bounds are ±1."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lightloom.domain.parameters import Constraint, Parameter
from lightloom.domain.values import Flags, Floats

# Points stay this far inside a constraint, so that it still holds after scaling back.
MARGIN = 1e-9
PROJECTION_SWEEPS = 200


class Region:
    """A box cut by half spaces. Points have shape (..., parameters)."""

    def __init__(
        self, parameters: Sequence[Parameter], constraints: Sequence[Constraint] = ()
    ) -> None:
        self.low: Floats = np.array([parameter.low for parameter in parameters])
        self.high: Floats = np.array([parameter.high for parameter in parameters])
        self.centre: Floats = (self.high + self.low) / 2
        self.half_width: Floats = (self.high - self.low) / 2
        weights = np.array(
            [[rule.weights.get(each.name, 0.0) for each in parameters] for rule in constraints]
        ).reshape(-1, len(parameters))
        lengths = np.linalg.norm(weights * self.half_width, axis=1)
        self._normals = weights * self.half_width / lengths[:, None]
        self._offsets = ([rule.minimum for rule in constraints] - weights @ self.centre) / lengths

    def scale(self, designs: Floats) -> Floats:
        return (designs - self.centre) / self.half_width

    def unscale(self, points: Floats) -> Floats:
        """Return the designs, clipped to the bounds."""
        return np.clip(self.centre + points * self.half_width, self.low, self.high)

    def obeys_constraints(self, points: Floats) -> Flags:
        return np.asarray((points @ self._normals.T >= self._offsets).all(-1))

    @cached_property
    def walls(self) -> tuple[Floats, Floats]:
        """Every bound and constraint as normal · point ≥ offset, with unit normals."""
        axes = np.eye(len(self.low))
        offsets = np.concatenate([-np.ones(2 * len(axes)), self._offsets])
        return np.concatenate([axes, -axes, self._normals]), offsets

    def project(self, points: Floats) -> Floats:
        """Return feasible points close to the given ones, by projecting on each wall in turn."""
        points = points.clip(-1, 1)
        for sweep in range(PROJECTION_SWEEPS):
            if self.obeys_constraints(points).all():
                break
            # Overshooting more on each sweep gets out of a corner in finitely many steps.
            overshoot = min(1 + sweep / 4, 1.9)
            for normal, offset in zip(self._normals, self._offsets, strict=True):
                shortfall = (offset - points @ normal)[..., None]
                points = points + (shortfall > 0) * (overshoot * shortfall + MARGIN) * normal
            points = points.clip(-1, 1)
        return points
