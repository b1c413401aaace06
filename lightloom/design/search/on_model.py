"""The search with a model: descend on its surrogate, and correct with whatever is better."""

import numpy as np

from lightloom.design.evaluators import Model
from lightloom.design.sampling import variants
from lightloom.design.search.local import Check, LocalSearch
from lightloom.design.search.objectives import Guide, Judge
from lightloom.design.search.starts import (
    Mixture,
    best_apart,
    best_distinct,
    cost_of,
    screened_by_model,
)
from lightloom.design.search.trials import Budget, Checked, Trials, join, take
from lightloom.design.tasks import DesignTask
from lightloom.problems.values import Floats, Indices

FEWEST_CHECKED = 3  # The surrogate's best is not always the solver's.
FURTHER_STARTS, LOOSE_STARTS = 16, 64
PARENTS, VARIANTS = 4, 256


def component_means(task: DesignTask, mixture: Mixture, most: int) -> tuple[Checked, Indices]:
    """Return the heaviest components' means, and how many of each target's break a constraint."""
    means = mixture.means()
    means = means._replace(points=task.region.snap(means.points))
    is_broken = ~task.region.allows(means.points)
    kept = take(means, best_distinct(task, means, means.component.astype(float), most))
    judge = Judge(task.evaluators, task.goal, task.region, Budget(np.inf))
    return judge(kept), np.bincount(means.target[is_broken], minlength=len(mixture.pi))


def search_with_model(
    task: DesignTask, model: Model, mixture: Mixture | None, most: int, budget: Budget
) -> Checked:
    """Return up to `most` judged designs for each target, best first."""
    goal, region, solver = task.goal, task.region, task.evaluators.solver
    search = LocalSearch(Guide.by_model(model, goal, region), budget.is_spent)
    judge = Judge(task.evaluators, goal, region, budget)

    trials, score = _descend(task, model, mixture, search)
    if region.grid.any():
        spare = 2 * max(most, FEWEST_CHECKED)
        trials = search.onto_grid(take(trials, best_distinct(task, trials, score, spare)))
        score = search.score(trials)
    if not (solver or model.has_ensemble):
        return judge(take(trials, best_distinct(task, trials, score, most)))

    checks = most if task.is_costly else max(most, FEWEST_CHECKED)
    trials = take(trials, best_distinct(task, trials, score, checks))
    if solver and goal.limits:
        # Points on the coarsest mesh remove most of the model's error, for less than curves cost.
        coarse = Guide.by_solver(solver, goal, region, budget).check
        corrected = _with_corrections(task, search, coarse, trials)
        rows = best_distinct(task, corrected, goal.score(corrected.deviations), most)
        trials = take(corrected.trials, rows)
    checked = _with_corrections(task, search, judge, trials)
    return take(checked, best_distinct(task, checked, goal.score(checked.deviations), most))


def _descend(
    task: DesignTask, model: Model, mixture: Mixture | None, search: LocalSearch
) -> tuple[Trials, Floats]:
    """Descend from the user's starts, the components, and screened designs if need be."""
    curve, is_loose = task.goal.curve, not task.is_whole or bool(task.goal.limits)
    targets = np.arange(len(curve.targets) if curve else 1)
    ends = []
    if count := len(task.starts):
        own = Trials.of(np.tile(task.starts, (len(targets), 1)), targets.repeat(count))
        ends.append(search.descend(own))
    if mixture and curve:
        ends.append(search.descend(mixture.means(), rivals=mixture.pi.shape[1]))
        if not is_loose:
            best = ends[-1][1].reshape(mixture.pi.shape).min(1)
            targets = targets[best > (curve.tolerance / 2) ** 2]
    if len(targets):
        rivals = LOOSE_STARTS if is_loose else FURTHER_STARTS
        ends.append(search.descend(screened_by_model(model, task, targets, rivals), rivals))
    trials, score = _joined(ends)
    if len(targets) and not is_loose:
        parents = take(trials, best_distinct(task, trials, score, PARENTS))
        starts = [_variants(task, search, parents, target) for target in targets.tolist()]
        ends.append(search.descend(join(*starts), FURTHER_STARTS))
    return _joined(ends)


def _variants(task: DesignTask, search: LocalSearch, parents: Trials, target: int) -> Trials:
    """Return the best starts among variants of a target's best designs."""
    own = np.vstack([parents.points[parents.target == target], task.region.floor])[:PARENTS]
    points = variants(task.region, own, VARIANTS, seed=0)
    cost = cost_of(task.goal, search.guide(points, np.array([target])))
    return Trials.of(best_apart(points, cost, task.region, FURTHER_STARTS), target)


def _joined(ends: list[tuple[Trials, Floats]]) -> tuple[Trials, Floats]:
    trials, scores = zip(*ends, strict=True)
    return join(*trials), np.concatenate(scores)


def _with_corrections(
    task: DesignTask, search: LocalSearch, check: Check, trials: Trials
) -> Checked:
    """Corrections can run together, so for a loose goal the designs before them stay in play."""
    first = check(trials)
    if task.is_costly:
        best = take(first, best_distinct(task, first, task.goal.score(first.deviations), 1))
        return join(search.correct(check, best), first)
    corrected = search.correct(check, first)
    return corrected if task.is_whole and not task.goal.limits else join(corrected, first)
