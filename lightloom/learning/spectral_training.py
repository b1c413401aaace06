"""Train the surrogate and the mixture network of a spectral problem.

Their rows are two tensors: points, (row, parameter), and sketches, (row, sketch).
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from lightloom.learning.spectral_model import SpectralModel
from lightloom.learning.trainer import Trainer
from lightloom.models.checkpoints import Run
from lightloom.models.recipes import Recipe
from lightloom.models.spectral import PAPER_GUARD, MixtureNetwork, mixture_loss, spectrum_loss
from lightloom.models.training import Rows
from lightloom.problems.datasets import Samples

# Each network's epochs on a dataset and on an ensemble's spectra, its rate, and its weight decay.
DEFAULTS = {
    "surrogate": (300, 40, 1e-2, 0.03),
    "autoencoder": (60, 10, 3e-3, 0.01),
    "mixture": (200, 15, 1e-2, 0.1),
}
INHERITED_RATE_SHARE = 1 / 20  # So that a parent's weights are not thrown away.
ROWS_AT_ONCE = 4096


def sketch_rows(model: SpectralModel, samples: Samples) -> Rows:
    parts = range(0, len(samples), ROWS_AT_ONCE)
    sketches = [model.sketches(samples.responses[at : at + ROWS_AT_ONCE]) for at in parts]
    return model.points(samples.designs), torch.cat(sketches)


def train_surrogate_and_mixture(
    model: SpectralModel, training: Rows, validation: Rows, trainer: Trainer, *, is_inherited: bool
) -> None:
    architecture, surrogate = model.architecture, model.network.surrogate
    counts = _component_counts(model, is_inherited=is_inherited)

    def recipe(name: str) -> Recipe:
        epochs, sketch_epochs, rate, weight_decay = DEFAULTS[name]
        if model.has_ensemble:
            epochs = sketch_epochs
        elif name == "mixture" and architecture.growth:  # Its runs carry their weights along.
            epochs = max(epochs // len(counts), 20)
        return Recipe(
            epochs=epochs,
            batch_size=min(max(len(training[0]) // 32, 32), 1024),
            learning_rate=rate * INHERITED_RATE_SHARE if is_inherited else rate,
            weight_decay=weight_decay,
            patience=epochs if model.has_ensemble else epochs // 2,
        )

    def loss(points: Tensor, sketches: Tensor) -> Tensor:
        return spectrum_loss(surrogate(points), sketches)

    trainer.fit("surrogate", surrogate, loss, training, validation, recipe("surrogate"))
    if architecture.autoencoder:
        train_autoencoder(model, training, validation, trainer, recipe("autoencoder"))
    runs = train_mixtures(model, counts, training, validation, trainer, recipe("mixture"))
    kept = next(runs)
    for run in runs:
        if run.best_loss < kept.best_loss or not architecture.choose_components:
            kept = run
    model.network.register_module("mixture", kept.network)


def train_autoencoder(
    model: SpectralModel, training: Rows, validation: Rows, trainer: Trainer, recipe: Recipe
) -> Run:
    """It learns to give back a clean spectrum for a noisy one."""
    autoencoder, noise = model.network.autoencoder, _input_noise(model, trainer.device)

    def loss(clean: Tensor) -> Tensor:
        noisy = clean + autoencoder.training * noise * torch.randn_like(clean)
        return mse_loss(autoencoder(noisy), clean)

    training, validation = ([model.standardise(rows[1])] for rows in (training, validation))
    return trainer.fit("autoencoder", autoencoder, loss, training, validation, recipe)


def train_mixtures(
    model: SpectralModel,
    counts: Sequence[int],
    training: Rows,
    validation: Rows,
    trainer: Trainer,
    recipe: Recipe,
) -> Iterator[Run]:
    """Yield the run for each K, with its trained network in the model.

    Each starts from scratch, or by growth from the one before.
    """
    architecture, networks = model.architecture, model.network
    guard = PAPER_GUARD if architecture.loss == "paper" else 0.0
    # An autoencoder has already learnt to remove noise.
    is_noisy = architecture.input_noise and not architecture.autoencoder
    noise = _input_noise(model, trainer.device)
    with torch.no_grad():
        training, validation = ([x, model.features(y)] for x, y in (training, validation))

    def loss(points: Tensor, features: Tensor) -> Tensor:
        if is_noisy and networks.mixture.training:
            features = features + noise * torch.randn_like(features)
        return mixture_loss(networks.mixture(features), points, guard=guard)

    for index, count in enumerate(counts):
        torch.manual_seed(hash((trainer.seed, count)))
        is_grown = count > networks.mixture.count and architecture.growth is not None
        if is_grown:
            networks.mixture = networks.mixture.grown(training[1], architecture.growth)
        elif count != networks.mixture.count:
            sized = architecture.model_copy(update={"components": count})
            networks.mixture = MixtureNetwork(sized, training[1].shape[1], training[0].shape[1])
        yield trainer.fit(
            "mixture",
            networks.mixture,
            loss,
            training,
            validation,
            recipe,
            turn=(index, len(counts)),
            suffix=f"_{count}" if len(counts) > 1 else "",
            may_keep_start=not is_grown,  # It has just been given equal Π, which must not be kept.
        )


def _component_counts(model: SpectralModel, *, is_inherited: bool) -> range:
    """Return each K to train. Inherited weights go on from their own."""
    architecture, last = model.architecture, model.architecture.components
    if is_inherited:
        return range(min(model.network.mixture.count + 1, last), last + 1)
    return range(1 if architecture.growth or architecture.choose_components else last, last + 1)


def _input_noise(model: SpectralModel, device: str) -> Tensor:
    """Return the noise's standard deviation in each entry of a standardised sketch."""
    return model.architecture.input_noise / model.sketch_scaling[1].to(device)
