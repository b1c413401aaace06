"""A quadratic in the fabrication errors, which stands in for a model around one design."""

from itertools import combinations_with_replacement

import numpy as np

from lightloom.design.evaluators import Forward
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.values import Floats

MOST_COUPLED = 6
SOLVES_PER_TERM, SPREAD_SIGMAS = 1.5, 1.3


class LocalFit(Forward):
    """It is fitted to draws of its own, a little wider than those that it will judge."""

    def __init__(
        self, forward: Forward, problem: SpectralProblem, design: Floats, sigmas: Floats
    ) -> None:
        self._problem, self._design, self._sigmas = problem, design, sigmas
        count = int(SOLVES_PER_TERM * self._terms(design[None]).size) + 1
        noise = np.random.default_rng(1).standard_normal((count, len(design)))
        noise[0] = 0
        designs = design + SPREAD_SIGMAS * sigmas * noise
        values = forward(designs)
        exists, self._nominal = np.isfinite(values).all((1, 2)), values[0]
        # It fits changes from the nominal values, in which a phase does not wrap.
        changes = problem.differences(values[exists], self._nominal).reshape(exists.sum(), -1)
        self._coefficients = np.linalg.lstsq(self._terms(designs[exists]), changes)[0]

    def __call__(self, designs: Floats) -> Floats:
        changes = (self._terms(designs) @ self._coefficients).reshape(-1, *self._nominal.shape)
        return self._problem.confined(self._nominal + changes)

    def _terms(self, designs: Floats) -> Floats:
        varies = self._sigmas > 0
        errors = ((designs - self._design)[:, varies] / self._sigmas[varies]).T
        pairs = combinations_with_replacement(range(len(errors)), 2)
        products = [errors[i] * errors[j] for i, j in pairs if i == j or is_coupled(self._sigmas)]
        return np.stack([np.ones(len(designs)), *errors, *products], axis=1)


def is_coupled(sigmas: Floats) -> bool:
    """Say whether a fit can afford the products of different errors."""
    return bool(np.count_nonzero(sigmas) <= MOST_COUPLED)
