"""Mie theory: the polarizabilities of spheres, and what the dipole model leaves out."""

import math
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from lightloom.arrays.dipoles.waves import components_per_order
from lightloom.problems.elements import PERFECT_CONDUCTOR, Spheres
from lightloom.problems.permittivity import permittivity
from lightloom.problems.values import Floats

LOG_SIZES = np.linspace(math.log(0.01), math.log(30), 4096)  # Steps of 0.2 %.


def sphere_polarizability_um3(
    spheres: Spheres, wavelength_um: float, radius_um: Tensor, order: int
) -> Tensor:
    """Map radii (layouts, N, M) to the diagonal polarizability, (layouts, components, N, M)."""
    k_per_um, index = 2 * math.pi / wavelength_um, _index(spheres, wavelength_um)
    coefficients = mie_coefficients(k_per_um * radius_um, index, orders=order).flatten(0, 1)
    alpha_um3 = coefficients.movedim(0, 1) * (6j * math.pi / k_per_um**3)
    counts = np.repeat(components_per_order(order), 2)
    return alpha_um3[:, np.repeat(np.arange(2 * order), counts)]


def omitted_shares(spheres: Spheres, wavelength_um: float, radius_um: Floats) -> list[float]:
    """For orders 1 to 3, return the forward amplitude of the terms left out over those kept."""
    log_sizes = np.log(2 * math.pi / wavelength_um * radius_um[radius_um > 0])
    rows = np.interp(log_sizes, LOG_SIZES[[0, -1]], [0.5, len(LOG_SIZES) - 0.5]).astype(int)
    kept = _forward_terms(_index(spheres, wavelength_um))[:, rows].sum(1).cumsum()
    shares: list[float] = ((kept[-1] - kept[:-1]) / kept[:-1].clip(min=1e-300)).tolist()
    return shares


@lru_cache(maxsize=32)
def _forward_terms(index: complex | None) -> Floats:
    """Tabulate the strength of orders 1 to 4, since every request is checked against it."""
    terms = mie_coefficients(torch.from_numpy(np.exp(LOG_SIZES)), index, orders=4).abs().sum(1)
    return np.asarray(terms.numpy() * np.array(components_per_order(4))[:, None])


def mie_coefficients(size: Tensor, index: complex | None, *, orders: int) -> Tensor:
    """Return (a_n, b_n) for n = 1 to `orders`, with shape (orders, 2, ...).

    `size` is the radius times the vacuum wavenumber. A size of 0 scatters nothing.
    A perfect conductor has no index.
    """
    x = size.to(torch.float64).clamp(min=1e-12)
    index = index.real if index and not index.imag else index  # Real recurrences are far faster.
    slopes = _log_derivatives(torch.stack([x, (index or 1) * x]), orders)
    outgoing = torch.complex(x.sin(), -x.cos())
    outgoing_slope = torch.full_like(outgoing, 1j)
    coefficients = []
    for order, (outside, inside) in enumerate(slopes, start=1):
        growth = order / x - outgoing_slope
        outgoing, outgoing_slope = outgoing * growth, 1 / growth - order / x
        # The Wronskian gives the regular wave without its unstable upward recurrence.
        regular_over_outgoing = 1j / (outgoing * outgoing * (outgoing_slope - outside))
        if index is None:
            mismatch = torch.stack([outside / outgoing_slope, torch.ones_like(outgoing)])
        else:
            surface = torch.stack([inside / index, inside * index])
            mismatch = (surface - outside) / (surface - outgoing_slope)
        coefficients.append(regular_over_outgoing * mismatch)
    return torch.stack(coefficients) * (size > 0)


def _log_derivatives(z: Tensor, orders: int) -> list[Tensor]:
    """Return ψ_n'(z) / ψ_n(z) for n = 1 to `orders`, each by the recurrence that is stable."""
    inverse = 1 / z
    downward = [(orders + 9) * inverse]
    for order in range(orders + 8, 1, -1):
        step = order * inverse
        downward.append(step - (downward[-1] + step).reciprocal())
    if (small := z.abs() < 1.5).all():
        return downward[: -orders - 1 : -1]
    upward = [1 / torch.tan(z)]
    for order in range(1, orders + 1):
        step = order * inverse
        upward.append((step - upward[-1]).reciprocal() - step)
    return [torch.where(small, downward[-n], upward[n]) for n in range(1, orders + 1)]


def _index(spheres: Spheres, wavelength_um: float) -> complex | None:
    if spheres.material == PERFECT_CONDUCTOR:
        return None
    return complex(np.sqrt(permittivity(spheres.material, np.array([1000 * wavelength_um]))[0]))
