"""An ensemble for few spectra: each member maps a design and one wavelength to one value.

Every point of every spectrum is then a sample of its own, and the members' spread says how far
to trust their mean.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from lightloom.models.recipes import SpectralArchitecture
from lightloom.models.spectral import power_fraction

FIRST_GAIN, GAIN = 0.7, 1.4


class Ensemble(nn.Module):
    """All members run at once, as batches of matrices."""

    def __init__(
        self,
        architecture: SpectralArchitecture,
        features: int,
        responses: int,
        *,
        is_fraction: bool,
    ) -> None:
        super().__init__()
        self._is_fraction, members = is_fraction, architecture.members
        widths = [features, *architecture.member_widths, responses * (3 if is_fraction else 1)]
        gains = [FIRST_GAIN, *[GAIN] * (len(widths) - 3), 0.3]
        self.weights = nn.ParameterList(
            torch.randn(members, before, after) * gain / before**0.5
            for (before, after), gain in zip(pairwise(widths), gains, strict=True)
        )
        biases = [torch.zeros(members, 1, width) for width in widths[1:]]
        biases[-1][::2] += is_fraction * torch.randn_like(biases[-1][::2]).sign()
        self.biases = nn.ParameterList(biases)

    def forward(self, features: Tensor) -> Tensor:
        """Map (rows, features) to (members, rows, responses)."""
        state = features.expand(len(self.weights[0]), -1, -1)
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            state = torch.baddbmm(bias, nn.functional.silu(state) if depth else state, weight)
        if not self._is_fraction:
            return state
        # Broad features suit a plain output and sharp ones a ratio, and the two err differently.
        plain = 0.5 + state[1::2].chunk(3, dim=-1)[0] / 4
        return torch.cat([power_fraction(state[::2]), plain])
