"""Devices that are all meant to be one design, and how each of them does in some bands."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from lightloom.compute.plans import Progress, ignore_progress
from lightloom.design.axes import fine_axis
from lightloom.design.contract.yields import FabricationError
from lightloom.design.evaluators import Evaluators, Forward, Solver, Trace
from lightloom.design.goal import Goal
from lightloom.design.limits import Limit
from lightloom.design.local_fit import LocalFit
from lightloom.design.objectives import by_model
from lightloom.design.yield_statistics import (
    Share,
    estimate_share,
    importance,
    interval,
    margins_of,
)
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Flags, Floats, Indices

SOLVES_AT_ONCE, SOLVE_SECONDS = 500, 0.5
ALL_SOLVED_SECONDS = 2  # If it is this quick, the solver takes every draw.
SAMPLE_SECONDS, SAMPLE_SIZES = 8, (40, 500)
IMPORTANCE_DRAWS, SOLVED_IMPORTANCE_DRAWS = 1000, 24
SPREAD_DRAWS, SPREAD_VALUES = 2000, 5_000_000
FINEST_LEVEL = 2
# A line moves by no larger a share than the sizes do, as Maxwell's equations have no scale.
LINE_REACH_SIGMAS, NARROW_STEPS = 4, 2
TRACE_COST = 3  # Against a spectrum.


class UnknownYieldError(InvalidInputError):
    """The solver does not converge throughout the bands."""


class Production:
    """Draws of one design. A device that cannot exist fails."""

    def __init__(
        self,
        evaluators: Evaluators,
        limits: tuple[Limit, ...],
        design: Floats,
        errors: Mapping[str, FabricationError],
        *,
        draws: int,
        seed: int,
        progress: Progress = ignore_progress,
    ) -> None:
        self._evaluators, self._goal, self._design = evaluators, Goal(limits=limits), design
        self._progress, problem = progress, evaluators.problem
        own = [errors.get(name, FabricationError()) for name in problem.names]
        self._sigmas = np.hypot([x.absolute for x in own], design * [x.relative for x in own])
        noise = np.random.default_rng(seed).standard_normal((draws, len(design)))
        self.designs = design + self._sigmas * noise
        self.exists = self._exist(self.designs)
        self.is_inside = evaluators.region.contains(evaluators.region.scale(self.designs))
        self.solves = 0
        # One solve serves both the spread, on the problem's axis, and the limits.
        self._axis, columns = np.unique([*problem.axis, *self._goal.axis], return_inverse=True)
        self._own, self._of_limits = np.split(columns, [len(problem.axis)])
        self._solved: dict[int, Floats] = {}
        self._most_kept = min(
            SPREAD_DRAWS, SPREAD_VALUES // len(problem.observed) // len(self._own)
        )
        self._level, self._bias, self._has_lines, self._is_traced = 0, np.zeros(()), False, False
        if evaluators.solver:
            self._prepare(evaluators.solver)

    @property
    def solved(self) -> int:
        """How many of the draws the solver has computed."""
        return len(self._solved) if self._evaluators.solver else 0

    def estimate(self) -> Share:
        """Let a model or a local fit decide what it can, and the solver the rest."""
        solver, model = self._evaluators.solver, self._evaluators.model
        if solver is None:
            return self._by_model_alone()
        if self._seconds * len(self.designs) <= ALL_SOLVED_SECONDS:
            return self.solve_all()
        is_trusted = (self.is_inside if model else self.exists) & (not self._has_lines)
        widest = int(np.clip(SAMPLE_SECONDS / self._seconds, *SAMPLE_SIZES))
        return estimate_share(
            self._guessed_rooms, self._solved_rooms, self.exists, is_trusted, widest
        )

    def solve_all(self) -> Share:
        rows, passes = np.flatnonzero(self.exists), np.zeros_like(self.exists)
        passes[rows] = margins_of(self._solved_rooms, rows) >= 0
        disagreed = 0
        if self._evaluators.model:
            disagreed = int((passes[rows] != (margins_of(self._guessed_rooms, rows) >= 0)).sum())
        share = float(passes.mean())
        return Share(share, interval(share, len(passes)), passes, passes & False, disagreed)

    def spread(self, share: Share, percentiles: tuple[int, ...]) -> Floats:
        """Return percentiles of the values, (percentile, response, point), of a fair sample.

        That is the draws up to the first which has been neither trusted nor solved.
        """
        is_solved = np.isin(np.arange(len(self.designs)), list(self._solved))
        is_fair = np.minimum.accumulate(share.is_trusted | is_solved | ~self.exists) & self.exists
        rows = np.flatnonzero(is_fair if is_fair.any() else is_solved)[: self._most_kept]
        responses = self._evaluators.problem.observed
        values = np.empty((len(rows), len(responses), len(self._own)))
        values[is_solved[rows]] = [self._solved[row] for row in rows[is_solved[rows]]]
        if not is_solved[rows].all():
            guessed = self._guess(self.designs[rows])[..., self._own]
            bias = self._changes(values, guessed)[is_solved[rows]].mean(0)
            values[~is_solved[rows]] = guessed[~is_solved[rows]] + bias
        changes = np.percentile(self._changes(values, values[:1]), percentiles, axis=0)
        spread = values[0] + changes
        return np.stack([x.confine(spread[:, row]) for row, x in enumerate(responses)], axis=1)

    def importance(self, share: Share) -> Floats:
        """Judge by the draws that the guess is good for, or by a few solved ones."""
        designs, is_guessed = self.designs[share.is_trusted][:IMPORTANCE_DRAWS], True
        if len(designs) < SOLVED_IMPORTANCE_DRAWS or not self._is_near_inside:
            count = max(int(ALL_SOLVED_SECONDS / 10 / self._seconds), SOLVED_IMPORTANCE_DRAWS)
            designs, is_guessed = self.designs[: min(count, IMPORTANCE_DRAWS)], False

        def margin(designs: Floats) -> Floats:
            exists, margins = self._exist(designs), np.full(len(designs), -1.0)
            some = designs[exists]
            rooms = self._rooms(self._guess(some)) if is_guessed else self._solve(some)[0]
            margins[exists] = rooms.min(-1)
            return margins

        return importance(margin, designs, self._design)

    def _prepare(self, solver: Solver) -> None:
        """Find at the nominal design which mesh will do, and whether lines hide between points."""
        goal, design, own = self._goal, self._design, solver.problem.axis
        relative = np.divide(self._sigmas, np.abs(design), where=design != 0, out=0 * design)
        reach = LINE_REACH_SIGMAS * float(np.linalg.norm(relative))
        ends = {(limit.axis[0], limit.axis[-1]) for limit in goal.limits}
        wider = [
            (max(a - reach * abs(a), min(own)), min(b + reach * abs(b), max(own))) for a, b in ends
        ]
        trace = solver.trace(design, sorted({*ends, *wider}))
        rooms, doubts = np.concatenate(
            [x.along(trace, solver.accuracy) for x in goal.limits], axis=1
        )
        if np.isinf(doubts).any():
            raise UnknownYieldError(
                "The solver does not converge throughout these, so no yield can be known. "
                "/v1/spectra names the points; leave them out.",
                "bands",
            )
        exact, spans = solver.estimate(design[None], self._axis).values, self._evaluators.spans
        for self._level in range(FINEST_LEVEL + 1):
            self._bias = self._changes(exact, solver.on(self._axis, self._level)(design[None]))
            if (np.abs(self._bias) <= solver.accuracy * spans[:, None]).all():
                break
        self._has_lines = _has_lines(trace, fine_axis(solver.problem), solver.accuracy * spans)
        self._is_traced = (
            self._has_lines or self._rooms(exact).min() - rooms.min() > solver.accuracy
        )

    def _by_model_alone(self) -> Share:
        """Nothing can check a model, so the interval allows for its error, and beyond its data."""
        everywhere = np.ones_like(self.exists)
        found = estimate_share(self._guessed_rooms, self._solved_rooms, everywhere, everywhere, 500)
        only = np.zeros(1, dtype=np.intp)
        doubt = by_model(self._evaluators.best, self._goal, self._design[None], only)[1][0]
        rows = np.arange(len(self.designs))
        is_sure = (margins_of(self._guessed_rooms, rows, -doubt) >= 0) & self.is_inside
        is_possible = (margins_of(self._guessed_rooms, rows, doubt) >= 0) | ~self.is_inside
        low = found.interval[0] - (found.passes & ~is_sure).mean()
        high = found.interval[1] + (~found.passes & is_possible).mean()
        return found._replace(interval=(max(low, 0), min(high, 1)))

    def _guessed_rooms(self, rows: Indices) -> Floats:
        return self._rooms(self._guess(self.designs[rows]))

    def _solved_rooms(self, rows: Indices) -> Floats:
        rooms, values = self._solve(self.designs[rows])
        for row, own in zip(rows.tolist(), values[..., self._own], strict=True):
            self._solved[row] = (
                own.copy() if len(self._solved) < 2 * self._most_kept else own[:0, :0].copy()
            )
        return rooms

    def _solve(self, designs: Floats) -> tuple[Floats, Floats]:
        """Return the rooms and the values of designs that exist, by the best evaluator."""
        solver = self._evaluators.solver
        if solver is None:
            values = self._evaluators.best.estimate(self._clipped(designs), self._axis).values
            return self._rooms(values), values
        at_once = int(np.clip(SOLVE_SECONDS / self._seconds, 2, SOLVES_AT_ONCE))
        forward, parts = solver.on(self._axis, self._level), []
        for some in np.split(designs, range(at_once, len(designs), at_once)):
            values = forward(some) + self._bias
            rooms = self._rooms(values)
            for row, design in enumerate(some if self._is_traced else ()):
                rooms[row] = self._traced_rooms(solver, design)
            parts.append((rooms, values))
            self.solves += len(some)
            self._progress(self.solves)
        rooms, values = map(np.concatenate, zip(*parts, strict=True))
        return rooms, values

    def _traced_rooms(self, solver: Solver, design: Floats) -> Floats:
        limits = self._goal.limits
        trace = solver.trace(design, sorted({(x.axis[0], x.axis[-1]) for x in limits}), self._level)
        return np.concatenate([limit.along(trace, np.inf)[0] for limit in limits])

    def _guess(self, designs: Floats) -> Floats:
        return self._forward(self._clipped(designs) if self._evaluators.model else designs)

    @cached_property
    def _forward(self) -> Forward:
        solver = self._evaluators.solver
        if self._evaluators.model or not solver:
            return self._evaluators.quickest.on(self._axis)
        on_mesh = solver.on(self._axis, self._level)
        return LocalFit(on_mesh, solver.problem.observed, self._design, self._sigmas)

    def _clipped(self, designs: Floats) -> Floats:
        """A network's answer far outside its bounds could overflow."""
        region = self._evaluators.region
        return region.physical(region.scale(designs).clip(-3, 3))

    def _rooms(self, values: Floats) -> Floats:
        return np.concatenate(self._goal.rooms(values[..., self._of_limits]), axis=-1)

    def _changes(self, values: Floats, before: Floats) -> Floats:
        responses = enumerate(self._evaluators.problem.observed)
        return np.stack(
            [x.residual(values[:, row], before[:, row]) for row, x in responses], axis=1
        )

    def _exist(self, designs: Floats) -> Flags:
        solver = self._evaluators.solver
        return solver.exists(designs) if solver else np.ones(len(designs), dtype=bool)

    @property
    def _is_near_inside(self) -> bool:
        region = self._evaluators.region
        return not self._evaluators.model or bool(region.contains(region.scale(self._design)))

    @property
    def _seconds(self) -> float:
        """The rough cost of solving one draw."""
        solver = self._evaluators.solver
        if solver is None:
            return self._evaluators.best.seconds(self._design, self._axis)
        seconds = solver.seconds(self._design, self._axis, self._level)
        return max(seconds * (1 + TRACE_COST), 5e-3) if self._is_traced else seconds


def _has_lines(trace: Trace, points: Floats, allowed: Floats) -> bool:
    """Say whether a resonance that shows in a response is too narrow for some points to follow."""
    step = np.diff(points).max(initial=0)
    for centre, width in trace.resonances:
        is_near = np.abs(trace.axis - centre) <= NARROW_STEPS * step
        if width < NARROW_STEPS * step and is_near.any():
            axis, values = trace.axis[is_near], trace.values[:, is_near]
            straight = [np.interp(axis, axis[[0, -1]], each[[0, -1]]) for each in values]
            if (np.abs(values - straight).max(1) > allowed).any():
                return True
    return False
