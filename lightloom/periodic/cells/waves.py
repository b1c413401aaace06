"""The waves of a uniform film on a cell's mesh, which are the basis of every layer."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import linalg
from torch import Tensor

from lightloom.periodic.cells.assembly import Assembly, Matrix
from lightloom.periodic.cells.division import Division
from lightloom.periodic.cells.lattice import Points, dot
from lightloom.periodic.cells.spaces import Space
from lightloom.periodic.geometry import Pattern
from lightloom.periodic.sections import Samples, Waves
from lightloom.problems.values import Flags, Floats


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
    to_nodes = orthonormal(space.form(nodes, assembly.node_mass, nodes))
    to_edges = orthonormal(space.form(edges, mass, edges))
    gradient = (
        to_edges.conj().T @ space.form(edges, mass, assembly.gradient.times(nodes)) @ to_nodes
    )
    left, tm_kappa, right = linalg.svd(gradient, check_finite=False)
    waves, scalar = to_edges @ left, to_nodes @ right.conj().T[:, ::-1]

    # The constant has no gradient, so a uniform field, which is the first below, takes its place.
    gradients = len(tm_kappa) - space.has_constant
    tm, rest = waves[:, :gradients][:, ::-1], waves[:, gradients:]
    curl_curl = rest.conj().T @ space.form(edges, assembly.curl_curl, edges) @ rest
    squares, te = linalg.eigh(curl_curl, driver="evd", check_finite=False)
    te, te_kappa = rest @ te, np.sqrt(squares.clip(0))
    te_kappa[: space.uniform_fields] = 0
    moved = int(space.has_constant)
    kappa = np.concatenate([te_kappa[:moved], tm_kappa[:gradients][::-1], te_kappa[moved:]])
    return FilmWaves(space, kappa, scalar, np.hstack([te[:, :moved], tm, te[:, moved:]]))


def orthonormal(mass: Matrix) -> Matrix:
    """Return X with Xᴴ mass X = 1."""
    upper = linalg.cholesky(mass, check_finite=False)
    return np.asarray(linalg.get_lapack_funcs("trtri", (upper,))(upper)[0])


class CellWaves(Waves):
    """The film waves of each wavevector in a batch."""

    def __init__(
        self, assembly: Assembly, division: Division, found: list[FilmWaves], batch: tuple[int, ...]
    ) -> None:
        self._assembly, self.division, self._batch = assembly, division, batch
        self.found, self.unit_nm = found, division.unit_nm
        self._parts: dict[bytes, tuple[Tensor, Tensor]] = {}
        self.kappa = self._stacked([each.kappa / self.unit_nm for each in found])
        self.tm_count = found[0].scalar.shape[1]

    def masses(self, pattern: Pattern, eps: Tensor) -> tuple[Tensor, Tensor]:
        if eps.is_complex() and not eps[..., np.unique(self.division.media[pattern])].imag.any():
            eps = eps.real
        beside = eps[..., pattern.background, None, None]
        transverse, axial = (beside * torch.eye(n) for n in (self.kappa.shape[-1], self.tm_count))
        for medium in {each.medium for each in pattern.inclusions} - {pattern.background}:
            contrast = eps[..., medium, None, None] - beside
            edge_mass, node_mass = self._masses_in(self.division.media[pattern] == medium)
            transverse, axial = transverse + contrast * edge_mass, axial + contrast * node_mass
        return transverse, axial

    def _masses_in(self, blocks: Flags) -> tuple[Tensor, Tensor]:
        if (key := blocks.tobytes()) not in self._parts:
            assembly, inside, edges, nodes = self._assembly, blocks.astype(float), [], []
            for each in self.found:
                space = each.space
                mass = space.form(space.edges, assembly.edge_mass, space.edges, inside)
                edges.append(each.transverse.conj().T @ mass @ each.transverse)
                mass = space.form(space.nodes, assembly.node_mass, space.nodes, inside)
                nodes.append(each.scalar.conj().T @ mass @ each.scalar)
            self._parts[key] = self._stacked(edges), self._stacked(nodes)
        return self._parts[key]

    def plane_waves(self, wavevectors: Tensor) -> Tensor:
        wanted = self.unit_nm * wavevectors.numpy() @ np.array([1, 1j])
        batch = np.broadcast_shapes(wanted.shape[:-1], self._batch)
        wanted = np.broadcast_to(wanted, (*batch, wanted.shape[-1]))
        owners = np.broadcast_to(np.arange(len(self.found)).reshape(self._batch), batch)
        overlaps = np.empty((*wanted.shape, 2, self.kappa.shape[-1]), complex)
        for index, each in enumerate(self.found):
            distinct, back = np.unique(wanted[owners == index], return_inverse=True)
            own = self._assembly.plane_waves(distinct).reshape(2 * len(distinct), -1)
            own = own @ each.space.edges.conj() @ each.transverse.conj()
            overlaps[owners == index] = own.reshape(len(distinct), 2, -1)[back]
        return torch.from_numpy(overlaps)

    def sample(self, places_nm: Floats) -> Samples:
        (found,) = self.found
        places: Points = places_nm @ np.array([1, 1j]) / self.unit_nm
        (*on_edges, on_nodes), images = self._assembly.sample(places)
        phase = np.exp(1j * dot(found.space.wavevector, places - images))[:, None]
        x, y, curl = (phase * (each @ found.space.edges @ found.transverse) for each in on_edges)
        scalar = phase * (on_nodes @ found.space.nodes @ found.scalar)
        return Samples(*map(torch.from_numpy, (np.stack([x, y], 1), curl / self.unit_nm, scalar)))

    def _stacked(self, arrays: list[Matrix]) -> Tensor:
        return torch.from_numpy(np.stack(arrays).reshape(*self._batch, *arrays[0].shape))


class MirroredWaves(Waves):
    """Waves with x and y swapped. In a fourfold cell, those of one polarization serve the other."""

    def __init__(self, waves: Waves, shift_nm: complex) -> None:
        self._waves, self._shift_nm = waves, np.array([shift_nm.real, shift_nm.imag])
        self.kappa, self.tm_count = waves.kappa, waves.tm_count

    def masses(self, pattern: Pattern, eps: Tensor) -> tuple[Tensor, Tensor]:
        return self._waves.masses(pattern, eps)

    def plane_waves(self, wavevectors: Tensor) -> Tensor:
        phase = (1j * (wavevectors @ torch.from_numpy(self._shift_nm))).exp()
        return phase[..., None, None] * self._waves.plane_waves(wavevectors.flip(-1)).flip(-2)

    def sample(self, places_nm: Floats) -> Samples:
        transverse, curl, scalar = self._waves.sample(self._shift_nm + places_nm[:, ::-1])
        return Samples(transverse.flip(1), -curl, scalar)
