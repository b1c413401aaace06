"""The one training loop."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from lightloom.compute.monitor import UNWATCHED, Monitor
from lightloom.models.checkpoints import Epoch, Run
from lightloom.models.recipes import Recipe
from lightloom.models.soap import Soap
from lightloom.problems.errors import NotConvergedError

WARM_UP_SHARE = 0.02
MAX_GRADIENT_NORM = 1.0
EVALUATION_ROWS = 512
CHECKPOINT_SECONDS, CHECKPOINT_TIME_SHARE, SHORT_RUN_SECONDS = 3, 0.02, 1

Rows = Sequence[Tensor]  # Tensors whose first axes count the same rows.
Loss = Callable[..., Tensor]  # Takes a batch of each tensor, and gives the mean loss.


def fit(
    network: nn.Module,
    loss: Loss,
    training: Rows,
    validation: Rows,
    recipe: Recipe,
    *,
    seed: int,
    monitor: Monitor = UNWATCHED,
    name: str = "",
    may_keep_start: bool = True,
) -> Run:
    """Train `network`, and leave it with the weights that did best on the validation rows.

    The monitor hears of each step, and can raise to cancel. `name` labels the curve and checkpoint.
    A run that resumes from its checkpoint ends with the same weights as one that never stopped.
    """
    network.eval()
    to_beat = mean_over(loss, validation) if may_keep_start else math.inf
    run = Run(network, _optimizer(network, recipe), to_beat)
    if saved := monitor.load(name):
        run.restore(saved)
        monitor.show_losses(name, run.curve())
    rows, started = len(training[0]), time.monotonic() - run.seconds
    save_at = time.monotonic() + CHECKPOINT_SECONDS

    def is_over() -> bool:
        return run.share == 1 or len(run.epochs) - run.best_epoch >= recipe.patience

    def is_worth_saving() -> bool:
        # A short run is quicker to repeat, unless a time budget would make it end differently.
        is_costly = run.seconds > SHORT_RUN_SECONDS or recipe.seconds is not None
        return time.monotonic() > save_at or (is_over() and is_costly)

    # Seeding every kind of device takes as long as a small network's epoch.
    reseed = torch.default_generator.manual_seed if training[0].is_cpu else torch.manual_seed
    while not is_over():
        reseed(hash((seed, len(run.epochs))))
        batches = torch.randperm(rows).tensor_split(math.ceil(rows / recipe.batch_size))
        network.train()
        losses = []
        for step, batch in enumerate(batches, start=1):
            run.seconds = time.monotonic() - started
            # The schedule follows the epochs or the clock, whichever is further on.
            planned, before = (len(run.epochs) + step / len(batches)) / recipe.epochs, run.share
            run.share = min(max(planned, run.seconds / (recipe.seconds or math.inf)), 1)
            run.optimizer.param_groups[0]["lr"] = _learning_rate(recipe, (before + run.share) / 2)
            losses.append(_step(run, loss(*(each[batch] for each in training))))
            monitor.progress(run.share)
            if run.share == 1:
                break
        network.eval()
        run.record(Epoch(sum(losses) / len(losses), _finite(mean_over(loss, validation))))
        monitor.show_losses(name, run.curve())
        if is_worth_saving():
            began = time.monotonic()
            monitor.save(name, run.to_bytes())
            now = time.monotonic()
            save_at = now + max(CHECKPOINT_SECONDS, (now - began) / CHECKPOINT_TIME_SHARE)
    network.load_state_dict(run.best_weights)
    monitor.progress(1.0)
    return run


@torch.no_grad()
def mean_over(measure: Loss, rows: Rows) -> float:
    """Return the mean of a measure over all rows, in batches."""
    batches = zip(*(each.split(EVALUATION_ROWS) for each in rows), strict=True)
    return sum(float(measure(*batch)) * len(batch[0]) for batch in batches) / len(rows[0])


def _optimizer(network: nn.Module, recipe: Recipe) -> Soap | torch.optim.AdamW:
    method = Soap if recipe.optimizer == "soap" else partial(torch.optim.AdamW, fused=True)
    return method(network.parameters(), lr=recipe.learning_rate, weight_decay=recipe.weight_decay)


def _learning_rate(recipe: Recipe, share: float) -> float:
    if recipe.schedule == "constant":
        return recipe.learning_rate
    return recipe.learning_rate * min(share / WARM_UP_SHARE, (1 + math.cos(math.pi * share)) / 2)


def _step(run: Run, loss: Tensor) -> float:
    run.optimizer.zero_grad()
    torch.autograd.backward(loss)
    _finite(float(nn.utils.clip_grad_norm_(run.network.parameters(), MAX_GRADIENT_NORM)))
    run.optimizer.step()
    return _finite(loss.item())


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise NotConvergedError(
            "Training diverged: the loss is no longer finite. Lower the learning rate.", "recipe"
        )
    return value
