"""The solver for many designs close to one, with only the care that this one shows to be needed."""

from collections.abc import Iterable

import numpy as np

from lightloom.design.axes import fine_axis
from lightloom.design.evaluators import Forward, Solver, Trace, trace_seconds
from lightloom.design.goal import Goal
from lightloom.design.limits import spans_of
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats, Indices

FINEST_LEVEL = 2
LINE_REACH = 0.02  # A line this near to a band counts too, as a share of its place.
NARROW_STEPS = 2
ORDINARY_SCOUTS, MOST_SCOUTED_ERRORS = 3, 8


class UnknownYieldError(InvalidInputError):
    """The solver does not converge throughout the bands."""


class Nearby(Forward):
    """Values on the coarsest mesh that is accurate at a design, less its error there."""

    def __init__(self, solver: Solver, design: Floats, axis: Floats) -> None:
        self.exact, self.errors = solver.estimate(design[None], axis)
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

    That is told from the curves of a few draws. The nominal design alone would not do, since an
    error can move a line into a band, or break the symmetry that kept it dark. `has_lines` says
    that one of them has a narrow resonance in or beside a band.
    """

    def __init__(self, solver: Solver, goal: Goal, design: Floats, draws: Floats) -> None:
        self._solver, self._goal, self._spans = solver, goal, spans_of(goal.limits)
        self.values = Nearby(solver, design, goal.axis)
        own, ends = solver.problem.axis, np.array(self._spans)
        wider = (ends + LINE_REACH * np.abs(ends) * [-1, 1]).clip(min(own), max(own))
        spans = [*self._spans, *map(tuple, wider)]
        limited = zip(goal.limits, goal.columns, strict=True)
        if any(
            (self.values.errors[0, x.row, at] > solver.accuracy * x.span).any() for x, at in limited
        ):
            raise UnknownYieldError(
                "The solver does not converge throughout these, so no yield can be known. "
                "/v1/spectra names the points; leave them out.",
                "bands",
            )
        # A proven problem is known throughout its bounds, and has no narrow lines there.
        scouts = draws[:0] if solver.is_proven else _telling(design, draws)
        traces = [solver.trace(each, spans, self.values.level) for each in (design, *scouts)]
        self.has_lines = any(_has_lines(solver, trace) for trace in traces)
        at_points = goal.rooms(self.values(np.vstack([design, scouts]))).min(-1)
        is_missed = at_points - self._along(traces).min(-1) > solver.accuracy
        self._is_traced, self.seconds = self.has_lines or is_missed.any(), self.values.seconds
        if self._is_traced:
            self.seconds = trace_seconds(solver, design, goal.axis, self.values.level)

    def __call__(self, designs: Floats) -> Floats:
        if not (self._is_traced and len(designs)):
            return self._goal.rooms(self.values(designs))
        return self._along(self._solver.trace(x, self._spans, self.values.level) for x in designs)

    def _along(self, traces: Iterable[Trace]) -> Floats:
        limits = self._goal.limits
        return np.array([np.hstack([x.along(each, np.inf)[0] for x in limits]) for each in traces])


def _telling(design: Floats, draws: Floats) -> Floats:
    """Return a few ordinary draws, and those that go furthest each way in each error or in all."""
    errors = (draws - design)[:, (draws != design).any(0)]
    errors = errors / errors.std(0).clip(min=np.finfo(float).tiny)
    directions = np.column_stack([errors.sum(1), errors[:, :MOST_SCOUTED_ERRORS]])
    ordinary = np.arange(min(ORDINARY_SCOUTS, len(draws)))
    rows: Indices = np.unique([*ordinary, *directions.argmin(0), *directions.argmax(0)])
    return draws[rows]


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
