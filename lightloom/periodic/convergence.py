"""What is known of how a problem converges. It is a report, and no part of the problem."""

from typing import NamedTuple

import numpy as np

from lightloom.design.evaluators import Solver
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.values import Floats

FINEST_SEARCH_LEVEL, ACCURATE_SHARE = 2, 0.99  # Every answer is refined anyway.
# The largest error of level 0 within the bounds. benchmarks/grating.py measures it at the corners,
# at Sobol points and at Rayleigh anomalies, and this allows a third more.
_ABSORBER_ERROR = 2e-3


class Survey(NamedTuple):
    """The coarsest level that is accurate, and the points at which some design did not converge."""

    level: int
    unconverged: Floats


def proven_error(problem: SpectralProblem) -> float:
    """Return the error that level 0 is known to keep, within the bounds and along the axis."""
    fields = ("simulator", "parameters", "constraints", "axis", "axis_unit", "quantity")
    is_absorber = all(getattr(problem, name) == getattr(ABSORBER, name) for name in fields)
    return _ABSORBER_ERROR if is_absorber else np.inf


def survey(solver: Solver, designs: Floats) -> Survey:
    """Compare each level with converged solves of some designs, on the problem's own axis."""
    axis, responses = np.array(solver.problem.axis), solver.problem.observed
    designs = designs[solver.exists(designs)]
    if solver.is_proven or not len(designs):
        return Survey(0, axis[:0])
    allowed = solver.accuracy * np.array([[each.span] for each in responses])
    converged, error = solver.estimate(designs, axis)
    is_known = error <= allowed
    unconverged = axis[~is_known.all((0, 1))]
    for level in range(FINEST_SEARCH_LEVEL):
        values = solver.on(axis, level)(designs)
        misses = [each.residual(values[:, i], converged[:, i]) for i, each in enumerate(responses)]
        if ((np.abs(np.stack(misses, 1)) <= allowed) | ~is_known).mean() >= ACCURATE_SHARE:
            return Survey(level, unconverged)
    return Survey(FINEST_SEARCH_LEVEL, unconverged)
