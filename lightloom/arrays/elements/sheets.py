"""The polarizability of a flat metal sheet, by the method of moments with rooftop currents.

The unknown is the dipole moment per area. On the metal, the incident field plus the field of that
moment equals the surface impedance times the current.
"""

import cmath
import math

import numpy as np
from scipy.special import spherical_jn

from lightloom.problems.values import Complexes, Flags, Floats


def sheet_impedance(index: complex, thickness_um: float, wavelength_um: float) -> complex:
    """Return the impedance of a film over that of vacuum."""
    return 1j / (2 * index * cmath.tan(index * math.pi * thickness_um / wavelength_um))


def graded_nodes(breaks_um: Floats, cells: int) -> Floats:
    """Divide each interval into cells that shrink towards its ends, where currents peak."""
    fractions = (1 - np.cos(np.linspace(0, math.pi, cells + 1)[:-1])) / 2
    inner = breaks_um[:-1, None] + np.diff(breaks_um)[:, None] * fractions
    return np.append(inner, breaks_um[-1])


def cross_polarizability_um3(
    half_length_um: float, width_um: float, wavelength_um: float, impedance: complex, cells: int
) -> Complexes:
    """Return α_ee,xx and α_mm,zz of two crossed bars, with `cells` along each of their parts."""
    breaks_um = np.array([-half_length_um, -width_um / 2, width_um / 2, half_length_um])
    is_central = np.arange(3 * cells) // cells == 1
    is_metal = is_central[:, None] | is_central
    return sheet_polarizability_um3(
        graded_nodes(breaks_um, cells), is_metal, wavelength_um, impedance
    )


def sheet_polarizability_um3(
    nodes_um: Floats, is_metal: Flags, wavelength_um: float, impedance: complex
) -> Complexes:
    """Return α_ee,xx and α_mm,zz, radiation damping included. `is_metal[x, y]` marks the cells."""
    k_per_um, places = 2 * math.pi / wavelength_um, np.argwhere(is_metal)
    number = np.full(is_metal.shape, -1)
    number[is_metal] = np.arange(len(places))
    cells_um = nodes_um[np.stack([places, places + 1], -1)]  # (cells, x or y, low or high)
    sides_um = np.diff(cells_um)[..., 0]

    divergences, blocks, drives = [], [], []
    for axis in (0, 1):
        behind, ahead = np.delete(number, -1, axis), np.delete(number, 0, axis)
        is_edge = (behind >= 0) & (ahead >= 0)
        behind, ahead = behind[is_edge], ahead[is_edge]
        patches_um = cells_um[behind]
        patches_um[:, axis] = cells_um[np.stack([behind, ahead], 1), axis].mean(-1)
        length_um = np.diff(patches_um[:, axis])[:, 0]
        divergence = np.eye(len(places))[behind] - np.eye(len(places))[ahead]
        aspect = sides_um[:, axis] / sides_um[:, 1 - axis]
        shared = (np.abs(divergence) * aspect) @ np.abs(divergence).T
        overlap = (shared + np.diag(shared.diagonal())) / 6
        vector = k_per_um**2 * np.outer(length_um, length_um) * _mean_green(patches_um, k_per_um)
        divergences.append(divergence)
        blocks.append(vector + 1j * k_per_um * impedance * overlap)
        drives.append(length_um[:, None] * _dipole_waves(k_per_um * patches_um.mean(-1))[:, axis])

    divergence, drive, first = np.concatenate(divergences), np.concatenate(drives), len(blocks[0])
    system = divergence @ _mean_green(cells_um, k_per_um) @ divergence.T
    system[:first, :first] -= blocks[0]
    system[first:, first:] -= blocks[1]
    return np.asarray((drive.conj() * np.linalg.solve(system, drive)).sum(0))


def _dipole_waves(points_radians: Floats) -> Complexes:
    """Return E of the regular waves that drive Px and Mz: (points, x or y, wave)."""
    radius = np.linalg.norm(points_radians, axis=1, keepdims=True)
    outward = points_radians / radius.clip(min=1e-300)
    j0, j1, j2 = (spherical_jn(order, radius) for order in range(3))
    electric = (j0 - j2 / 2) * [1, 0] + 1.5 * j2 * outward[:, :1] * outward
    return np.stack([electric, 1.5j * j1 * outward[:, ::-1] * [-1, 1]], axis=-1)


def _mean_green(boxes_um: Floats, k_per_um: float) -> Complexes:
    """Return the mean of exp(ikR) / 4πR between each two rectangles. Its static part is exact."""
    static = np.zeros((len(boxes_um), len(boxes_um)))
    gaps = [
        [
            ((-1) ** (i + j), np.abs(boxes_um[:, None, axis, i] - boxes_um[:, axis, j]))
            for i, j in np.ndindex(2, 2)
        ]
        for axis in (0, 1)
    ]
    for x_sign, x in gaps[0]:
        for y_sign, y in gaps[1]:
            logs = x * np.arcsinh(y / x.clip(min=1e-100)) + y * np.arcsinh(x / y.clip(min=1e-100))
            static += x_sign * y_sign * (x * y * logs / 2 - np.hypot(x, y) ** 3 / 6)
    areas, centres = np.diff(boxes_um)[..., 0].prod(1), boxes_um.mean(-1)
    distance = np.linalg.norm(centres[:, None] - centres, axis=-1).clip(min=1e-30)
    retarded = np.expm1(1j * k_per_um * distance) / distance
    return np.asarray((static / np.outer(areas, areas) + retarded) / (4 * math.pi))
