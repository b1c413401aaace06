"""What maps designs to responses. Search, yield, fit and suggestions know nothing else of it.

Designs have shape (design, parameter), in the parameters' units. An axis has shape (point,), in the
problem's unit and in any order. Values have shape (design, response, point).
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from lightloom.design.region import Region
from lightloom.periodic.contract.fields import Fields, FieldsRequest
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.materials import Medium
from lightloom.problems.permittivity import Shift
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.requests import SourcedRequest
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


class Solver(Evaluator, Hashable, Protocol):
    """An evaluator that is right for any design that can exist, within the bounds or not."""

    @property
    def accuracy(self) -> float:
        """The largest error that `estimate` and `trace` aim for, in each response's `span`."""

    @property
    def is_proven(self) -> bool:
        """Whether level 0 is known to reach that within the bounds, so that `estimate` is on it."""

    def seconds(self, design: Floats, axis: Floats, level: int | None = None) -> float:
        """Return the rough cost of one design's estimate or, with a `level`, of one mesh."""

    def with_accuracy(self, accuracy: float) -> Self: ...

    def with_shifts(self, shifts: Mapping[Medium, Shift]) -> Self:
        """Return the solver for materials that differ a little, on the same meshes."""

    def on(self, axis: Floats, level: int = 0) -> Forward:
        """Return it on one mesh. Each level is finer and slower than the one before."""

    def exists(self, designs: Floats) -> Flags:
        """Say which designs can be built and solved. It takes microseconds for each."""

    def check(self, design: Floats) -> None:
        """Refuse a design that cannot be built or solved, and name the field."""

    def memory_bytes(self, design: Floats) -> int:
        """Return roughly what solving a design takes."""

    def notes(self, design: Floats, axis: Floats) -> list[str]:
        """Return what a user should know of a design's values, as an answer's warnings."""

    def fields(self, design: Floats, request: FieldsRequest) -> Fields: ...

    def trace(
        self, design: Floats, spans: Sequence[tuple[float, float]], level: int | None = None
    ) -> Trace:
        """Return the curves over some spans of the axis, ends included.

        With a `level` they are on that mesh alone, and their error leaves the mesh's out.
        """


def check_design(solver: Solver, design: Floats, field: str) -> None:
    """Refuse a design that cannot be solved, as the fault of a request's `field` or its problem."""
    try:
        solver.check(design)
    except InvalidInputError as error:
        error.location = (
            "problem" if error.location[:1] == ("simulator",) else field,
            *error.location,
        )
        raise


def memory_bytes_of(solver: Solver | None, design: Floats, seconds: float) -> int:
    """Return what a solve takes. One of a few milliseconds takes too little to be worth asking."""
    return solver.memory_bytes(design) if solver and seconds > 0.02 else 0


def trace_seconds(solver: Solver, design: Floats, axis: Floats, level: int | None = None) -> float:
    """Return the rough cost of a trace. It is not batched, so even that of films takes a while."""
    return max(2 * solver.seconds(design, axis, level), 5e-3)


class Model(Evaluator, Protocol):
    """An evaluator that has been trained, and can also guess the designs for a target."""

    @property
    def region(self) -> Region:
        """The designs for which it can be trusted."""

    @property
    def open_region(self) -> Region:
        """The designs that are worth simulating."""

    @property
    def runs(self) -> Floats:
        """The designs that an ensemble has learnt from."""

    @property
    def spans(self) -> Floats:
        """A large change of each response."""

    @property
    def warnings(self) -> list[str]: ...

    @property
    def has_ensemble(self) -> bool:
        """If so, `estimate` is slower and better than `on`."""

    @property
    def screened(self) -> tuple[Floats, Floats]:
        """Scaled points that cover its region, and their values on the problem's axis."""

    def components(self, targets: Floats) -> tuple[Floats, Floats, Floats]:
        """Map whole spectra to Π, (target, K), and scaled μ and σ, (target, K, parameter)."""

    def rms_uncertainty(self, designs: Floats) -> Floats:
        """Return how much an ensemble's members disagree about each design."""


@dataclass(frozen=True)
class Evaluators:
    """What a request can use. It has a solver, a model or both."""

    problem: SpectralProblem
    solver: Solver | None
    model: Model | None

    @property
    def best(self) -> Evaluator:
        """The one that has the last word."""
        return self.solver or self.quickest

    @property
    def quickest(self) -> Evaluator:
        if evaluator := self.model or self.solver:
            return evaluator
        raise TypeError("There is neither a model nor a solver")

    @property
    def region(self) -> Region:
        """The designs that may be proposed."""
        if self.model:
            return self.model.region
        return Region.of(self.problem, self.solver.exists if self.solver else None)

    def exists(self, designs: Floats) -> Flags:
        """Say which designs can be built. With no solver, nothing is known against any."""
        return self.solver.exists(designs) if self.solver else np.ones(len(designs), dtype=bool)

    @property
    def spans(self) -> Floats:
        if self.model:
            return self.model.spans
        return np.array([response.span for response in self.problem.observed])


class Lookup(Protocol):
    """What finds the evaluators that a request names."""

    def evaluators(self, request: SourcedRequest) -> Evaluators: ...

    def solver(self, problem: SpectralProblem) -> Solver: ...
