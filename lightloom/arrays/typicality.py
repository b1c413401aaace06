"""Tell layouts like a network's training data from ordered ones, on which it can be far off.

Layouts have shape (layouts, C, N, M), and are scaled so that their bounds are ±1.
"""

from collections.abc import Callable, Mapping
from statistics import NormalDist

import numpy as np

from lightloom.problems.values import Floats

TAIL = 7e-4  # The share of training layouts left outside each end of each range.


def typical_ranges(layouts: Floats) -> dict[str, tuple[float, float]]:
    """Return the range of each statistic. Few layouts miss its tails, so theirs is stretched."""
    reached = max(1 / (len(layouts) + 1), TAIL)
    stretch = NormalDist().inv_cdf(TAIL) / NormalDist().inv_cdf(reached)
    ranges = {}
    for name, of in STATISTICS.items():
        low, middle, high = np.quantile(of(layouts), [TAIL, 0.5, 1 - TAIL]).tolist()
        ranges[name] = (middle + stretch * (low - middle), middle + stretch * (high - middle))
    return ranges


def unusual_statistics(layout: Floats, ranges: Mapping[str, tuple[float, float]]) -> list[str]:
    """Name the statistics of one layout, (C, N, M), that lie outside their ranges."""
    return [
        name
        for name, of in STATISTICS.items()
        if not ranges[name][0] <= of(layout[None])[0] <= ranges[name][1]
    ]


def _widest_gap(layouts: Floats) -> Floats:
    """It is large for a layout with only a few sizes."""
    sizes = np.sort(layouts.reshape(*layouts.shape[:2], -1))
    return np.asarray((sizes[..., 1:] - sizes[..., :-1]).max((1, 2), initial=0))


def _fourier_peak(layouts: Floats) -> Floats:
    waves = np.abs(np.fft.rfft2(layouts, norm="ortho"))
    waves[..., 0, 0] = 0
    return np.asarray(waves.max((1, 2, 3)))


def _symmetry(layouts: Floats) -> Floats:
    """Return the best match to a mirror image or a shifted copy. Either one deepens the nulls."""
    images = [layouts[..., ::-1], layouts[..., ::-1, ::-1]]
    images.append(np.roll(layouts, layouts.shape[-1] // 2, axis=-1))
    return np.asarray(np.abs((layouts * np.array(images)).mean((2, 3, 4))).max(0))


STATISTICS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda layouts: layouts.mean((1, 2, 3)),
    "spread": lambda layouts: layouts.std((2, 3)).mean(1),
    "widest gap between sizes": _widest_gap,
    "strongest Fourier peak": _fourier_peak,
    "symmetry": _symmetry,
}
