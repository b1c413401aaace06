"""A rational function through samples of many columns, which share its denominator."""

from functools import cached_property

import numpy as np

from lightloom.problems.values import Complexes, Flags, Floats


class Barycentric:
    """f(x) = Σ w f_j / (x − x_j) over Σ w / (x − x_j), as in the AAA algorithm.

    Some samples are its nodes x_j, by default two of every three. The weights w bring it nearest to
    the rest, which are free.
    """

    def __init__(self, places: Floats, columns: Complexes, is_free: Flags | None = None) -> None:
        if is_free is None:
            is_free = np.arange(len(places)) % 3 == 1
            if is_free[-1]:  # Both ends are nodes, so that neighbouring fits join.
                is_free[-2:] = len(places) > 2, False
        self.nodes, self.values = places[~is_free], columns[~is_free]
        self.weights = (-1 + 0j) ** np.arange(len(self.nodes))
        if is_free.any():
            free = columns[is_free]
            scale = 1 / ((places[is_free, None] - self.nodes) * size_of(free)[:, None])
            loewner = ((free[..., None] - self.values.T) * scale[:, None]).reshape(
                -1, len(self.nodes)
            )
            norms = np.linalg.norm(loewner, axis=0) + 1e-100
            is_short = len(loewner) < len(self.nodes)
            self.weights = (
                np.linalg.svd(loewner / norms, full_matrices=is_short)[2][-1].conj() / norms
            )
            self.weights /= np.abs(self.weights).max()

    def __call__(self, places: Floats) -> Complexes:
        gaps = places[:, None] - self.nodes
        cauchy = (self.weights + 1e-60) / np.where(gaps == 0, 1e-200, gaps)
        return np.asarray((cauchy / cauchy.sum(1, keepdims=True)) @ self.values)

    @cached_property
    def poles(self) -> Complexes:
        """Eliminating the largest weight's node leaves a diagonal matrix plus one of rank one."""
        last = np.abs(self.weights).argmax()
        nodes, weights = np.delete(self.nodes, last), np.delete(self.weights, last)
        update = weights * (self.nodes[last] - nodes) / (self.weights.sum() + 1e-30)
        return np.linalg.eigvals(np.diag(nodes) + update).astype(complex)


def size_of(columns: Complexes) -> Floats:
    """Errors are absolute, except where a resonance raises the field inside above 1."""
    return np.asarray(np.abs(columns).max(1).clip(min=1))
