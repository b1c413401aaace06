"""Rows of designs and their responses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lightloom.domain.problems import Problem
from lightloom.domain.values import Floats


@dataclass(frozen=True)
class Samples:
    """Simulated rows of one problem.

    Spectral designs have shape (rows, parameters), and array designs (rows, C, N, M) in blocks.
    An array's `dipoles_um3` are summed over each block's rows: (rows, 6, N, element columns).
    """

    problem: Problem
    designs: Floats
    responses: NDArray[np.float32]
    dipoles_um3: NDArray[np.complex64] | None = None

    def __len__(self) -> int:
        return len(self.designs)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of all the parts, in order."""
        dipoles = [part.dipoles_um3 for part in parts if part.dipoles_um3 is not None]
        return cls(
            parts[0].problem,
            np.concatenate([part.designs for part in parts]),
            np.concatenate([part.responses for part in parts]),
            np.concatenate(dipoles) if len(dipoles) == len(parts) else None,
        )
