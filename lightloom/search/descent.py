"""Damped Gauss-Newton descent from many starts at once, inside a region."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lightloom.domain.values import Floats
from lightloom.search.region import Region

# Maps points (starts, probes, parameters), and the index of each start, to (starts, probes, terms).
Residuals = Callable[[Floats, NDArray[np.intp]], Floats]

PROBE_STEP = 1e-3  # Balances curvature against the round-off of a single-precision network.
FIRST_DAMPING = 1e-3
AT_WALL = 1e-3
WALL_STIFFNESS = 1e4
SETTLED_STEP = 2e-5


def descend(
    residuals: Residuals, starts: Floats, region: Region, *, steps: int
) -> tuple[Floats, Floats]:
    """Return feasible points (starts, parameters), and the mean squared residual of each."""
    points = region.project(starts)
    moving = np.arange(len(points))
    cost, gradient, curvature = _linearise(residuals, points, moving)
    damping = np.full(len(points), FIRST_DAMPING)
    for _ in range(steps):
        here = points[moving]
        step = _step(here, gradient[moving], curvature[moving], damping[moving], region)
        trial = region.project(here + step)
        is_moving = np.abs(trial - here).max(-1) > SETTLED_STEP
        moving, trial = moving[is_moving], trial[is_moving]
        if not len(moving):
            break
        trial_cost, trial_gradient, trial_curvature = _linearise(residuals, trial, moving)
        is_better = (trial_cost < cost[moving]) & region.obeys_constraints(trial)
        damping[moving] *= np.where(is_better, 0.2, 10)
        moved = moving[is_better]
        points[moved], cost[moved] = trial[is_better], trial_cost[is_better]
        gradient[moved], curvature[moved] = trial_gradient[is_better], trial_curvature[is_better]
    return points, cost


def _linearise(
    residuals: Residuals, points: Floats, index: NDArray[np.intp]
) -> tuple[Floats, Floats, Floats]:
    """Return r·r, Jᵀr and JᵀJ, each divided by the number of terms."""
    count = points.shape[-1]
    probes = points[:, None] + PROBE_STEP * np.eye(count + 1, count, k=-1)
    values = residuals(probes, index)
    values[:, 1:] -= values[:, :1]
    scales = np.append(1, np.full(count, 1 / PROBE_STEP))
    products = (values @ values.mT) * (np.outer(scales, scales) / values.shape[-1])
    return products[:, 0, 0], products[:, 1:, 0], products[:, 1:, 1:]


def _step(
    points: Floats, gradient: Floats, curvature: Floats, damping: Floats, region: Region
) -> Floats:
    """Return the damped step, which slides along any wall that it would otherwise push against."""
    scale = np.trace(curvature, axis1=1, axis2=2)[:, None, None] + 1e-12
    matrix = curvature + damping[:, None, None] * scale * np.eye(points.shape[-1])
    step = -np.linalg.solve(matrix, gradient[..., None])[..., 0]
    normals, offsets = region.walls
    is_held = (points @ normals.T - offsets < AT_WALL) & (step @ normals.T < 0)
    if is_held.any():
        matrix += WALL_STIFFNESS * scale * ((normals.T * is_held[:, None]) @ normals)
        step = -np.linalg.solve(matrix, gradient[..., None])[..., 0]
    return np.asarray(step)


def distinct(points: Floats, *, separation: float) -> list[int]:
    """Return the index of each point that is not within `separation` of an earlier one kept."""
    kept: list[int] = []
    for index, is_near in enumerate(np.abs(points[:, None] - points).max(-1) <= separation):
        if not is_near[kept].any():
            kept.append(index)
    return kept
