"""The edge elements of one block.

Along u and along v, l_i are the continuous piecewise Lagrange polynomials on Lobatto points, and
e_i = −Σ_{m≤i} dl_m. E_z has the functions l_i(u) l_j(v), one for each node. The transverse E has
e_i(u) l_j(v) ∇u and l_i(u) e_j(v) ∇v, one for each edge between two nodes. The gradient is then
just the difference of neighbouring nodes, the curl is the sum round each face, and there are no
spurious modes.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from lightloom.periodic.cells.blocks import Blocks
from lightloom.periodic.cells.lattice import Points, cross
from lightloom.periodic.cells.mesh import Mesh
from lightloom.problems.values import Floats


class Functions(NamedTuple):
    """A block's functions at some places."""

    places: Points
    jacobian: Floats  # (place,): the area for each unit of s and t
    nodes: Floats  # (place, node)
    edges: Floats  # (x or y, place, edge)
    curls: Floats  # (place, edge)


@dataclass(frozen=True)
class Elements:
    """One block's elements. Element (i, j) is where s is from i to i + 1, and t from j to j + 1."""

    block: Blocks
    degrees: tuple[tuple[int, ...], tuple[int, ...]]
    breaks: tuple[Floats, Floats]

    @staticmethod
    def of(mesh: Mesh, block: int) -> "Elements":
        u, v = mesh.cuttings[block]
        breaks = mesh.breaks(block, 0), mesh.breaks(block, 1)
        return Elements(mesh.blocks[block : block + 1], (u.degrees, v.degrees), breaks)

    def places(self) -> tuple[Points, Points, Points]:
        """Return where the nodes are, and the middle and the direction of each edge."""
        s, t = (
            np.concatenate([[0], *(j + (1 + _lobatto(p)[1:]) / 2 for j, p in enumerate(each))])
            for each in self.degrees
        )
        s, t = np.meshgrid(s, t, indexing="ij")
        u = _stretch(self.breaks[0], s.ravel(), t.ravel(), len(self.degrees[1]))[0]
        v = _stretch(self.breaks[1], t.ravel(), s.ravel(), len(self.degrees[0]))[0]
        nodes = self.block.at(u, v).reshape(s.shape)
        starts, ends = np.append(nodes[:-1], nodes[:, :-1]), np.append(nodes[1:], nodes[:, 1:])
        return nodes.ravel(), (starts + ends) / 2, ends - starts

    def gradient(self) -> Floats:
        """Return the matrix that maps values at the nodes to their differences along the edges."""
        return _gradient(*(sum(each) for each in self.degrees))

    def quadrature(self) -> tuple[Functions, Floats]:
        """Return the functions at the Gauss points, and the area that each point stands for."""
        (s, s_weights, *along_s), (t, t_weights, *along_t) = map(_gauss, self.degrees)
        i, j = np.divmod(np.arange(len(s) * len(t)), len(t))
        functions = self._functions(s[i], t[j], [x[i] for x in along_s], [x[j] for x in along_t])
        return functions, functions.jacobian * s_weights[i] * t_weights[j]

    def functions_at(self, u: Floats, v: Floats) -> Functions:
        s, t = np.zeros_like(u), np.zeros_like(v)
        for _ in range(8):  # Each depends only weakly on the other.
            s = _undo_stretch(self.breaks[0], u, t / len(self.degrees[1]))
            t = _undo_stretch(self.breaks[1], v, s / len(self.degrees[0]))
        along_s, along_t = _polynomials(self.degrees[0], s), _polynomials(self.degrees[1], t)
        return self._functions(s, t, along_s, along_t)

    def _functions(
        self, s: Floats, t: Floats, along_s: list[Floats], along_t: list[Floats]
    ) -> Functions:
        count_s, count_t = map(len, self.degrees)
        u, u_by_s, u_by_t = _stretch(self.breaks[0], s, t, count_t)
        v, v_by_t, v_by_s = _stretch(self.breaks[1], t, s, count_s)
        places, by_u, by_v = (each[0] for each in self.block.map(u, v))
        by_s, by_t = by_u * u_by_s + by_v * v_by_s, by_u * u_by_t + by_v * v_by_t
        jacobian = cross(by_s, by_t)

        (l_s, e_s, slope_s), (l_t, e_t, slope_t) = along_s, along_t
        grad_s, grad_t = -1j * by_t / jacobian, 1j * by_s / jacobian
        edges = np.hstack(
            [_products(e_s * grad_s[:, None], l_t), _products(l_s * grad_t[:, None], e_t)]
        )
        curls = np.hstack([-_products(e_s, slope_t), _products(slope_s, e_t)]) / jacobian[:, None]
        return Functions(
            places, jacobian, _products(l_s, l_t), np.stack([edges.real, edges.imag]), curls
        )


def _products(first: Floats | Points, second: Floats) -> NDArray[Any]:
    """Multiply each function of s by each function of t, place by place."""
    count = first.shape[1] * second.shape[1]
    return np.asarray(first[:, :, None] * second[:, None]).reshape(len(first), count)


def _stretch(breaks: Floats, s: Floats, t: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """Return u and its slopes along s and t. The breaks move evenly from side to side."""
    element = np.minimum(s.astype(int), breaks.shape[1] - 2)
    widths = np.diff(breaks)[:, element]
    sides = breaks[:, element] + widths * (s - element)
    by_t = (sides[1] - sides[0]) / count
    return sides[0] + by_t * t, widths[0] + (widths[1] - widths[0]) * t / count, by_t


def _undo_stretch(breaks: Floats, u: Floats, share: Floats) -> Floats:
    here = breaks[0] + share[:, None] * (breaks[1] - breaks[0])
    return np.asarray(((u[:, None] - here[:, :-1]) / np.diff(here)).clip(0, 1).sum(1))


@cache
def _lobatto(degree: int) -> Floats:
    return np.array([-1, *legendre.legroots(legendre.legder([0] * degree + [1])), 1])


@cache
def _lagrange(degree: int) -> Floats:
    """Return the Legendre coefficients of the Lagrange polynomials, one in each column."""
    return np.linalg.inv(legendre.legvander(_lobatto(degree), degree)).astype(float)


def _polynomials(degrees: tuple[int, ...], s: Floats) -> list[Floats]:
    """Return l, e and the slope of l, each (place, function)."""
    element, start = np.minimum(s.astype(int), len(degrees) - 1), 0
    values, slopes = np.zeros((2, len(s), sum(degrees) + 1))
    for index, degree in enumerate(degrees):
        here, own = element == index, slice(start, start + degree + 1)
        x = 2 * (s[here] - index) - 1
        values[here, own] = legendre.legval(x, _lagrange(degree)).T
        slopes[here, own] = 2 * legendre.legval(x, legendre.legder(_lagrange(degree))).T
        start += degree
    return [values, -slopes.cumsum(1)[:, :-1], slopes]


@cache
def _gauss(degrees: tuple[int, ...]) -> list[Floats]:
    """Return the Gauss points, their weights and the polynomials there."""
    rules = [legendre.leggauss(degree + 2) for degree in degrees]
    s = np.concatenate([index + (x + 1) / 2 for index, (x, _) in enumerate(rules)])
    return [s, np.concatenate([weights / 2 for _, weights in rules]), *_polynomials(degrees, s)]


@cache
def _gradient(count_u: int, count_v: int) -> Floats:
    same_u, same_v = np.eye(count_u + 1), np.eye(count_v + 1)
    along_u, along_v = (
        np.kron(np.diff(same_u, axis=0), same_v),
        np.kron(same_u, np.diff(same_v, axis=0)),
    )
    return np.vstack([along_u, along_v])
