"""What each family of models learns: its tensors, losses, default recipes and scores."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from lightloom.domain.datasets import Samples
from lightloom.domain.recipes import Recipe
from lightloom.models.array import dipole_loss, mare, pattern_error, pattern_loss
from lightloom.models.spectral import PAPER_GUARD, mixture_loss, spectrum_loss
from lightloom.models.training import Loss
from lightloom.workflows.models import ArrayModel, Model, SpectralModel

FEWEST_ARRAY_STEPS = 1500


@dataclass(frozen=True)
class Stage:
    """One network to train. `recipe` gives the defaults for a number of training rows."""

    name: str
    network: nn.Module
    loss: Loss
    recipe: Callable[[int], Recipe]


@dataclass(frozen=True)
class Lesson:
    """Each loss and each score takes a batch of all the `rows`. The first score is the headline."""

    rows: list[Tensor]
    stages: list[Stage]
    scores: dict[str, Loss]


def lesson_for(model: Model, samples: Samples, *, is_inherited: bool) -> Lesson:
    """Inherited weights get a lower learning rate, so that they are not thrown away."""
    if isinstance(model, SpectralModel):
        return _spectral_lesson(model, samples, 5e-4 if is_inherited else 1e-2)
    return _array_lesson(model, samples, 3e-3 if is_inherited else 1e-2)


def _spectral_lesson(model: SpectralModel, samples: Samples, learning_rate: float) -> Lesson:
    mixture, surrogate = model.network.mixture, model.network.surrogate

    def surrogate_loss(points: Tensor, spectra: Tensor) -> Tensor:
        return spectrum_loss(surrogate(points), spectra)

    def surrogate_mse(points: Tensor, spectra: Tensor) -> Tensor:
        return nn.functional.mse_loss(surrogate(points), spectra)

    def nll(points: Tensor, spectra: Tensor, guard: float = 0.0) -> Tensor:
        if mixture.training:
            spectra = spectra + model.architecture.input_noise * torch.randn_like(spectra)
        return mixture_loss(mixture(model.standardise(spectra)), points, guard=guard)

    def recipe(epochs: int, weight_decay: float) -> Callable[[int], Recipe]:
        return lambda rows: Recipe(
            epochs=epochs,
            batch_size=min(max(rows // 32, 32), 1024),
            learning_rate=learning_rate,
            weight_decay=weight_decay,
            patience=epochs // 2,
        )

    points = model.region.scale(samples.designs).astype(np.float32)
    return Lesson(
        rows=[torch.from_numpy(points), torch.from_numpy(samples.responses)],
        stages=[
            Stage("surrogate", surrogate, surrogate_loss, recipe(300, weight_decay=0.03)),
            Stage("mixture", mixture, nll, recipe(200, weight_decay=0.1)),
        ],
        scores={
            "surrogate_mse": surrogate_mse,
            "mixture_nll": nll,
            "mixture_nll_guarded": partial(nll, guard=PAPER_GUARD),
        },
    )


def _array_lesson(model: ArrayModel, samples: Samples, learning_rate: float) -> Lesson:
    def loss(alpha_um3: Tensor, true_um: Tensor, true_um3: Tensor | None = None) -> Tensor:
        dipoles_um3 = model.dipoles_um3(alpha_um3)
        pattern = pattern_loss(model.radiate(dipoles_um3), true_um)
        return pattern if true_um3 is None else pattern + dipole_loss(dipoles_um3, true_um3)

    def score(error: Callable[[Tensor, Tensor], Tensor]) -> Loss:
        return lambda alpha, true, *_: error(model.radiate(model.dipoles_um3(alpha)), true)

    def recipe(rows: int) -> Recipe:
        batch_size = 32 if rows > 500 else 16
        epochs = max(20, FEWEST_ARRAY_STEPS // math.ceil(rows / batch_size))
        return Recipe(
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            weight_decay=0.01,
            patience=epochs // 2,
        )

    # In parts, because Mie theory needs many temporary copies.
    parts = np.array_split(samples.designs, math.ceil(len(samples) / 256))
    alpha_um3 = torch.cat([model.polarizability_um3(part) for part in parts])
    observed = [each for each in (samples.responses, samples.dipoles_um3) if each is not None]
    return Lesson(
        rows=[alpha_um3, *map(torch.from_numpy, observed)],
        stages=[Stage("field", model.network, loss, recipe)],
        scores={"mare": score(mare), "pattern_error": score(pattern_error)},
    )
