"""Train mixture networks with one number of components after another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from lightloom.learning.lessons import Teacher
from lightloom.learning.spectral_model import SpectralModel
from lightloom.models.checkpoints import Run
from lightloom.models.recipes import SpectralArchitecture
from lightloom.models.spectral import PAPER_GUARD, MixtureNetwork, mixture_loss


def component_counts(architecture: SpectralArchitecture, inherited: int | None = None) -> range:
    """Return each K to train, given the K of any weights that training starts from."""
    last = architecture.components
    if inherited is not None:
        return range(min(inherited + 1, last), last + 1)
    is_swept = architecture.growth or architecture.choose_components
    return range(1 if is_swept else last, last + 1)


def teach_autoencoder(model: SpectralModel, teacher: Teacher) -> Run:
    autoencoder = model.network.autoencoder

    def loss(_: Tensor, spectra: Tensor) -> Tensor:
        noise = autoencoder.training * model.architecture.input_noise * model.span
        noisy = spectra + noise * torch.randn_like(spectra)
        return torch.nn.functional.mse_loss(
            autoencoder(model.standardise(noisy)), model.standardise(spectra)
        )

    return teacher.fit(autoencoder, loss)


def sweep_components(
    model: SpectralModel, counts: Sequence[int], teacher: Teacher
) -> Iterator[Run]:
    """Yield each K's run, with its trained network in the model.

    Each starts from scratch, or by growth from the one before.
    """
    architecture, networks = model.architecture, model.network
    guard = PAPER_GUARD if architecture.loss == "paper" else 0.0
    # The features are worked out once. An autoencoder has already learnt to remove noise.
    noise = (
        0
        if architecture.autoencoder
        else architecture.input_noise * model.span / model.card.scaling.spread
    )
    with torch.no_grad():
        training, validation = (
            [rows[0], model.features(rows[1])] for rows in (teacher.training, teacher.validation)
        )
    teacher = replace(teacher, training=training, validation=validation)

    def loss(points: Tensor, features: Tensor) -> Tensor:
        if noise and networks.mixture.training:
            features = features + noise * torch.randn_like(features)
        return mixture_loss(networks.mixture(features), points, guard=guard)

    for index, count in enumerate(counts):
        torch.manual_seed(hash((teacher.seed, count)))
        is_grown = count > networks.mixture.count and architecture.growth is not None
        if is_grown:
            networks.mixture = networks.mixture.grown(training[1], architecture.growth)
        elif count != networks.mixture.count:
            sized = architecture.model_copy(update={"components": count})
            networks.mixture = MixtureNetwork(sized, training[1].shape[1], training[0].shape[1])
        suffix = f"_{count}" if len(counts) > 1 else ""
        # A network that has just grown has equal Π, which must not be what is kept.
        turn = teacher.turn(index, len(counts), suffix)
        yield turn.fit(networks.mixture.to(training[0].device), loss, may_keep_start=not is_grown)


def teach_mixture(model: SpectralModel, counts: Sequence[int], teacher: Teacher) -> Run:
    """Leave the model with the last K, or with that of the lowest validation loss."""
    runs = sweep_components(model, counts, teacher)
    kept = next(runs)
    for run in runs:
        if run.best_loss < kept.best_loss or not model.architecture.choose_components:
            kept = run
    model.network.register_module("mixture", kept.network)
    return kept
