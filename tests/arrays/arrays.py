import math

import numpy as np
import torch

from lightloom.arrays.dipoles.radiation import Radiation, cut_of, densest_index
from lightloom.arrays.dipoles.solver import QUICK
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


def radiated_um2(setup, moments):
    """Integrate n |F|² in three zones, with kinks at the horizon and the critical angle."""
    index, total = densest_index(setup), 0.0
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
