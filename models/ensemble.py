"""An ensemble for few spectra: each member maps a design and one point of the axis to its values.

Every point of every spectrum is then a sample of its own, and the members' spread says how far
to trust their mean.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from lightloom.models.recipes import SpectralArchitecture
from lightloom.models.spectral import SPREADS_PER_SPAN, output_channels

FIRST_GAIN, GAIN = 0.7, 1.4


class Ensemble(nn.Module):
    """All members run at once, as batches of matrices."""

    def __init__(
        self, architecture: SpectralArchitecture, features: int, channels: int, *, powers: int
    ) -> None:
        """The first of the channels are `powers`, which take three outputs each."""
        super().__init__()
        self._amplitudes, members = 3 * powers, architecture.members
        widths = [features, *architecture.member_widths, channels + 2 * powers]
        gains = [FIRST_GAIN, *[GAIN] * (len(widths) - 3), 0.3]
        self.weights = nn.ParameterList(
            torch.randn(members, before, after) * gain / before**0.5
            for (before, after), gain in zip(pairwise(widths), gains, strict=True)
        )
        biases = [torch.zeros(members, 1, width) for width in widths[1:]]
        amplitudes = biases[-1][::2, :, : self._amplitudes]
        amplitudes += torch.randn_like(amplitudes).sign()  # A ratio has no slope where all are 0.
        self.biases = nn.ParameterList(biases)

    def forward(self, features: Tensor) -> Tensor:
        """Map (rows, features) to (members, rows, channels)."""
        state = features.expand(len(self.weights[0]), -1, -1)
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            state = torch.baddbmm(bias, nn.functional.silu(state) if depth else state, weight)
        # Broad features suit a plain output and sharp ones a ratio. The two err differently, so
        # half of the members give a power in each way.
        ratios = output_channels(state[::2], self._amplitudes)
        plain = state[1::2] / SPREADS_PER_SPAN
        powers, rest = 0.5 + plain[..., : self._amplitudes // 3], plain[..., self._amplitudes :]
        return torch.cat([ratios, torch.cat([powers, rest], -1)])
