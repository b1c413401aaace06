"""Values between the points of an axis."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lightloom.problems.values import Floats, Indices


@dataclass(frozen=True)
class Interpolation:
    """Linear interpolation from one set of points to another, along the last axis."""

    left: Indices | slice
    right: Indices
    share: Floats

    @classmethod
    def between(cls, known: Floats, wanted: Floats) -> Self:
        if np.array_equal(known[: len(wanted)], wanted):  # The usual case, which needs no copy.
            return cls(slice(len(wanted)), np.arange(0), np.zeros(0))
        order = np.argsort(known)
        place = np.interp(wanted, known[order], np.arange(len(known)))
        place = np.where(np.abs(place - place.round()) < 1e-6, place.round(), place)
        left, right = order[np.floor(place).astype(int)], order[np.ceil(place).astype(int)]
        return cls(left, right, place % 1)

    def __call__(self, values: Floats) -> Floats:
        left = values[..., self.left]
        return left + self.share * (values[..., self.right] - left) if self.share.any() else left
