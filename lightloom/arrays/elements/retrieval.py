"""Polarizabilities from the S-matrices of a square lattice in vacuum, at normal incidence.

S[out, in] has the order (1x, 1y, 2x, 2y), with port 1 at z < 0 and both reference planes at the
element's centre. Fields vary as exp(−iωt).
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from lightloom.problems.errors import NotConvergedError
from lightloom.problems.values import Complexes

PORTS = ("1x", "1y", "2x", "2y")
# The element's own axes in the laboratory, after a turn of +90° about x or y.
ROTATIONS = {
    "none": np.eye(3),
    "x": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "y": np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]]),
}
PITCH_WAVELENGTHS = (0.02, 0.98)  # Beyond them the lattice sum is slow, and from 1 it diffracts.
MOST_PASSES = 500
_IN_PLANE, _NORMAL = [0, 1, 3, 4], [2, 5]
_THROUGH = np.roll(np.eye(4), 2, axis=1)  # An empty cell.
_FIELDS = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [0, -1, 0, 1], [1, 0, -1, 0]])


def standard_form(
    s: Complexes,
    ports: Sequence[str],
    distances_um: tuple[float, float],
    wavelength_um: float,
    *,
    is_conjugated: bool,
) -> Complexes:
    """Return a file's S in this module's convention. A port named "-2y" has its field reversed."""
    signs = np.array([-1 if port.startswith("-") else 1 for port in ports])
    order = [[port.lstrip("+-") for port in ports].index(port) for port in PORTS]
    s = (np.outer(signs, signs) * s)[order][:, order]
    delays = np.exp(-2j * math.pi / wavelength_um * np.repeat(distances_um, 2))
    return np.asarray(np.outer(delays, delays) * (s.conj() if is_conjugated else s))


def in_plane_um3(s: Complexes, pitch_um: float, wavelength_um: float) -> Complexes:
    """Return the tensor from (Ex, Ey, Z0 Hx, Z0 Hy) to (Px, Py, Mx, My) that one run shows."""
    per_field = pitch_um**2 * wavelength_um / (4j * math.pi)
    collective = per_field * _FIELDS @ (_THROUGH @ s - np.eye(4)) @ _FIELDS.T
    coupling = lattice_constants_per_um3(pitch_um, wavelength_um)[0]
    return np.asarray(np.linalg.solve(np.eye(4) + coupling * collective, collective))


def retrieve_um3(runs: Mapping[str, Complexes], pitch_um: float, wavelength_um: float) -> Complexes:
    """Return the 6 × 6 tensor from the S of each rotation. Entries that no run shows are 0.

    In a run, the normal dipoles of the lattice add to the in-plane ones. That part is worked out
    from the tensor so far and taken off, until nothing changes.
    """
    turns = np.array([np.kron(np.eye(2), ROTATIONS[name]) for name in runs])
    flat, normal = turns[:, _IN_PLANE], turns[:, _NORMAL]
    shown = np.array([in_plane_um3(s, pitch_um, wavelength_um) for s in runs.values()])
    counts = np.maximum((np.abs(flat).mT @ np.ones((4, 4)) @ np.abs(flat)).sum(0), 1)
    inverse_coupling = np.eye(2) / lattice_constants_per_um3(pitch_um, wavelength_um)[1]
    alpha = np.zeros((6, 6), dtype=np.complex128)
    for _ in range(MOST_PASSES):
        excited = np.linalg.solve(
            inverse_coupling - normal @ alpha @ normal.mT, normal @ alpha @ flat.mT
        )
        own = shown - flat @ alpha @ normal.mT @ excited
        before, alpha = alpha, (flat.mT @ own @ flat).sum(0) / counts
        if np.abs(alpha - before).max() <= 1e-13 * np.abs(alpha).max():
            return np.asarray(alpha)
    raise NotConvergedError(
        "The runs do not settle on one tensor. Check `rotations`, or simulate at a larger pitch."
    )


@lru_cache(maxsize=8)
def lattice_constants_per_um3(pitch_um: float, wavelength_um: float) -> tuple[complex, complex]:
    """Return the field at one dipole from all the others, for in-plane and for normal dipoles."""
    k = 2 * math.pi / wavelength_um
    reach_um = 120 / min(k, 2 * math.pi / pitch_um - k)  # Of a window that makes the sum converge.
    sites = pitch_um * np.arange(math.ceil(1.6 * reach_um / pitch_um))
    r = np.hypot(sites[1:, None], sites)  # One quadrant.
    waves = np.exp(1j * k * r - (r / reach_um) ** 8) / (math.pi * r)
    far, near = (k**2 * waves).sum(), ((1j * k / r - 1 / r**2) * waves).sum()
    return complex(far - near) / 2, complex(far + near)
