"""The search on the solver alone.

It goes in rounds. Each screens new designs on the coarsest mesh at a few points of the axis, and
descends from the best. Only an end that may beat the best so far is refined on all the points, and
then judged. When the rounds stop, the runners-up are treated alike.
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from lightloom.design.contract.designs import Stop
from lightloom.design.evaluators import Solver
from lightloom.design.goal import Goal
from lightloom.design.local_search import LocalSearch
from lightloom.design.objectives import Guide, Judge
from lightloom.design.sampling import covering_points, typical_design
from lightloom.design.starts import best_apart, best_distinct, cost_of, separation
from lightloom.design.tasks import DesignTask
from lightloom.design.trials import Budget, Checked, Trials, join, take
from lightloom.problems.values import Floats, Indices

HUNTING_SHARE = 0.75  # Of the time. The rest is for the runners-up.
# The points of the axis are as many as one design can have in these seconds, within these counts.
ROUGH_SECONDS, ROUGH_POINTS = 1e-3, (16, 128)
FINE_SECONDS, FINE_POINTS = 2e-2, (32, 512)
SCREEN_SECONDS, SCREENED, SCREENED_AT_ONCE = 0.4, (24, 1024), 64
DESCENT_SECONDS, STARTS, USUAL_STEPS = 0.8, (3, 128), 8
HUNTING_STEPS, REFINING_STEPS = 40, 12
JUDGED_IN_A_ROUND = 6
CONTENDER_RATIO = 4
POLE_POINTS = 50  # Finding a design's resonances costs about as much as so many points.


def is_satisfying(task: DesignTask, found: Checked) -> bool:
    """Say whether one target's best design leaves nothing for other starts to gain.

    A whole spectrum that is only just met may come from a better design in another valley. That is
    not so if what is left is the solver's own error or the target's noise, or is due to a grid.
    """
    goal, solver = task.goal, task.evaluators.solver
    if not goal.is_met(found.deviations[:1], found.doubts[:1]).any():
        return False
    if not (goal.curve and solver and task.is_whole) or goal.limits or task.region.grid.any():
        return True
    errors = goal.parts(found.deviations[0])[0]
    return bool(goal.curve.mse(errors) <= solver.accuracy**2 + 2 * goal.curve.noise(errors) ** 2)


class SolverSearch:
    """The search for one target. `found` are designs that have been judged already."""

    def __init__(
        self,
        task: DesignTask,
        solver: Solver,
        budget: Budget,
        target: int,
        found: Checked | None = None,
        show: Callable[[Checked], None] = lambda found: None,
    ) -> None:
        self._task, self._solver, self._budget, self._target = task, solver, budget, target
        self._judge, self._show = Judge(task.evaluators, task.goal, task.region, budget), show
        self._judged = [] if found is None else [found]
        self._typical = typical_design(task.region)
        rough = self._affordable(ROUGH_SECONDS, ROUGH_POINTS)
        self._rough = LocalSearch(self._guide(rough), lambda: budget.is_spent(HUNTING_SHARE))
        fine = self._affordable(FINE_SECONDS, FINE_POINTS)
        self._fine = LocalSearch(self._guide(fine), budget.is_spent)
        self._exact = LocalSearch(self._guide(task.goal), budget.is_spent)
        # The ends of rough descents, and the places that have been refined from or to.
        self._ends, self._scores = Trials.of(task.starts[:0]), np.empty(0)
        self._tried = task.starts[:0]

    def run(self, most: int, patience: int) -> tuple[Checked, Stop]:
        """Return the best designs, and why it stopped: after `patience` rounds with no gain."""
        given = [Trials.of(self._task.starts, self._target), *(x.trials for x in self._judged)]
        stop, idle_rounds = self._stop_after(join(*given)), 0
        for seed in count():
            if stop:
                break
            before = self._best_score()
            stop = self._stop_after(self._screen(seed))
            is_gain = self._task.goal.is_worth_solving(before, self._best_score())
            idle_rounds = 0 if is_gain else idle_rounds + 1
            stop = stop or ("converged" if idle_rounds >= patience else None)
        self._add_runners_up(most)
        return self._best(most), stop or "converged"

    def _stop_after(self, starts: Trials) -> Stop | None:
        """Descend from some starts, and judge what is promising. Return any reason to stop."""
        if not len(starts.points):
            return None
        ends, scores = self._rough.descend(starts, len(starts.points), HUNTING_STEPS)
        self._ends, self._scores = join(self._ends, ends), np.append(self._scores, scores)
        goal = self._task.goal
        for _ in range(JUDGED_IN_A_ROUND):
            if not len(row := self._next(1)) or self._scores[row] >= self._best_score():
                break
            self._confirm(row)
            if is_satisfying(self._task, self._best(1)):
                return "met"
            if self._budget.is_spent(HUNTING_SHARE):
                break
        if not self._budget.is_spent(HUNTING_SHARE):
            return None
        best = self._best(1)
        return "met" if goal.is_met(best.deviations, best.doubts).any() else "time"

    def _add_runners_up(self, most: int) -> None:
        for _ in range(2):  # Some run into others as they are refined.
            missing = most - len(self._best(most).points)
            for row in self._next(missing)[:, None]:
                if not self._budget.is_spent():
                    self._confirm(row)

    def _screen(self, seed: int) -> Trials:
        """Return starts among new designs. Each round takes more of them."""
        guide, region = self._rough.guide, self._task.region
        seconds = self._seconds(guide.goal) / min(1 + seed, 4)
        descent_seconds = seconds * USUAL_STEPS * (1 + min(region.is_free.sum(), 6))
        starts = int(np.clip(DESCENT_SECONDS / descent_seconds, *STARTS))
        points = covering_points(region, int(np.clip(SCREEN_SECONDS / seconds, *SCREENED)), seed)
        cost = np.full(len(points), np.inf)
        at_once = max(int(SCREEN_SECONDS / 4 / self._seconds(guide.goal)), 2)
        for rows in np.array_split(np.arange(len(points)), -(-len(points) // at_once)):
            cost[rows] = cost_of(guide.goal, guide(points[rows], np.array([self._target])))
            if self._budget.is_spent(HUNTING_SHARE / 2):
                break
        return Trials.of(best_apart(points, cost, region, starts), self._target)

    def _next(self, most: int) -> Indices:
        """Return the best rough ends that are unlike all that have been refined."""
        gaps = np.abs(self._ends.points[:, None] - self._tried)
        is_new = ~(gaps <= separation(self._task) / 2).all(-1).any(-1)
        return best_distinct(self._task, self._ends, np.where(is_new, self._scores, np.inf), most)

    def _confirm(self, row: Indices) -> None:
        """Refine a rough end, and judge it. Only a contender is worth many solves."""
        goal, trial = self._task.goal, take(self._ends, row)
        best = self._best_score()
        is_contender = not goal.curve or self._scores[row] <= CONTENDER_RATIO * best
        refined, score = self._fine.descend(trial, steps=REFINING_STEPS if is_contender else 2)
        self._tried = np.concatenate([self._tried, trial.points, refined.points])
        checked = self._judge(self._fine.onto_grid(refined if score < np.inf else trial))
        if is_contender:
            checked = self._exact.correct(self._judge, checked)
        self._judged.append(checked)
        if self._best_score() < best:
            self._show(self._best(1))

    def _best(self, most: int) -> Checked:
        if not self._judged:
            return self._judge(take(self._ends, slice(0)))
        judged = join(*self._judged)
        score = self._task.goal.score(judged.deviations)
        return take(judged, best_distinct(self._task, judged, score, most))

    def _best_score(self) -> Floats:
        scores = [self._task.goal.score(each.deviations) for each in self._judged]
        return np.concatenate([[np.inf], *scores]).min(keepdims=True)

    def _guide(self, goal: Goal) -> Guide:
        return Guide.by_solver(self._solver, goal, self._task.region, self._budget)

    def _affordable(self, seconds: float, counts: tuple[int, int]) -> Goal:
        """Return the goal on as many points as one design can have in some seconds."""
        goal = self._task.goal.thinned(counts[1])
        points = int(len(goal.axis) * seconds / self._seconds(goal))
        return self._task.goal.thinned(min(max(points, counts[0]), counts[1]))

    def _seconds(self, goal: Goal) -> float:
        own = self._task.problem.axis
        for_poles = np.linspace(min(own), max(own), POLE_POINTS * bool(goal.poles))
        return self._solver.seconds(self._typical, np.append(goal.axis, for_poles), level=0)
