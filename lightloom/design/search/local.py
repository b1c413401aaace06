"""Improve designs where they are: descend on a guide, and correct that with a better check."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lightloom.design.grid import best_grid_points
from lightloom.design.region import Region
from lightloom.design.search.descent import PROBE_STEP, descend
from lightloom.design.search.objectives import Guide
from lightloom.design.search.trials import Checked, Trials, take
from lightloom.problems.values import Floats, Indices

DESCENT_STEPS = 24
CORRECTIONS, CORRECTION_STEPS = 3, 4
SOLVED_NEIGHBOURS = 8

Check = Callable[[Trials], Checked]


@dataclass(frozen=True)
class LocalSearch:
    """Its steps stay in the guide's region."""

    guide: Guide
    is_out_of_time: Callable[[], bool] = lambda: False

    def score(self, trials: Trials) -> Floats:
        return self.guide.goal.score(self.guide(trials.points, trials.target))

    def descend(
        self, starts: Trials, rivals: int = 1, steps: int = DESCENT_STEPS
    ) -> tuple[Trials, Floats]:
        """Return where each start ends, off the grid, and its score: infinite if it is no use."""
        region, no_bias = self.guide.region, np.zeros((len(starts.points), 1))
        points, cost = self._descend(starts.points, starts.target, no_bias, region, steps, rivals)
        ends, score = starts._replace(points=points), np.full(len(cost), np.inf)
        is_kept = np.isfinite(cost) & region.allows(points)
        score[is_kept] = self.score(take(ends, is_kept))
        return ends, score

    def onto_grid(self, trials: Trials, bias: Floats | None = None) -> Trials:
        """Return the best grid points nearby, when each one's `bias` is added to the guide."""
        region = self.guide.region
        if not (region.grid.any() and len(trials.points)):
            return trials
        offsets = np.zeros((len(trials.points), 1)) if bias is None else bias

        def score(neighbours: Floats) -> Floats:
            # One point's neighbours at a time, which bounds the memory.
            each = zip(neighbours, offsets, trials.target[:, None], strict=True)
            return np.array([self._score_neighbours(*row) for row in each])

        points = best_grid_points(score, trials.points, region)
        if (loose := region.holding(region.grid > 0)).is_free.any():
            points = self._descend(points, trials.target, offsets, loose, CORRECTION_STEPS)[0]
        return trials._replace(points=points)

    def correct(self, check: Check, checked: Checked) -> Checked:
        """Return the best design that the check has seen near each of some that it has checked.

        The guide's error at a design is added to the guide, and the descent runs again from there.
        """
        goal, region = self.guide.goal, self.guide.region
        best = take(checked, np.arange(len(checked.points)))  # A copy.
        score = goal.score(best.deviations)
        live = np.flatnonzero(np.isfinite(score))
        for _ in range(CORRECTIONS):
            if not len(live) or self.is_out_of_time():
                break
            trials = take(best.trials, live)
            bias = best.deviations[live] - self.guide(trials.points, trials.target)
            points = self._descend(trials.points, trials.target, bias, region, CORRECTION_STEPS)[0]
            trials = self.onto_grid(trials._replace(points=points), bias)
            promised = goal.score(self.guide(trials.points, trials.target) + bias)
            goes_on = goal.is_worth_solving(score[live], promised) & region.allows(trials.points)
            if not goes_on.any():
                break
            live, new = live[goes_on], check(take(trials, goes_on))
            is_better = (new_score := goal.score(new.deviations)) < score[live]
            live = live[is_better]
            score[live] = new_score[is_better]
            for column, new_column in zip(best, take(new, is_better), strict=True):
                column[live] = new_column
        return best

    def _score_neighbours(self, points: Floats, bias: Floats, target: Indices) -> Floats:
        """A solver is too slow for hundreds of them, so its slopes at the first choose a few."""
        guide, rows = self.guide, np.arange(len(points))
        if guide.budget and len(points) > SOLVED_NEIGHBOURS:
            moves = PROBE_STEP * np.eye(points.shape[1] + 1)[:, 1:]
            first, *moved = guide.near(points[:1], moves, target)[0]
            slopes = np.nan_to_num(np.array(moved) - first) / PROBE_STEP
            promised = guide.goal.score(first + bias + (points - points[0]) @ slopes)
            promised[~guide.region.allows(points)] = np.inf
            rows = np.union1d([0], promised.argsort()[:SOLVED_NEIGHBOURS])
        scores = np.full(len(points), np.inf)
        scores[rows] = guide.goal.score(guide(points[rows], target) + bias)
        return scores

    def _descend(
        self,
        points: Floats,
        targets: Indices,
        bias: Floats,
        region: Region,
        steps: int,
        rivals: int = 1,
    ) -> tuple[Floats, Floats]:
        goal, is_biased = self.guide.goal, bias.any()

        def residuals(starts: Floats, moves: Floats, index: Indices) -> Floats:
            deviations = self.guide.near(starts, moves, targets[index])
            return goal.residuals(deviations + bias[index, None] if is_biased else deviations)

        return descend(
            residuals,
            points,
            region,
            steps=steps,
            rivals=rivals,
            is_worthwhile=goal.is_worth_a_step,
            is_out_of_time=self.is_out_of_time,
        )[:2]
