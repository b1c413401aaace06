"""What a model learns: its tensors, its networks' losses and default recipes, and its scores."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from lightloom.domain.recipes import Recipe
from lightloom.models.checkpoints import Run
from lightloom.models.training import Loss, Rows, mean_over
from lightloom.workflows.learning.teaching import Teacher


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
