"""The poles of broad lines, where a material's table has kinks.

A close fit spends many poles on each kink, and a broad line's own pole is lost among them. A fit of
the lowest order that follows the amplitudes loosely has only the poles that shape them.
"""

from collections.abc import Callable

import numpy as np

from lightloom.periodic.fits.barycentric import Barycentric
from lightloom.periodic.fits.rational import Interval
from lightloom.problems.values import Complexes, Floats

SAMPLES, MOST_NODES, TOLERANCE = 120, 20, 0.015


def broad_poles(leaving: Callable[[Floats], Complexes], interval: Interval) -> Complexes:
    """Return those that two such fits share. `leaving` maps points to (column, points)."""
    points = interval.spread(SAMPLES)
    places, columns = interval.variable(points), leaving(points).T
    is_free, fits = np.ones(SAMPLES, dtype=bool), list[Barycentric]()
    misses = np.abs(columns - columns.mean(0)).max(1)
    for _ in range(MOST_NODES):
        is_free[misses.argmax()] = False
        fit = Barycentric(places, columns, is_free)
        misses = np.abs(fit(places) - columns).max(1)
        if misses.max() < TOLERANCE:
            fits.append(fit)
        if len(fits) == 2:
            poles, others = (interval.point(x.poles[np.abs(x.poles.imag) < 10]) for x in fits[::-1])
            half_widths, length = np.abs(poles.imag), interval.high - interval.low
            shift = np.abs(poles[:, None] - others).min(1, initial=np.inf)
            is_shown = (2 * length / SAMPLES < half_widths) & (half_widths < length / 4)
            is_within = (interval.low < poles.real) & (poles.real < interval.high)
            return np.asarray(poles[is_shown & is_within & (shift < 0.3 * half_widths)])
    return np.empty(0, dtype=complex)
