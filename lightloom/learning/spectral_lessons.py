"""What the networks of a spectral problem learn."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lightloom.design.region import Region
from lightloom.learning.lessons import Lesson, Stage, mean_scores
from lightloom.learning.mixtures import component_counts, teach_autoencoder, teach_mixture
from lightloom.learning.spectral_model import SpectralModel
from lightloom.models.cards import Scaling
from lightloom.models.recipes import Recipe
from lightloom.models.spectral import PAPER_GUARD, mixture_loss, spectrum_loss
from lightloom.models.training import Loss, Rows
from lightloom.problems.datasets import Samples


def spectral_scaling(spectra: NDArray[np.float32]) -> Scaling:
    values = spectra[:: 1 + len(spectra) // 10_000].astype(np.float64)  # Squares of m² underflow.
    return Scaling(mean=float(values.mean()), spread=float(values.std()) or 1)


def spectral_rows(model: SpectralModel, samples: Samples) -> list[Tensor]:
    points = Region(model.problem.parameters).scale(samples.designs).astype(np.float32)
    return [torch.from_numpy(points), torch.from_numpy(samples.responses)]


def mixture_nll(
    model: SpectralModel, points: Tensor, spectra: Tensor, guard: float = 0.0
) -> Tensor:
    return mixture_loss(model.network.mixture(model.features(spectra)), points, guard=guard)


def spectrum_scores(predicted: Tensor, held_out: Rows, training: Rows) -> dict[str, float]:
    """Score spectra beside the baseline of copying the nearest training design's."""
    nearest: list[int] = []
    for points in held_out[0].split(64):  # Kept as tensors, they would stop the heap being reused.
        nearest += torch.cdist(points, training[0]).argmin(1).tolist()
    guesses = {"surrogate": predicted, "nearest_neighbour": training[1][nearest]}
    return {
        f"{name}_{kind}": float((guess.double() - held_out[1]).abs().pow(power).mean())
        for name, guess in guesses.items()
        for kind, power in (("mae", 1), ("mse", 2))
    }


def spectral_lesson(model: SpectralModel, samples: Samples, *, is_inherited: bool) -> Lesson:
    """Inherited weights get a lower learning rate, so that they are not thrown away."""
    surrogate, architecture = model.network.surrogate, model.architecture
    counts = component_counts(architecture, model.network.mixture.count if is_inherited else None)

    def surrogate_loss(points: Tensor, spectra: Tensor) -> Tensor:
        return spectrum_loss(model.sketches(points) / model.span, spectra / model.span)

    @torch.no_grad()
    def scores(held_out: Rows, training: Rows) -> dict[str, float]:
        likelihoods: dict[str, Loss] = {
            "mixture_nll": partial(mixture_nll, model),
            "mixture_nll_guarded": partial(mixture_nll, model, guard=PAPER_GUARD),
        }
        errors = spectrum_scores(model.sketches(held_out[0]), held_out, training)
        return errors | mean_scores(likelihoods, held_out)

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
        stages={name: stages[name] for name in architecture.networks if name in stages},
        scores=scores,
        facts=lambda _: {
            "architecture": architecture.model_copy(
                update={"components": model.network.mixture.count}
            )
        },
    )
