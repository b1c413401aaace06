"""Finds the reflections that leave a mesh and its media as they are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lightloom.periodic.cells.division import Division
from lightloom.periodic.cells.lattice import Points
from lightloom.periodic.cells.mesh import Mesh


@dataclass(frozen=True)
class Reflection:
    """x → shift + factor × conj(x) for a mirror, and shift − x for half a turn."""

    factor: complex
    is_mirror: bool
    shift: complex = 0

    def __call__(self, points: Points) -> Points:
        return self.shift + self.turned(points)

    def turned(self, vectors: Points) -> Points:
        return self.factor * (vectors.conj() if self.is_mirror else vectors)


class Symmetries(NamedTuple):
    x: Reflection | None  # In a line x = constant
    y: Reflection | None
    half_turn: Reflection | None
    diagonal: Reflection | None  # It swaps x and y.


def symmetries(mesh: Mesh, division: Division) -> Symmetries:
    lattice, media = division.lattice, division.media.values()
    u, v = np.meshgrid([0.25, 0.5, 0.75], [0.25, 0.5, 0.75])
    points = mesh.blocks.at(u.ravel(), v.ravel())
    kinds = np.column_stack([*media, [[sum(x.degrees) for x in each] for each in mesh.cuttings]])

    def find(factor: complex, *, is_mirror: bool) -> Reflection | None:
        """Any symmetry takes the first tile's centre to that of some tile."""
        turned = Reflection(factor, is_mirror).turned
        for apart in np.unique(mesh.blocks.centres) - turned(mesh.blocks.centres[:1]):
            # Only the part across a mirror moves it. The rest would make it a glide.
            reflection = Reflection(factor, is_mirror, complex(apart - turned(apart)) / 2)
            found = lattice.find(reflection(points), points)
            if found is not None and (kinds[found[:, u.size // 2] // u.size] == kinds).all():
                return reflection
        return None

    is_square = abs(lattice.second - 1j * lattice.first) < 1e-12
    return Symmetries(
        find(-1, is_mirror=True),
        find(1, is_mirror=True),
        find(-1, is_mirror=False),
        find(1j, is_mirror=True) if is_square else None,
    )
