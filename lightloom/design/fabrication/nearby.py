"""The solver for many designs close to one, with only the care that this one shows to be needed."""

import numpy as np

from lightloom.design.axes import fine_axis
from lightloom.design.evaluators import Forward, Solver, Trace
from lightloom.design.goal import Goal
from lightloom.design.limits import spans_of
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats

FINEST_LEVEL = 2
# A line moves by no larger a share than the sizes do, as Maxwell's equations have no scale.
LINE_REACH_SIGMAS = 4
NARROW_STEPS = 2
TRACE_COST, LEAST_TRACE_SECONDS = 3, 5e-3  # The first is against the values at the points.


class UnknownYieldError(InvalidInputError):
    """The solver does not converge throughout the bands."""


class Nearby(Forward):
    """Values on the coarsest mesh that is accurate at a design, less its error there."""

    def __init__(self, solver: Solver, design: Floats, axis: Floats) -> None:
        self.exact = solver.estimate(design[None], axis).values
        for self.level in range(FINEST_LEVEL + 1):
            self._on_mesh = solver.on(axis, self.level)
            self._bias = solver.problem.differences(self.exact, self._on_mesh(design[None]))
            if solver.problem.largest_share(np.abs(self._bias)) <= solver.accuracy:
                break
        self.seconds = solver.seconds(design, axis, self.level)

    def __call__(self, designs: Floats) -> Floats:
        return self._on_mesh(designs) + self._bias


class NearbyRooms:
    """Maps designs that exist to their rooms, on continuous curves if points would miss something.

    `has_lines` says that a narrow resonance is in a band, or within reach of one.
    """

    def __init__(self, solver: Solver, goal: Goal, design: Floats, sigmas: Floats) -> None:
        self._solver, self._goal, self._spans = solver, goal, spans_of(goal.limits)
        relative = np.divide(sigmas, np.abs(design), where=design != 0, out=np.zeros_like(sigmas))
        reach, own = LINE_REACH_SIGMAS * np.linalg.norm(relative), solver.problem.axis
        wider = (self._spans + reach * np.abs(self._spans) * [-1, 1]).clip(min(own), max(own))
        trace = solver.trace(design, [*self._spans, *map(tuple, wider)])
        rooms, doubts = np.hstack([limit.along(trace, solver.accuracy) for limit in goal.limits])
        if np.isinf(doubts).any():
            raise UnknownYieldError(
                "The solver does not converge throughout these, so no yield can be known. "
                "/v1/spectra names the points; leave them out.",
                "bands",
            )
        self.values = Nearby(solver, design, goal.axis)
        self.has_lines = _has_lines(solver, trace)
        is_missed = goal.rooms(self.values.exact).min() - rooms.min() > solver.accuracy
        self._is_traced, self.seconds = self.has_lines or is_missed, self.values.seconds
        if self._is_traced:
            self.seconds = max(TRACE_COST * self.seconds, LEAST_TRACE_SECONDS)

    def __call__(self, designs: Floats) -> Floats:
        if not (self._is_traced and len(designs)):
            return self._goal.rooms(self.values(designs))
        traces = (self._solver.trace(x, self._spans, self.values.level) for x in designs)
        limits = self._goal.limits
        return np.array([np.hstack([x.along(each, np.inf)[0] for x in limits]) for each in traces])


def _has_lines(solver: Solver, trace: Trace) -> bool:
    """Say whether a resonance that shows in a response is too narrow for a band's points."""
    reach = NARROW_STEPS * np.diff(fine_axis(solver.problem)).max(initial=0)
    for centre, width in trace.resonances:
        if width < reach and (is_near := np.abs(trace.axis - centre) <= reach).any():
            axis, values = trace.axis[is_near], trace.values[:, is_near]
            straight = [np.interp(axis, axis[[0, -1]], each[[0, -1]]) for each in values]
            if solver.problem.largest_share(np.abs(values - straight)) > solver.accuracy:
                return True
    return False
