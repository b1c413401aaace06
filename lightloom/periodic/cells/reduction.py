"""A few dozen fields that stand in for a whole mesh, over a band of light.

Across a cell, the field looks much the same at every wavelength: a few smooth waves, and a few
profiles at the walls. So the whole mesh is solved at one probe wavelength, or at a few for a wide
band, and the principal components of its field at many depths become the basis. They are kept as
scalar fields, whose gradients are then exact, and TE fields. So the basis has no spurious modes,
conserves energy, and leaves an error that is the square of what it cannot represent.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import torch
from scipy import linalg
from torch import Tensor

from lightloom.periodic.cells.assembly import Assembly, Matrix
from lightloom.periodic.cells.spaces import Space, SymmetryClass
from lightloom.periodic.cells.waves import CellWaves, orthonormal
from lightloom.periodic.geometry import Pattern
from lightloom.periodic.incidence import Incidence
from lightloom.periodic.sections import Modes, solve
from lightloom.periodic.stack import Slice, Stack, mixture
from lightloom.problems.values import Complexes, Floats

WIDEST_BAND = 1.8  # The ratio of wavelengths that one probe serves
WIDEST_TILT = 2.0  # The same for the change in Bloch's phase across a cell, in radians
DEPTHS = 5  # So many are read from each face of a slice, in geometric steps.
MOST_SNAPSHOTS = 300  # So many are reduced at a time.


class Probe(NamedTuple):
    k_per_nm: float
    eps: Complexes
    wavevector_per_nm: complex


def probes(incidence: Incidence, unit_nm: float, offset: float) -> list[Probe]:
    """Return one from each equal part of the light's range, `offset` of the way through it."""
    k, sine, cos, sin, *eps = (
        each.ravel()
        for each in np.broadcast_arrays(
            incidence.k_per_nm, incidence.sine, *incidence.azimuth, *incidence.eps
        )
    )
    along, order = k * sine, np.lexsort((sine, k))
    steps = np.maximum(
        np.diff(np.log(k[order])) / math.log(WIDEST_BAND),
        abs(np.diff(along[order])) * unit_nm / WIDEST_TILT,
    )
    place = np.cumsum([0, *steps])
    count = max(math.ceil(place[-1]), 1)
    wanted = (np.arange(count) + offset) * place[-1] / count
    chosen = np.unique(order[abs(place[:, None] - wanted).argmin(0)])
    return [
        Probe(k[i], np.array([each[i] for each in eps], complex), along[i] * (cos[i] + 1j * sin[i]))
        for i in chosen
    ]


@dataclass(frozen=True)
class ReducedBasis:
    """Fields as the unknowns of a symmetry class. Those leave Bloch's phase out."""

    symmetry: SymmetryClass
    scalar: Matrix
    te: Matrix

    def within(self, assembly: Assembly, space: Space) -> Space:
        nodes = space.nodes @ self.scalar
        gradients = assembly.gradient.times(nodes[:, int(space.has_constant) :])
        edges = np.hstack([gradients, space.edges @ self.te])
        if space.wavevector:  # Another angle's TE wave may be a gradient at this one.
            mass = space.form(edges, assembly.edge_mass, edges)
            edges = edges @ orthonormal(mass + 1e-12 * np.diag(mass.diagonal()))
        return replace(space, nodes=nodes, edges=edges)


@dataclass(frozen=True)
class Lighting:
    """The slices in the order in which the light meets them, with a half space at each end."""

    slices: Sequence[Slice]
    probes: Sequence[Probe]
    smooth_per_nm: float  # Waves with a smaller κ can travel or be guided.
    is_tilted: bool
    smallest: float  # The weakest component to keep, of a field whose mean square is 1


def reduced_basis(
    assembly: Assembly,
    symmetry: SymmetryClass,
    lighting: Lighting,
    waves_at: Callable[[complex], CellWaves],
) -> ReducedBasis:
    scalars: list[Matrix] = []
    tes: list[Matrix] = []
    for probe in lighting.probes:
        waves = waves_at(probe.wavevector_per_nm)
        (found,), tm = waves.found, waves.tm_count
        # A uniform field may stand among the TM waves, but it is no gradient.
        is_gradient = np.arange(len(found.kappa)) < tm
        is_gradient[0] &= not found.space.has_constant
        for scalar, transverse in _snapshots(waves, probe, lighting):
            if found.space.is_real:
                scalar, transverse = (np.hstack([x.real, x.imag]) for x in (scalar, transverse))
            scalars.append(found.scalar @ scalar)
            tes.append(found.transverse[:, ~is_gradient] @ transverse[~is_gradient])

    # An error counts by its energy, which is far greater in a metal.
    space, k = found.space, probe.k_per_nm * waves.unit_nm
    weights = waves.division.largest_in_blocks(abs(probe.eps))

    def scalar_energy(fields: Matrix) -> Matrix:
        gradients = assembly.gradient.times(space.nodes @ fields)
        return space.form(gradients, assembly.edge_mass, gradients, weights)

    def te_energy(fields: Matrix) -> Matrix:
        own = space.edges @ fields
        curls = space.form(own, assembly.curl_curl, own) / k**2
        return np.asarray(curls + space.form(own, assembly.edge_mass, own, weights))

    kept = np.ones((len(found.scalar), int(symmetry.has_order_zero)))
    scalar = np.hstack(scalars)
    scalar = _principal(
        scalar - kept @ (kept.T @ scalar) / len(kept), scalar_energy, lighting.smallest
    )
    return ReducedBasis(
        symmetry,
        np.hstack([kept, scalar]),
        _principal(np.hstack(tes), te_energy, lighting.smallest),
    )


def _principal(snapshots: Matrix, energy: Callable[[Matrix], Matrix], smallest: float) -> Matrix:
    """Return the principal components that matter, each with an energy of 1."""
    snapshots = snapshots[:, snapshots.any(0)]
    found = snapshots[:, :0]
    for start in range(0, snapshots.shape[1], MOST_SNAPSHOTS):
        found = np.hstack([found, snapshots[:, start : start + MOST_SNAPSHOTS]])
        squares, mixtures = linalg.eigh(energy(found), driver="evd", check_finite=False)
        matters = squares > max(smallest**2, 1e-13 * squares[-1])
        found = found @ mixtures[:, matters]
    return np.asarray(found / np.sqrt(squares[matters]))


@dataclass(frozen=True)
class _RememberingStack(Stack):
    known: dict[Pattern, Modes] = field(default_factory=dict)

    def modes(self, pattern: Pattern) -> Modes:
        if pattern not in self.known:
            self.known[pattern] = super().modes(pattern)
        return self.known[pattern]


def _snapshots(
    waves: CellWaves, probe: Probe, lighting: Lighting
) -> Iterator[tuple[Matrix, Matrix]]:
    """Yield scalar and transverse fields, as columns of the film waves' coefficients."""
    kappa, tm, k = waves.kappa, waves.tm_count, probe.k_per_nm
    eps = torch.from_numpy(probe.eps)
    # Round numbers could put the probe exactly on a pole of an admittance.
    stack = _RememberingStack(waves, kappa, torch.tensor(k * (1 + 1e-7), dtype=kappa.dtype), eps)
    potential = (1 / kappa[:tm, None].clamp(min=k * 1e-3) / waves.unit_nm) * (kappa[:tm, None] > 0)
    smooth = torch.eye(len(kappa), dtype=eps.dtype)[:, kappa <= lighting.smooth_per_nm]
    yield (potential * smooth[:tm]).numpy(), smooth.numpy()

    wavevector = torch.view_as_real(torch.tensor([probe.wavevector_per_nm], dtype=eps.dtype))
    incident = waves.plane_waves(wavevector)[0].T
    incident = incident[:, incident.norm(dim=0) > 1e-3]
    # A little of every smooth wave also excites the resonances that lie elsewhere in the band.
    incident = torch.column_stack([incident, mixture(list(smooth.T))])
    first, *inner, last = lighting.slices
    ends = (
        stack.admittance(x.pattern.background, stack.decay(x.pattern.background))
        for x in (first, last)
    )
    faces = [face.field for face in stack.faces(incident, next(ends), inner, next(ends))]
    faces = [0 * incident, *faces, 0 * incident]
    shares = torch.tensor([1.0] * (incident.shape[1] - 1) + [0.2])

    for index, (pattern, thickness_nm) in enumerate(lighting.slices):
        if not any(x.pattern.inclusions for x in lighting.slices[max(index - 1, 0) : index + 2]):
            continue
        top, bottom = faces[index : index + 2]
        scale = shares / torch.maximum(top.norm(dim=0), bottom.norm(dim=0)).clamp(min=1e-100)
        transverse, axial = _inside(
            stack, pattern, float(thickness_nm), top * scale, bottom * scale
        )
        # E_z counts by its size, and a potential by its gradient's.
        axial = (
            axial
            * axial.norm(dim=0)
            / (kappa[:tm, None].hypot(stack.k_per_nm) * axial).norm(dim=0).clamp(min=1e-100)
        )
        scalar = torch.hstack([potential * transverse[:tm], axial / waves.unit_nm])
        yield scalar.numpy(), transverse.numpy()


def _inside(
    stack: Stack, pattern: Pattern, thickness_nm: float, top: Tensor, bottom: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the transverse E and E_z at many depths, each times √(k × the depth it stands for)."""
    k, tm = float(stack.k_per_nm), stack.waves.tm_count
    if pattern.inclusions:
        modes = stack.modes(pattern)
        decay, top, bottom = modes.decay[:, None], modes.inverse @ top, modes.inverse @ bottom
    else:
        decay = stack.decay(pattern.background)[:, None]
    through = (-decay * thickness_nm).exp()
    down, up = ((a - through * b) / (1 - through**2) for a, b in ((top, bottom), (bottom, top)))
    deepest_nm = min(thickness_nm / 2.5, 1 / k)
    depths_nm: Floats = np.geomspace(
        min(1 / float(decay.abs().max()), deepest_nm / 20), deepest_nm, DEPTHS
    )
    weights = torch.tensor(np.sqrt(k * np.tile(depths_nm, 2)))[:, None]
    z_nm = torch.tensor(np.append(depths_nm, thickness_nm - depths_nm))[:, None]
    down = (weights * down[:, None] * (-decay[:, None] * z_nm).exp()).flatten(1)
    up = (weights * up[:, None] * (-decay[:, None] * (thickness_nm - z_nm)).exp()).flatten(1)
    kappa = stack.kappa[:tm, None]
    if not pattern.inclusions:
        return down + up, kappa * ((down - up) / decay)[:tm]
    node_mass = stack.waves.masses(pattern, stack.eps)[1].to(down.dtype)
    flux = modes.flux[:tm] @ ((up - down) / decay)
    return solve(modes.inverse, down + up), solve(node_mass, kappa * flux) / k**2
