"""A half space under the array: its plane waves, and its reflection of a dipole's field.

Lengths are in radians of the vacuum wave, and in-plane wavenumbers s are in units of k.
"""

import cmath
import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from lightloom.compute.cores import map_on_cores
from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.permittivity import permittivity
from lightloom.problems.values import Complexes, Floats

FAINTEST_WAVE = 1e-7  # Single precision cannot tell a weaker one from none.
GAUSS_POINTS, RADII_AT_ONCE = 8, 256


@dataclass(frozen=True)
class Ground:
    """The substrate's permittivity, the elements' height, and the depth that light must reach."""

    eps: complex
    height: float
    depth: float = 0.0

    @property
    def index(self) -> float | None:
        """The largest s with which a wave travels in the substrate, if any reaches the depth."""
        is_crossed = self.eps.real > 0 and self.survival(0.0) > FAINTEST_WAVE
        return math.sqrt(self.eps.real) if is_crossed else None

    def survival(self, s: Floats | float) -> Floats:
        """Return the share of a wave's amplitude that is left at the depth: |exp(i kz depth)|."""
        return np.asarray(np.exp(-np.abs(np.sqrt(self.eps - s * s).imag) * self.depth))


def ground_of(setup: ArraySetup) -> Ground | None:
    if setup.substrate is None:
        return None
    eps = complex(permittivity(setup.substrate.material, np.array([1e3 * setup.wavelength_um]))[0])
    k_per_um = 2 * math.pi / setup.wavelength_um
    return Ground(eps, k_per_um * setup.substrate.height_um, k_per_um * setup.substrate_depth_um)


def arriving_waves(ground: Ground, s: Floats, phi: Floats, *, from_above: bool) -> Complexes:
    """Return (E, Z0 H) at the elements for unit p and s waves, with shape (2, 6, directions).

    Each wave runs towards the azimuth φ, and has no phase at the origin. One from above has unit
    amplitude there, and one from below at the ground's depth.
    """
    c, rs, rp = _fresnel(ground.eps, s.astype(np.complex128))
    rise = np.exp(1j * c * ground.height)
    if from_above:
        reflected = np.array([rp, rs])[:, None] * rise * _waves(c, s, phi)
        return np.asarray(_waves(-c, s, phi) / rise + reflected)
    passed = np.array([np.sqrt(ground.eps) * (1 - rp), 1 - rs])[:, None]
    return np.asarray(ground.survival(s) * passed * rise * _waves(c, s, phi))


def reflected_kernel(ground: Ground, x: Floats, y: Floats) -> Complexes:
    """Return the reflected (E, Z0 H) from (P, M) at offsets x and y, over k³: (6, 6, ...)."""
    x, y = np.broadcast_arrays(x, y)
    radii, places = np.unique(np.hypot(x, y), return_inverse=True)
    # Radii within a factor of two share a path, since each needs its own steps and length.
    octaves = np.flatnonzero(np.diff(np.frexp(radii)[1] - 99 * (radii == 0))) + 1
    groups = [
        group
        for octave in np.split(radii, octaves)
        for group in np.array_split(octave, math.ceil(len(octave) / RADII_AT_ONCE))
    ]
    along_x = np.concatenate(map_on_cores(partial(_along_x, ground), groups))[places]
    phi, turn = np.arctan2(y, x), np.zeros((*x.shape, 6, 6))
    for at in (0, 3):
        turn[..., at, at] = turn[..., at + 1, at + 1] = np.cos(phi)
        turn[..., at + 1, at], turn[..., at, at + 1] = np.sin(phi), -np.sin(phi)
        turn[..., at + 2, at + 2] = 1
    return np.asarray(np.moveaxis(turn @ along_x @ turn.mT, (-2, -1), (0, 1)))


def _waves(c: Complexes, s: Floats, phi: Floats) -> Complexes:
    across = [-np.sin(phi), np.cos(phi), np.zeros_like(phi)]
    within = [c * np.cos(phi), c * np.sin(phi), -s]
    return np.array([within + across, across + [-each for each in within]])


def _fresnel(eps: complex, s: Complexes) -> tuple[Complexes, Complexes, Complexes]:
    """Return kz / k above, and the reflection of s and p waves."""
    # A trace of loss makes an evanescent wave decay, and keeps grazing light from giving 0 / 0.
    c, below = (np.sqrt(each - s * s + 1e-60j) for each in (1, eps))
    return c, (c - below) / (c + below), (eps * c - below) / (eps * c + below)


def _along_x(ground: Ground, radii: Floats) -> Complexes:
    """Return Sommerfeld's integrals for observers along +x, with shape (radii, 6, 6)."""
    s, weights = _path(ground, radii[0], radii[-1])
    c, rs, rp = _fresnel(ground.eps, s)
    weights = weights * (1j / (4 * math.pi)) * s / c * np.exp(2j * c * ground.height)
    j0, j1, j2 = _bessels(radii, s)

    def of_order(bessel: Complexes, integrand: Complexes) -> Complexes:
        return bessel @ (weights * integrand)

    def electric_field(rs: Complexes, rp: Complexes) -> Complexes:
        even, twice = of_order(j0, rs - c * c * rp) / 2, of_order(j2, rs + c * c * rp) / 2
        turned, sheared = of_order(j0, c * (rp - rs)) / 2, of_order(j2, c * (rp + rs)) / 2
        zx, zz, none = 1j * of_order(j1, c * s * rp), of_order(j0, s * s * rp), 0 * even
        return np.array(
            [
                [even + twice, none, -zx, none, turned - sheared, none],
                [none, even - twice, none, -turned - sheared, none, 1j * of_order(j1, s * rs)],
                [zx, none, zz, none, -1j * of_order(j1, s * rp), none],
            ]
        )

    dual = electric_field(rp, rs)
    magnetic_field = np.concatenate([-dual[:, 3:], dual[:, :3]], axis=1)
    return np.moveaxis(np.concatenate([electric_field(rs, rp), magnetic_field]), -1, 0)


def _path(ground: Ground, nearest: float, furthest: float) -> tuple[Complexes, Complexes]:
    """Return nodes and weights along the real axis, dipping under each branch point and pole."""
    from scipy.special import erfc  # SciPy takes half a second, and few requests need it.

    end = 1 + 12 / ground.height
    plasmon = cmath.sqrt(ground.eps / (ground.eps + 1 or 1e-9))
    singular = np.array([1, cmath.sqrt(ground.eps), plasmon])
    singular = singular[(np.abs(singular.imag) * nearest < 20) & (singular.real < end)].real
    # Past the last of them the integrand is smooth, so for a far observer it can be faded out.
    fade = 8 / max(nearest, 1e-9)
    middle = singular.max() + 4 * fade
    step, end = min(0.1, 2 / max(furthest, ground.height)), min(end, middle + 4 * fade)
    # Beyond the singularities only the Bessel functions and the decay set the steps.
    last = singular.max() + 4 * step
    tail = [last]
    while tail[-1] < end:
        tail.append(tail[-1] + min(tail[-1] - singular.max(), 4 / max(furthest, ground.height)))
    edges = np.append(np.arange(0, last - step / 2, step), tail)
    is_near = (np.abs(edges[:, None] - singular) < 1.6 * step).any(1) & (edges > 0)
    edges = edges - 1j * step * is_near
    nodes, weights = np.polynomial.legendre.leggauss(GAUSS_POINTS)
    halves = np.diff(edges)[:, None] / 2
    s = (edges[:-1, None] + halves * (1 + nodes)).ravel()
    return s, (halves * weights).ravel() * erfc((s.real - middle) / fade) / 2


def _bessels(radii: Floats, s: Complexes) -> tuple[Complexes, Complexes, Complexes]:
    """Return J0, J1 and J2 of radius × s. A real argument is thirty times cheaper."""
    from scipy import special

    argument, dips = radii[:, None] * s, s.imag != 0
    j0, j1 = (bessel(argument.real).astype(np.complex128) for bessel in (special.j0, special.j1))
    j0[:, dips], j1[:, dips] = (special.jv(order, argument[:, dips]) for order in (0, 1))
    j2 = np.divide(2 * j1, argument, out=j0.copy(), where=argument != 0) - j0
    return j0, j1, j2
