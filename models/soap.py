"""SOAP: Adam in the eigenbasis of each weight matrix's gradient statistics.

The method is that of Vyas et al., arXiv:2409.11321. Solver data has no noise, so the error of a
surrogate is set by how far the optimiser gets, and this one gets much further than Adam.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, VARIANCE_DECAY = 0.95, 0.99
STEPS_PER_BASIS = 40


class Soap(torch.optim.Optimizer):
    """Parameters that are not matrices take plain Adam steps."""

    def __init__(self, parameters: Iterable[Tensor], *, lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> Any:
        for group in self.param_groups:
            for weight in (each for each in group["params"] if each.grad is not None):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(_direction(weight.grad, self.state[weight]), alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    is_matrix = gradient.ndim == 2
    if not state:
        state["step"] = torch.zeros(())
        state["mean"], state["variance"] = torch.zeros_like(gradient), torch.zeros_like(gradient)
        for side, size in zip(("left", "right"), gradient.shape * is_matrix, strict=False):
            state[side] = torch.eye(size, device=gradient.device)
            state[f"{side}_gram"] = gradient.new_zeros(size, size)
    step = int(state["step"].add_(1))

    if is_matrix:
        state["left_gram"].addmm_(gradient, gradient.T, beta=VARIANCE_DECAY)
        state["right_gram"].addmm_(gradient.T, gradient, beta=VARIANCE_DECAY)
        if step % STEPS_PER_BASIS == 0 or step in (5, 15):
            _turn_bases(state)
        gradient = state["left"].T @ gradient @ state["right"]
    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    state["variance"].lerp_(gradient.square(), 1 - VARIANCE_DECAY)
    direction = state["mean"] * state["variance"].add(1e-24).rsqrt_()
    direction *= (1 - VARIANCE_DECAY**step) ** 0.5 / (1 - MOMENTUM**step)
    return state["left"] @ direction @ state["right"].T if is_matrix else direction


def _turn_bases(state: dict[str, Tensor]) -> None:
    """Move to the current eigenvectors, and carry Adam's moments along."""
    turns = []
    for side in ("left", "right"):
        basis = torch.linalg.eigh(state[f"{side}_gram"].double())[1].float().contiguous()
        turns.append(basis.T @ state[side])
        state[side] = basis
    left, right = turns
    state["mean"] = left @ state["mean"] @ right.T
    state["variance"] = left.square() @ state["variance"] @ right.square().T
