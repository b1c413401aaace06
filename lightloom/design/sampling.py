"""Sobol samples of a region."""

import numpy as np
import torch
from torch.quasirandom import SobolEngine

from lightloom.design.region import Region
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats

DRAW = 4096
MAX_EMPTY_DRAWS = 100
MOST_STRETCH = 3
CHANGED_SHARE, LEAST_CHANGE = 0.1, 0.15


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


def reaching_bounds(region: Region, points: Floats) -> Floats:
    """Stretch points about the middle, so that many land on the faces and in the corners.

    An even sample has none there, and a valley at a bound has only half of its width inside.
    """
    middle = (region.floor + region.ceiling) / 2
    stretch = MOST_STRETCH ** np.linspace(0, 1, len(points))[:, None] ** 2
    return region.project(middle + stretch * (points - middle))


def variants(region: Region, parents: Floats, count: int, seed: int) -> Floats:
    """Return copies of some points, each with one or a few of its parameters drawn anew.

    A design that is nearly right often has most of its sizes right, and one layer wrong.
    """
    random, free = np.random.default_rng(seed), np.flatnonzero(region.is_free)
    points = parents[np.arange(count) % len(parents)]
    is_changed = random.random(points.shape) < CHANGED_SHARE
    is_changed[np.arange(count), random.choice(free, count)] = True
    widths = np.where(region.is_free, region.ceiling - region.floor, 1)
    shares = (points - region.floor) / widths + random.uniform(
        LEAST_CHANGE, 1 - LEAST_CHANGE, points.shape
    )
    drawn = reaching_bounds(region, region.floor + shares % 1 * widths)
    return region.project(np.where(is_changed, drawn, points))
