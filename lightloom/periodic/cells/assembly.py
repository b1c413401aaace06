"""The matrices of all blocks side by side. None depends on the light or on a material."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lightloom.periodic.cells.elements import Elements
from lightloom.periodic.cells.lattice import Lattice, Points, dot
from lightloom.periodic.cells.mesh import Mesh
from lightloom.periodic.cells.unknowns import Unknowns
from lightloom.problems.values import Floats

Matrix = NDArray[Any]  # Real or complex


class BlockDiagonal:
    """A real matrix with a dense part for each block."""

    def __init__(self, parts: Sequence[Floats]) -> None:
        self._parts = parts
        self._rows, self._columns = np.array([each.shape for each in parts]).T

    @cached_property
    def sparse(self) -> csr_array:
        starts = np.cumsum(self._columns) - self._columns
        columns = [
            np.tile(np.arange(start, start + each.shape[1]), len(each))
            for each, start in zip(self._parts, starts, strict=True)
        ]
        ends = np.append(0, self._columns.repeat(self._rows)).cumsum()
        values = np.concatenate([each.ravel() for each in self._parts])
        shape = self._rows.sum(), self._columns.sum()
        matrix = csr_array((values, np.concatenate(columns), ends), shape=shape)
        matrix.eliminate_zeros()
        return matrix

    def times(self, right: csr_array | Matrix, weights: Floats | None = None) -> csr_array | Matrix:
        weights = np.ones(len(self._parts)) if weights is None else weights
        if not isinstance(right, np.ndarray):
            product = self.sparse @ right
            product.data *= weights.repeat(np.diff(product.indptr[np.cumsum([0, *self._rows])]))
            return product
        # As pairs of real numbers, complex ones take half the work.
        pieces = np.split(np.ascontiguousarray(right).view(float), np.cumsum(self._columns)[:-1])
        products = [
            weight * (part @ piece) if weight else np.zeros((len(part), piece.shape[1]))
            for weight, part, piece in zip(weights, self._parts, pieces, strict=True)
        ]
        return np.vstack(products).view(right.dtype)


class Assembly:
    """The integrals of node · node, edge · edge and curl · curl over the cell, whose area is 1."""

    def __init__(self, mesh: Mesh, lattice: Lattice) -> None:
        self.blocks, self.lattice = mesh.blocks, lattice
        self.elements = [Elements.of(mesh, block) for block in range(len(mesh.blocks))]
        nodes, edges, directions = zip(*(each.places() for each in self.elements), strict=True)
        self.nodes = Unknowns.shared(lattice, np.concatenate(nodes))
        self.edges = Unknowns.shared(lattice, np.concatenate(edges), np.concatenate(directions))

        self._rules = [each.quadrature() for each in self.elements]
        self.node_mass = BlockDiagonal([x.nodes.T * w @ x.nodes for x, w in self._rules])
        self.edge_mass = BlockDiagonal([(x.edges.mT * w @ x.edges).sum(0) for x, w in self._rules])
        self.curl_curl = BlockDiagonal([x.curls.T * w @ x.curls for x, w in self._rules])
        self.gradient = BlockDiagonal([each.gradient() for each in self.elements])

    def plane_waves(self, wavevectors: Points) -> Points:
        """Return the integrals of exp(iK·r) times each edge function: (K, x or y, edge)."""
        parts = []
        for functions, weights in self._rules:
            phase = dot(wavevectors[:, None], functions.places)
            cos, sin = (weights * f(phase) @ functions.edges for f in (np.cos, np.sin))
            parts.append(cos + 1j * sin)
        return np.concatenate(parts, 2).swapaxes(0, 1)

    def sample(self, places: Points) -> tuple[list[csr_array], Points]:
        """Return the functions' x, y, curl and node values, and the images where they hold."""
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
        return [BlockDiagonal(each).sparse[order] for each in zip(*parts, strict=True)], images
