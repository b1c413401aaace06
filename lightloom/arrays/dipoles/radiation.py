"""The plane wave that drives an array, and the far field that its multipoles radiate."""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from lightloom.arrays.dipoles.substrate import arriving_waves, ground_of
from lightloom.arrays.dipoles.sums import PhasedSums
from lightloom.arrays.dipoles.waves import plane_waves
from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.values import Complexes, Floats

ALONG_X = 1e-12  # The ky that round-off leaves at φ = 180°.


def incident_field(setup: ArraySetup, columns: int) -> Tensor:
    """Return how a unit wave drives each component, with shape (components, 1, columns)."""
    return torch.from_numpy(_incident_wave(setup))[:, None, None] * incident_phase(setup, columns)


def incident_phase(setup: ArraySetup, columns: int) -> Tensor:
    """Return the incident wave's phase factor at each column."""
    s = incident_index(setup) * math.sin(math.radians(setup.angle_deg))
    return torch.exp(-1j * s * positions_radians(setup, columns))


def incident_index(setup: ArraySetup) -> float:
    """Return the refractive index of the medium that the light comes from."""
    is_below = setup.substrate and setup.substrate.lit_from == "below"
    return lower_index(setup) if is_below else 1.0


def lower_index(setup: ArraySetup) -> float:
    """Return the index on the lower side, if light can travel there."""
    ground = ground_of(setup)
    return (ground and ground.index) or 1.0


def positions_radians(setup: ArraySetup, count: int) -> Tensor:
    sites = torch.arange(count, dtype=torch.float64) - (count - 1) / 2
    return sites * (2 * math.pi * setup.pitch_um / setup.wavelength_um)


class Radiation:
    """The scattering amplitude F in some directions. The scattered field is F exp(ikr) / r.

    `wavevectors` holds each direction's (kx, ky) in units of the vacuum wavenumber.
    """

    def __init__(
        self,
        setup: ArraySetup,
        elements: tuple[int, int],
        theta_deg: Floats,
        phi_deg: Floats,
        device: str = "cpu",
        dtype: torch.dtype = torch.complex64,
    ) -> None:
        theta, phi = np.broadcast_arrays(np.radians(theta_deg), np.radians(phi_deg))
        waves, s = _outgoing_waves(setup, theta, phi)
        factors = torch.from_numpy(waves) * (math.pi / setup.wavelength_um**2)  # k² / 4π
        self._factors = factors.to(device, dtype)
        self.wavevectors = torch.from_numpy(s * np.array([np.cos(phi), np.sin(phi)]))
        kx, ky = self.wavevectors
        self._sums: Callable[[Tensor], Tensor]
        if ky.abs().max() > ALONG_X:
            pitch_radians = 2 * math.pi * setup.pitch_um / setup.wavelength_um
            self._sums = PhasedSums(elements, pitch_radians * kx, pitch_radians * ky, device, dtype)
        else:
            path = positions_radians(setup, elements[1]).outer(kx)
            phases = torch.complex(path.cos(), -path.sin())
            self._sums = partial(_row_sums, phases.to(device, dtype))

    def field(self, multipoles_um3: Tensor) -> Tensor:
        """Map multipoles (..., components, N, M) to (F_θ, F_φ) in µm: (..., 2, directions).

        In a cut along x all rows radiate in phase, so any sums of rows may stand in for them.
        """
        return (self._sums(multipoles_um3)[..., None, :, :] * self._factors).sum(-2)

    def __call__(self, multipoles_um3: Tensor) -> Tensor:
        """Return |F| in µm, with shape (..., directions)."""
        parts = torch.view_as_real(self.field(multipoles_um3).mT.contiguous()).flatten(-2)
        amplitude: Tensor = torch.linalg.vector_norm(parts, dim=-1)
        return amplitude


def _row_sums(column_phases: Tensor, multipoles_um3: Tensor) -> Tensor:
    return multipoles_um3.sum(-2) @ column_phases


@lru_cache(maxsize=8)
def cut_of(setup: ArraySetup, elements: tuple[int, int], device: str = "cpu") -> Radiation:
    """Return the radiation into a set-up's own half-plane."""
    with torch.inference_mode(False):  # Training shares it, and takes gradients through it.
        angles = np.array(setup.theta_deg), np.array(setup.phi_deg)
        return Radiation(setup, elements, *angles, device)


@lru_cache(maxsize=32)
def _incident_wave(setup: ArraySetup) -> Complexes:
    angle, phi = np.radians([setup.angle_deg]), np.array([math.pi])
    if setup.substrate and (ground := ground_of(setup)):
        s, from_above = incident_index(setup) * np.sin(angle), setup.substrate.lit_from == "above"
        waves = arriving_waves(ground, s, phi, from_above=from_above)
    else:
        waves = plane_waves(math.pi - angle, phi, setup.multipole_order).astype(np.complex128)
    return np.asarray(-waves[int(setup.polarization == "TE"), :, 0])  # At φ = 180°, φ̂ is −y.


def _outgoing_waves(setup: ArraySetup, theta: Floats, phi: Floats) -> tuple[Complexes, Floats]:
    """Return what each component radiates, (2, components, directions), and sin θ times n."""
    if (ground := ground_of(setup)) is None:
        return plane_waves(theta, phi, setup.multipole_order).astype(np.complex128), np.sin(theta)
    is_above = theta <= math.pi / 2
    s = np.sin(theta) * np.where(is_above, 1, lower_index(setup))
    above, below = (
        arriving_waves(ground, s, phi + math.pi, from_above=side) for side in (True, False)
    )
    # By reciprocity it is the field of a wave from that direction, with H reversed.
    reversal = np.outer([1, -1], [1, 1, 1, -1, -1, -1])[..., None]
    return reversal * np.where(is_above, above, below * (ground.index is not None)), s
