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
from lightloom.models.checkpoints import Run
from lightloom.models.spectral import PAPER_GUARD, mixture_loss, spectrum_loss
from lightloom.models.training import Loss
from lightloom.workflows.mixtures import component_counts, teach_autoencoder, teach_mixture
from lightloom.workflows.models import ArrayModel, Model, SpectralModel
from lightloom.workflows.teaching import Teacher

FEWEST_ARRAY_STEPS = 1500


@dataclass(frozen=True)
class Stage:
    """One network to train. `recipe` gives the defaults for a number of training rows."""

    teach: Callable[[Teacher], Run]
    recipe: Callable[[int], Recipe]


@dataclass(frozen=True)
class Lesson:
    """Each loss and each score takes a batch of all the `rows`."""

    rows: list[Tensor]
    stages: dict[str, Stage]
    scores: dict[str, Loss]


def lesson_for(model: Model, samples: Samples, *, is_inherited: bool) -> Lesson:
    """Inherited weights get a lower learning rate, so that they are not thrown away."""
    if isinstance(model, SpectralModel):
        return _spectral_lesson(model, samples, is_inherited=is_inherited)
    return _array_lesson(model, samples, 3e-3 if is_inherited else 1e-2)


def spectral_rows(model: SpectralModel, samples: Samples) -> list[Tensor]:
    points = model.region.scale(samples.designs).astype(np.float32)
    return [torch.from_numpy(points), torch.from_numpy(samples.responses)]


def mixture_nll(
    model: SpectralModel, points: Tensor, spectra: Tensor, guard: float = 0.0
) -> Tensor:
    return mixture_loss(model.network.mixture(model.features(spectra)), points, guard=guard)


def _spectral_lesson(model: SpectralModel, samples: Samples, *, is_inherited: bool) -> Lesson:
    surrogate, architecture = model.network.surrogate, model.architecture
    counts = component_counts(architecture, model.network.mixture.count if is_inherited else None)

    def surrogate_loss(points: Tensor, spectra: Tensor) -> Tensor:
        return spectrum_loss(surrogate(points), spectra)

    def surrogate_mse(points: Tensor, spectra: Tensor) -> Tensor:
        return nn.functional.mse_loss(surrogate(points), spectra)

    def recipe(epochs: int, weight_decay: float, rate: float = 1e-2) -> Callable[[int], Recipe]:
        return lambda rows: Recipe(
            epochs=epochs,
            batch_size=min(max(rows // 32, 32), 1024),
            learning_rate=rate / 20 if is_inherited else rate,
            weight_decay=weight_decay,
            patience=epochs // 2,
        )

    # Growth carries its weights along, so its runs share the epochs of one.
    epochs = max(200 // len(counts), 20) if architecture.growth else 200
    stages = {
        "surrogate": Stage(
            lambda teacher: teacher.fit(surrogate, surrogate_loss), recipe(300, 0.03)
        ),
        "autoencoder": Stage(partial(teach_autoencoder, model), recipe(60, 0.01, rate=3e-3)),
        "mixture": Stage(partial(teach_mixture, model, counts), recipe(epochs, 0.1)),
    }
    return Lesson(
        rows=spectral_rows(model, samples),
        stages={name: stages[name] for name in architecture.networks},
        scores={
            "surrogate_mse": surrogate_mse,
            "mixture_nll": partial(mixture_nll, model),
            "mixture_nll_guarded": partial(mixture_nll, model, guard=PAPER_GUARD),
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
        stages={"field": Stage(lambda teacher: teacher.fit(model.network, loss), recipe)},
        scores={"mare": score(mare), "pattern_error": score(pattern_error)},
    )
