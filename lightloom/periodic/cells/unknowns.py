"""Ties the blocks' nodes or edges to the cell's unknowns: across sides, periods and symmetries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array

from lightloom.periodic.cells.lattice import ROUNDING, Indices, Lattice, Points, dot
from lightloom.periodic.cells.symmetries import Reflection
from lightloom.problems.values import Floats


@dataclass(frozen=True)
class Unknowns:
    """Each of the blocks' nodes or edges, in one list, is `sign` times the unknown at `index`."""

    lattice: Lattice
    points: Points
    directions: Points | None  # Of edges
    index: Indices
    sign: Floats

    @staticmethod
    def shared(lattice: Lattice, points: Points, directions: Points | None = None) -> "Unknowns":
        """Give one unknown to all that lie at one point. An edge with no length has none."""
        labels = lattice.labels(points)
        sign = np.ones(len(points))
        if directions is not None:
            first = np.unique(labels, return_index=True)[1][labels]
            sign = np.sign(dot(directions, directions[first])) * (abs(directions) > ROUNDING)
        return Unknowns(lattice, points, directions, _renumbered(labels, sign), sign)

    @property
    def count(self) -> int:
        return int(self.index.max()) + 1

    def _images(self, reflection: Reflection) -> tuple[Indices, Floats]:
        """Return the unknown that each one is reflected onto, and with which sign."""
        live = np.flatnonzero(self.sign)
        own = live[np.unique(self.index[live], return_index=True)[1]]
        found = self.lattice.find(reflection(self.points[own]), self.points[live])
        assert found is not None, "The mesh has this symmetry."
        image = live[found]
        sign = self.sign[own] * self.sign[image]
        if self.directions is not None:
            sign *= np.sign(dot(reflection.turned(self.directions[own]), self.directions[image]))
        return self.index[image], sign

    def with_parities(self, parities: Sequence[tuple[Reflection, int]]) -> "Unknowns":
        """Keep the fields that each reflection multiplies by its parity, +1 or −1."""
        tied = self
        for reflection, parity in parities:
            image, sign = tied._images(reflection)
            own = np.arange(tied.count)
            factor = np.where(image < own, parity * sign, (image > own) | (parity * sign > 0))
            sign = tied.sign * factor[tied.index]
            index = _renumbered(np.minimum(own, image)[tied.index], sign)
            tied = Unknowns(self.lattice, self.points, self.directions, index, sign)
        return tied

    def spread(self, wavevector: complex) -> csr_array:
        """Return the matrix that maps the unknowns to the blocks' own, with Bloch's phase."""
        phase = np.exp(1j * dot(wavevector, self.points)) if wavevector else 1
        rows = np.arange(len(self.index) + 1)
        return csr_array((self.sign * phase, self.index, rows), shape=(len(self.index), self.count))

    def real_combinations(self, half_turn: Reflection) -> csr_array:
        """Return new unknowns, in which the matrices are real at any angle of incidence.

        Half a turn reverses the wavevector, and so does conjugation. These are the combinations
        that the two together leave as they are.
        """
        image, sign = self._images(half_turn)
        turn = csr_array((sign, image, np.arange(self.count + 1)))
        return (1 + 1j) / 2 * eye_array(self.count, format="csr") + (1 - 1j) / 2 * turn


def _renumbered(labels: Indices, sign: Floats) -> Indices:
    index = np.zeros_like(labels)
    index[sign != 0] = np.unique(labels[sign != 0], return_inverse=True)[1]
    return index
