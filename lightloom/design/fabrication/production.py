"""Devices that are all meant to be one design, and the share of them that meets some limits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lightloom.design.contract.yields import FabricationError
from lightloom.design.evaluators import Evaluators, Forward
from lightloom.design.fabrication.local_fit import LocalFit, is_coupled
from lightloom.design.fabrication.nearby import NearbyRooms
from lightloom.design.fabrication.shares import (
    Share,
    estimate_share,
    importance,
    interval,
    margins_of,
)
from lightloom.design.goal import Goal
from lightloom.design.search.objectives import by_model
from lightloom.problems.values import Flags, Floats, Indices

ALL_SOLVED_SECONDS = 2  # If it is this quick, the solver takes every draw.
SAMPLE_SECONDS, FEWEST_SAMPLED, FIRST_SAMPLE = 6, 40, 100
IMPORTANCE_SECONDS, IMPORTANCE_DRAWS = 0.2, (24, 1000)
FARTHEST_SCALED = 3  # Further outside its bounds, a network's answer could overflow.


@dataclass(frozen=True)
class Draws:
    """Designs (draw, parameter) with Gaussian errors about a nominal one."""

    nominal: Floats
    sigmas: Floats
    designs: Floats
    exists: Flags
    is_inside: Flags  # The region for which a model holds, or the problem's bounds.

    @classmethod
    def around(
        cls,
        evaluators: Evaluators,
        nominal: Floats,
        errors: Mapping[str, FabricationError],
        count: int,
        seed: int,
    ) -> Self:
        own = [errors.get(name, FabricationError()) for name in evaluators.problem.names]
        sigmas = np.hypot([x.absolute for x in own], nominal * [x.relative for x in own])
        designs = nominal + sigmas * np.random.default_rng(seed).standard_normal((count, len(own)))
        region = evaluators.region
        is_inside = region.contains(region.scale(designs))
        return cls(nominal, sigmas, designs, evaluators.exists(designs), is_inside)


class Production:
    """The verdicts on some draws. `on_solved` gets the number that the solver has computed."""

    def __init__(
        self,
        evaluators: Evaluators,
        goal: Goal,
        draws: Draws,
        on_solved: Callable[[int], None] = lambda count: None,
    ) -> None:
        self._evaluators, self._goal, self._draws, self._on_solved = (
            evaluators,
            goal,
            draws,
            on_solved,
        )
        solver, existing = evaluators.solver, draws.designs[draws.exists]
        self._solver = NearbyRooms(solver, goal, draws.nominal, existing) if solver else None
        self.solved = 0

    def estimate(self) -> Share:
        """Let a model or a local fit decide what it can, and the solver the rest."""
        draws, solver = self._draws, self._solver
        if solver is None:
            return self._by_model_alone()
        if solver.seconds * len(draws.designs) <= ALL_SOLVED_SECONDS:
            return self.solve_all()
        # A local fit is no more than a hint if it has to leave out the products of the errors.
        is_trusted = draws.is_inside if self._evaluators.model else is_coupled(draws.sigmas)
        is_trusted = draws.exists & is_trusted & (not solver.has_lines)
        widest = max(int(SAMPLE_SECONDS / solver.seconds), FEWEST_SAMPLED)
        first = min(max(int(ALL_SOLVED_SECONDS / 2 / solver.seconds), FIRST_SAMPLE), widest)
        return estimate_share(
            self._guessed, self._checked, draws.exists, is_trusted, (first, widest)
        )

    def solve_all(self) -> Share:
        rows, passes = np.flatnonzero(self._draws.exists), np.zeros_like(self._draws.exists)
        passes[rows] = margins_of(self._checked, rows) >= 0
        disagreed = 0
        if self._evaluators.model:
            disagreed = int((passes[rows] != (margins_of(self._guessed, rows) >= 0)).sum())
        share = float(passes.mean())
        return Share(share, interval(share, len(passes)), passes, np.zeros_like(passes), disagreed)

    def importance(self) -> Floats:
        """Return each error's share in the variance of the margin."""
        draws, solver, model = self._draws, self._solver, self._evaluators.model
        rooms, (fewest, most) = self._guess, IMPORTANCE_DRAWS
        designs = draws.designs[draws.is_inside if model else draws.exists][:most]
        if solver:
            affordable = int(IMPORTANCE_SECONDS / solver.seconds / (1 + (draws.sigmas > 0).sum()))
            region = self._evaluators.region
            is_beyond = model and not region.contains(region.scale(draws.nominal))
            if solver.has_lines or is_beyond or len(designs) < fewest or affordable >= fewest:
                rooms, designs = solver, draws.designs[: np.clip(affordable, fewest, most)]

        def margin(some: Floats) -> Floats:
            exists, margins = self._evaluators.exists(some), np.full(len(some), -1.0)
            margins[exists] = rooms(some[exists]).min(-1)
            return margins

        return importance(margin, designs if len(designs) else draws.designs[:most], draws.nominal)

    def _by_model_alone(self) -> Share:
        """Nothing can check a model, so the interval allows for its error, and beyond its data."""
        draws, only = self._draws, np.zeros(1, dtype=np.intp)
        found = estimate_share(
            self._guessed,
            self._checked,
            draws.exists,
            draws.exists,
            (FIRST_SAMPLE, 5 * FIRST_SAMPLE),
        )
        doubt = by_model(self._evaluators.best, self._goal, draws.nominal[None], only)[1][0]
        rows = np.arange(len(draws.designs))
        is_sure = (margins_of(self._guessed, rows, -doubt) >= 0) & draws.is_inside
        is_possible = (margins_of(self._guessed, rows, doubt) >= 0) | ~draws.is_inside
        low = found.interval[0] - (found.passes & ~is_sure).mean()
        high = found.interval[1] + (~found.passes & is_possible).mean()
        return found._replace(interval=(max(low, 0), min(high, 1)), disagreed=0)

    def _guessed(self, rows: Indices) -> Floats:
        return self._guess(self._draws.designs[rows])

    def _checked(self, rows: Indices) -> Floats:
        """Return the rooms by the best evaluator."""
        designs = self._draws.designs[rows]
        if self._solver is None:
            near = within_reach(self._evaluators, designs)
            return self._goal.rooms(self._evaluators.best.estimate(near, self._goal.axis).values)
        self._on_solved(self.solved)
        self.solved += len(rows)
        return self._solver(designs)

    def _guess(self, designs: Floats) -> Floats:
        return self._goal.rooms(self._forward(within_reach(self._evaluators, designs)))

    @cached_property
    def _forward(self) -> Forward:
        if self._evaluators.model or not self._solver:
            return self._evaluators.quickest.on(self._goal.axis)
        problem, draws = self._evaluators.problem, self._draws
        return LocalFit(self._solver.values, problem, draws.nominal, draws.sigmas)


def within_reach(evaluators: Evaluators, designs: Floats) -> Floats:
    """Return the nearest designs that a model can be asked about."""
    if not evaluators.model:
        return designs
    region = evaluators.region
    return region.physical(region.scale(designs).clip(-FARTHEST_SCALED, FARTHEST_SCALED))
