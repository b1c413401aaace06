"""What a radiation pattern should be, and a descent of many starts towards it.

Amplitudes have shape (layouts, directions), and a lower loss is better.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

DARKNESS_WEIGHT = 0.3  # A null costs a layout only two of its many freedoms.
DARK_ENOUGH = 1e-4  # Of the intensity that the elements would radiate out of phase.
FIRST_RATE = 0.25  # A step, where the bounds are ±1.
ROUNDED_SHARE = 0.3  # Of the steps, at the end.
TINY = 1e-30


@dataclass(frozen=True)
class Beams:
    """A positive weight brightens its direction, and a negative one darkens it."""

    weights: Tensor
    speckle_um: float

    def loss(self, amplitude_um: Tensor) -> Tensor:
        bright, dark = self._mean_logs(amplitude_um)
        return DARKNESS_WEIGHT * dark - bright

    def merit(self, amplitude_um: Tensor) -> Tensor:
        """Return the geometric mean of the intensities to brighten, or else of the inverse."""
        bright, dark = self._mean_logs(amplitude_um)
        return (bright if (self.weights > 0).any() else -dark).exp()

    def _mean_logs(self, amplitude_um: Tensor) -> tuple[Tensor, Tensor]:
        logs = (amplitude_um.square() + DARK_ENOUGH * self.speckle_um**2 + TINY).log()
        bright, dark = ((sign * self.weights).clamp(min=0) for sign in (1, -1))
        return logs @ bright / (bright.sum() + TINY), logs @ dark / (dark.sum() + TINY)


@dataclass(frozen=True)
class TargetCut:
    """Roots are matched, so that the weak lobes count beside the main beam."""

    target: Tensor
    is_scaled: bool

    def loss(self, amplitude_um: Tensor) -> Tensor:
        roots = (self._comparable(amplitude_um) + TINY).sqrt()
        return ((roots - self.target.sqrt()).square().sum(-1) / self.target.sum() + 1e-12).log()

    def error(self, amplitude_um: Tensor) -> Tensor:
        return (self._comparable(amplitude_um) - self.target).abs().sum(-1) / self.target.sum()

    def merit(self, amplitude_um: Tensor) -> Tensor:
        return 1 / (self.error(amplitude_um) + 1e-9)

    def _comparable(self, amplitude_um: Tensor) -> Tensor:
        total_um = amplitude_um.sum(-1, keepdim=True) + TINY
        return amplitude_um * (self.target.sum() / total_um) if self.is_scaled else amplitude_um


def descend_layouts(
    loss: Callable[[Tensor], Tensor],
    starts: Tensor,
    onto_grid: Callable[[Tensor], Tensor],
    *,
    steps: int,
    progress: Callable[[float], None],
) -> Tensor:
    """Take Adam's steps within ±1, and return the best point on the grid that each start saw.

    The last steps judge the rounded point but move the free one, so that rounding errors cancel.
    """
    points = starts.clone().requires_grad_()
    optimizer = torch.optim.Adam([points], betas=(0.8, 0.95), eps=1e-20)
    best, lowest = onto_grid(starts), torch.full([len(starts)], math.inf)
    for step in range(steps):
        progress(share := step / steps)
        is_rounded = share >= 1 - ROUNDED_SHARE or step == steps - 1
        trial = points + (onto_grid(points) - points).detach() if is_rounded else points
        losses = loss(trial)
        if is_rounded:
            is_better = losses.detach() < lowest
            best[is_better], lowest[is_better] = (
                trial.detach()[is_better],
                losses.detach()[is_better],
            )
        optimizer.zero_grad()
        torch.autograd.backward(losses.sum())
        optimizer.param_groups[0]["lr"] = FIRST_RATE * (1 + math.cos(math.pi * share)) / 2
        optimizer.step()
        points.detach().clamp_(-1, 1)
    return best
