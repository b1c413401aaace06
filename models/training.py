"""The one training loop."""

import copy
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lightloom.domain.errors import NotConvergedError
from lightloom.domain.recipes import Recipe
from lightloom.models.soap import Soap

WARM_UP_SHARE = 0.02
MAX_GRADIENT_NORM = 1.0
EVALUATION_ROWS = 512

Rows = Sequence[Tensor]  # Tensors whose first axes count the same rows.
Loss = Callable[..., Tensor]  # Takes a batch of each tensor, and gives the mean loss.


@dataclass(frozen=True)
class Epoch:
    """The losses after one pass over the data."""

    training_loss: float
    validation_loss: float


def fit(
    network: nn.Module,
    loss: Loss,
    training: Rows,
    validation: Rows,
    recipe: Recipe,
    *,
    seed: int,
    progress: Callable[[float, Sequence[Epoch]], None] = lambda share, epochs: None,
) -> list[Epoch]:
    """Train `network`, and leave it with the weights that did best on the validation rows.

    `progress` gets the share done and the epochs so far after each step. It can raise to cancel.
    """
    optimizer = _optimizer(network, recipe)
    epochs: list[Epoch] = []
    best_weights, best_epoch = copy.deepcopy(network.state_dict()), 0
    started, rows, share = time.monotonic(), len(training[0]), 0.0
    while share < 1 and len(epochs) - best_epoch <= recipe.patience:
        torch.manual_seed(hash((seed, len(epochs))))
        batches = torch.randperm(rows).tensor_split(math.ceil(rows / recipe.batch_size))
        network.train()
        losses = []
        for step, batch in enumerate(batches, start=1):
            share = (len(epochs) + step / len(batches)) / recipe.epochs
            if recipe.seconds:
                share = min(max(share, (time.monotonic() - started) / recipe.seconds), 1)
            optimizer.param_groups[0]["lr"] = _learning_rate(recipe, share)
            losses.append(_step(network, optimizer, loss(*(each[batch] for each in training))))
            progress(share, epochs)
            if share == 1:
                break
        network.eval()
        epochs.append(Epoch(sum(losses) / len(losses), _finite(mean_over(loss, validation))))
        if epochs[-1].validation_loss <= epochs[best_epoch].validation_loss:
            best_weights, best_epoch = copy.deepcopy(network.state_dict()), len(epochs) - 1
    network.load_state_dict(best_weights)
    progress(1.0, epochs)
    return epochs


@torch.no_grad()
def mean_over(measure: Loss, rows: Rows) -> float:
    """Return the mean of a measure over all rows, in batches."""
    batches = zip(*(each.split(EVALUATION_ROWS) for each in rows), strict=True)
    return sum(float(measure(*batch)) * len(batch[0]) for batch in batches) / len(rows[0])


def _optimizer(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    method = Soap if recipe.optimizer == "soap" else torch.optim.AdamW
    return method(network.parameters(), lr=recipe.learning_rate, weight_decay=recipe.weight_decay)


def _learning_rate(recipe: Recipe, share: float) -> float:
    if recipe.schedule == "constant":
        return recipe.learning_rate
    return recipe.learning_rate * min(share / WARM_UP_SHARE, (1 + math.cos(math.pi * share)) / 2)


def _step(network: nn.Module, optimizer: torch.optim.Optimizer, loss: Tensor) -> float:
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    _finite(float(nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)))
    optimizer.step()
    return _finite(loss.item())


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise NotConvergedError(
            "Training diverged: the loss is no longer finite. Lower the learning rate.", "recipe"
        )
    return value
