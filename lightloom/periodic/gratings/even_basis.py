"""The fast case: one wall between two mirrors, under light that comes along the normal.

The field u, which is E_y in TE and H_y in TM, is even. It is solved from the middle of the ridge to
the middle of the gap. In the standing waves of each of those two spans alone, only continuity at
the wall couples anything. So γ² solves a secular equation, and each mode has a closed form.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import torch
from numpy.polynomial import legendre
from torch import Tensor

from lightloom.periodic.geometry import Pattern
from lightloom.periodic.gratings.secular import secular_roots
from lightloom.periodic.sections import Basis, Modes, Walls
from lightloom.problems.values import Floats

SPLIT = 1e-9  # It keeps the poles of one span off those of the other.


class EvenWaves(Basis):
    """The j-th wave is √2 cos(2π j x / period), as far as the mesh resolves it."""

    def __init__(
        self,
        start_nm: Floats,
        lengths_nm: Floats,
        degrees: Sequence[tuple[int, ...]],
        media: Mapping[Pattern, list[int]],
        walls: Walls,
    ) -> None:
        own, other = np.split(lengths_nm, [len(degrees[0])], -1)
        (kx2, wall), (other_kx2, other_wall) = map(_standing_waves, (own, other), degrees)
        span_kx2, jump = (
            np.concatenate([kx2, other_kx2], -1),
            np.concatenate([wall, -other_wall], -1),
        )
        # A field is continuous when it is orthogonal to `jump`.
        continuous = np.linalg.qr(jump[..., None], "complete")[0][..., 1:]
        # Singular values of the derivative keep the digits that eigenvalues of its square lose.
        _, kx, waves = np.linalg.svd(np.sqrt(span_kx2)[..., None] * continuous, full_matrices=False)
        waves = continuous @ waves[:, ::-1].mT
        # Each cosine is positive at the mirror. Its sign shows at the wall, or by its mean.
        angle = np.arange(kx.shape[-1]) * np.pi * (own.sum(-1) / lengths_nm.sum(-1))[:, None]
        at_wall = (wall[..., None] * waves[:, : wall.shape[-1]]).sum(1) * own.sum(-1)[:, None]
        mean = waves[:, wall.shape[-1] - 1] * wall[:, -1:] * own.sum(-1)[:, None]
        waves *= np.sign(at_wall * np.cos(angle) + mean * angle * np.sin(angle))[:, None]

        self._span = np.repeat([0, 1], [kx2.shape[-1], other_kx2.shape[-1]])
        self._media, self._is_tm = media, walls[1] == "magnetic"
        self.kappa, self._span_kx2, self._jump, self._to_film, self._mirror_nm, self._half_nm = (
            torch.tensor(np.ascontiguousarray(each))[:, None, None]
            for each in (
                kx[:, ::-1],
                span_kx2,
                jump,
                jump[..., None] * waves,
                start_nm[:, None],
                lengths_nm.sum(-1, keepdims=True),
            )
        )
        self.tm_count = kx.shape[-1] if self._is_tm else 0

    def plane_waves(self, wavevectors: Tensor) -> Tensor:
        kx = wavevectors[..., 0]
        order = (kx.abs() * self._half_nm / torch.pi).round()
        share = torch.exp(1j * kx * self._mirror_nm) / (1 + order.sign()).sqrt()
        own = (order[..., None] == torch.arange(self.kappa.shape[-1])) * share[..., None]
        both = [own, torch.zeros_like(own)]
        return torch.stack(both if self._is_tm else both[::-1], -2)

    def modes(self, pattern: Pattern, eps: Tensor, k_per_nm: Tensor) -> Modes:
        eps, k2 = eps[..., np.array(self._media[pattern])[self._span]], k_per_nm[..., None] ** 2
        if not eps.imag.any() and (eps.real > 0).all():  # Then all is real.
            eps = eps.real
        poles = self._span_kx2 - k2 * eps + SPLIT * (k2 + self._span_kx2) * torch.tensor(self._span)
        weights = (self._jump**2 * (eps if self._is_tm else torch.ones_like(eps))).expand_as(poles)
        squares = secular_roots(poles, weights)
        shapes = (poles[..., None, :] - squares[..., None]).reciprocal_()
        field = shapes * eps[..., None, :] if self._is_tm else shapes
        norm = (shapes * shapes) @ weights[..., None]
        in_film_waves = field.flatten(2, 3) @ self._to_film[:, :, 0].to(field.dtype)
        # The modes are orthogonal without conjugation, so W⁻¹ is the transpose of the fields u.
        inverse = in_film_waves.unflatten(2, field.shape[2:4])
        scale = (-k2 if self._is_tm else squares) / norm[..., 0]
        return Modes((squares + 0j).sqrt(), inverse, inverse.mT, scale)


def _standing_waves(lengths_nm: Floats, degrees: Sequence[int]) -> tuple[Floats, Floats]:
    """Return κ² and the wall value of each free-ended wave of a span. The last one is uniform."""
    size = sum(degrees) + 1
    mass, slope = (
        np.zeros((len(lengths_nm), size, size)),
        np.zeros((len(lengths_nm), size - 1, size)),
    )
    start = 0
    for length_nm, degree in zip(lengths_nm.T[..., None, None], degrees, strict=True):
        piece_mass, piece_slope = _unit_piece(degree, even=start == 0)
        span = slice(start, start + degree + 1)
        mass[:, span, span] += piece_mass * length_nm
        slope[:, start : start + degree, span] = piece_slope / np.sqrt(length_nm)
        start += degree
    orthonormal = np.linalg.inv(np.linalg.cholesky(mass)).mT
    _, kx, waves = np.linalg.svd(slope @ orthonormal)
    return np.pad(kx**2, ((0, 0), (0, 1))), (waves @ orthonormal[:, -1, :, None])[..., 0]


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
