"""Find points whose spectra reach a goal, on a surrogate and then with a solver."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lightloom.design.descent import descend
from lightloom.design.goal import Goal
from lightloom.design.grid import best_grid_points
from lightloom.design.region import Region
from lightloom.problems.values import Floats, Indices

Forward = Callable[[Floats], Floats]  # Maps points (..., parameters) to spectra (..., probes).

DESCENT_STEPS = 24
CORRECTIONS, CORRECTION_STEPS = 3, 4


@dataclass(frozen=True)
class Search:
    """In each method, `rows` says which of the goal's targets each point is for."""

    surrogate: Forward
    goal: Goal
    region: Region

    def descend(self, starts: Floats, rows: Indices, rivals: int) -> tuple[Floats, Floats]:
        """Return where each start ends, off the grid, and its score: infinite if it is no use."""
        points, cost, _ = descend(
            lambda probes, index: self.goal.residuals(self.surrogate(probes), rows[index]),
            starts,
            self.region,
            steps=DESCENT_STEPS,
            rivals=rivals,
        )
        kept, score = np.isfinite(cost) & self.region.allows(points), np.full(len(cost), np.inf)
        score[kept] = self.goal.score(self.surrogate(points[kept]), rows[kept])
        return points, score

    def onto_grid(self, points: Floats, rows: Indices, bias: Floats) -> Floats:
        """Return the best grid points nearby, when each one's `bias` is added to the surrogate."""
        if not (self.region.grid.any() and len(points)):
            return points

        def score(near: Floats) -> Floats:
            # One point's neighbours at a time, which bounds the memory.
            each = zip(near, bias, rows, strict=True)
            return np.array(
                [self.goal.score(self.surrogate(x) + b, row[None]) for x, b, row in each]
            )

        points = best_grid_points(score, points, self.region)
        loose = self.region.holding(self.region.grid > 0)
        return self._nudge(points, rows, bias, loose) if loose.is_free.any() else points

    def correct(
        self, solver: Forward, points: Floats, spectra: Floats, rows: Indices
    ) -> tuple[Floats, Floats]:
        """Return the best point that the solver saw near each solved one, and its spectrum.

        The surrogate's error at a point is added to it, and the search runs again from there.
        """
        points, spectra = points.copy(), spectra.copy()
        score, live = self.goal.score(spectra, rows), np.arange(len(points))
        for _ in range(CORRECTIONS):
            bias = spectra[live] - self.surrogate(points[live])
            trial = self._nudge(points[live], rows[live], bias, self.region)
            trial = self.onto_grid(trial, rows[live], bias)
            promised = self.goal.score(self.surrogate(trial) + bias, rows[live])
            goes_on = self.goal.is_worth_solving(score[live], promised)
            goes_on &= self.region.allows(trial)
            live, trial = live[goes_on], trial[goes_on]
            if not len(live):
                break
            trial_spectra = solver(trial)
            trial_score = self.goal.score(trial_spectra, rows[live])
            is_better = trial_score < score[live]
            live = live[is_better]
            if not len(live):
                break
            points[live], spectra[live] = trial[is_better], trial_spectra[is_better]
            score[live] = trial_score[is_better]
        return points, spectra

    def _nudge(self, points: Floats, rows: Indices, bias: Floats, region: Region) -> Floats:
        def residuals(probes: Floats, index: Indices) -> Floats:
            return self.goal.residuals(self.surrogate(probes) + bias[index, None], rows[index])

        return descend(residuals, points, region, steps=CORRECTION_STEPS).points
