"""Train a model on samples, and score it on rows that it never saw."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from lightloom.domain.cards import ModelCard, Scaling
from lightloom.domain.datasets import Samples
from lightloom.domain.recipes import Architecture, ArrayArchitecture, SpectralArchitecture
from lightloom.models.training import Epoch, fit, mean_over
from lightloom.search.typicality import typical_ranges
from lightloom.workflows.batches import Progress, ignore_progress
from lightloom.workflows.lessons import lesson_for
from lightloom.workflows.models import ArrayModel, Model, build_model

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 2000


def train(
    samples: Samples,
    model_id: str,
    *,
    seed: int,
    device: str = "cpu",
    progress: Progress = ignore_progress,
) -> Model:
    """Return a new model, with the default architecture and recipes for the number of samples."""
    order = np.random.default_rng(seed).permutation(len(samples))
    held_out = min(round(HELD_OUT_SHARE * len(samples)), MOST_HELD_OUT)
    splits = np.split(order, [held_out, 2 * held_out])
    is_spectral = samples.problem.family == "spectral"
    architecture: Architecture = SpectralArchitecture() if is_spectral else ArrayArchitecture()
    responses = samples.responses[splits[2]]
    card = ModelCard(
        id=model_id,
        problem=samples.problem,
        architecture=architecture,
        scaling=Scaling(mean=responses.mean(), spread=responses.std())
        if is_spectral
        else Scaling(),
        recipes={},
        seed=seed,
        samples=len(samples),
    )
    torch.manual_seed(seed)
    model = build_model(card)
    model.network.to(device)
    lesson = lesson_for(model, samples)
    test, validation, training = (
        [each[rows].to(device) for each in lesson.rows] for rows in splits
    )

    def report(index: int, share: float, epochs: Sequence[Epoch]) -> None:
        progress((index + share) / len(lesson.stages))

    recipes = {stage.name: stage.recipe(len(splits[2])) for stage in lesson.stages}
    for index, stage in enumerate(lesson.stages):
        fit(
            stage.network,
            stage.loss,
            training,
            validation,
            recipes[stage.name],
            seed=seed,
            progress=partial(report, index),
        )
    facts: dict[str, object] = {
        "recipes": recipes,
        "scores": {name: mean_over(score, test) for name, score in lesson.scores.items()},
    }
    if isinstance(model, ArrayModel):
        facts["typical_layouts"] = typical_ranges(model.scale(samples.designs[splits[2]]))
    return build_model(card.model_copy(update=facts), model.network.state_dict())
