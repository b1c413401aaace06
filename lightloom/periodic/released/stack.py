"""Reflectance and transmittance of a stack of layers, in a given basis.

In a layer the field's coefficients u(z) obey M u'' = K u, where u is Ey in TE and Hy in TM. The
admittance Y, with flux = M u' = Y u, is carried from the substrate up to the air. Everything is
written in the waves of a uniform film, so Y stays diagonal until it meets the first ridge.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from lightloom.periodic.released.basis import Basis
from lightloom.periodic.released.secular import secular_roots
from lightloom.problems.values import Polarization

# A trace of loss keeps a half-wave layer off its pole, and a ridge's poles off those of its gap.
TRACE_LOSS = 1e-9
MIN_THICKNESS_NM = 1e-6
# Light does not get through a substrate whose extinction coefficient is larger than this.
OPAQUE_EXTINCTION = 1e-3


@dataclass(frozen=True)
class Layer:
    """A layer's ridge and gap materials, as rows of `Stack.eps`. A film has the same in both."""

    ridge: int
    gap: int


@dataclass(frozen=True)
class Stack:
    """What a batch of gratings shares. Light comes from air, and layers are listed top first."""

    wavelength_nm: Tensor  # (wavelengths,), float64
    eps: Tensor  # (materials, wavelengths), complex128
    layers: tuple[Layer, ...]
    substrate: int
    polarization: Polarization


def solve_stack(stack: Stack, bases: Sequence[Basis], thickness_nm: Tensor) -> Tensor:
    """Return (A, R, T) over all diffraction orders, with shape (designs, wavelengths, 3).

    The bases have one size, and `thickness_nm` has shape (designs, layers).
    """
    media = _Media(stack, bases)
    thickness_nm = thickness_nm.clamp(min=MIN_THICKNESS_NM)
    substrate = admittance = media.half_space(stack.eps[stack.substrate])
    layers = list(zip(stack.layers, thickness_nm.T[..., None, None], strict=True))

    through_films = torch.ones_like(substrate)
    while layers and layers[-1][0].ridge == layers[-1][0].gap:
        own, across = media.film(*layers.pop())
        transfer = across / (admittance + own)
        admittance, through_films = own - across * transfer, through_films * transfer

    admittance = torch.diag_embed(admittance)
    transfers = []
    for layer, layer_nm in reversed(layers):
        own, across = media.layer(layer, layer_nm)
        transfers.append(torch.linalg.solve_ex(admittance.add_(own), across)[0])
        admittance = own.sub_(across @ transfers[-1])

    air = media.half_space(torch.ones_like(stack.eps[0]))
    admittance.diagonal(dim1=-2, dim2=-1).add_(air)
    incident = torch.zeros_like(air)
    incident[..., 0] = 1
    field = torch.linalg.solve_ex(admittance, (2 * air * incident)[..., None])[0]
    reflectance = _power(field[..., 0] - incident, air) / media.k
    for transfer in reversed(transfers):
        field = transfer @ field
    transmittance = _power(through_films * field[..., 0], substrate) / media.k
    transmittance *= stack.eps[stack.substrate].sqrt().imag <= OPAQUE_EXTINCTION
    return torch.stack([1 - reflectance - transmittance, reflectance, transmittance], -1)


def _power(amplitudes: Tensor, admittance: Tensor) -> Tensor:
    """Sum the power that the orders carry away into a half space."""
    return -(amplitudes.abs().square() * admittance.imag).sum(-1)


def _layer_functions(decay: Tensor, thickness_nm: Tensor) -> tuple[Tensor, Tensor]:
    """Return g coth(g t) and g / sinh(g t), in a form that cannot overflow for Re g >= 0."""
    exponent = -decay * thickness_nm
    scale, damping = -decay / torch.expm1(2 * exponent), exponent.exp()
    return scale * (1 + damping * damping), 2 * scale * damping


class _Media:
    """The modes of each medium in a stack, with leading shape (designs, wavelengths)."""

    def __init__(self, stack: Stack, bases: Sequence[Basis]) -> None:
        self.stack = stack
        self.k = 2 * math.pi / stack.wavelength_nm
        self.in_ridge, self.region_kx2, self.wall_jump, self.film_kx2, self.film_waves = (
            torch.from_numpy(np.stack([getattr(basis, field.name) for basis in bases]))
            .to(self.k.device)
            .unsqueeze(1)
            for field in fields(Basis)
        )
        self._ridge_modes: dict[Layer, tuple[Tensor, Tensor, Tensor]] = {}

    def half_space(self, eps: Tensor) -> Tensor:
        """Return the diagonal admittance of a uniform half space, for waves that leave."""
        kz = (self.k[:, None] ** 2 * eps[:, None] - self.film_kx2).sqrt()
        # Round-off must not turn a wave that decays into one that grows.
        return torch.complex(kz.imag.abs(), -kz.real) / self._flux_divisor(eps[:, None])

    def film(self, layer: Layer, thickness_nm: Tensor) -> tuple[Tensor, Tensor]:
        """Return the diagonals of the flux at one face of a film, from u at that and the other."""
        eps, k2 = self.stack.eps[layer.ridge, :, None], self.k[:, None] ** 2
        decay = (self.film_kx2 - k2 * (eps + 1j * TRACE_LOSS)).sqrt()
        own, across = _layer_functions(decay, thickness_nm)
        return own / self._flux_divisor(eps), across / self._flux_divisor(eps)

    def layer(self, layer: Layer, thickness_nm: Tensor) -> tuple[Tensor, Tensor]:
        """Return the same as `film`, as full matrices and for any layer."""
        if layer.ridge == layer.gap:
            own, across = self.film(layer, thickness_nm)
            return torch.diag_embed(own), torch.diag_embed(across)
        if layer not in self._ridge_modes:
            self._ridge_modes[layer] = self._find_modes(layer)
        decay, flux, norm = self._ridge_modes[layer]
        own, across = _layer_functions(decay, thickness_nm)
        return (
            flux.mT @ (flux * (own / norm)[..., None]),
            flux.mT @ (flux * (across / norm)[..., None]),
        )

    def _find_modes(self, layer: Layer) -> tuple[Tensor, Tensor, Tensor]:
        """Return each mode's decay rate g, its flux in film waves (a row each) and its norm.

        In the regions' own waves M and K are diagonal, and only continuity at the wall couples
        them. So g² solves a secular equation, and each mode has a closed form.
        """
        ridge_eps, gap_eps = (self.stack.eps[row, :, None] for row in (layer.ridge, layer.gap))
        eps, k2 = torch.where(self.in_ridge > 0, ridge_eps, gap_eps), self.k[:, None] ** 2
        loss = TRACE_LOSS * (k2 + self.region_kx2) * (1 + self.in_ridge)
        poles = self.region_kx2 - k2 * eps - 1j * loss
        weights = (self.wall_jump**2 * self._flux_divisor(eps)).expand_as(poles)
        decay2 = secular_roots(poles, weights)
        shapes = (poles[..., None, :] - decay2[..., None]).reciprocal_()
        to_film = (self.wall_jump[..., None] * self.film_waves)[:, 0].to(shapes.dtype)
        flux = (shapes.flatten(1, 2) @ to_film).unflatten(1, shapes.shape[1:3])
        return decay2.sqrt(), flux, ((shapes * shapes) @ weights[..., None])[..., 0]

    def _flux_divisor(self, eps: Tensor) -> Tensor:
        return eps if self.stack.polarization == "TM" else torch.ones_like(eps)
