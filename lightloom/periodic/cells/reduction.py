"""A few dozen fields that stand in for a whole mesh, over a band of light.

Across a cell, the field looks much the same at every wavelength: a few smooth waves, and a few
profiles at the walls. So the whole mesh is solved at one probe wavelength, or at a few for a wide
band, and the principal components of its field at many depths become the basis. They are kept as
scalar fields, whose gradients are then exact, and TE fields. So the basis has no spurious modes,
conserves energy, and leaves an error that is the square of what it cannot represent.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from lightloom.periodic.cells.assembly import Assembly, Matrix
from lightloom.periodic.cells.snapshots import Lighting, snapshots
from lightloom.periodic.cells.spaces import Space, SymmetryClass
from lightloom.periodic.cells.waves import CellWaves, orthonormal

MOST_SNAPSHOTS = 300  # So many are reduced at a time.
# Tilted light has an E_z, which steps sharply at a metal's wall and needs weaker components.
TILTED_METAL = 0.1


@dataclass(frozen=True)
class ReducedBasis:
    """Fields as the unknowns of a symmetry class. Those leave Bloch's phase out."""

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


def reduced_basis(
    assembly: Assembly,
    symmetry: SymmetryClass,
    lighting: Lighting,
    weakest: float,
    waves_at: Callable[[complex], CellWaves],
) -> ReducedBasis:
    """`waves_at` gives the whole mesh's waves for a wavevector."""
    scalars: list[Matrix] = []
    tes: list[Matrix] = []
    for probe in lighting.probes:
        waves = waves_at(probe.wavevector_per_nm)
        (found,), tm = waves.found, waves.tm_count
        # A uniform field may stand among the TM waves, but it is no gradient.
        is_gradient = np.arange(len(found.kappa)) < tm
        is_gradient[0] &= not found.space.has_constant
        for scalar, transverse in snapshots(waves, probe, lighting):
            if found.space.is_real:
                scalar, transverse = (np.hstack([x.real, x.imag]) for x in (scalar, transverse))
            scalars.append(found.scalar @ scalar)
            tes.append(found.transverse[:, ~is_gradient] @ transverse[~is_gradient])

    # An error counts by its energy, which is far greater in a metal.
    space, k = found.space, probe.k_per_nm * waves.unit_nm
    if lighting.is_tilted and (probe.eps.real < 0).any():
        weakest *= TILTED_METAL
    weights = waves.division.largest_in_blocks(np.abs(probe.eps))

    def scalar_energy(fields: Matrix) -> Matrix:
        gradients = assembly.gradient.times(space.nodes @ fields)
        return space.form(gradients, assembly.edge_mass, gradients, weights)

    def te_energy(fields: Matrix) -> Matrix:
        own = space.edges @ fields
        curls = space.form(own, assembly.curl_curl, own) / k**2
        return np.asarray(curls + space.form(own, assembly.edge_mass, own, weights))

    # Bloch's phase alone is the scalar wave of order 0, which has to stay exact as κ goes to 0.
    kept = np.ones((len(found.scalar), int(symmetry.has_order_zero)))
    scalar = np.hstack(scalars)
    scalar = _principal(scalar - kept @ (kept.T @ scalar) / len(kept), scalar_energy, weakest)
    return ReducedBasis(
        np.hstack([kept, scalar]),
        _principal(np.hstack(tes), te_energy, weakest),
    )


def _principal(fields: Matrix, energy: Callable[[Matrix], Matrix], weakest: float) -> Matrix:
    """Return the principal components that matter, each with an energy of 1."""
    fields = fields[:, fields.any(0)]
    found = fields[:, :0]
    for start in range(0, fields.shape[1], MOST_SNAPSHOTS):
        found = np.hstack([found, fields[:, start : start + MOST_SNAPSHOTS]])
        squares, mixtures = linalg.eigh(energy(found), driver="evd", check_finite=False)
        matters = squares > max(weakest**2, 1e-13 * squares[-1])
        found = found @ mixtures[:, matters]
    return np.asarray(found / np.sqrt(squares[matters]))
