"""The matrices of all blocks side by side. None depends on the light or on a material."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from lightloom.periodic.cells.elements import Elements
from lightloom.periodic.cells.lattice import Lattice, Points, dot
from lightloom.periodic.cells.mesh import Mesh
from lightloom.periodic.cells.unknowns import Unknowns
from lightloom.problems.values import Floats


class Assembly:
    """The integrals of node · node, edge · edge and curl · curl over the cell, whose area is 1."""

    def __init__(self, mesh: Mesh, lattice: Lattice) -> None:
        self.blocks, self.lattice = mesh.blocks, lattice
        self.elements = [Elements.of(mesh, block) for block in range(len(mesh.blocks))]
        nodes, edges, directions = zip(*(each.tags() for each in self.elements), strict=True)
        self.nodes = Unknowns.shared(lattice, np.concatenate(nodes))
        self.edges = Unknowns.shared(lattice, np.concatenate(edges), np.concatenate(directions))
        self.block_of_node, self.block_of_edge = (
            np.repeat(np.arange(len(each)), [len(x) for x in each]) for each in (nodes, edges)
        )

        self._rules = [each.quadrature() for each in self.elements]
        self.node_mass = _side_by_side([x.nodes.T * w @ x.nodes for x, w in self._rules])
        self.edge_mass = _side_by_side([(x.edges.mT * w @ x.edges).sum(0) for x, w in self._rules])
        self.curl_curl = _side_by_side([x.curls.T * w @ x.curls for x, w in self._rules])
        self.gradient = _side_by_side([each.gradient() for each in self.elements])

    def plane_waves(self, wavevectors: Points) -> Points:
        """Return the integrals of exp(iK·r) times each edge function: (K, x or y, edge)."""
        parts = []
        for functions, weights in self._rules:
            phase = dot(wavevectors[:, None], functions.places)
            cos, sin = (weights * f(phase) @ functions.edges for f in (np.cos, np.sin))
            parts.append(cos + 1j * sin)
        return np.concatenate(parts, 2).swapaxes(0, 1)

    def sample(self, places: Points) -> tuple[list[csr_array], Points]:
        """Return the functions' x, y, curl and node values, and the images that they are taken at."""
        blocks, u, v = self.blocks.locate(places, self.lattice)
        # Where a side is a point the curl is singular, by as little as the mesh's error allows.
        margin = 0.02 * self.blocks.is_point[blocks]
        images = np.empty_like(places)
        rows, parts = [], []
        for block, elements in enumerate(self.elements):
            here = np.flatnonzero(blocks == block)
            images[here] = elements.block.at(u[here], v[here])[0]
            found = elements.functions_at(
                u[here].clip(margin[here, 1, 0], 1 - margin[here, 1, 1]),
                v[here].clip(margin[here, 0, 0], 1 - margin[here, 0, 1]),
            )
            rows.append(here)
            parts.append((*found.edges, found.curls, found.nodes))
        order = np.argsort(np.concatenate(rows))
        return [_side_by_side(each)[order] for each in zip(*parts, strict=True)], images


def _side_by_side(matrices: Sequence[Floats]) -> csr_array:
    """Return the block-diagonal matrix. This is several times as quick as SciPy's own way."""
    rows, columns = np.array([each.shape for each in matrices]).T
    starts = np.cumsum(columns) - columns
    indices = [
        np.tile(np.arange(a, a + n), m) for a, m, n in zip(starts, rows, columns, strict=True)
    ]
    ends = np.cumsum([0, *np.repeat(columns, rows)])
    values = np.concatenate([each.ravel() for each in matrices])
    return csr_array((values, np.concatenate(indices), ends), shape=(rows.sum(), columns.sum()))
