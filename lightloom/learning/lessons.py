"""What a model learns. A lesson has a stage for each network, which a teacher takes it through."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from lightloom.compute.monitor import Monitor
from lightloom.jobs.contract.status import LossCurve
from lightloom.models.checkpoints import Checkpoints, Epoch, Run
from lightloom.models.recipes import Recipe, shared_between
from lightloom.models.training import Loss, Rows, fit, mean_over

CURVE_POINTS = 500


@dataclass(frozen=True)
class Teacher:
    """The rows and the recipe for one network, whose name labels its curve and its checkpoint."""

    name: str
    training: Rows
    validation: Rows
    recipe: Recipe
    seed: int
    monitor: Monitor

    def turn(self, index: int, count: int, suffix: str) -> Self:
        """Return the teacher of one of several runs, which divide the time budget."""
        return replace(
            self,
            name=self.name + suffix,
            recipe=shared_between(self.recipe, count),
            monitor=self.monitor.part(index, count),
        )

    def fit(self, network: nn.Module, loss: Loss, *, may_keep_start: bool = True) -> Run:
        monitor, shown = self.monitor, 0

        def report(share: float, epochs: Sequence[Epoch]) -> None:
            nonlocal shown
            if len(epochs) > shown:
                shown = len(epochs)
                monitor.show_losses(self.name, _curve(epochs))
            monitor.progress(share)

        checkpoints = Checkpoints(
            partial(monitor.load, self.name), partial(monitor.save, self.name)
        )
        rows = self.training, self.validation
        return fit(
            network,
            loss,
            *rows,
            self.recipe,
            seed=self.seed,
            progress=report,
            checkpoints=checkpoints,
            may_keep_start=may_keep_start,
        )


@dataclass(frozen=True)
class Stage:
    """One network to train. `recipe` gives the defaults for a number of training rows."""

    teach: Callable[[Teacher], Run]
    recipe: Callable[[int], Recipe]
    rows: int | None = None  # Of an epoch, if it does not learn from the training rows themselves.


@dataclass(frozen=True)
class Lesson:
    """`scores` takes the held-out and the training rows, and the `finishing` stages follow it.

    `facts` gives the card's fields that are known once the given training rows have been learnt.
    """

    rows: list[Tensor]
    stages: dict[str, Stage]
    scores: Callable[[Rows, Rows], dict[str, float]]
    facts: Callable[[NDArray[np.int64]], dict[str, object]]
    finishing: dict[str, Stage] = field(default_factory=dict)


def mean_scores(measures: dict[str, Loss], held_out: Rows) -> dict[str, float]:
    return {name: mean_over(measure, held_out) for name, measure in measures.items()}


def _curve(epochs: Sequence[Epoch]) -> LossCurve:
    picks = range(len(epochs) - 1, -1, -1 - len(epochs) // CURVE_POINTS)[::-1]
    return LossCurve(
        epoch=[index + 1 for index in picks],
        training=[epochs[index].training_loss for index in picks],
        validation=[epochs[index].validation_loss for index in picks],
    )
