"""One variant of the mixture paper's experiment, and what is measured on it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from lightloom.compute.cores import on_one_core
from lightloom.compute.monitor import Monitor
from lightloom.learning.scores import mixture_nll
from lightloom.learning.spectral_model import SpectralModel
from lightloom.learning.spectral_training import sketch_rows, train_autoencoder, train_mixtures
from lightloom.learning.splits import Splits, split_rows
from lightloom.learning.trainer import Trainer
from lightloom.learning.training import scaled_card
from lightloom.models.cards import ModelCard
from lightloom.models.recipes import Recipe, SpectralArchitecture
from lightloom.models.spectral import PAPER_GUARD
from lightloom.models.training import mean_over
from lightloom.periodic.solver import solver_for
from lightloom.problems.datasets import Samples
from lightloom.problems.problems import SpectralProblem
from lightloom.studies.contract.components import (
    Component,
    ComponentStudyJob,
    Densities,
    Losses,
    Sweep,
    Variant,
)

# The paper gives the optimiser, its rate and the epochs. The batch and the patience are ours.
PAPER_RECIPE = Recipe(
    epochs=1000,
    batch_size=256,
    optimizer="adam",
    learning_rate=1e-3,
    schedule="constant",
    patience=10,
)
HEAVIEST, SIMULATED_TARGETS = 4, 100
DENSITY_POINTS = 200


def example_row(samples: int, split_seed: int) -> int:
    """Return the row that the pictures show: the first of the test rows."""
    return int(split_rows(samples, split_seed)[0][0])


def variant_architecture(request: ComponentStudyJob, variant: Variant) -> SpectralArchitecture:
    growth = variant.removeprefix("AE").lstrip("+")
    return SpectralArchitecture.model_validate(
        {
            "components": request.components,
            "autoencoder": variant.startswith("AE"),
            "growth": growth if growth.startswith("TL") else None,
            "loss": request.loss,
            "dropout": request.dropout,
            "input_noise": 0.0,
        }
    )


def run_variant(
    request: ComponentStudyJob,
    samples: Samples,
    split_seed: int,
    variant: Variant,
    seed: int,
    monitor: Monitor,
    device: str,
) -> Sweep:
    splits = Splits(samples, split_rows(len(samples), split_seed))
    architecture = variant_architecture(request, variant)
    card = ModelCard(
        id=variant,
        problem=samples.problem,
        architecture=architecture,
        seed=seed,
        dataset="",
        dataset_seed=split_seed,
        samples=len(samples),
    )
    torch.manual_seed(seed)
    model = SpectralModel.of(scaled_card(card, splits.training))
    model.network.eval()
    test, validation, training = (
        sketch_rows(model, each) for each in (splits.held_out, splits.validation, splits.training)
    )

    # The paper's patience holds however many epochs are asked for.
    changes = request.recipe.model_copy(
        update={"patience": request.recipe.patience or PAPER_RECIPE.patience}
    )
    stages = [*["autoencoder"] * architecture.autoencoder, "mixture"]
    labelled = monitor.part(0, 1, f"{variant}, seed {seed}: ")
    trainer, seconds = Trainer(stages, changes, {}, seed, device, labelled), 0.0
    if architecture.autoencoder:
        seconds += train_autoencoder(model, training, validation, trainer, PAPER_RECIPE).seconds
    # Further seeds are only there to compare the largest K, which needs no others from scratch.
    is_swept = architecture.growth or seed == request.seed
    counts = range(1 if is_swept else request.components, request.components + 1)
    losses, paper_loss = [], partial(mixture_nll, model, guard=PAPER_GUARD)
    for run in train_mixtures(model, counts, training, validation, trainer, PAPER_RECIPE):
        seconds += run.seconds
        losses.append(
            Losses(
                components=model.network.mixture.count,
                training=mean_over(paper_loss, training),
                validation=mean_over(paper_loss, validation),
                test=mean_over(paper_loss, test),
                epochs=len(run.epochs),
            )
        )
    return _measure(model, splits.held_out.take(slice(SIMULATED_TARGETS)), variant, seconds, losses)


@on_one_core()
def _measure(
    model: SpectralModel, test: Samples, variant: Variant, seconds: float, losses: list[Losses]
) -> Sweep:
    """Simulate the heaviest means again, which shows what the likelihood does not."""
    region, targets = model.region, test.responses.astype(np.float64)
    pi, mu, sigma = model.components(targets)
    spectra: list[list[float]] = []
    summaries: list[tuple[float, float] | None] = [None, None]
    if model.problem.simulator:
        designs = region.unscale(mu[:, :HEAVIEST])
        forward = solver_for(model.problem).on(model.axis)
        solved = forward(designs.reshape(-1, designs.shape[-1])).reshape(*designs.shape[:2], -1)
        # A design that cannot exist counts as giving 0.
        solved = np.nan_to_num(solved)
        mse = np.square(model.responses[0].residual(solved, targets)).mean(-1)
        spectra = solved[0].tolist()
        summaries = [
            (float(each.mean()), float(np.median(each))) for each in (mse[:, 0], mse.min(1))
        ]
    example = [
        Component(
            pi=pi[0, k],
            mu=region.physical(mu[0, k]).tolist(),
            sigma=(sigma[0, k] * region.half_width).tolist(),
            spectrum=spectra[k] if k < len(spectra) else None,
        )
        for k in range(pi.shape[1])
    ]
    return Sweep(
        variant=variant,
        seed=model.card.seed,
        seconds=seconds,
        losses=losses,
        heaviest_mse=summaries[0],
        best_of_four_mse=summaries[1],
        example=example,
    )


def densities(problem: SpectralProblem, mixture: Sequence[Component]) -> dict[str, Densities]:
    """Return each parameter's marginal densities over its range."""
    pi = np.array([[component.pi] for component in mixture])
    result = {}
    for index, parameter in enumerate(problem.parameters):
        mu, sigma = np.array(
            [[[each.mu[index]], [each.sigma[index]]] for each in mixture]
        ).swapaxes(0, 1)
        # Points around each heavy peak as well, since a peak can be narrower than the even steps.
        peaks = (mu + sigma * np.linspace(-4, 4, 33))[:HEAVIEST].clip(parameter.low, parameter.high)
        values = np.union1d(np.linspace(parameter.low, parameter.high, DENSITY_POINTS), peaks)
        each = pi * np.exp(-(((values - mu) / sigma) ** 2) / 2) / (sigma * np.sqrt(2 * np.pi))
        result[parameter.name] = Densities(
            values=values.tolist(), components=each[:HEAVIEST].tolist(), total=each.sum(0).tolist()
        )
    return result
