"""Decide whether the solver should go on where a model's search has ended, and from where."""

from functools import lru_cache

import numpy as np

from lightloom.design.evaluators import Model, Solver
from lightloom.design.interpolation import Interpolation
from lightloom.design.region import Region
from lightloom.design.search.on_solver import is_satisfying
from lightloom.design.search.trials import Checked
from lightloom.design.tasks import DesignTask
from lightloom.problems.values import Floats

REACH_ERRORS = 3
MOST_CORNERS, CORNER_STARTS = 32, 2


def further_starts(task: DesignTask, solver: Solver, model: Model, found: Checked) -> Floats | None:
    """Return more starts for the solver's search, perhaps none, or None if it has nothing to gain.

    A model can have missed a design only by about its own error. So a target that it misses by far
    more is out of reach, and is answered at once. In the corners of the bounds, though, a model can
    be a hundred times further off than usual, so the solver's own spectra of those are tried too.
    """
    goal, no_starts = task.goal, task.starts[:0]
    if not len(found.points):
        return no_starts
    score, target = goal.score(found.deviations[:1]), found.target[:1]
    if is_satisfying(task, found) or score <= 0:  # Or only the solver's doubt stands in the way.
        return None

    if not task.is_costly:
        corners, values = _solved_corners(solver)
        on_axis = Interpolation.between(np.array(task.problem.axis), goal.axis)
        scores = goal.score(goal.deviations(on_axis(values), target))
        is_better = goal.is_worth_solving(score, scores) & task.region.contains(corners)
        if is_better.any():
            return corners[is_better][scores[is_better].argsort()[:CORNER_STARTS]]

    values, sigmas = model.estimate(task.region.unscale(found.points[:1]), goal.axis)
    usual = (sigmas[0] / model.spans[:, None]).mean()
    errors, rooms, _ = goal.parts(found.deviations[0])
    in_errors, in_rooms, _ = goal.parts(goal.deviations(values, target)[0] - found.deviations[0])
    shortfall, disagreement = -rooms.min(initial=0), np.abs(in_rooms).max(initial=0)
    if goal.curve:
        shortfall = max(shortfall, np.sqrt(goal.curve.mse(errors)))
        disagreement = max(disagreement, np.sqrt(goal.curve.mse(in_errors)))
    return no_starts if shortfall <= REACH_ERRORS * max(usual, disagreement) else None


@lru_cache(maxsize=8)
def _solved_corners(solver: Solver) -> tuple[Floats, Floats]:
    """Return corners of the bounds, as scaled points, and their values on the coarsest mesh."""
    region = Region.of(solver.problem, solver.exists)
    signs = np.random.default_rng(0).choice([-1.0, 1], (16 * MOST_CORNERS, len(region.low)))
    signs = np.array(list(dict.fromkeys(map(tuple, signs)))[:MOST_CORNERS])
    corners = np.unique(region.project(signs), axis=0)
    corners = corners[region.allows(corners)]
    return corners, solver.on(np.array(solver.problem.axis))(region.unscale(corners))
