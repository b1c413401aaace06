"""Vector spherical waves in a real basis, up to order 3.

Everything about a multipole follows from how strongly a plane wave drives it: by reciprocity that
is also what it radiates, and a sum over plane waves gives its field at another element.

The components run through the electric and then the magnetic waves of each order. They are scaled
so that the first six are (E, Z0 H), and so that a sphere's polarizability is 6πi a_n / k³.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from lightloom.problems.values import Complexes, Floats

_Harmonics = Callable[[Complexes, Complexes, Complexes], list[Complexes]]
# The solid harmonics of each order. The first n + 1 are even in z, and the others are odd.
_HARMONICS: tuple[_Harmonics, ...] = (
    lambda x, y, z: [x, y, z],
    lambda x, y, z: [x * y, x * x - y * y, 2 * z * z - x * x - y * y, x * z, y * z],
    lambda x, y, z: [
        x * (x * x - 3 * y * y),
        y * (3 * x * x - y * y),
        x * (4 * z * z - x * x - y * y),
        y * (4 * z * z - x * x - y * y),
        x * y * z,
        z * (x * x - y * y),
        z * (2 * z * z - 3 * x * x - 3 * y * y),
    ],
)
TINY_STEP = 1e-30  # An imaginary step gives a polynomial's slope with no round-off.
QUADRATURE_RINGS = 8  # Exact for the products of two waves and a Legendre polynomial.


def components_per_order(order: int) -> list[int]:
    """Return the number of electric waves of each order, which is that of the magnetic ones."""
    return [2 * n + 1 for n in range(1, order + 1)]


def component_orders(order: int) -> list[int]:
    return [n for n in range(1, order + 1) for _ in range(2 * (2 * n + 1))]


@cache
def mirror_sectors(order: int) -> tuple[tuple[int, ...], ...]:
    """Return the two sets of components that do not couple within one plane in vacuum."""
    is_even = [
        (m <= n) == is_electric
        for n in range(1, order + 1)
        for is_electric in (True, False)
        for m in range(2 * n + 1)
    ]
    return tuple(
        tuple(index for index, even in enumerate(is_even) if even == parity)
        for parity in (True, False)
    )


def plane_waves(theta: Floats, phi: Floats, order: int) -> Floats:
    """Return how unit waves along (θ, φ) drive each component: (2, components, directions).

    The first wave has E along θ̂, and the second along φ̂.
    """
    return np.asarray(_unscaled_waves(theta, phi, order) / _norms(order)[:, None])


@cache
def translation_terms(order: int) -> tuple[list[tuple[int, int]], Complexes]:
    """Return pairs (p, m), and matrices C, such that G = Σ C h_p(kr) exp(imφ) within a plane.

    G maps one element's multipoles to the field at another, in units of k³.
    """
    theta, phi, weights = _quadrature()
    waves = plane_waves(theta, phi, order)
    products = np.einsum("sid,sjd,d->dij", waves, waves, weights) * (1j / (16 * math.pi**2))
    turns = np.linspace(0, 2 * math.pi, 4 * order + 1, endpoint=False)
    cosines = np.sin(theta) * np.cos(phi - turns[:, None])
    pairs = [(p, m) for p in range(2 * order + 1) for m in range(-p, p + 1, 2)]
    factors = [
        1j**p * (2 * p + 1) * np.exp(-1j * m * turns) @ np.polynomial.Legendre.basis(p)(cosines)
        for p, m in pairs
    ]
    matrices = np.tensordot(np.array(factors) / len(turns), products, 1)
    # Round-off in an entry that should vanish would be multiplied by a huge Hankel function.
    return pairs, np.where(np.abs(matrices) > 1e-10, matrices, 0)


def _unscaled_waves(theta: Floats, phi: Floats, order: int) -> Floats:
    outward = np.array([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)])
    southward = np.array([np.cos(theta) * np.cos(phi), np.cos(theta) * np.sin(phi), -np.sin(theta)])
    eastward = np.array([-np.sin(phi), np.cos(phi), np.zeros_like(phi)])
    waves = [
        [
            harmonic.imag / TINY_STEP
            for harmonics in _HARMONICS[:order]
            for field in fields
            for harmonic in harmonics(*(outward + 1j * TINY_STEP * field))
        ]
        for fields in ((southward, eastward), (eastward, -southward))
    ]
    return np.array(waves)


@cache
def _norms(order: int) -> Floats:
    theta, phi, weights = _quadrature()
    powers = np.square(_unscaled_waves(theta, phi, order)).sum(0) @ weights
    return np.asarray(np.sqrt(powers / (8 * math.pi / 3)))


def _quadrature() -> tuple[Floats, Floats, Floats]:
    """Return θ, φ and weights that integrate over all directions."""
    cosines, weights = np.polynomial.legendre.leggauss(QUADRATURE_RINGS)
    count = 2 * QUADRATURE_RINGS
    phi = np.tile(np.linspace(0, 2 * math.pi, count, endpoint=False), QUADRATURE_RINGS)
    return np.arccos(cosines).repeat(count), phi, weights.repeat(count) * (2 * math.pi / count)
