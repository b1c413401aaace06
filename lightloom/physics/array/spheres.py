"""Mie theory: the polarizabilities of spheres, and what the dipole model leaves out."""

import math

import numpy as np
import torch
from torch import Tensor

from lightloom.domain.structures import ArraySetup
from lightloom.physics.materials import permittivity


def polarizability_um3(setup: ArraySetup, radius_um: Tensor) -> Tensor:
    """Map radii (..., 1, N, M) to the diagonal of the 6 × 6 polarizability, (..., 6, N, M).

    The dipoles (p / eps0, Z0 m) are the polarizability times the local (E, Z0 H).
    """
    k_per_um = 2 * math.pi / setup.wavelength_um
    coefficients = mie_coefficients(k_per_um * radius_um[..., 0, :, :], _index(setup), orders=1)
    dipoles = coefficients[0].movedim(0, -3) * (6j * math.pi / k_per_um**3)
    return dipoles.repeat_interleave(3, dim=-3)


def omitted_share(setup: ArraySetup, radius_um: Tensor) -> float:
    """Return the forward amplitude of all quadrupoles and octupoles over that of the dipoles."""
    size = 2 * math.pi / setup.wavelength_um * radius_um
    first, second, third = mie_coefficients(size, _index(setup), orders=3).abs().flatten(1).sum(1)
    return float((5 * second + 7 * third) / (3 * first).clamp(min=1e-300))


def mie_coefficients(size: Tensor, index: complex, *, orders: int) -> Tensor:
    """Return (a_n, b_n) for n = 1 to `orders`, with shape (orders, 2, ...).

    `size` is the radius times the vacuum wavenumber. A size of 0 scatters nothing.
    """
    x = size.to(torch.float64).clamp(min=1e-12).to(torch.complex128)
    slopes = _log_derivatives(torch.stack([x, index * x]), orders)
    contrast = x.new_tensor([1 / index, index]).view(2, *[1] * x.ndim)
    outgoing, outgoing_slope = -1j * torch.exp(1j * x), torch.full_like(x, 1j)
    coefficients = []
    for order, (outside, inside) in enumerate(slopes, start=1):
        growth = order / x - outgoing_slope
        outgoing, outgoing_slope = outgoing * growth, 1 / growth - order / x
        # The Wronskian gives the regular wave without its unstable upward recurrence.
        regular_over_outgoing = 1j / (outgoing * outgoing * (outgoing_slope - outside))
        surface = contrast * inside
        coefficients.append(
            regular_over_outgoing * (surface - outside) / (surface - outgoing_slope)
        )
    return torch.stack(coefficients) * (size > 0)


def _log_derivatives(z: Tensor, orders: int) -> list[Tensor]:
    """Return ψ_n'(z) / ψ_n(z) for n = 1 to `orders`, each by the recurrence that is stable."""
    inverse = 1 / z
    downward = [(orders + 9) * inverse]
    for order in range(orders + 8, 1, -1):
        step = order * inverse
        downward.append(step - (downward[-1] + step).reciprocal())
    upward = [1 / torch.tan(z)]
    for order in range(1, orders + 1):
        step = order * inverse
        upward.append((step - upward[-1]).reciprocal() - step)
    small = z.abs() < 1.5
    return [torch.where(small, downward[-n], upward[n]) for n in range(1, orders + 1)]


def _index(setup: ArraySetup) -> complex:
    eps = permittivity(setup.elements.material, np.array([1000 * setup.wavelength_um]))
    return complex(np.sqrt(eps[0]))
