"""Choose the starts of a design search, and keep the best distinct designs that come of them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lightloom.design.briefs import Brief
from lightloom.design.descent import SAME_POINT, distinct
from lightloom.design.goal import Goal, Interpolation
from lightloom.design.matching import Search
from lightloom.design.sampling import covering_points
from lightloom.problems.values import Floats, Indices

NO_COMPONENT = -1
CLEARLY_DIFFERENT = 0.1  # Of a range, where a loose goal leaves a wide choice.
FEWEST_SOLVED = 3  # The surrogate's best is not always the solver's.
RESCUE_STARTS, LOOSE_STARTS = 8, 64
STARTS_CONSIDERED, STARTS_APART = 6, 0.2
SCREEN_VALUES = 100_000  # At once. More would fall out of the cache.
AS_GOOD_MSE = 1e-5  # The solver's own accuracy.


class Mixture(NamedTuple):
    """Π, (targets, K), and scaled μ and σ, (targets, K, parameters). The heaviest comes first."""

    pi: Floats
    mu: Floats
    sigma: Floats


class Trials(NamedTuple):
    """Candidates of several targets, one to a row."""

    target: Indices
    component: Indices
    points: Floats

    def take(self, rows: Indices) -> "Trials":
        return Trials(self.target[rows], self.component[rows], self.points[rows])

    def join(self, other: "Trials") -> "Trials":
        return Trials(
            np.concatenate([self.target, other.target]),
            np.concatenate([self.component, other.component]),
            np.concatenate([self.points, other.points]),
        )


class DesignSearch:
    """The search of requests that differ in nothing but their targets' values."""

    def __init__(self, briefs: Sequence[Brief], goal: Goal) -> None:
        self._brief, self._count, self._goal = briefs[0], len(briefs), goal
        brief, region = self._brief, self._brief.region
        self._search = Search(brief.probes.surrogate, goal, region)
        self._is_loose = not brief.is_whole or goal.limits is not None
        spans = region.ceiling - region.floor
        self._separation = np.maximum(CLEARLY_DIFFERENT * self._is_loose * spans, SAME_POINT)
        self.mixture = None
        if brief.is_whole and goal.curve:
            spectra = Interpolation.between(brief.axis, brief.probes.own)(goal.curve.targets)
            self.mixture = Mixture(*brief.model.components(spectra))
        self.filtered = np.zeros(self._count, dtype=int)

    def run(self, most: int) -> tuple[Trials, Floats]:
        """Return up to `most` designs for each target, best first, with their spectra."""
        brief, search = self._brief, self._search
        if brief.refine == "none":
            trials = self._means(most)
            return trials, brief.probes.check(trials.points)

        trials, score = self._descend()
        if brief.region.grid.any():
            trials = trials.take(self._best(trials, score, 2 * max(most, FEWEST_SOLVED)))
            no_bias = np.zeros((len(trials.points), 1))
            trials = trials._replace(points=search.onto_grid(trials.points, trials.target, no_bias))
            score = self._goal.score(search.surrogate(trials.points), trials.target)
        if brief.refine == "surrogate" and not brief.model.ensemble:
            trials = trials.take(self._best(trials, score, most))
            return trials, search.surrogate(trials.points)

        return self._confirm(trials.take(self._best(trials, score, max(most, FEWEST_SOLVED))), most)

    def _confirm(self, trials: Trials, most: int) -> tuple[Trials, Floats]:
        def solver(points: Floats) -> Floats:
            self._brief.on_step()
            if self._brief.refine == "surrogate":
                return self._brief.probes.check(points)
            return self._brief.probes.simulator(self._brief.region.unscale(points))

        if not len(trials.points):
            return trials, self._search.surrogate(trials.points)
        first = solver(trials.points)
        points, spectra = self._search.correct(solver, trials.points, first, trials.target)
        corrected = trials._replace(points=points)
        if self._is_loose:  # Corrections can run together, so the designs before them stay in play.
            corrected, spectra = corrected.join(trials), np.concatenate([spectra, first])
        rows = self._best(corrected, self._goal.score(spectra, corrected.target), most)
        return corrected.take(rows), spectra[rows]

    def _components(self) -> Trials:
        if self.mixture is None:
            return Trials(np.arange(0), np.arange(0), np.empty((0, len(self._separation))))
        target, component = np.divmod(np.arange(self.mixture.pi.size), self.mixture.pi.shape[1])
        return Trials(target, component, self.mixture.mu[target, component])

    def _means(self, most: int) -> Trials:
        trials, region = self._components(), self._brief.region
        trials = trials._replace(points=region.snap(trials.points))
        is_broken = ~region.allows(trials.points)
        self.filtered = np.bincount(trials.target[is_broken], minlength=self._count)
        return trials.take(self._best(trials, trials.component.astype(float), most))

    def _descend(self) -> tuple[Trials, Floats]:
        """Descend from each component, and from screened designs where those may not be enough."""
        trials, score = self._components(), np.empty(0)
        unsure = np.arange(self._count)
        if self.mixture:
            rivals = self.mixture.pi.shape[1]
            points, score = self._search.descend(trials.points, trials.target, rivals)
            trials = trials._replace(points=points)
            if not self._is_loose:
                is_close = (
                    score.reshape(-1, rivals).min(1)
                    <= (self._brief.tolerance / self._goal.span / 2) ** 2
                )
                unsure = unsure[~is_close]
        if not len(unsure):
            return trials, score

        rivals = LOOSE_STARTS if self._is_loose else RESCUE_STARTS
        target = unsure.repeat(rivals)
        points, more_score = self._search.descend(self._screen(unsure, rivals), target, rivals)
        trials = trials.join(Trials(target, np.full_like(target, NO_COMPONENT), points))
        return trials, np.concatenate([score, more_score])

    def _screen(self, targets: Indices, count: int) -> Floats:
        """Return, for each target, the best of many points that cover the region."""
        region, model = self._brief.region, self._brief.model
        points, spectra = model.screen
        if region is not model.region:
            points = covering_points(region, len(points), seed=1)
            spectra = model.predict(points)
        spectra, is_barred = self._brief.probes.from_own(spectra), ~region.allows(points)
        rows = 1 + SCREEN_VALUES // max(spectra.shape[1], len(self._brief.axis))
        parts = np.split(spectra, range(rows, len(points), rows))
        starts = []
        for target in targets:
            costs = [np.square(self._goal.residuals(part, target[None])).sum(-1) for part in parts]
            cost = np.where(is_barred, np.inf, np.concatenate(costs))
            ranked = points[cost.argsort()[: STARTS_CONSIDERED * count]]
            # The best few, and then the best that lie apart, which reach other valleys.
            apart = distinct(ranked, separation=STARTS_APART * (region.ceiling - region.floor))
            order = dict.fromkeys([*range(count // 4), *apart, *range(count)])
            starts.append(ranked[list(order)[:count]])
        return np.concatenate(starts)

    def _best(self, trials: Trials, score: Floats, most: int) -> Indices:
        """Return the rows of each target's best distinct, feasible candidates, best first."""
        is_usable = np.isfinite(score) & self._brief.region.allows(trials.points)
        # Of two that are about as good, keep the one that has a component to show.
        handicap = (
            AS_GOOD_MSE * (trials.component == NO_COMPONENT) * bool(self._is_loose and self.mixture)
        )
        order = np.lexsort((score + handicap, trials.target))
        order = order[is_usable[order]]
        edges = trials.target[order].searchsorted(np.arange(self._count + 1)).tolist()
        groups = [order[start:stop] for start, stop in pairwise(edges)]
        kept = np.concatenate(
            [
                rows[distinct(trials.points[rows], separation=self._separation)[:most]]
                for rows in groups
            ]
        )
        return kept[np.lexsort((score[kept], trials.target[kept]))]
