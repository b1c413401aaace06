"""A dataset, and its rows of designs and responses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lightloom.problems.array_setup import MultipoleOrder
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import Problem, SpectralProblem
from lightloom.problems.sweeps import Dropped
from lightloom.problems.values import Count, Floats, Positive, Seed, Stored

MAX_ARRAY_SAMPLES = 100_000
FEWEST_SAMPLES = {"spectral": 10, "array": 20}  # To train on.


class Dataset(Stored):
    """An immutable set of rows of one problem."""

    id: str
    name: str = ""
    problem: str
    samples: Count
    origin: Literal["generated", "uploaded"]
    seed: Seed
    extends: str | None = Field(None, description="The dataset whose rows come first in it.")
    dropped: list[Dropped] = []
    warnings: list[str] = []
    multipole_order: MultipoleOrder | None = Field(None, description="In place of the problem's.")
    amplitude_scale: Positive | None = Field(
        None, description="An upload's |E| over the solver's |F| in µm. It has been divided out."
    )


@dataclass(frozen=True)
class Samples:
    """Simulated rows of one problem.

    Spectral designs have shape (rows, parameters), and their responses (rows, response, point).
    Array designs have shape (rows, C, N, M) in blocks, and their responses (rows, angles).
    An array's `dipoles_um3` are summed over each block's rows: (rows, 6, N, element columns).
    They are 0 in a row that came without them.
    """

    problem: Problem
    designs: Floats
    responses: NDArray[np.float32]
    dipoles_um3: NDArray[np.complex64] | None = None

    def __len__(self) -> int:
        return len(self.designs)

    @classmethod
    def from_table(
        cls,
        problem: Problem,
        designs: Floats,
        table: NDArray[np.float32],
        dipoles_um3: NDArray[np.complex64] | None = None,
    ) -> Self:
        """Return the samples whose `table` this is."""
        if isinstance(problem, SpectralProblem):
            shape = len(problem.responses) or 1, len(problem.axis)
            if table.shape[1:] == (math.prod(shape),):  # Any other is for `check` to refuse.
                table = table.reshape(-1, *shape)
        return cls(problem, designs, table, dipoles_um3)

    @property
    def table(self) -> NDArray[np.float32]:
        """The responses as files hold them: each row runs through one response after another."""
        return self.responses.reshape(len(self), -1)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of all the parts, in order."""
        known = next((part.dipoles_um3 for part in parts if part.dipoles_um3 is not None), None)
        dipoles = [
            np.zeros((len(part), *known.shape[1:]), known.dtype)
            if part.dipoles_um3 is None
            else part.dipoles_um3
            for part in parts
            if known is not None
        ]
        return cls(
            parts[0].problem,
            np.concatenate([part.designs for part in parts]),
            np.concatenate([part.responses for part in parts]),
            np.concatenate(dipoles) if dipoles else None,
        )

    def take(self, rows: slice | NDArray[np.int64]) -> Self:
        dipoles = None if self.dipoles_um3 is None else self.dipoles_um3[rows]
        return type(self)(self.problem, self.designs[rows], self.responses[rows], dipoles)

    def check(self) -> None:
        """Refuse rows that do not fit their problem."""
        problem, count = self.problem, len(self.problem.parameters)
        shapes: list[tuple[int, ...]]
        if isinstance(problem, SpectralProblem):
            shapes = [(count,), (len(problem.observed), len(problem.axis)), ()]
            limits = [each.limits for each in problem.observed]
        else:
            sums = 6, problem.blocks[0], problem.elements[1]
            shapes = [(count, *problem.blocks), (len(problem.angles_deg),), sums]
            limits = [(0, math.inf)]
        arrays: dict[str, NDArray[Any] | None] = {
            "designs": self.designs,
            "responses": self.responses,
            "dipoles": self.dipoles_um3,
        }
        for (name, array), shape in zip(arrays.items(), shapes, strict=True):
            if array is None:
                continue
            if not array.size or array.shape != (*self.designs.shape[:1], *shape):
                raise InvalidInputError(
                    f"Its {name} have shape {array.shape}. Give rows of {shape}."
                )
            if not np.isfinite(array).all():
                raise InvalidInputError(
                    f"Some of its {name} are NaN or infinite. Remove those rows."
                )
        for (low, top), own in zip(limits, np.split(self.responses, len(limits), 1), strict=True):
            if own.min() < low or own.max() > top:
                raise InvalidInputError(
                    f"Some responses are outside {low:g} to {top:g}. Check their scale."
                )
        if problem.simulator is None:  # Its bounds are on designs. Runs beyond them still teach.
            return
        for parameter, values in zip(problem.parameters, self.designs.swapaxes(0, 1), strict=True):
            if values.min() < parameter.low or values.max() > parameter.high:
                raise InvalidInputError(
                    f"Some {parameter.name} are outside {parameter.range_text}. Remove those rows."
                )
