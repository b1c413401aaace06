"""What the stages of one training share. A stage trains one network, and its name labels it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch
from torch import nn

from lightloom.compute.cores import core_count
from lightloom.compute.monitor import Monitor
from lightloom.models.checkpoints import Run
from lightloom.models.recipes import Recipe, RecipeChanges
from lightloom.models.training import Loss, Rows, fit

ENOUGH_STEPS = 1 / 3  # Of a stage's usual number. A budget that buys fewer is reported.
PRODUCTS_PER_THREAD = 40_000_000


@dataclass
class Trainer:
    """Runs the training loop with a user's changes to the recipes, and notes how each stage went.

    `stages` names all that will run, in order. They get equal shares of `common.seconds`.
    `cut_short` has the steps that were taken and the usual ones, where time ran out early.
    """

    stages: Sequence[str]
    common: RecipeChanges
    own: Mapping[str, RecipeChanges]
    seed: int
    device: str
    monitor: Monitor
    recipes: dict[str, Recipe] = field(default_factory=dict)
    unimproved: list[str] = field(default_factory=list)
    cut_short: dict[str, tuple[int, int]] = field(default_factory=dict)

    def fit(
        self,
        stage: str,
        network: nn.Module,
        loss: Loss,
        training: Rows,
        validation: Rows,
        default: Recipe,
        *,
        turn: tuple[int, int] = (0, 1),
        suffix: str = "",
        may_keep_start: bool = True,
        positions: int = 1,
    ) -> Run:
        """Train a network on the device, and bring it back to the CPU.

        A stage of several runs gives each its `turn`, as an index and a count, and a `suffix`.
        A convolution uses each weight at many `positions` of a row.
        """
        rows, (index, count) = len(training[0]), turn
        own = self.own.get(stage, RecipeChanges()).model_dump(exclude_none=True)
        changes = self.common.with_time_share(1 / len(self.stages)).model_copy(update=own)
        self.recipes[stage] = changes.apply(default, rows)
        recipe = changes.with_time_share(1 / count).apply(default, rows)
        weights = sum(each.numel() for each in network.parameters())
        with _threads_for(weights * positions * min(recipe.batch_size, rows)):
            run = fit(
                network.to(self.device),
                loss,
                [each.to(self.device) for each in training],
                [each.to(self.device) for each in validation],
                recipe,
                seed=self.seed,
                monitor=self.monitor.part(self.stages.index(stage), len(self.stages)).part(*turn),
                name=stage + suffix,
                may_keep_start=may_keep_start,
            )
        network.cpu()
        usual = min(default.steps(rows), recipe.steps(rows))
        if recipe.seconds and run.seconds >= recipe.seconds and run.steps < ENOUGH_STEPS * usual:
            self.cut_short[stage] = run.steps, usual
        elif not run.best_epoch and index == count - 1:
            self.unimproved.append(stage)
        return run

    def warnings(self) -> list[str]:
        warnings = [
            f"No epoch improved the {stage} network, so it keeps its starting weights. "
            "It needs more data, or a lower learning rate."
            for stage in self.unimproved
            if stage != "ensemble_on_all"  # It then keeps the weights that were scored.
        ]
        if self.cut_short:
            bought = ", ".join(
                f"{stage} {steps:,} of {usual:,}"
                for stage, (steps, usual) in self.cut_short.items()
            )
            warnings.append(
                f"The time budget bought few of the usual training steps ({bought}), so the model "
                "is worse than the data allows. Give more `seconds`, or leave that out."
            )
        return warnings


@contextmanager
def _threads_for(products: int) -> Iterator[None]:
    """Use no more threads than a step with so many products keeps busy.

    After each operation all wait for the slowest, which on a busy machine may be off its core.
    """
    most, before = core_count(), torch.get_num_threads()
    torch.set_num_threads(min(max(products // PRODUCTS_PER_THREAD, 1), most))
    try:
        yield
    finally:
        torch.set_num_threads(before)
