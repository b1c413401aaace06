"""Where a search starts, and which of the designs that come of it are worth keeping."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lightloom.design.evaluators import Model
from lightloom.design.goal import Goal
from lightloom.design.interpolation import Interpolation
from lightloom.design.region import Region
from lightloom.design.sampling import covering_points, reaching_bounds
from lightloom.design.search.descent import SAME_POINT, distinct
from lightloom.design.search.trials import NO_COMPONENT, Checked, Trials
from lightloom.design.tasks import DesignTask
from lightloom.problems.values import Floats, Indices

CLEARLY_DIFFERENT = 0.1  # Of a range, where a loose goal leaves a wide choice.
STARTS_CONSIDERED, STARTS_APART = 6, 0.2
SCREEN_VALUES = 100_000  # At once. More would fall out of the cache.
MOST_SCREEN_POINTS, OUTER_POINTS = 300, 2048
AS_GOOD_MSE = 1e-5  # The solver's own accuracy.


class Mixture(NamedTuple):
    """Π, (target, K), and scaled μ and σ, (target, K, parameter). The heaviest comes first."""

    pi: Floats
    mu: Floats
    sigma: Floats

    @classmethod
    def for_task(cls, task: DesignTask) -> "Mixture | None":
        """A mixture network reads only a whole spectrum."""
        model, curve = task.evaluators.model, task.goal.curve
        if not (model and curve and task.is_whole):
            return None
        on_own_axis = Interpolation.between(curve.axis, np.array(task.problem.axis))
        return cls(*model.components(on_own_axis(curve.targets)))

    def means(self) -> Trials:
        target, component = np.divmod(np.arange(self.pi.size), self.pi.shape[1])
        return Trials(target, component, self.mu[target, component])


def screened_by_model(model: Model, task: DesignTask, targets: Indices, count: int) -> Trials:
    """Return, for each target, `count` starts among thousands of designs that cover the region."""
    goal, own = task.goal.thinned(MOST_SCREEN_POINTS), np.array(task.problem.axis)
    points, values = model.screened
    if task.region is model.region:
        values = Interpolation.between(own, goal.axis)(values)
    else:
        points = covering_points(task.region, len(points), seed=1)
        values = model.on(goal.axis)(task.region.physical(points))
    if task.is_whole:  # The mixture has failed, as it does most often at the bounds.
        outer = reaching_bounds(task.region, points[:OUTER_POINTS])
        outer_values = model.on(goal.axis)(task.region.physical(outer))
        points, values = np.concatenate([points, outer]), np.concatenate([values, outer_values])
    rows = 1 + SCREEN_VALUES // values[0].size
    parts = np.split(values, range(rows, len(points), rows))
    starts = []
    for target in targets[:, None]:
        costs = [cost_of(goal, goal.deviations(part, target)) for part in parts]
        starts.append(best_apart(points, np.concatenate(costs), task.region, count))
    return Trials.of(np.concatenate(starts), targets.repeat(count))


def cost_of(goal: Goal, deviations: Floats) -> Floats:
    """Return what a descent lowers."""
    return np.asarray(np.square(goal.residuals(deviations)).sum(-1))


def best_apart(points: Floats, cost: Floats, region: Region, count: int) -> Floats:
    """Return the best few points, and then the best that lie apart, which reach other valleys."""
    cost = np.where(region.allows(points), cost, np.inf)
    ranked = points[cost.argsort()[: STARTS_CONSIDERED * count]]
    apart = distinct(ranked, separation=STARTS_APART * (region.ceiling - region.floor))
    order = dict.fromkeys([*range(count // 4), *apart, *range(min(count, len(ranked)))])
    return ranked[list(order)[:count]]


def separation(task: DesignTask) -> Floats:
    """Return how much two candidates must differ in some parameter."""
    is_loose = not task.is_whole or bool(task.goal.limits)
    widths = task.region.ceiling - task.region.floor
    return np.maximum(CLEARLY_DIFFERENT * is_loose * widths, SAME_POINT)


def best_distinct(task: DesignTask, trials: Trials | Checked, score: Floats, most: int) -> Indices:
    """Return the rows of each target's best distinct, feasible designs, best first."""
    is_usable = np.isfinite(score) & task.region.allows(trials.points)
    # Of two that are about as good, keep the one that has a component to show.
    handicap = AS_GOOD_MSE * (trials.component == NO_COMPONENT) * bool(task.goal.limits)
    order = np.lexsort((score + handicap, trials.target))
    order, apart = order[is_usable[order]], separation(task)
    edges = [0, *(np.flatnonzero(np.diff(trials.target[order])) + 1).tolist(), len(order)]
    groups = [order[start:stop] for start, stop in pairwise(edges)]
    kept = np.concatenate(
        [rows[distinct(trials.points[rows], separation=apart)[:most]] for rows in groups]
    )
    return kept[np.lexsort((score[kept], trials.target[kept]))]
