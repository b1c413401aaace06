"""The field that the multipoles of a grid make at each other, as a convolution by FFT.

Multipoles are in units of 1/k³, so every value is a pure number.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count
from typing import NamedTuple

import torch
from torch import Tensor

from lightloom.arrays.dipoles.substrate import Ground, reflected_kernel
from lightloom.arrays.dipoles.waves import component_orders, translation_terms
from lightloom.compute.cancellation import stop_if_cancelled

PRECONDITIONER_PADDING = 1.25
TAPER_POWER = 1.5  # Any from 1 keeps the array passive. More suits large arrays, and less small.
LARGE_KERNEL_ENTRIES = 2**20


class Lattice(NamedTuple):
    """An N × M grid, whose pitch times the wavenumber is `pitch_radians`."""

    rows: int
    columns: int
    pitch_radians: float
    order: int
    ground: Ground | None

    def scales(self, sector: tuple[int, ...]) -> list[float]:
        """Return the factors on the components' fields that keep all orders of one size."""
        orders = component_orders(self.order)
        return [min(self.pitch_radians / 4, 1) ** (orders[index] - 1) for index in sector]


@dataclass(frozen=True)
class Convolution:
    """For each source component, its fields in Fourier space: (..., components, kx, ky)."""

    kernels: tuple[Tensor, ...]

    def __call__(self, dipoles: Tensor) -> Tensor:
        """Map multipoles (systems, components, N, M) to their fields."""
        rows, columns = dipoles.shape[-2:]
        padded_columns, padded_rows = self.kernels[0].shape[-2:]
        # One axis at a time, to skip the lines that hold only padding.
        waves = torch.fft.fft(torch.fft.fft(dipoles, padded_columns).mT, padded_rows)
        sources = waves.chunk(len(self.kernels), dim=-3)
        field = self.kernels[0] * sources[0]
        for kernel, source in zip(self.kernels[1:], sources[1:], strict=True):
            field.addcmul_(kernel, source)
        field = torch.fft.ifft(field, norm="forward").narrow(-1, 0, rows).mT
        result: Tensor = torch.fft.ifft(field, norm="forward").narrow(-1, 0, columns)
        return result


@dataclass(frozen=True)
class Coupling:
    """The exact kernel of a grid, and a smaller, tapered one from which to precondition."""

    exact: Convolution
    tapered: Tensor

    def dressed(self, polarizability: Tensor) -> Convolution:
        """Return the coupling in an endless uniform array of diagonal α, (systems, components).

        That is (I − G α)⁻¹ G for each wave. It is never singular, since the taper keeps the array
        passive. Updating whole planes is far faster than a small solve for each wave.
        """
        solved = self.tapered.repeat(len(polarizability), 1, 1, 1, 1)
        for pivot, alpha in enumerate(polarizability.T[..., None, None, None]):
            stop_if_cancelled()
            # Sherman and Morrison's update switches on one component of the dipoles.
            field = solved[:, pivot] * (alpha * (1 - alpha * solved[:, pivot, pivot, None]) ** -1)
            solved.addcmul_(solved[:, :, pivot, None].clone(), field[:, None])
        return Convolution(solved.mul_(1 / math.prod(solved.shape[-2:])).unbind(1))

    @cached_property
    def adjoint(self) -> "Coupling":
        exact, tapered = (
            each.transpose(0, 1).conj_physical().contiguous()
            for each in (torch.stack(self.exact.kernels), self.tapered)
        )
        return Coupling(Convolution(exact.unbind()), tapered)

    def dense(self, rows: int, columns: int) -> Tensor:
        """Return the whole matrix, indexed by the source and then by the field."""
        kernel = torch.fft.ifft2(torch.stack(self.exact.kernels), norm="forward")
        field, y, x = (torch.arange(side) for side in (len(kernel), rows, columns))
        dy, dx = (y - y[:, None]).view(rows, 1, 1, rows, 1), (x - x[:, None])[:, None, None]
        matrix: Tensor = kernel[:, field[:, None, None], dx, dy]
        return matrix.view(len(kernel) * rows * columns, -1)


def grid_coupling(
    lattice: Lattice, sector: tuple[int, ...], dtype: torch.dtype, device: torch.device
) -> Coupling:
    """Return the coupling between some of the components. Few of the large ones are kept."""
    is_large = lattice.rows * lattice.columns * len(sector) ** 2 > LARGE_KERNEL_ENTRIES
    return (_large_coupling if is_large else _small_coupling)(lattice, sector, dtype, device)


def _coupling(
    lattice: Lattice, sector: tuple[int, ...], dtype: torch.dtype, device: torch.device
) -> Coupling:
    sides = (lattice.columns, lattice.rows)
    x, y = (lattice.pitch_radians * fft_offsets(2 * side - 1) for side in sides)
    kernel = vacuum_kernel(x[:, None], y, lattice.order, sector)
    stop_if_cancelled()
    if lattice.ground:
        reflected = reflected_kernel(lattice.ground, x[:, None].numpy(), y.numpy())
        kernel += torch.from_numpy(reflected)
    stop_if_cancelled()
    scales = torch.tensor(lattice.scales(sector), dtype=torch.float64)
    kernel = kernel.mul_(scales.outer(scales)[..., None, None]).transpose(0, 1)
    x, y = (fft_offsets(math.ceil(PRECONDITIONER_PADDING * side)) for side in sides)
    taper = ((1 - 2 * x.abs() / len(x))[:, None] * (1 - 2 * y.abs() / len(y))) ** TAPER_POWER
    tapered = torch.fft.fft2(taper * kernel[..., x.long()[:, None], y.long()])
    stop_if_cancelled()
    exact = (torch.fft.fft2(each, norm="forward").to(device, dtype) for each in kernel)
    return Coupling(
        Convolution(tuple(each.contiguous() for each in exact)),
        tapered.to(device, dtype).contiguous(),
    )


_small_coupling, _large_coupling = lru_cache(8)(_coupling), lru_cache(2)(_coupling)


def fft_offsets(at_least: int) -> Tensor:
    """Return 0, 1, …, −1 for the next length with no prime factor above 5."""
    length = next(n for n in count(at_least) if 30**20 % n == 0)
    offsets: Tensor = torch.fft.fftfreq(length, 1 / length, dtype=torch.float64).round()
    return offsets


def vacuum_kernel(x: Tensor, y: Tensor, order: int, sector: tuple[int, ...]) -> Tensor:
    """Return each component's field from each other, at offsets in radians. It is 0 at 0."""
    distance, phi = torch.hypot(x, y), torch.atan2(y, x)
    inverse = torch.where(distance > 0, 1 / distance, 0)
    wave = torch.exp(1j * distance) * inverse
    hankels = [-1j * wave, -(1 + 1j * inverse) * wave]
    for p in range(1, 2 * order):
        hankels.append((2 * p + 1) * inverse * hankels[p] - hankels[p - 1])
    pairs, matrices = translation_terms(order)
    terms = torch.stack([hankels[p] * torch.exp(1j * m * phi) for p, m in pairs])
    chosen = torch.from_numpy(matrices[:, sector][:, :, sector])
    kernel: Tensor = torch.tensordot(chosen, terms, ([0], [0]))
    return kernel
