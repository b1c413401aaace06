"""The waves of a uniform film on a cell's mesh, which are the basis of every layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import linalg
from scipy.sparse import csr_array
from torch import Tensor

from lightloom.periodic.cells.assembly import Assembly
from lightloom.periodic.cells.lattice import Indices, Points, dot
from lightloom.periodic.geometry import Pattern
from lightloom.periodic.sections import Samples, Waves
from lightloom.problems.values import Flags, Floats

Matrix = NDArray[Any]  # Real or complex


@dataclass(frozen=True)
class Space:
    """The fields with one wavevector and one symmetry: maps from their unknowns to the blocks'."""

    wavevector: complex
    nodes: csr_array
    edges: csr_array
    is_real: bool
    uniform_fields: int  # With κ = 0
    has_constant: bool  # Whether φ = 1 is among the fields

    def reduced(self, left: csr_array, matrix: csr_array, right: csr_array) -> Matrix:
        product = (left.conj().T.tocsr() @ matrix @ right).toarray()
        return np.ascontiguousarray(product.real if self.is_real else product)


@dataclass(frozen=True)
class FilmWaves:
    """κ of each wave, and the unknowns of the scalar waves and of the transverse ones."""

    space: Space
    kappa: Floats
    scalar: Matrix
    transverse: Matrix


def film_waves(assembly: Assembly, space: Space) -> FilmWaves:
    """Return the TM waves Gφ / κ, and the TE waves, which are all that is orthogonal to those.

    With the masses M = L Lᴴ and N = R Rᴴ, the κ of the TM waves are the singular values of
    Lᴴ G R⁻ᴴ. Unlike the eigenvalues of its square, they stay exact as the angle goes to 0.
    """
    nodes, edges, mass = space.nodes, space.edges, assembly.edge_mass
    to_nodes = _orthonormal(space.reduced(nodes, assembly.node_mass, nodes))
    to_edges = _orthonormal(space.reduced(edges, mass, edges))
    gradient = to_edges.conj().T @ space.reduced(edges, mass, assembly.gradient @ nodes) @ to_nodes
    left, tm_kappa, right = linalg.svd(gradient, check_finite=False)
    waves, scalar = to_edges @ left, to_nodes @ right.conj().T[:, ::-1]

    # The constant has no gradient, so a uniform field, which is the first below, takes its place.
    gradients = len(tm_kappa) - space.has_constant
    tm, rest = waves[:, :gradients][:, ::-1], waves[:, gradients:]
    curl_curl = rest.conj().T @ space.reduced(edges, assembly.curl_curl, edges) @ rest
    squares, te = linalg.eigh(curl_curl, driver="evd", check_finite=False)
    te, te_kappa = rest @ te, np.sqrt(squares.clip(0))
    te_kappa[: space.uniform_fields] = 0
    moved = int(space.has_constant)
    kappa = np.concatenate([te_kappa[:moved], tm_kappa[:gradients][::-1], te_kappa[moved:]])
    return FilmWaves(space, kappa, scalar, np.hstack([te[:, :moved], tm, te[:, moved:]]))


def _orthonormal(mass: Matrix) -> Matrix:
    """Return X with Xᴴ mass X = 1."""
    upper = linalg.cholesky(mass, check_finite=False)
    return np.asarray(linalg.get_lapack_funcs("trtri", (upper,))(upper)[0])


class CellWaves(Waves):
    """The film waves of each wavevector in a batch."""

    def __init__(
        self,
        assembly: Assembly,
        media: Mapping[Pattern, Indices],
        unit_nm: float,
        found: list[FilmWaves],
        batch: tuple[int, ...],
    ) -> None:
        self._assembly, self._media, self._unit_nm = assembly, media, unit_nm
        self._found, self._batch = found, batch
        self._parts: dict[bytes, tuple[Tensor, Tensor]] = {}
        self.kappa = self._stacked([each.kappa / unit_nm for each in found])
        self.tm_count = found[0].scalar.shape[1]

    def masses(self, pattern: Pattern, eps: Tensor) -> tuple[Tensor, Tensor]:
        if eps.is_complex() and not eps[..., np.unique(self._media[pattern])].imag.any():
            eps = eps.real
        beside = eps[..., pattern.background, None, None]
        transverse, axial = (beside * torch.eye(n) for n in (self.kappa.shape[-1], self.tm_count))
        for medium in {each.medium for each in pattern.inclusions} - {pattern.background}:
            contrast = eps[..., medium, None, None] - beside
            edge_mass, node_mass = self._masses_in(self._media[pattern] == medium)
            transverse, axial = transverse + contrast * edge_mass, axial + contrast * node_mass
        return transverse, axial

    def _masses_in(self, blocks: Flags) -> tuple[Tensor, Tensor]:
        if (key := blocks.tobytes()) not in self._parts:
            assembly, edges, nodes = self._assembly, [], []
            on_edges, on_nodes = blocks[assembly.block_of_edge], blocks[assembly.block_of_node]
            for each in self._found:
                space = each.space
                mass = space.reduced(
                    space.edges[on_edges], assembly.edge_mass[on_edges], space.edges
                )
                edges.append(each.transverse.conj().T @ mass @ each.transverse)
                mass = space.reduced(
                    space.nodes[on_nodes], assembly.node_mass[on_nodes], space.nodes
                )
                nodes.append(each.scalar.conj().T @ mass @ each.scalar)
            self._parts[key] = self._stacked(edges), self._stacked(nodes)
        return self._parts[key]

    def plane_waves(self, wavevectors: Tensor) -> Tensor:
        wanted = self._unit_nm * wavevectors.numpy() @ np.array([1, 1j])
        batch = np.broadcast_shapes(wanted.shape[:-1], self._batch)
        wanted = np.broadcast_to(wanted, (*batch, wanted.shape[-1]))
        owners = np.broadcast_to(np.arange(len(self._found)).reshape(self._batch), batch)
        overlaps = np.empty((*wanted.shape, 2, self.kappa.shape[-1]), complex)
        for index, each in enumerate(self._found):
            distinct, back = np.unique(wanted[owners == index], return_inverse=True)
            own = self._assembly.plane_waves(distinct).reshape(2 * len(distinct), -1)
            own = own @ each.space.edges.conj() @ each.transverse.conj()
            overlaps[owners == index] = own.reshape(len(distinct), 2, -1)[back]
        return torch.from_numpy(overlaps)

    def sample(self, places_nm: Floats) -> Samples:
        (found,) = self._found
        places: Points = places_nm @ np.array([1, 1j]) / self._unit_nm
        (*on_edges, on_nodes), images = self._assembly.sample(places)
        phase = np.exp(1j * dot(found.space.wavevector, places - images))[:, None]
        x, y, curl = (phase * (each @ found.space.edges @ found.transverse) for each in on_edges)
        scalar = phase * (on_nodes @ found.space.nodes @ found.scalar)
        return Samples(*map(torch.from_numpy, (np.stack([x, y], 1), curl / self._unit_nm, scalar)))

    def _stacked(self, arrays: list[Matrix]) -> Tensor:
        return torch.from_numpy(np.stack(arrays).reshape(*self._batch, *arrays[0].shape))
