"""The physics network for far fields.

It predicts only what is hard: how the other elements change the field at each one. Dipoles are
then polarizability times field, and the radiation sum is exact. Like the scattering series that it
stands in for, each round weights a field by the blocks' response and spreads it by a convolution.
"""

from typing import Self

import torch
from torch import Tensor, nn

from lightloom.models.recipes import PhysicsArchitecture

COMPONENTS = 6
DARK = 1e-7  # Of the largest amplitude. Less is round-off, as behind a metal.


class PhysicsNetwork(nn.Module):
    """Its hidden states have shape (width, layouts, blocks), which needs no transposes."""

    def __init__(
        self, architecture: PhysicsArchitecture, blocks: tuple[int, int], block: int
    ) -> None:
        super().__init__()
        width = architecture.width
        self.block = block
        self.response = nn.Sequential(
            _Pointwise(2 * COMPONENTS, width), nn.SiLU(), _Pointwise(width, width)
        )
        # Entries off the diagonal start with no say, so a model of spheres is a fair start for any.
        self.anisotropy = _Pointwise(2 * COMPONENTS**2, width, gain=0)
        self.position = nn.Parameter(0.1 * torch.randn(width, 1, blocks[0] * blocks[1]))
        self.rounds = nn.ModuleList(_Round(width, blocks) for _ in range(architecture.rounds))
        self.correction = _Pointwise(width, COMPONENTS * block * 2, gain=0.01)

    def forward(self, alpha: Tensor) -> Tensor:
        """Return each element's field, less the incident one, averaged over each block's rows.

        `alpha` is the complex polarizability in units of the cell, with shape (layouts, 6, N, M)
        or (layouts, 6, 6, N, M).
        The result has shape (layouts, 6, N, M, block), and lacks the incident wave's phase.
        """
        layouts, *_, rows, columns = alpha.shape
        if alpha.ndim == 4:
            response = self.response(_features(alpha))
        else:
            response = self.response(_features(alpha.diagonal(0, 1, 2).movedim(-1, 1)))
            response = response + self.anisotropy(_features(alpha.flatten(1, 2)))
        state = response + self.position
        for scatter in self.rounds:
            state = scatter(state, response)
        parts = self.correction(state).view(2, COMPONENTS, self.block, layouts, rows, columns)
        return torch.complex(*parts).permute(2, 0, 3, 4, 1)


def _features(entries: Tensor) -> Tensor:
    return torch.cat([entries.real, entries.imag], 1).flatten(2).transpose(0, 1)


class _Round(nn.Module):
    def __init__(self, width: int, blocks: tuple[int, int]) -> None:
        super().__init__()
        self.source, self.strength = _Pointwise(width, width), _Pointwise(width, width)
        self.spread = _GridConvolution(width, blocks)
        self.local, self.update = _Pointwise(width, width), _Pointwise(width, width, gain=0.5)

    def forward(self, state: Tensor, response: Tensor) -> Tensor:
        arriving = self.spread(self.source(state) * self.strength(response))
        result: Tensor = state + self.update(nn.functional.silu(arriving + self.local(state)))
        return result


class _Pointwise(nn.Module):
    """A linear layer over the first axis."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, state: Tensor) -> Tensor:
        mixed = torch.addmm(self.bias[:, None], self.weight, state.flatten(1))
        return mixed.view(-1, *state.shape[1:])


class _GridConvolution(nn.Module):
    """For each channel, a convolution that reaches across the whole grid, as a dense matrix."""

    def __init__(self, width: int, blocks: tuple[int, int]) -> None:
        super().__init__()
        rows, columns = blocks
        y, x = torch.arange(1 - rows, rows)[:, None], torch.arange(1 - columns, columns)
        falloff = 0.3 / (1 + x**2 + y**2).flatten()
        self.kernels = nn.Parameter(torch.randn(width, len(falloff)) * falloff)
        sites = (torch.arange(rows)[:, None] * len(x) + torch.arange(columns)).flatten()
        offsets = sites - sites[:, None] + len(falloff) // 2
        self.offsets = nn.Buffer(offsets.flatten(), persistent=False)
        self._frozen: Tensor | None = None

    def train(self, mode: bool = True) -> Self:
        self._frozen = None
        return super().train(mode)

    def forward(self, state: Tensor) -> Tensor:
        matrices = self._frozen
        if matrices is None:
            picks = self.offsets.expand(len(state), -1)
            matrices = self.kernels.gather(1, picks).view(len(state), state.shape[2], -1)
        if torch.is_inference_mode_enabled():  # Serving, so the weights no longer change.
            self._frozen = matrices
        return state @ matrices


def pattern_loss(predicted_um: Tensor, true_um: Tensor) -> Tensor:
    """Return the mean absolute error of ln(1 + |F|), the scale of the paper's logarithmic term."""
    return (predicted_um.log1p() - true_um.log1p()).abs().mean()


def dipole_loss(predicted: Tensor, true: Tensor) -> Tensor:
    """Return the RMS error of complex dipoles, relative to their own RMS. Rows of 0 are unknown."""
    is_known = true.flatten(1).any(1)
    if not is_known.any():
        return torch.zeros((), device=true.device)
    if not is_known.all():
        predicted, true = predicted[is_known], true[is_known]
    error, size = (torch.view_as_real(each).square().mean() for each in (predicted - true, true))
    return (error / size).sqrt()


def mare(predicted: Tensor, true: Tensor) -> Tensor:
    """Return the mean absolute relative error over all angles and layouts. Nulls dominate it."""
    return ((predicted - true).abs() / true)[true > DARK * true.max()].mean()


def pattern_error(predicted: Tensor, true: Tensor) -> Tensor:
    """Return the mean over layouts of Σ|error| / Σ true."""
    return ((predicted - true).abs().sum(-1) / true.sum(-1)).mean()
