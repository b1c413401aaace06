"""A goal's deviations by an evaluator: quickly, to guide a descent, or with care, to judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from lightloom.design.axes import on_fewest_points
from lightloom.design.evaluators import Evaluator, Evaluators, Forward, Model, Resonance, Solver
from lightloom.design.goal import ABSENT, Goal, Pole
from lightloom.design.limits import Limit, spans_of
from lightloom.design.region import Region
from lightloom.design.search.trials import Budget, Checked, Trials
from lightloom.problems.values import Floats, Indices

MODEL_SIGMAS = 2  # The error of a model that a verdict allows for.
SHARP_Q = 2e4
MOST_TIGHTENING = 30  # How much finer than usual the solver may go to settle a close verdict.


@dataclass(frozen=True)
class Guide:
    """The deviations of scaled points, by forward functions that nothing checks."""

    goal: Goal
    region: Region
    values: Forward | None
    poles: Forward | None = None
    budget: Budget | None = None  # It counts the solves, if they are a solver's.

    @classmethod
    def by_model(cls, model: Model, goal: Goal, region: Region) -> Self:
        return cls(goal, region, model.on(goal.axis))

    @classmethod
    def by_solver(
        cls, solver: Solver, goal: Goal, region: Region, budget: Budget, level: int = 0
    ) -> Self:
        on = partial(solver.on, level=level)
        values = on_fewest_points(on, solver.problem, goal.axis) if len(goal.axis) else None
        poles = _PoleFinder(solver, goal.poles, level) if goal.poles else None
        return cls(goal, region, values, poles, budget)

    def __call__(self, points: Floats, targets: Indices) -> Floats:
        """Map points (design, parameter), and the target of each, to (design, term)."""
        designs = self.region.physical(points)
        values, poles = (each(designs) if each else None for each in (self.values, self.poles))
        return self._deviations(values, poles, targets)

    def near(self, points: Floats, moves: Floats, targets: Indices) -> Floats:
        """Return the deviations after each small move: (design, move, term)."""
        designs, moves = self.region.physical(points), moves * self.region.half_width
        values, poles = (x.near(designs, moves) if x else None for x in (self.values, self.poles))
        return self._deviations(values, poles, targets)

    def check(self, trials: Trials) -> Checked:
        """Serve as the check of a rougher guide."""
        deviations, nothing = self(trials.points, trials.target), trials.points[:, :0]
        return Checked(*trials, deviations, nothing, nothing, nothing)

    def _deviations(self, values: Floats | None, poles: Floats | None, targets: Indices) -> Floats:
        parts = [] if values is None else [self.goal.deviations(values, targets)]
        if poles is not None:
            parts.append(poles.reshape(*poles.shape[:-2], 2 * len(self.goal.poles)))
        if self.budget:
            self.budget.solves += int(np.prod(parts[0].shape[:-1]))
        return np.concatenate(parts, axis=-1) if len(parts) > 1 else parts[0]


class _PoleFinder(Forward):
    """Maps designs to the deviations of each wanted resonance: (design, pole, 2)."""

    def __init__(self, solver: Solver, poles: Sequence[Pole], level: int) -> None:
        self._solver, self._poles, self._level = solver, poles, level
        self._span = min(solver.problem.axis), max(solver.problem.axis)

    def __call__(self, designs: Floats) -> Floats:
        deviations = np.full((len(designs), len(self._poles), 2), np.nan)
        for row in np.flatnonzero(self._solver.exists(designs)):
            trace = self._solver.trace(designs[row], [self._span], self._level)
            deviations[row] = _nearest_poles(self._poles, trace.resonances)
        return deviations


def _nearest_poles(poles: Sequence[Pole], resonances: Sequence[Resonance]) -> Floats:
    """Give each wanted pole the resonance that is most like it, and that no earlier one has."""
    left, deviations = list(resonances), np.tile([ABSENT, 0], (len(poles), 1))
    for row, pole in enumerate(poles[: len(left)]):
        choices = pole.deviations(np.array(left))
        best = np.square(pole.residuals(choices)).sum(-1).argmin()
        deviations[row] = choices[best]
        del left[best]
    return deviations


@dataclass(frozen=True)
class Judge:
    """The last word on designs: that of the solver if there is one, or else the model's."""

    evaluators: Evaluators
    goal: Goal
    region: Region
    budget: Budget

    def __call__(self, trials: Trials) -> Checked:
        designs, solver = self.region.unscale(trials.points), self.evaluators.solver
        if solver is None:
            return Checked(
                *trials, *by_model(self.evaluators.best, self.goal, designs, trials.target)
            )
        return Checked(*trials, *self._by_solver(solver, designs, trials.target))

    def _by_solver(
        self, solver: Solver, designs: Floats, targets: Indices
    ) -> tuple[Floats, Floats, Floats, Floats]:
        goal, curve = self.goal, self.goal.curve
        values = errors = np.empty((len(designs), len(solver.problem.observed), 0))
        deviations = doubts = designs[:, :0]
        if curve:
            values, errors = solver.estimate(designs, curve.axis)
            deviations = curve.errors(values, targets)
            doubts = np.where(_curve_shares(goal, errors) <= solver.accuracy, 0, np.inf)
        if goal.limits or goal.poles:
            terms = sum(len(limit.axis) for limit in goal.limits) + 2 * len(goal.poles)
            traced = np.full((2, len(designs), terms), np.nan)
            for row in np.flatnonzero(solver.exists(designs)):
                traced[:, row] = along_curves(solver, designs[row], goal.limits, goal.poles)
            deviations, doubts = np.concatenate([(deviations, doubts), traced], axis=-1)
        self.budget.solves += len(designs)
        return deviations, doubts, values, errors


def by_model(
    model: Evaluator, goal: Goal, designs: Floats, targets: Indices
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return deviations, their doubts, and the values and uncertainty at the curve's points.

    A model is straight between its points, so the goal's own points are enough.
    """
    values, sigmas = model.estimate(designs, goal.axis)
    errors, count = MODEL_SIGMAS * sigmas, len(goal.curve.axis) if goal.curve else 0
    doubts = [_curve_shares(goal, errors)] + [
        limit.doubt(values[:, limit.row, columns], errors[:, limit.row, columns])
        for limit, columns in zip(goal.limits, goal.columns, strict=True)
    ]
    deviations = goal.deviations(values, targets)
    return deviations, np.concatenate(doubts, 1), values[..., :count], sigmas[..., :count]


def along_curves(
    solver: Solver, design: Floats, limits: Sequence[Limit], poles: Sequence[Pole] = ()
) -> tuple[Floats, Floats]:
    """Return the rooms on a design's continuous curves, then the poles' deviations; and doubts.

    If only the solver's error stands between the design and its limits, it is solved more finely.
    """
    axis = solver.problem.axis
    spans = spans_of(limits)

    def measured(finer: Solver) -> tuple[Floats, Floats, list[Resonance]]:
        trace = finer.trace(design, [*spans, *[(min(axis), max(axis))] * bool(poles)])
        pairs = [np.array(limit.along(trace, solver.accuracy)) for limit in limits]
        rooms, doubts = np.hstack([np.empty((2, 0)), *pairs])
        return rooms, doubts, trace.resonances

    rooms, doubts, resonances = measured(solver)
    if (rooms >= 0).all() and (is_close := rooms < doubts).any():
        accuracy = np.clip(
            rooms[is_close].min(), 2 * solver.accuracy / MOST_TIGHTENING, solver.accuracy
        )
        rooms, doubts, resonances = measured(solver.with_accuracy(accuracy / 2))
    elif poles and any(abs(each.centre) > SHARP_Q * each.width for each in resonances):
        # An accuracy in power does not place so sharp a line within a tenth of its width.
        rooms, doubts, resonances = measured(
            solver.with_accuracy(solver.accuracy / MOST_TIGHTENING)
        )
    found = _nearest_poles(poles, resonances).ravel()
    return np.append(rooms, found), np.append(doubts, 0 * found)


def _curve_shares(goal: Goal, errors: Floats) -> Floats:
    """Return errors (design, response, point) as shares of a span, for each term of the curve."""
    if not (curve := goal.curve):
        return errors[:, 0, :0]
    shares = errors[:, curve.rows, : len(curve.axis)] / curve.spans[:, None]
    return shares.reshape(len(errors), len(curve.term_weights))
