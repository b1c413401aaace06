"""The search on the solver alone.

It goes in rounds. Each screens new designs on the coarsest mesh at a few points of the axis, and
descends from the best. Only an end that may beat the best so far is refined on all the points, and
then judged. When the rounds stop, the runners-up are treated alike.
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from lightloom.design.evaluators import Solver, trace_seconds
from lightloom.design.goal import Goal
from lightloom.design.sampling import covering_points, reaching_bounds, typical_design, variants
from lightloom.design.search.local import LocalSearch
from lightloom.design.search.objectives import Guide, Judge
from lightloom.design.search.starts import best_apart, best_distinct, cost_of, separation
from lightloom.design.search.trials import Budget, Checked, Trials, join, take
from lightloom.design.tasks import DesignTask
from lightloom.problems.values import Floats, Indices

HUNTING_SHARE = 0.75  # Of the time. The rest is for the runners-up.

# Each count is as large as the solver's estimated seconds allow, within a least and a most. The
# clock has no part in them, so the same request gives the same designs unless time runs out.
ROUGH_SECONDS, ROUGH_POINTS = 7e-4, (16, 64)  # Points of the axis for one design, in a round
FINE_SECONDS, FINE_POINTS = 2.5e-3, (32, 512)  # The same, when it is refined
SCREEN_SECONDS, SCREENED = 0.08, (24, 1024)  # Designs that the first round screens
DESCENT_SECONDS, STARTS = 0.2, (4, 128)  # Those that it descends from
MOST_GROWTH = 6  # Of later rounds.
USUAL_STEPS, MOST_SOLVES_IN_A_STEP = 5, 7

TRIAL_STEPS, HUNTING_STEPS, REFINING_STEPS, RUNNER_UP_STEPS = 2, 40, 12, 3
SURVIVOR_RATIO, PARENTS, JUDGED_IN_A_ROUND = 3, 4, 6
# After so many rounds the best end is judged even if it misses, to have something to show.
QUIET_ROUNDS = 2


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

    def run(self, starts: Floats, most: int, patience: int) -> tuple[Checked, bool]:
        """Return the best designs, and whether time ran out.

        The rounds end when a design is satisfying, or after `patience` of them have gained nothing.
        """
        goal, budget = self._task.goal, self._budget
        given = join(Trials.of(starts, self._target), *(x.trials for x in self._judged))
        if len(given.points):
            # On more points, since a start that is nearly right may be wrong at only a few.
            self._add_ends(*self._fine.descend(given, len(given.points), REFINING_STEPS))
        is_done, idle_rounds = self._confirm_best(may_miss=False), 0
        if is_done and len(self._best(most).points) + len(self._next(most)) < most:
            self._hunt(self._screen(seed=0))  # For runners-up.
        for seed in count():
            is_out_of_time = not is_done and seed > 0 and budget.is_spent(HUNTING_SHARE)
            if is_done or is_out_of_time or idle_rounds >= patience:
                break
            before = self._scores.min(initial=np.inf)
            self._hunt(self._screen(seed))
            is_gain = goal.is_worth_solving(before, self._scores.min(initial=np.inf))
            idle_rounds = 0 if is_gain else idle_rounds + 1
            is_done = self._confirm_best(may_miss=seed >= QUIET_ROUNDS)
        if not is_done:
            self._confirm_best(may_miss=True)
        self._add_runners_up(most)
        return self._best(most), is_out_of_time

    def _hunt(self, starts: Trials) -> None:
        """Take a few steps from every start, and go on with the best of them."""
        steps = max(TRIAL_STEPS, int(self._task.region.is_free.sum()) // 2)
        ends, scores = self._rough.descend(starts, len(starts.points), steps)
        goes_on = scores.argsort()[: max(len(scores) // SURVIVOR_RATIO, 2)]
        further, scores[goes_on] = self._rough.descend(
            take(ends, goes_on), len(goes_on), HUNTING_STEPS
        )
        ends.points[goes_on] = further.points
        self._add_ends(ends, scores)

    def _add_ends(self, ends: Trials, scores: Floats) -> None:
        self._ends, self._scores = join(self._ends, ends), np.append(self._scores, scores)

    def _confirm_best(self, *, may_miss: bool) -> bool:
        """Judge the ends that may beat the best so far, and say whether one is satisfying."""
        curve = self._task.goal.curve
        worst = np.inf if may_miss else curve.tolerance**2 if curve else 0
        for _ in range(JUDGED_IN_A_ROUND):
            if not len(row := self._next(1)) or self._scores[row] > min(worst, self._best_score()):
                break
            if self._judged and self._budget.is_spent():
                break
            self._confirm(row)
            if is_satisfying(self._task, self._best(1)):
                return True
        return False

    def _add_runners_up(self, most: int) -> None:
        for _ in range(2):  # Some run into others as they are refined.
            for row in self._next(most - len(self._best(most).points))[:, None]:
                # The answer still needs each candidate's spectrum.
                spectra_seconds = (len(self._judged) + 1) * self._task.solve_seconds
                if not self._budget.is_spent(1 - spectra_seconds / self._budget.seconds):
                    self._confirm(row)

    def _screen(self, seed: int) -> Trials:
        """Return starts among new designs, and among variants of the best ends.

        Each round takes more of them.
        """
        region = self._task.region
        seconds = self._seconds(self._rough.guide.goal) / min(1 + seed, MOST_GROWTH)
        solves = USUAL_STEPS * min(1 + region.is_free.sum(), MOST_SOLVES_IN_A_STEP)
        starts = int(np.clip(DESCENT_SECONDS / (solves * seconds), *STARTS))
        screened = int(np.clip(SCREEN_SECONDS / seconds, *SCREENED))
        parents = self._ends.points[best_distinct(self._task, self._ends, self._scores, PARENTS)]
        pools = [covering_points(region, screened, seed)]
        if len(parents):
            pools = [
                reaching_bounds(region, pools[0][: screened // 2]),
                variants(region, parents, screened // 2, seed),
            ]
        chosen = [best_apart(x, self._cost(x), region, starts // len(pools)) for x in pools]
        return Trials.of(np.concatenate(chosen), self._target)

    def _cost(self, points: Floats) -> Floats:
        """Return each point's cost, or infinity for those that there is no time for."""
        guide, cost = self._rough.guide, np.full(len(points), np.inf)
        at_once = max(int(SCREEN_SECONDS / self._seconds(guide.goal)), 2)
        for start in range(0, len(points), at_once):
            deviations = guide(points[start : start + at_once], np.array([self._target]))
            cost[start : start + at_once] = cost_of(guide.goal, deviations)
            if self._budget.is_spent(HUNTING_SHARE):
                break
        return cost

    def _next(self, most: int) -> Indices:
        """Return the best rough ends that are unlike all that have been refined."""
        gaps = np.abs(self._ends.points[:, None] - self._tried)
        is_new = ~(gaps <= separation(self._task) / 2).all(-1).any(-1)
        return best_distinct(self._task, self._ends, np.where(is_new, self._scores, np.inf), most)

    def _confirm(self, row: Indices) -> None:
        """Refine a rough end, and judge it. Only a contender is worth many solves."""
        goal, trial = self._task.goal, take(self._ends, row)
        best = self._best_score()
        is_contender = self._scores[row] <= best
        refined, score = self._fine.descend(
            trial, steps=REFINING_STEPS if is_contender else RUNNER_UP_STEPS
        )
        self._tried = np.concatenate([self._tried, trial.points, refined.points])
        checked = self._judge(self._fine.onto_grid(refined if score < np.inf else trial))
        true_score = goal.score(checked.deviations)
        is_spoilt = score <= 0 < true_score and not (self._task.is_costly and best <= 0)
        if true_score < best or is_spoilt:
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

    def _best_score(self) -> float:
        scores = [self._task.goal.score(each.deviations) for each in self._judged]
        return float(np.concatenate([[np.inf], *scores]).min())

    def _guide(self, goal: Goal) -> Guide:
        return Guide.by_solver(self._solver, goal, self._task.region, self._budget)

    def _affordable(self, seconds: float, counts: tuple[int, int]) -> Goal:
        """Return the goal on as many points as one design can have in some seconds."""
        goal = self._task.goal.thinned(counts[1])
        points = int(len(goal.axis) * seconds / self._seconds(goal))
        return self._task.goal.thinned(min(max(points, counts[0]), counts[1]))

    def _seconds(self, goal: Goal) -> float:
        """Return the rough cost of one design on the coarsest mesh."""
        seconds = self._solver.seconds(self._typical, goal.axis, level=0) if len(goal.axis) else 0
        own = np.array(self._task.problem.axis)
        return seconds + (trace_seconds(self._solver, self._typical, own, 0) if goal.poles else 0)
