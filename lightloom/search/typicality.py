"""Tell layouts like a network's training data from ordered ones, on which it can be far off."""

from collections.abc import Mapping

import numpy as np

from lightloom.domain.values import Floats

TAIL = 1e-3  # The share of training layouts left outside each end of each range.


def typical_ranges(layouts: Floats) -> dict[str, tuple[float, float]]:
    """Return the range of each statistic over layouts of shape (layouts, C, N, M)."""
    return {
        name: (float(np.quantile(values, TAIL)), float(np.quantile(values, 1 - TAIL)))
        for name, values in _statistics(layouts).items()
    }


def unusual_statistics(layout: Floats, ranges: Mapping[str, tuple[float, float]]) -> list[str]:
    """Name the statistics of one layout, (C, N, M), that lie outside their ranges."""
    return [
        name
        for name, (value,) in _statistics(layout[None]).items()
        if not ranges[name][0] <= value <= ranges[name][1]
    ]


def _statistics(layouts: Floats) -> dict[str, Floats]:
    """Layouts are scaled so that their bounds are ±1."""
    waves = np.abs(np.fft.rfft2(layouts, norm="ortho"))
    waves[..., 0, 0] = 0
    return {
        "mean": layouts.mean((1, 2, 3)),
        "spread": layouts.std((2, 3)).mean(1),
        "strongest Fourier peak": waves.max((1, 2, 3)),
    }
