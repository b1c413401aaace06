"""One variant of the mixture paper's experiment, and what is measured on it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from lightloom.compute.cores import on_one_core
from lightloom.compute.monitor import Monitor
from lightloom.jobs.contract.requests import ComponentStudyJob
from lightloom.learning.lessons import Teacher
from lightloom.learning.mixtures import sweep_components, teach_autoencoder
from lightloom.learning.spectral_lessons import (
    mixture_nll,
    spectral_rows,
    spectral_scaling,
)
from lightloom.learning.spectral_model import SpectralModel
from lightloom.learning.splits import split_rows
from lightloom.models.cards import ModelCard
from lightloom.models.recipes import Recipe, SpectralArchitecture, shared_between
from lightloom.models.spectral import PAPER_GUARD
from lightloom.models.training import mean_over
from lightloom.periodic.simulators import simulator_for
from lightloom.problems.datasets import Samples
from lightloom.problems.problems import SpectralProblem
from lightloom.studies.contract.components import Component, Densities, Losses, Sweep, Variant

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
    splits = split_rows(len(samples), split_seed)
    architecture = variant_architecture(request, variant)
    card = ModelCard(
        id=variant,
        problem=samples.problem,
        architecture=architecture,
        scaling=spectral_scaling(samples.responses[splits[-1]]),
        seed=seed,
        dataset="",
        dataset_seed=split_seed,
        samples=len(samples),
    )
    torch.manual_seed(seed)
    model = SpectralModel.of(card)
    model.network.to(device).eval()
    test, validation, training = (
        [each[rows].to(device) for each in spectral_rows(model, samples)] for rows in splits
    )

    label, recipe = f"{variant}, seed {seed}: ", request.recipe.apply(PAPER_RECIPE, len(splits[-1]))
    recipe = shared_between(recipe, 2 if architecture.autoencoder else 1)
    teacher = partial(Teacher, training=training, validation=validation, recipe=recipe, seed=seed)
    seconds = 0.0
    if architecture.autoencoder:
        seconds += teach_autoencoder(
            model, teacher("autoencoder", monitor=monitor.part(0, 1000, label))
        ).seconds
    # Further seeds are only there to compare the largest K, which needs no others from scratch.
    is_swept = architecture.growth or seed == request.seed
    counts = range(1 if is_swept else request.components, request.components + 1)
    losses, paper_loss = [], partial(mixture_nll, model, guard=PAPER_GUARD)
    for run in sweep_components(
        model, counts, teacher("mixture", monitor=monitor.part(0, 1, label))
    ):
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
    model.network.cpu()
    return _measure(model, samples.take(splits[0][:SIMULATED_TARGETS]), variant, seconds, losses)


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
        solved = simulator_for(model.problem)(designs.reshape(-1, designs.shape[-1])).reshape(
            *designs.shape[:2], -1
        )
        mse, spectra = np.square(solved - targets[:, None]).mean(-1), solved[0].tolist()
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
