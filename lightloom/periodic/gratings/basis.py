"""The film waves of any grating, on piecewise polynomials, and the modes of its layers.

E_y and E_z are continuous, and are known by their values at each piece's Lobatto points (nodes).
E_x jumps at a wall, and is known at its Gauss points. Each value is scaled by the root of its
quadrature weight, so that all masses are diagonal. The singular vectors of d/dx are then the film
waves: it maps the node wave φ to κ_x times the Gauss wave g. Along y everything is exp(i k_y y).
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.polynomial import legendre
from torch import Tensor

from lightloom.periodic.geometry import Pattern
from lightloom.periodic.sections import Modes, Samples, Walls, Waves, solve
from lightloom.problems.values import Floats, Indices


class _Rule(NamedTuple):
    """Quadrature points of all the pieces: where each lies in its piece, and its share of it."""

    piece: Indices
    places: Floats
    weights: Floats


class _Grid(NamedTuple):
    gauss: _Rule
    lobatto: _Rule  # It has the point between two pieces once for each.
    gather: Floats  # (Lobatto points, nodes): 1 where they are the same
    slope: Floats  # (Gauss points, nodes), for pieces of length 1


@cache
def _unit_piece(degree: int) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Return the Gauss and the Lobatto points and weights on 0 to 1, and d/dx between them."""
    gauss, gauss_weights = legendre.leggauss(degree)
    highest = legendre.Legendre.basis(degree)
    nodes = np.array([-1, *highest.deriv().roots().real, 1])
    node_weights = 1 / (degree * (degree + 1) * highest(nodes) ** 2)
    series = np.linalg.inv(legendre.legvander(nodes, degree))
    slope = 2 * legendre.legvander(gauss, degree - 1) @ legendre.legder(series)
    return (gauss + 1) / 2, gauss_weights / 2, (nodes + 1) / 2, node_weights, slope


@cache
def _grid(degrees: tuple[int, ...]) -> _Grid:
    *rules, slopes = zip(*map(_unit_piece, degrees), strict=True)
    gauss, gauss_weights, nodes, node_weights = map(np.concatenate, rules)
    pieces, starts = np.arange(len(degrees)), np.cumsum([0, *degrees])
    slope = np.zeros((starts[-1], starts[-1] + 1))
    for start, own in zip(starts, slopes, strict=False):
        slope[start : start + len(own), start : start + len(own) + 1] = own
    of_node = pieces.repeat(np.array(degrees) + 1)
    gather = np.eye(starts[-1] + 1)[np.arange(len(nodes)) - of_node]
    return _Grid(
        _Rule(pieces.repeat(degrees), gauss, gauss_weights),
        _Rule(of_node, nodes, node_weights),
        gather,
        slope,
    )


class LineWaves(Waves):
    """With a wall along y they are the g (TM) or the φ (TE). Otherwise each pair makes one of each:

    TM = (κ_x g, i k_y φ) / κ and TE = (i k_y g, κ_x φ) / κ, as (x, y).
    """

    def __init__(
        self,
        start_nm: Floats,
        lengths_nm: Floats,
        degrees: Sequence[tuple[int, ...]],
        media: Mapping[Pattern, list[int]],
        walls: Walls,
        wavevector: Tensor,
    ) -> None:
        self._walls, self._degrees = walls, tuple(x for span in degrees for x in span)
        self._grid = grid = _grid(self._degrees)
        span_of = np.arange(len(degrees)).repeat([len(span) for span in degrees])
        self._media = {pattern: np.array(own)[span_of] for pattern, own in media.items()}
        lengths_nm = lengths_nm[:, None, None]
        self._edges_nm = start_nm[:, None, None, None] + lengths_nm.cumsum(-1) - lengths_nm
        self._lengths_nm, total_nm = lengths_nm, lengths_nm.sum(-1, keepdims=True)
        self._places_nm, (gauss_weights, self._shares) = (
            [
                torch.tensor(self._edges_nm[..., x.piece] + lengths_nm[..., x.piece] * x.places)
                for x in grid[:2]
            ],
            [torch.tensor(lengths_nm[..., x.piece] * x.weights / total_nm) for x in grid[:2]],
        )
        self._gather = torch.tensor(grid.gather)
        slope = torch.tensor(grid.slope / lengths_nm[..., grid.gauss.piece, None])
        self._bloch = None
        if walls[0] is None:  # The last node is the first, one period on.
            angle = wavevector[..., :1] * torch.tensor(total_nm)
            self._bloch = torch.exp(1j * angle) if angle.any() else torch.ones_like(angle)
            self._gather[-1, 0] = 1
            first = slope[..., 0] + slope[..., -1] * self._bloch
            slope = slope.to(first.dtype).expand(*first.shape, -1).clone()
            slope[..., 0] = first
        self._nodes = {None: slice(-1), "electric": slice(1, -1), "magnetic": slice(None)}[walls[0]]
        self._gather, slope = self._gather[:, self._nodes], slope[..., self._nodes]
        self._roots = gauss_weights.sqrt(), (self._shares @ self._gather).sqrt()
        # Singular values of d/dx keep the digits that eigenvalues of its square would lose.
        scaled = self._roots[0][..., None] * slope / self._roots[1][..., None, :]
        self._gauss_waves, self._kx, node_waves = torch.linalg.svd(scaled)
        self._node_waves, self._ky = node_waves.mH, wavevector[..., 1:]
        if walls[1] is None:
            self._kx = self._kx.clamp(min=1e-30)  # So that normal light has a direction.
            kappa = torch.hypot(self._kx, self._ky)
            self._turn = (self._kx / kappa)[..., None], (1j * self._ky / kappa)[..., None]
            self.kappa, self.tm_count = torch.cat([kappa, kappa], -1), kappa.shape[-1]
        else:  # Between mirrors there is one more wave: the uniform one.
            self.kappa = torch.nn.functional.pad(self._kx, (0, int(walls[0] is not None)))
            self.tm_count = self._kx.shape[-1] if walls[1] == "magnetic" else 0

    def plane_waves(self, wavevectors: Tensor) -> Tensor:
        def values(places_nm: Tensor, weights: Tensor, is_even: bool) -> Tensor:
            kx, mirror_nm = wavevectors[..., :1], torch.tensor(self._edges_nm[..., None, :1])
            angle = kx * (places_nm[..., None, :] - mirror_nm)
            own = torch.exp(1j * angle)
            if self._walls[0]:
                own = own.real if is_even else 1j * own.imag
            return own * torch.exp(1j * kx * mirror_nm) * weights[..., None, :]

        parts = []
        if self._walls[1] != "electric":
            on_gauss = values(self._places_nm[0], self._roots[0], self._walls[0] == "electric")
            parts.append(on_gauss @ self._gauss_waves.conj().to(on_gauss.dtype))
        if self._walls[1] != "magnetic":
            on_lobatto = values(self._places_nm[1], self._shares, self._walls[0] == "magnetic")
            if self._bloch is not None:
                on_lobatto[..., -1] *= self._bloch.conj()
            on_nodes = on_lobatto @ (self._gather + 0j) / self._roots[1][..., None, :]
            parts.append(on_nodes @ self._node_waves.conj().to(on_nodes.dtype))
        if self._walls[1] is None:
            (x, y), (cos, sin) = parts, (each.mT.conj() for each in self._turn)
            return torch.stack(
                [torch.cat([cos * x, sin * x], -1), torch.cat([sin * y, cos * y], -1)], -2
            )
        both = [parts[0], torch.zeros_like(parts[0])]
        return torch.stack(both if self._walls[1] == "magnetic" else both[::-1], -2)

    def sample(self, places_nm: Floats) -> Samples:
        edges_nm, lengths_nm = self._edges_nm.ravel(), self._lengths_nm.ravel()
        cells, x_nm = np.divmod(places_nm[:, 0] - edges_nm[0], lengths_nm.sum())
        piece = np.digitize(x_nm, edges_nm - edges_nm[0]) - 1
        local = (x_nm + edges_nm[0] - edges_nm[piece]) / lengths_nm[piece]
        bloch = 1 + 0j if self._bloch is None else complex(self._bloch.item())
        phase = (bloch**cells * np.exp(1j * self._ky.item() * places_nm[:, 1]))[:, None]
        on_lobatto = self._gather.numpy() + 0j
        on_lobatto[-1] *= bloch
        g, phi = (
            torch.tensor(phase * _interpolation(rule, piece, local) @ values)
            for rule, waves, root, spread in (
                (self._grid.gauss, self._gauss_waves, self._roots[0], np.eye(len(on_lobatto.T))),
                (self._grid.lobatto, self._node_waves, self._roots[1], on_lobatto),
            )
            for values in [spread @ (waves / root[..., None])[0, 0, 0].resolve_conj().numpy()]
        )
        kx, zero = self._kx.ravel(), torch.zeros_like(g)
        if self._walls[1] == "magnetic":
            return Samples(torch.stack([g, zero], 1), zero, phi)
        if self._walls[1] == "electric":
            return Samples(torch.stack([zero, phi], 1), g * kx, phi[:, :0])
        cos, sin = (each.ravel() for each in self._turn)
        tm, te = torch.stack([cos * g, sin * phi], 1), torch.stack([sin * g, cos * phi], 1)
        curl = g * torch.hypot(kx, self._ky.ravel())
        return Samples(torch.cat([tm, te], -1), torch.cat([zero, curl], -1), phi)

    def masses(self, pattern: Pattern, eps: Tensor) -> tuple[Tensor, Tensor]:
        across, axial = self._gauss_mass(pattern, eps), self._node_mass(pattern, eps)
        if self._walls[1]:
            return (across, axial) if self._walls[1] == "magnetic" else (axial, axial[..., :0, :0])
        zero = torch.zeros_like(across)
        x, y = self._turned((across, zero), (zero, axial)).mH.chunk(2, -2)
        return self._turned([x], [y]).mH, axial

    def _turned(self, x: Sequence[Tensor], y: Sequence[Tensor]) -> Tensor:
        """Map the blocks of a matrix's x rows and y rows to its TM rows and TE rows."""
        (cos, sin), rows_x, rows_y = self._turn, torch.cat(tuple(x), -1), torch.cat(tuple(y), -1)
        return torch.cat([cos * rows_x - sin * rows_y, cos * rows_y - sin * rows_x], -2)

    def _gauss_mass(self, pattern: Pattern, eps: Tensor) -> Tensor:
        return _in_waves(eps[..., self._media[pattern][self._grid.gauss.piece]], self._gauss_waves)

    def _node_mass(self, pattern: Pattern, eps: Tensor) -> Tensor:
        own = eps[..., self._media[pattern][self._grid.lobatto.piece]] * self._shares
        return _in_waves(own @ self._gather.to(own.dtype) / self._roots[1] ** 2, self._node_waves)

    def modes(self, pattern: Pattern, eps: Tensor, k_per_nm: Tensor) -> Modes:
        """A grating's modes have no E_x or no H_x, and k_y only adds k_y² to their γ²."""
        own = eps[..., np.unique(self._media[pattern])]
        is_lossless = not own.imag.any()
        is_positive = is_lossless and bool((own.real > 0).all())
        eps, k2 = eps.real if is_lossless else eps, (k_per_nm**2)[..., None, None]
        axial, count = self._node_mass(pattern, eps), self._kx.shape[-1]
        if self._walls[1] != "magnetic":
            q = -k2 * axial
            q.diagonal(dim1=-2, dim2=-1)[..., :count] += self._kx**2
            te_squares, te_shapes, te_inverse = _eigen(q, is_hermitian=is_lossless)
            if self._walls[1]:
                return _modes(te_squares, te_inverse, te_shapes * te_squares[..., None, :])

        across = self._gauss_mass(pattern, eps)
        to_axial = solve(axial, torch.diag_embed(self._kx).to(axial.dtype).expand_as(axial))
        extra = across.shape[-1] - count
        p = torch.nn.functional.pad(self._kx[..., None] * to_axial, (0, extra, 0, extra))
        p = p - k2 * torch.eye(count + extra)
        if is_positive:  # With M = L Lᴴ, P M is similar to the Hermitian Lᴴ P L.
            lower = torch.linalg.cholesky_ex(across)[0].to(p.dtype)
            squares, turned, back = _eigen(lower.mH @ p @ lower, is_hermitian=True)
            displacement, inverse = lower @ turned, back @ lower.mH
        else:
            squares, shapes, inverse = _eigen(p @ across, is_hermitian=False)
            displacement = across.to(shapes.dtype) @ shapes
        if self._walls[1]:
            return _modes(squares, inverse, -k2 * displacement)

        ky, kx, tm_squares = self._ky[..., None], self._kx[..., None], squares[..., None, :]
        inverse, te_shapes, te_inverse, to_axial, displacement = (
            x.to(torch.complex128) for x in (inverse, te_shapes, te_inverse, to_axial, displacement)
        )
        along, zero = 1j * ky * (to_axial @ displacement) / tm_squares, torch.zeros_like(inverse)
        flux_x = -k2 * displacement * (1 + ky**2 / tm_squares)
        coupling = -te_inverse @ along @ inverse
        return _modes(
            torch.cat([squares, te_squares], -1) + self._ky**2,
            self._turned((inverse.mH, coupling.mH), (zero, te_inverse.mH)).mH,
            self._turned(
                (flux_x, 1j * ky * kx * te_shapes), (zero, te_shapes * te_squares[..., None, :])
            ),
        )


def _in_waves(diagonal: Tensor, waves: Tensor) -> Tensor:
    weighted = diagonal[..., None] * waves
    return waves.mH.to(weighted.dtype) @ weighted


def _eigen(matrix: Tensor, *, is_hermitian: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Return the eigenvalues, the eigenvectors and their inverse."""
    if is_hermitian:
        values, vectors = torch.linalg.eigh(matrix)
        return values, vectors, vectors.mH
    values, vectors = torch.linalg.eig(matrix)
    return values, vectors, torch.linalg.inv_ex(vectors)[0]


def _modes(squares: Tensor, inverse: Tensor, flux: Tensor) -> Modes:
    return Modes((squares + 0j).sqrt(), inverse, flux)


def _interpolation(rule: _Rule, piece: Indices, local: Floats) -> Floats:
    """Return the matrix that maps values at a rule's points to those at places in some pieces."""
    matrix = np.zeros((len(piece), len(rule.piece)))
    for each in np.unique(piece):
        rows, columns = np.flatnonzero(piece == each), np.flatnonzero(rule.piece == each)
        wanted, known = (
            legendre.legvander(2 * x - 1, len(columns) - 1)
            for x in (local[rows], rule.places[columns])
        )
        matrix[rows[:, None], columns] = wanted @ np.linalg.inv(known)
    return matrix
