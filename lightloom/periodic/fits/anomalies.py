"""Rayleigh anomalies: the points of an axis at which an order starts to travel in some medium."""

from collections.abc import Callable, Sequence

import numpy as np

from lightloom.periodic.geometry import Vector
from lightloom.periodic.incidence import Incidence
from lightloom.problems.values import Floats, Indices

CLEAR = 0.05  # A medium with a larger extinction k blurs them.


def anomalies(
    incidence_at: Callable[[Floats], Incidence],
    cell_nm: tuple[Vector, Vector],
    orders: Indices,
    media: Sequence[int],
    span: tuple[float, float],
) -> Floats:
    """Return those in a span, in any order."""

    def excess(points: Floats) -> Floats:
        """Return (k_z / k)² of each order in each medium, as (pair, points)."""
        incidence = incidence_at(points)
        eps = incidence.eps[list(media), None]
        squares = (incidence.directions(cell_nm, orders) ** 2).sum(1)
        own = np.where(np.sqrt(eps).imag < CLEAR, eps.real - squares, np.nan)
        return np.broadcast_to(own, (*own.shape[:2], len(points))).reshape(-1, len(points))

    grid = np.linspace(*span, 65)
    sampled = excess(grid)
    rows, gaps = np.nonzero(sampled[:, :-1] * sampled[:, 1:] < 0)
    points, slope = grid[gaps], np.diff(sampled)[rows, gaps] / np.diff(grid)[gaps]
    step = sampled[rows, gaps] / slope
    for _ in range(2 if len(rows) else 0):  # Newton's steps, with the slope of the chord
        points = (points - step).clip(grid[gaps], grid[gaps + 1])
        step = np.nan_to_num(excess(points)[rows, np.arange(len(rows))] / slope)
    return np.concatenate([points - step, grid[(np.abs(sampled) < 1e-12).any(0)]])
