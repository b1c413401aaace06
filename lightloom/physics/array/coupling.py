"""The field that the dipoles of a grid make at each other, as a convolution by FFT.

In one plane in vacuum the six components split into two sectors, (Px, Py, Mz) and (Mx, My, −Pz),
which obey the same 3 × 3 kernel. Dipoles are in units of 1/k³, so every value is a pure number.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import torch
from torch import Tensor

SECTORS = ((0, 1, 5), (3, 4, 2))
SECTOR_SIGNS = ((1, 1, 1), (1, 1, -1))
PRECONDITIONER_PADDING = 1.25


@dataclass(frozen=True)
class Convolution:
    """For each source component, its fields in Fourier space, with shape (..., 3, kx, ky)."""

    kernels: tuple[Tensor, ...]

    def __call__(self, dipoles: Tensor) -> Tensor:
        """Map dipoles (systems, 3, N, M) to their fields, of the same shape."""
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
        """Return the coupling inside an endless uniform array, for polarizabilities (systems, 3).

        That is (I − G α)⁻¹ G for each wave. It is never singular, since the taper keeps the array
        passive. Updating whole planes is far faster than a small solve for each wave.
        """
        solved = self.tapered.repeat(len(polarizability), 1, 1, 1, 1)
        for pivot, alpha in enumerate(polarizability.T[..., None, None, None]):
            # Sherman and Morrison's update switches on one component of the dipoles.
            field = solved[:, pivot] * (alpha * (1 - alpha * solved[:, pivot, pivot, None]) ** -1)
            solved.addcmul_(solved[:, :, pivot, None].clone(), field[:, None])
        return Convolution(solved.mul_(1 / math.prod(solved.shape[-2:])).unbind(1))


@lru_cache(maxsize=4)
def grid_coupling(rows: int, columns: int, pitch_radians: float, device: torch.device) -> Coupling:
    """Return the coupling of an N × M grid whose pitch times the wavenumber is `pitch_radians`."""
    x, y = (_offsets(2 * side - 1) for side in (columns, rows))
    exact = torch.fft.fft2(_green(x[:, None], y, pitch_radians), norm="forward")
    x, y = (_offsets(math.ceil(PRECONDITIONER_PADDING * side)) for side in (columns, rows))
    taper = (1 - 2 * x.abs() / len(x))[:, None] * (1 - 2 * y.abs() / len(y))
    tapered = torch.fft.fft2(taper * _green(x[:, None], y, pitch_radians))
    return Coupling(
        Convolution(exact.to(device, torch.complex64).unbind()), tapered.to(device, torch.complex64)
    )


def _offsets(at_least: int) -> Tensor:
    """Return 0, 1, …, −1 for the next length with no prime factor above 5."""
    length = next(n for n in count(at_least) if 30**20 % n == 0)
    offsets: Tensor = torch.fft.fftfreq(length, 1 / length, dtype=torch.float64).round()
    return offsets


def _green(x: Tensor, y: Tensor, pitch_radians: float) -> Tensor:
    """Return (Ex, Ey, Z0 Hz) from each of (Px, Py, Mz) at offsets of x and y sites."""
    sites = torch.hypot(x, y)
    is_other = sites > 0
    sites = sites.clamp(min=1)
    nx, ny, u = x / sites, y / sites, 1 / (pitch_radians * sites)
    wave = is_other * torch.exp(1j * pitch_radians * sites) * u / (4 * math.pi)
    across = wave * (1 + 1j * u - u**2)
    along = wave * (-1 - 3j * u + 3 * u**2)
    crossed = wave * (1 + 1j * u)
    return torch.stack(
        [
            torch.stack([across + along * nx * nx, along * nx * ny, -crossed * ny]),
            torch.stack([along * nx * ny, across + along * ny * ny, crossed * nx]),
            torch.stack([-crossed * ny, crossed * nx, across]),
        ]
    )
