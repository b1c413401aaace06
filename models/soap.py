"""SOAP: Adam in the eigenbasis of each weight matrix's gradient statistics.

The method is that of Vyas et al., arXiv:2409.11321. Solver data has no noise, so the error of a
surrogate is set by how far the optimiser gets, and this one gets much further than Adam.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, VARIANCE_DECAY = 0.95, 0.99
STEPS_PER_BASIS = 40
LONGEST_SIDE = 1024  # A longer one costs more to diagonalise than that gains.


class Soap:
    """Parameters that are neither matrices nor batches of them take plain Adam steps.

    It has the methods of torch's optimisers but not their base class, whose first use imports the
    compiler: over a second and 70 MB in every worker.
    """

    def __init__(self, parameters: Iterable[Tensor], *, lr: float, weight_decay: float) -> None:
        self.param_groups, self._weight_decay = [{"lr": lr}], weight_decay
        self._weights = list(parameters)
        self._states: list[dict[str, Tensor]] = [{} for _ in self._weights]

    def zero_grad(self) -> None:
        for weight in self._weights:
            weight.grad = None

    @torch.no_grad()
    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        for weight, state in zip(self._weights, self._states, strict=True):
            if weight.grad is not None:
                weight.mul_(1 - rate * self._weight_decay)
                weight.sub_(_direction(weight.grad, state), alpha=rate)

    def state_dict(self) -> dict[str, Any]:
        return {"state": dict(enumerate(self._states))}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        for index, state in saved["state"].items():
            device = self._weights[index].device
            self._states[index] = {
                name: each if name == "step" else each.to(device) for name, each in state.items()
            }


def _direction(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    if not state:
        state |= starting_state(gradient)
    step = int(state["step"].add_(1))
    for side, factor in (
        ("left", gradient),
        ("right", gradient.mT if gradient.ndim > 1 else gradient),
    ):
        if side in state:
            state[f"{side}_gram"].mul_(VARIANCE_DECAY).add_(factor @ factor.mT)
    if step % STEPS_PER_BASIS == 0 or step in (5, 15):
        _turn_bases(state)
    bases = state.get("left"), state.get("right")
    gradient = _into(gradient, *bases)
    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    state["variance"].lerp_(gradient.square(), 1 - VARIANCE_DECAY)
    direction = state["mean"] * state["variance"].add(1e-24).rsqrt_()
    direction *= (1 - VARIANCE_DECAY**step) ** 0.5 / (1 - MOMENTUM**step)
    return _into(direction, *(None if basis is None else basis.mT for basis in bases))


def starting_state(gradient: Tensor) -> dict[str, Tensor]:
    """Return all that the optimiser keeps for one tensor of weights."""
    state = {"step": torch.zeros(())}
    state["mean"], state["variance"] = torch.zeros_like(gradient), torch.zeros_like(gradient)
    if gradient.ndim == 2 or (gradient.ndim == 3 and min(gradient.shape[1:]) > 1):
        for side, size in zip(("left", "right"), gradient.shape[-2:], strict=True):
            if size <= LONGEST_SIDE:
                state[f"{side}_gram"] = gradient.new_zeros(*gradient.shape[:-2], size, size)
                state[side] = state[f"{side}_gram"] + torch.eye(size, device=gradient.device)
    return state


def _into(matrix: Tensor, left: Tensor | None, right: Tensor | None) -> Tensor:
    matrix = matrix if left is None else left.mT @ matrix
    return matrix if right is None else matrix @ right


def _turn_bases(state: dict[str, Tensor]) -> None:
    """Move to the current eigenvectors, and carry Adam's moments along."""
    turns: dict[str, Tensor] = {}
    for side in state.keys() & {"left", "right"}:
        basis = torch.linalg.eigh(state[f"{side}_gram"].double())[1].float().contiguous()
        turns[side], state[side] = state[side].mT @ basis, basis
    squares = {side: turn.square() for side, turn in turns.items()}
    for moment, own in (("mean", turns), ("variance", squares)):
        state[moment] = _into(state[moment], own.get("left"), own.get("right"))
