"""The fields that one kind of light can excite in a cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lightloom.periodic.cells.assembly import Assembly, BlockDiagonal, Matrix
from lightloom.periodic.cells.symmetries import Reflection
from lightloom.problems.values import Floats


@dataclass(frozen=True)
class Space:
    """The fields with one wavevector, as maps from their unknowns to the blocks' own."""

    wavevector: complex
    nodes: csr_array | Matrix
    edges: csr_array | Matrix
    is_real: bool
    uniform_fields: int  # So many have κ = 0.
    has_constant: bool  # Whether φ = 1 is among the fields

    def form(
        self,
        left: csr_array | Matrix,
        matrix: BlockDiagonal,
        right: csr_array | Matrix,
        weights: Floats | None = None,
    ) -> Matrix:
        """Return leftᴴ matrix right, with a weight for each block if given."""
        if isinstance(left, np.ndarray):
            dense = left.conj().T @ matrix.times(right, weights)
        else:
            dense = (left.conj().T.tocsr() @ matrix.times(right, weights)).toarray()
        return np.ascontiguousarray(dense.real if self.is_real else dense)


class SymmetryClass:
    """The fields that each of some reflections multiplies by its parity, +1 or −1."""

    def __init__(
        self,
        assembly: Assembly,
        parities: Sequence[tuple[Reflection, int]],
        half_turn: Reflection | None,
        *,
        is_tilted: bool,
    ) -> None:
        self.nodes = assembly.nodes.with_parities(parities)
        self.edges = assembly.edges.with_parities(parities)
        self.is_tilted = is_tilted
        self.has_order_zero = all(parity > 0 for _, parity in parities)  # Among its scalar waves
        self._uniform_fields = sum(
            all(each.turned(np.array(field)) == parity * field for each, parity in parities)
            for field in (1, 1j)
        )
        self._combinations = None
        if is_tilted and half_turn:
            self._combinations = [x.real_combinations(half_turn) for x in (self.nodes, self.edges)]

    def space(self, wavevector: complex) -> Space:
        nodes, edges = self.nodes.spread(wavevector), self.edges.spread(wavevector)
        if not self.is_tilted:
            return Space(0, nodes, edges, True, self._uniform_fields, self.has_order_zero)
        if self._combinations:
            nodes, edges = nodes @ self._combinations[0], edges @ self._combinations[1]
        return Space(wavevector, nodes, edges, self._combinations is not None, 0, False)

    def is_numbered_like(self, other: "SymmetryClass") -> bool:
        return (self._combinations is None) == (other._combinations is None) and all(
            np.array_equal(mine.index, its.index) and np.array_equal(mine.sign, its.sign)
            for mine, its in ((self.nodes, other.nodes), (self.edges, other.edges))
        )
