"""Move points onto a region's fabrication grid."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from lightloom.design.region import Region
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats

CLIMBS = 3
MOST_MOVES = 3**6


def range_on_grid(low: float, high: float, step: float) -> tuple[float, float]:
    """Return the first and last multiples of a step within a range. A step of 0 allows all."""
    if not step:
        return low, high
    slack = 1e-12 * max(abs(low), abs(high))  # 0.3 / 0.1 is just under 3.
    first, last = math.ceil((low - slack) / step), math.floor((high + slack) / step)
    if first > last:
        raise InvalidInputError(
            f"No multiple of {step:g} lies from {low:g} to {high:g}. Change `grid` or `bounds`."
        )
    return round(first * step, 12), round(last * step, 12)


def best_grid_points(score: Callable[[Floats], Floats], points: Floats, region: Region) -> Floats:
    """From the nearest grid point, climb to the best neighbour until none is better.

    Rounding alone is poor, because good designs lie along narrow, slanted valleys.
    `score` maps (points, neighbours, parameters) to (points, neighbours), and lower is better.
    """
    moves = _moves(region) * region.grid / region.half_width
    for _ in range(CLIMBS):
        near = region.snap(points[:, None] + moves)
        # Where rounding breaks a constraint, the other parameters may still mend it.
        if (loose := region.holding(region.grid > 0)).is_free.any():
            near = loose.project(near)
        best = np.where(region.allows(near), score(near), np.inf).argmin(1)
        points = near[np.arange(len(points)), best]
        if not best.any():
            break
    return points


def _moves(region: Region) -> Floats:
    """Return steps of −1, 0 or 1 along each gridded parameter. The first stays in place."""
    is_stepped = region.is_free & (region.grid > 0)
    if 3 ** int(is_stepped.sum()) <= MOST_MOVES:
        return np.array(list(product(*([0.0, -1, 1] if each else [0.0] for each in is_stepped))))
    some = np.random.default_rng(0).integers(-1, 2, (MOST_MOVES, len(is_stepped))) * is_stepped
    return np.concatenate([np.zeros((1, len(is_stepped))), some])
