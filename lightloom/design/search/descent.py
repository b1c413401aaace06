"""Damped Gauss-Newton descent from many starts at once, inside a region."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lightloom.design.region import Region
from lightloom.problems.values import Flags, Floats, Indices

# Maps points (start, parameter), small moves (move, parameter) of which the first is zero, and the
# index of each start, to the residuals after each move: (start, move, term).
Residuals = Callable[[Floats, Floats, Indices], Floats]

PROBE_STEP = 1e-3  # Balances curvature against the round-off of a single-precision network.
AT_WALL = 1e-3
WALL_STIFFNESS = 1e4
SETTLED_GAIN = 2e-3  # A start rests when a step promises less than this share of its cost.
FAR_BEHIND, GAIN_WHEN_BEHIND = 10, 0.25  # One far behind its best rival has to promise more.
SAME_POINT = 0.02  # 1 % of a range.


class Descent(NamedTuple):
    """For each start: where it ended, and r·r and JᵀJ there. A merged start's cost is infinite."""

    points: Floats
    cost: Floats
    curvature: Floats


def _is_worthwhile(cost: Floats, gain: Floats) -> Flags:
    return gain > SETTLED_GAIN * cost


def descend(
    residuals: Residuals,
    starts: Floats,
    region: Region,
    *,
    steps: int,
    rivals: int = 1,
    damping: float = 1e-3,
    is_worthwhile: Callable[[Floats, Floats], Flags] = _is_worthwhile,
    is_out_of_time: Callable[[], bool] = lambda: False,
) -> Descent:
    """Descend from starts of shape (starts, parameters).

    Each run of `rivals` starts has the same residuals, so one that meets an earlier one stops.
    So does one whose next step is not worthwhile, by its cost r·r and the gain that it promises.
    """
    points, walls = region.project(starts), region.walls()
    moving, is_merged = np.arange(len(points)), np.zeros(len(points), dtype=bool)
    cost, gradient, curvature = _linearise(residuals, points, moving, region.is_free)
    dampings = np.full(len(points), damping)
    for _ in range(steps):
        step = _step(points[moving], gradient[moving], curvature[moving], dampings[moving], walls)
        slope = 2 * gradient[moving] + (curvature[moving] @ step[..., None])[..., 0]
        gain = -(step * slope).sum(-1)
        is_moving = is_worthwhile(cost[moving], gain)
        if rivals > 1:
            is_merged |= _meets_earlier(points, is_merged, rivals)
            is_behind = (
                cost[moving] > FAR_BEHIND * cost.reshape(-1, rivals).min(1)[moving // rivals]
            )
            is_moving &= ~is_merged[moving] & ~(
                is_behind & (gain < GAIN_WHEN_BEHIND * cost[moving])
            )
        moving = moving[is_moving]
        if not len(moving) or is_out_of_time():
            break
        trial = region.project(points[moving] + step[is_moving] * region.is_free)
        new_cost, new_gradient, new_curvature = _linearise(residuals, trial, moving, region.is_free)
        is_better = (new_cost < cost[moving]) & region.allows(trial)
        dampings[moving] *= np.where(is_better, 0.2, 10)
        moved = moving[is_better]
        points[moved], cost[moved] = trial[is_better], new_cost[is_better]
        gradient[moved], curvature[moved] = new_gradient[is_better], new_curvature[is_better]
    return Descent(points, np.where(is_merged, np.inf, cost), curvature)


def distinct(points: Floats, *, separation: float | Floats) -> list[int]:
    """Return the index of each point that is not within `separation` of an earlier one kept."""
    kept: list[int] = []
    nearness = np.asarray((np.abs(points[:, None] - points) <= separation).all(-1))
    for index, is_near in enumerate(nearness.tolist()):
        if not any(is_near[other] for other in kept):
            kept.append(index)
    return kept


def _linearise(
    residuals: Residuals, points: Floats, index: Indices, is_free: Flags
) -> tuple[Floats, Floats, Floats]:
    """Return r·r, Jᵀr and JᵀJ, where J holds the slopes of the residuals r.

    A parameter that is not free has no slope. A point that cannot exist costs infinitely much.
    """
    axes = np.eye(len(is_free) + 1)[np.append(True, is_free)]
    moves = PROBE_STEP * axes[:, 1:]
    values = residuals(points, moves, index)
    values[:, 1:] -= values[:, :1]
    if not np.isfinite(values.sum()):
        _probe_backwards(residuals, points, moves, index, values)
    axes[1:] /= PROBE_STEP
    products = axes.T @ (values @ values.mT) @ axes
    cost = np.where(np.isnan(products[:, 0, 0]), np.inf, products[:, 0, 0])
    products[np.isinf(cost)] = 0
    return cost, products[:, 1:, 0], products[:, 1:, 1:]


def _probe_backwards(
    residuals: Residuals, points: Floats, moves: Floats, index: Indices, changes: Floats
) -> None:
    """Where a move has left what can exist, fill in `changes` from the opposite move."""
    is_lost = np.isnan(changes.sum(-1))
    if len(rows := np.flatnonzero(is_lost.any(1) & ~is_lost[:, 0])):
        behind = residuals(points[rows], -moves, index[rows])
        opposite = np.nan_to_num(behind[:, :1] - behind)
        changes[rows] = np.where(is_lost[rows, :, None], opposite, changes[rows])


def _step(
    points: Floats,
    gradient: Floats,
    curvature: Floats,
    damping: Floats,
    walls: tuple[Floats, Floats],
) -> Floats:
    """Solve (JᵀJ + damping) step = −Jᵀr. The step slides along any wall that it would cross."""
    scale = np.trace(curvature, axis1=1, axis2=2)[:, None, None] + 1e-100
    matrix = curvature + damping[:, None, None] * scale * np.eye(points.shape[-1])
    step = -np.linalg.solve(matrix, gradient[..., None])[..., 0]
    normals, offsets = walls
    is_held = (points @ normals.T - offsets < AT_WALL) & (step @ normals.T < 0)
    if is_held.any():
        matrix += WALL_STIFFNESS * scale * ((normals.T * is_held[:, None]) @ normals)
        step = -np.linalg.solve(matrix, gradient[..., None])[..., 0]
    return np.asarray(step)


def _meets_earlier(points: Floats, is_merged: Flags, rivals: int) -> Flags:
    is_near = np.tri(rivals, k=-1, dtype=bool) & ~is_merged.reshape(-1, 1, rivals)
    for values in points.T.reshape(points.shape[-1], -1, rivals):
        is_near &= np.abs(values[..., None] - values[:, None]) <= SAME_POINT
    return np.asarray(is_near.any(-1).ravel())
