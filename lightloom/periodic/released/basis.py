"""The piecewise polynomial basis across half a period, which all layers share.

The field is even in x, so it is solved from the middle of the ridge to the middle of the gap. The
ridge wall cuts that span into two regions. Each region has small pieces at the wall, where the
field is singular, and one large piece of even polynomials about its middle.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import legendre

from lightloom.problems.values import Floats


@dataclass(frozen=True)
class Region:
    """Pieces listed from the middle of a ridge or gap to its wall, with the unknowns of each."""

    lengths_nm: tuple[float, ...]
    degrees: tuple[int, ...]


@dataclass(frozen=True)
class Basis:
    """The standing waves of each region alone, and those of a uniform film built from them.

    With n unknowns, the two regions have n + 1 orthonormal waves between them, the ridge's first.
    A field is continuous when its coefficients are orthogonal to `wall_jump`.
    """

    in_ridge: Floats  # (n + 1,), 1 or 0
    region_kx2: Floats  # (n + 1,), the squared wavenumbers across the grating, in 1/nm²
    wall_jump: Floats  # (n + 1,)
    film_kx2: Floats  # (n,), ascending: the diffraction orders
    film_waves: Floats  # (n + 1, n), orthonormal columns


def build_basis(ridge: Region, gap: Region) -> Basis:
    """Return the basis of one grating."""
    ridge_kx2, ridge_wall = _standing_waves(ridge)
    gap_kx2, gap_wall = _standing_waves(gap)
    region_kx2 = np.concatenate([ridge_kx2, gap_kx2])
    wall_jump = np.concatenate([ridge_wall, -gap_wall])

    continuous = np.linalg.svd(wall_jump[None])[2][1:].T
    # Singular values of the derivative keep the digits that eigenvalues of its square lose.
    _, film_kx, waves = np.linalg.svd(np.sqrt(region_kx2)[:, None] * continuous)
    film_kx = film_kx[::-1]

    # At a Rayleigh anomaly an order's error enters under a square root, so resolved orders take
    # their exact wavenumber.
    exact_kx = np.pi * np.arange(len(film_kx)) / (sum(ridge.lengths_nm) + sum(gap.lengths_nm))
    resolved = np.abs(film_kx - exact_kx) <= 0.01 * exact_kx[1]
    return Basis(
        in_ridge=np.concatenate([np.ones_like(ridge_kx2), np.zeros_like(gap_kx2)]),
        region_kx2=region_kx2,
        wall_jump=wall_jump,
        film_kx2=np.where(resolved, exact_kx, film_kx) ** 2,
        film_waves=continuous @ waves[::-1].T,
    )


def _standing_waves(region: Region) -> tuple[Floats, Floats]:
    """Return the squared wavenumber and the wall value of each free-ended wave of a region."""
    size = sum(region.degrees) + 1
    mass, slope = np.zeros((size, size)), np.zeros((size - 1, size))
    start = 0
    for length_nm, degree in zip(region.lengths_nm, region.degrees, strict=True):
        piece_mass, piece_slope = _unit_piece(degree, even=start == 0)
        span = slice(start, start + degree + 1)
        mass[span, span] += piece_mass * length_nm
        slope[start : start + degree, span] = piece_slope / np.sqrt(length_nm)
        start += degree
    orthonormal = np.linalg.inv(np.linalg.cholesky(mass)).T
    _, kx, waves = np.linalg.svd(slope @ orthonormal)
    return np.append(kx**2, 0.0), waves @ orthonormal[-1]


@cache
def _unit_piece(degree: int, *, even: bool) -> tuple[Floats, Floats]:
    """Return the mass matrix of a piece of length 1, and a square root of its stiffness matrix.

    The last function is 1 at the end nearer the wall. Unless the piece is `even`, the first is 1 at
    the other end. The rest are integrated Legendre polynomials, which vanish at the ends.
    """
    orders = range(2, 2 * degree + 1, 2) if even else range(2, degree + 1)
    bubbles = [legendre.Legendre.basis(n) - legendre.Legendre.basis(n - 2) for n in orders]
    if even:
        functions = [*bubbles, legendre.Legendre([1.0])]
    else:
        functions = [legendre.Legendre([0.5, -0.5]), *bubbles, legendre.Legendre([0.5, 0.5])]
    nodes, weights = legendre.leggauss(2 * degree + 1)
    root_weights = np.sqrt(weights / 2)[:, None]
    values = root_weights * np.stack([function(nodes) for function in functions], axis=1)
    slopes = root_weights * np.stack([function.deriv()(nodes) for function in functions], axis=1)
    # An even piece is half of the polynomials' interval, -1 to 1. Any other is all of it.
    _, strengths, directions = np.linalg.svd(slopes * (1 if even else 2))
    return values.T @ values, strengths[:degree, None] * directions[:degree]
