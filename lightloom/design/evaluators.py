"""What maps designs to responses. Search, yield, fit and suggestions know nothing else of it.

Designs have shape (design, parameter), in the parameters' units. An axis has shape (point,), in the
problem's unit and in any order. Values have shape (design, response, point).
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, Self

from lightloom.problems.materials import Medium
from lightloom.problems.permittivity import Shift
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.values import Flags, Floats


class Estimate(NamedTuple):
    """Values, and how far off each may be, in its response's unit.

    A solver's `uncertainty` bounds its error. A model's is a standard deviation.
    """

    values: Floats
    uncertainty: Floats


class Forward(ABC):
    """Responses on one axis: quick, smooth enough for a descent, and unchecked."""

    @abstractmethod
    def __call__(self, designs: Floats) -> Floats:
        """Return the values, which are NaN for a design that cannot exist."""

    def near(self, designs: Floats, moves: Floats) -> Floats:
        """Return the values after each small move: (design, move, response, point).

        `moves` has shape (move, parameter). The first is zero, and each other is along one
        parameter. The values need only be right to first order, so exact slopes may serve.
        """
        values = self((designs[:, None] + moves).reshape(-1, moves.shape[1]))
        return values.reshape(len(designs), len(moves), *values.shape[1:])


class Evaluator(Protocol):
    """A solver, a surrogate or an ensemble."""

    @property
    def problem(self) -> SpectralProblem: ...

    def on(self, axis: Floats) -> Forward:
        """Return its quickest form."""

    def estimate(self, designs: Floats, axis: Floats) -> Estimate:
        """Return the best that it knows."""

    def seconds(self, design: Floats, axis: Floats) -> float:
        """Return the rough cost of one design's estimate."""


class Resonance(NamedTuple):
    """A pole of the amplitudes, in the problem's unit: its real part, and twice its imaginary."""

    centre: float
    width: float


class Trace(NamedTuple):
    """One design's continuous curves, on an ascending axis that is dense wherever they turn.

    No line with Q up to 10⁶ hides between its points. `values` and `error` are (response, point).
    The error also covers the step to the next point, and is infinite where that is not shown.
    """

    axis: Floats
    values: Floats
    error: Floats
    resonances: list[Resonance]


class Solver(Evaluator, Protocol):
    """An evaluator that is right for any design that can exist, within the bounds or not."""

    @property
    def accuracy(self) -> float:
        """The largest error that `estimate` and `trace` aim for, in each response's `span`."""

    @property
    def is_proven(self) -> bool:
        """Whether level 0 is known to reach that within the bounds, so that `estimate` is on it."""

    def with_accuracy(self, accuracy: float) -> Self: ...

    def with_shifts(self, shifts: Mapping[Medium, Shift]) -> Self:
        """Return the solver for materials that differ a little, on the same meshes."""

    def on(self, axis: Floats, level: int = 0) -> Forward:
        """Return it on one mesh. Each level is finer and slower than the one before."""

    def exists(self, designs: Floats) -> Flags:
        """Say which designs can be built and solved. It takes microseconds for each."""

    def check(self, design: Floats) -> None:
        """Refuse a design that cannot be built or solved, and name the field."""

    def trace(
        self, design: Floats, spans: Sequence[tuple[float, float]], level: int | None = None
    ) -> Trace:
        """Return the curves over some spans of the axis, ends included.

        With a `level` they are on that mesh alone, and their error leaves the mesh's out.
        """
