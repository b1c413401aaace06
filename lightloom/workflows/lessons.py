"""What a model learns: its tensors, its networks' losses and default recipes, and its scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from lightloom.domain.recipes import Recipe
from lightloom.models.checkpoints import Run
from lightloom.models.training import Loss
from lightloom.workflows.teaching import Teacher


@dataclass(frozen=True)
class Stage:
    """One network to train. `recipe` gives the defaults for a number of training rows."""

    teach: Callable[[Teacher], Run]
    recipe: Callable[[int], Recipe]


@dataclass(frozen=True)
class Lesson:
    """Each loss and each score takes a batch of all the `rows`.

    `facts` gives the card's fields that are known once the given training rows have been learnt.
    """

    rows: list[Tensor]
    stages: dict[str, Stage]
    scores: dict[str, Loss]
    facts: Callable[[NDArray[np.int64]], dict[str, object]]
