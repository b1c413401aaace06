"""Train and score the network of an array."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lightloom.arrays.surrogates import ArrayModel, PhysicsModel, ResNetModel
from lightloom.learning.trainer import Trainer
from lightloom.models.array import DARK, dipole_loss, mare, pattern_error, pattern_loss
from lightloom.models.cards import Scaling
from lightloom.models.recipes import Optimizer, Recipe, epochs_for
from lightloom.models.resnet import mixed_loss
from lightloom.models.training import Rows, mean_over
from lightloom.problems.datasets import Samples

FEWEST_STEPS, PHYSICS_EPOCHS, RESNET_EPOCHS = 600, 20, 30
ROWS_AT_ONCE = 256
MEDIAN_AMPLITUDE = 10  # In the losses' unit. Below 1, the logarithm of 1 + |F| lets go of a null.


def array_scaling(amplitudes_um: NDArray[np.float32]) -> Scaling:
    lit = amplitudes_um[amplitudes_um >= DARK * amplitudes_um.max()]
    return Scaling(spread=float(np.median(lit)) / MEDIAN_AMPLITUDE or 1)


def train_physics(
    model: PhysicsModel, training: Samples, validation: Samples, trainer: Trainer
) -> None:
    unit_um = model.card.scaling.spread

    def loss(alpha_um3: Tensor, true_um: Tensor, true_um3: Tensor | None = None) -> Tensor:
        dipoles_um3 = model.dipoles_um3(alpha_um3)
        pattern = pattern_loss(model.radiate(dipoles_um3) / unit_um, true_um / unit_um)
        return pattern if true_um3 is None else pattern + dipole_loss(dipoles_um3, true_um3)

    def rows(samples: Samples) -> Rows:
        dipoles = [] if samples.dipoles_um3 is None else [torch.from_numpy(samples.dipoles_um3)]
        return [*_rows(model, samples), *dipoles]

    recipe = _recipe("soap", 1e-2, PHYSICS_EPOCHS, len(training))
    both, blocks = (rows(training), rows(validation)), math.prod(model.problem.blocks)
    trainer.fit("field", model.network, loss, *both, recipe, positions=blocks)


def train_resnet(
    model: ResNetModel,
    training: Samples,
    validation: Samples,
    trainer: Trainer,
    *,
    is_inherited: bool,
) -> None:
    network, unit_um = model.network, model.card.scaling.spread

    def loss(layouts: Tensor, true_um: Tensor) -> Tensor:
        return mixed_loss(network(layouts), true_um / unit_um, model.architecture)

    # Start from the mean pattern, since gradients would take long to raise or move its beams.
    with torch.no_grad():
        layouts, true_um = _rows(model, training.take(slice(ROWS_AT_ONCE)))
        network.mean_logarithm.add_(((true_um / unit_um + 1e-3) / network(layouts)).log().mean(0))
    recipe = _recipe("adam", 1e-3 if is_inherited else 3e-3, RESNET_EPOCHS, len(training))
    both = _rows(model, training), _rows(model, validation)
    trainer.fit("field", network, loss, *both, recipe, positions=math.prod(model.problem.blocks))


@torch.no_grad()
def array_scores(model: ArrayModel, held_out: Samples) -> dict[str, float]:
    inputs, true_um = _rows(model, held_out)
    rows = torch.cat([model.amplitude_um(part) for part in inputs.split(ROWS_AT_ONCE)]), true_um
    return {"mare": mean_over(mare, rows), "pattern_error": mean_over(pattern_error, rows)}


def _rows(model: ArrayModel, samples: Samples) -> Rows:
    # In parts, because Mie theory needs many temporary copies.
    parts = np.array_split(samples.designs, math.ceil(len(samples) / ROWS_AT_ONCE))
    return torch.cat([model.inputs(part) for part in parts]), torch.from_numpy(samples.responses)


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
