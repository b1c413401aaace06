import math

import numpy as np
import torch

from lightloom.arrays.dipoles.radiation import Radiation, cut_of, lower_index
from lightloom.arrays.dipoles.solver import QUICK, Effort, Scattering
from lightloom.arrays.elements.polarizability import polarizability_um3
from lightloom.arrays.solving import scatter
from lightloom.problems.builtin import SPHERES_SI


def setup_with(**changes):
    return SPHERES_SI.setup.changed(**changes)


def random_radii(*shape):
    return np.random.default_rng(3).uniform(0.45, 1.1, shape)


def solve(setup, radii_um, device="cpu", effort=QUICK):
    sizes = torch.tensor(np.array(radii_um, ndmin=3)[:, None], device=device)
    return scatter(setup, sizes, 1, effort)


def far_field(setup, radii_um, device="cpu"):
    moments = solve(setup, radii_um, device).multipoles_um3
    return cut_of(setup, tuple(moments.shape[-2:]), device)(moments).cpu().numpy()


def exact_far_field(blocks_um):
    """Solve 50 × 50 spheres, given in blocks of any side, to 1e-8 in double precision."""
    setup, side = SPHERES_SI.setup, 50 // len(blocks_um)
    radii_um = torch.from_numpy(np.kron(blocks_um, np.ones((side, side))))[None, None]
    solved = Scattering(setup, polarizability_um3(setup, radii_um), Effort(residual=1e-8))
    angles = np.array(setup.theta_deg), np.array(setup.phi_deg)
    radiation = Radiation(setup, (50, 50), *angles, dtype=torch.complex128)
    return radiation(solved.multipoles_um3)[0].numpy()


def radiated_um2(setup, moments):
    """Integrate n |F|² in three zones, with kinks at the horizon and the critical angle."""
    index, total = lower_index(setup), 0.0
    critical = math.pi - math.asin(1 / index)
    nodes, weights = np.polynomial.legendre.leggauss(60)
    for low, high, n in (
        (0, math.pi / 2, 1),
        (math.pi / 2, critical, index),
        (critical, math.pi, index),
    ):
        theta = low + (high - low) * (1 - np.cos(math.pi * (nodes + 1) / 2)) / 2
        widths = weights * (high - low) * math.pi / 4 * np.sin(math.pi * (nodes + 1) / 2)
        directions = np.meshgrid(np.degrees(theta), np.arange(0.0, 360, 5))
        amplitude = Radiation(setup, moments.shape[-2:], *map(np.ravel, directions))(moments)
        power = amplitude.double().square().view(-1, len(theta)).mean(0).numpy()
        total += 2 * math.pi * n * power @ (widths * np.sin(theta))
    return total


def best_hologram_um(theta_deg: float, phi_deg: float, side: int) -> float:
    """Return |F| of the largest and smallest spheres, set by the sign of the phase, at its best."""
    setup = SPHERES_SI.setup.changed(theta_deg=[theta_deg], phi_deg=phi_deg)
    theta, phi, angle = np.radians([theta_deg, phi_deg, setup.angle_deg])
    y, x = np.indices((side, side)) * 2 * math.pi * setup.pitch_um / setup.wavelength_um
    phase = (np.sin(angle) + np.sin(theta) * np.cos(phi)) * x + np.sin(theta) * np.sin(phi) * y
    offsets = np.linspace(0, 2 * math.pi, 24, endpoint=False)[:, None, None, None]
    radii_um = torch.from_numpy(np.where(np.cos(phase + offsets) > 0, 1.1, 0.45))
    return float(cut_of(setup, (side, side))(scatter(setup, radii_um, 1).multipoles_um3).max())
