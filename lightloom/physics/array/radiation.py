"""The plane wave that drives an array, and the far field that its dipoles radiate."""

import math

import torch
from torch import Tensor

from lightloom.domain.structures import ArraySetup


def incident_field(setup: ArraySetup, columns: int) -> Tensor:
    """Return (E, Z0 H) of a unit wave along −(sin a, 0, cos a), with shape (6, 1, columns)."""
    sin, cos = math.sin(math.radians(setup.angle_deg)), math.cos(math.radians(setup.angle_deg))
    field = [0, 1, 0, cos, 0, -sin] if setup.polarization == "TE" else [-cos, 0, sin, 0, 1, 0]
    return torch.tensor(field)[:, None, None] * incident_phase(setup, columns)


def incident_phase(setup: ArraySetup, columns: int) -> Tensor:
    """Return the incident wave's phase factor at each column."""
    path = math.sin(math.radians(setup.angle_deg)) * _positions_radians(setup, columns)
    return torch.exp(-1j * path).to(torch.complex64)


class Cut:
    """The scattering amplitude F in one half-plane. The scattered field is F exp(ikr) / r."""

    def __init__(self, setup: ArraySetup, rows: int, columns: int, device: str = "cpu") -> None:
        theta = torch.tensor(setup.theta_deg, dtype=torch.float64).deg2rad()
        sin_phi, cos_phi = (f(math.radians(setup.phi_deg)) for f in (math.sin, math.cos))
        theta_hat = torch.stack([theta.cos() * cos_phi, theta.cos() * sin_phi, -theta.sin()])
        phi_hat = theta.new_tensor([[-sin_phi], [cos_phi], [0]]).expand_as(theta_hat)
        # F_θ = θ·P + φ·M and F_φ = φ·P − θ·M, in units of k² / 4π.
        factors = torch.stack([torch.cat([theta_hat, phi_hat]), torch.cat([phi_hat, -theta_hat])])
        factors *= math.pi / setup.wavelength_um**2
        self._factors = factors.to(device, torch.complex64)

        def phases(count: int, direction: float) -> Tensor:
            path = _positions_radians(setup, count)[:, None] * (direction * theta.sin())
            return torch.polar(torch.ones_like(path), -path).to(device, torch.complex64)

        self._column_phases = phases(columns, cos_phi)
        self._row_phases = None if is_along_x(setup) else phases(rows, sin_phi)

    def __call__(self, dipoles_um3: Tensor) -> Tensor:
        """Map dipoles (..., 6, N, M) to |F| in µm, with shape (..., angles).

        In a cut along x all rows radiate in phase, so any sums of rows may stand in for them.
        """
        if self._row_phases is None:
            moments = dipoles_um3.sum(-2) @ self._column_phases
        else:
            moments = (dipoles_um3 @ self._column_phases * self._row_phases).sum(-2)
        field = (moments[..., None, :, :] * self._factors).sum(-2)
        amplitude: Tensor = torch.linalg.vector_norm(
            torch.view_as_real(field.mT.contiguous()).flatten(-2), dim=-1
        )
        return amplitude


def is_along_x(setup: ArraySetup) -> bool:
    """Say whether the observed half-plane is the plane of incidence."""
    return setup.phi_deg % 180 == 0


def _positions_radians(setup: ArraySetup, count: int) -> Tensor:
    sites = torch.arange(count, dtype=torch.float64) - (count - 1) / 2
    return sites * (2 * math.pi * setup.pitch_um / setup.wavelength_um)
