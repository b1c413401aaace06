"""A grid's phased sums in any directions: a finer FFT, read off between its points.

The work grows as sites plus directions, where a direct sum's grows as their product.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from lightloom.arrays.dipoles.coupling import fft_offsets

# The window's width in points of the FFT. Each one gains a digit.
WIDTHS = {torch.complex64: 8, torch.complex128: 14}
SHARPNESS = 2.3  # For each point of the width, with an FFT twice as fine as the grid needs.


class PhasedSums:
    """Σ m exp(−i (kx x + ky y)) over an N × M grid of unit pitch, centred on the origin."""

    def __init__(
        self, sides: tuple[int, int], kx: Tensor, ky: Tensor, device: str, dtype: torch.dtype
    ) -> None:
        y, x = _Axis(sides[0], ky, WIDTHS[dtype]), _Axis(sides[1], kx, WIDTHS[dtype])
        self._shape, real = (y.length, x.length), dtype.to_real()
        self._gains = y.gains.outer(x.gains).to(device, real)
        self._phases = (y.phases * x.phases).to(device, dtype)
        rows, columns = (each.points.to(device) for each in (y, x))
        self._points = (x.length * rows[:, :, None] + columns[:, None]).flatten(1)
        rows, columns = (each.weights.to(device, real) for each in (y, x))
        self._weights = (rows[:, :, None] * columns[:, None]).flatten(1)

    def __call__(self, values: Tensor) -> Tensor:
        """Map (..., N, M) to (..., directions)."""
        *others, rows, columns = values.shape
        padded = pad(values * self._gains, (0, self._shape[1] - columns, 0, self._shape[0] - rows))
        waves = torch.fft.fft2(padded.roll((-(rows // 2), -(columns // 2)), (-2, -1)))
        table = torch.view_as_real(waves.reshape(math.prod(others), -1).T.contiguous()).flatten(1)
        sums = embedding_bag(self._points, table, mode="sum", per_sample_weights=self._weights)
        return torch.view_as_complex(sums.unflatten(1, (*others, 2))).movedim(0, -1) * self._phases


class _Axis:
    """The points that each wavenumber reads, their weights, and the gains that undo the window.

    The window is sinh(β √(1 − z²)), whose transform is π β I₁(s) / s with s² = β² − ω².
    """

    def __init__(self, side: int, wavenumbers: Tensor, width: int) -> None:
        self.length, beta = len(fft_offsets(2 * side)), SHARPNESS * width
        places = wavenumbers[:, None] * (self.length / (2 * math.pi))
        points = (places - width / 2).ceil() + torch.arange(width)
        self.points = (points % self.length).int()
        inside = (1 - ((points - places) * (2 / width)).square()).clamp(min=0)
        self.weights = torch.sinh(beta * inside.sqrt()) / math.sinh(beta)

        sites = torch.arange(side, dtype=torch.float64) - side // 2
        s = (beta**2 - (math.pi * width * sites / self.length).square()).sqrt()
        self.gains = math.sinh(beta) * s / (torch.special.i1(s) * math.pi * beta * width / 2)
        # The FFT is centred on a site, and an even side's centre lies between two.
        self.phases = torch.exp(-1j * (side // 2 - (side - 1) / 2) * wavenumbers)
