"""Sobol samples of a region."""

import numpy as np
import torch
from torch.quasirandom import SobolEngine

from lightloom.design.region import Region
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats

DRAW = 4096
MAX_EMPTY_DRAWS = 100


def sobol_designs(region: Region, rows: range, seed: int) -> Floats:
    """Return the given rows of the endless sequence of feasible designs that `seed` defines."""
    engine = SobolEngine(len(region.low), scramble=True, seed=seed)
    kept: list[Floats] = []
    passed = 0
    while passed < rows.stop:
        points = 2 * engine.draw(DRAW, dtype=torch.float64).numpy() - 1
        points = points[region.allows(points)]
        kept.append(points[max(rows.start - passed, 0) : rows.stop - passed].copy())
        passed += len(points)
        if passed == 0 and len(kept) == MAX_EMPTY_DRAWS:
            raise InvalidInputError(
                "The constraints and the geometry leave no room inside the bounds. Loosen them.",
                "constraints",
            )
    return region.unscale(np.concatenate(kept))


def covering_points(region: Region, count: int, seed: int) -> Floats:
    """Return scaled points spread over a region, however small a part of its box that is."""
    shares = SobolEngine(len(region.low), scramble=True, seed=seed).draw(4 * count).double().numpy()
    points = region.floor + shares * (region.ceiling - region.floor)
    allowed_first = np.argsort(~region.allows(points), kind="stable")
    return region.project(points[allowed_first[:count]])


def typical_design(region: Region) -> Floats:
    """Return the middle of a region or, if that is not allowed, a design that is, if any."""
    middle = region.snap(region.project((region.floor + region.ceiling) / 2))
    if region.is_free.any() and not region.allows(middle):
        points = region.snap(covering_points(region, DRAW // 4, seed=0))
        middle = next(iter(points[region.allows(points)]), middle)
    return region.unscale(middle)
