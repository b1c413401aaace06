"""A quadratic in the fabrication errors, which stands in for a model around one design."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from lightloom.design.evaluators import Forward
from lightloom.problems.responses import Response
from lightloom.problems.values import Floats

MOST_COUPLED = 6  # With more errors than this, their products with each other are left out.
SOLVES_PER_TERM, SPREAD_SIGMAS = 1.5, 1.3


class LocalFit(Forward):
    """It is fitted to draws of its own, a little wider than those that it will judge."""

    def __init__(
        self, forward: Forward, responses: Sequence[Response], design: Floats, sigmas: Floats
    ) -> None:
        self._responses, self._design, self._sigmas = responses, design, sigmas
        noise = np.random.default_rng(1).standard_normal((self.solves(sigmas), len(design)))
        noise[0] = 0
        designs = design + SPREAD_SIGMAS * sigmas * noise
        values = forward(designs)
        exists, self._nominal = np.isfinite(values).all((1, 2)), values[0]
        # Changes from the nominal values, so that a phase does not wrap.
        changes = [
            x.residual(values[exists, row], values[0, row]) for row, x in enumerate(responses)
        ]
        terms = self._terms(designs[exists])
        self._coefficients = [np.linalg.lstsq(terms, change)[0] for change in changes]

    @staticmethod
    def solves(sigmas: Floats) -> int:
        count = np.count_nonzero(sigmas)
        return int(SOLVES_PER_TERM * (1 + count + len(_pairs(count)))) + 1

    def __call__(self, designs: Floats) -> Floats:
        terms = self._terms(designs)
        each = zip(self._responses, self._nominal, self._coefficients, strict=True)
        return np.stack([x.confine(nominal + terms @ fit) for x, nominal, fit in each], axis=1)

    def _terms(self, designs: Floats) -> Floats:
        varies = self._sigmas > 0
        errors = ((designs - self._design)[:, varies] / self._sigmas[varies]).T
        products = [errors[i] * errors[j] for i, j in _pairs(len(errors))]
        return np.stack([np.ones(len(designs)), *errors, *products], axis=1)


def _pairs(count: int) -> list[tuple[int, int]]:
    pairs = combinations_with_replacement(range(count), 2)
    return [(i, j) for i, j in pairs if i == j or count <= MOST_COUPLED]
