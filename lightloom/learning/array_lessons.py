"""What the networks of an array learn."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lightloom.arrays.surrogates import ArrayModel, PhysicsModel, ResNetModel
from lightloom.arrays.typicality import typical_ranges
from lightloom.learning.lessons import Lesson, Stage, Teacher, mean_scores
from lightloom.models.array import DARK, dipole_loss, mare, pattern_error, pattern_loss
from lightloom.models.cards import Scaling
from lightloom.models.checkpoints import Run
from lightloom.models.recipes import Optimizer, Recipe, epochs_for
from lightloom.models.resnet import mixed_loss
from lightloom.models.training import Loss
from lightloom.problems.datasets import Samples

FEWEST_STEPS, PHYSICS_EPOCHS, RESNET_EPOCHS = 600, 20, 30
CENTRING_ROWS = 256
MEDIAN_AMPLITUDE = 10  # In the losses' unit. Below 1, the logarithm of 1 + |F| lets go of a null.


def array_scaling(amplitudes_um: NDArray[np.float32]) -> Scaling:
    lit = amplitudes_um[amplitudes_um >= DARK * amplitudes_um.max()]
    return Scaling(spread=float(np.median(lit)) / MEDIAN_AMPLITUDE or 1)


def array_lesson(model: ArrayModel, samples: Samples, *, is_inherited: bool) -> Lesson:
    def score(error: Callable[[Tensor, Tensor], Tensor]) -> Loss:
        return lambda inputs, true_um, *_: error(model.amplitude_um(inputs), true_um)

    # In parts, because Mie theory needs many temporary copies.
    parts = np.array_split(samples.designs, math.ceil(len(samples) / 256))
    rows = [torch.cat([model.inputs(part) for part in parts]), torch.from_numpy(samples.responses)]
    match model:
        case PhysicsModel():
            rows += [torch.from_numpy(each) for each in [samples.dipoles_um3] if each is not None]
            recipe = partial(_recipe, "soap", 1e-2, PHYSICS_EPOCHS)
            stage = Stage(partial(_teach_physics, model), recipe)
        case ResNetModel():
            recipe = partial(_recipe, "adam", 1e-3 if is_inherited else 3e-3, RESNET_EPOCHS)
            stage = Stage(partial(_teach_resnet, model), recipe)
    measures = {"mare": score(mare), "pattern_error": score(pattern_error)}
    return Lesson(
        rows,
        stages={"field": stage},
        scores=lambda held_out, _: mean_scores(measures, held_out),
        facts=lambda known: {
            "typical_layouts": typical_ranges(model.scale(samples.designs[known]))
        },
    )


def _teach_physics(model: PhysicsModel, teacher: Teacher) -> Run:
    unit_um = model.card.scaling.spread

    def loss(alpha_um3: Tensor, true_um: Tensor, true_um3: Tensor | None = None) -> Tensor:
        dipoles_um3 = model.dipoles_um3(alpha_um3)
        pattern = pattern_loss(model.radiate(dipoles_um3) / unit_um, true_um / unit_um)
        return pattern if true_um3 is None else pattern + dipole_loss(dipoles_um3, true_um3)

    return teacher.fit(model.network, loss)


def _teach_resnet(model: ResNetModel, teacher: Teacher) -> Run:
    network, unit_um = model.network, model.card.scaling.spread

    def loss(layouts: Tensor, true_um: Tensor) -> Tensor:
        return mixed_loss(network(layouts), true_um / unit_um, model.architecture)

    # Start from the mean pattern, since gradients would take long to raise or move its beams.
    with torch.no_grad():
        layouts, true_um = (each[:CENTRING_ROWS] for each in teacher.training)
        network.mean_logarithm.add_(((true_um / unit_um + 1e-3) / network(layouts)).log().mean(0))
    return teacher.fit(network, loss)


def _recipe(optimizer: Optimizer, learning_rate: float, epochs: int, rows: int) -> Recipe:
    batch_size = 32 if rows > 2000 else 16
    epochs = max(epochs, epochs_for(FEWEST_STEPS, rows, batch_size))
    return Recipe(
        epochs=epochs,
        batch_size=batch_size,
        optimizer=optimizer,
        learning_rate=learning_rate,
        weight_decay=0.01,
        patience=epochs // 2,
    )
