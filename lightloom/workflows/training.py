"""Train a model on samples, and score it on rows that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from lightloom.domain.cards import ModelCard, Scaling
from lightloom.domain.datasets import Dataset, Samples
from lightloom.domain.errors import InvalidInputError
from lightloom.domain.jobs import LossCurve
from lightloom.domain.problems import Problem
from lightloom.domain.recipes import Architecture, Recipe, RecipeChanges
from lightloom.models.checkpoints import Checkpoints, Epoch
from lightloom.models.training import Rows, fit, mean_over
from lightloom.search.typicality import typical_ranges
from lightloom.workflows.lessons import Lesson, Stage, lesson_for
from lightloom.workflows.models import ArrayModel, Model, build_model
from lightloom.workflows.monitor import Monitor

FEWEST_SAMPLES = 20
HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 2000
CURVE_POINTS = 500


@dataclass(frozen=True)
class Course:
    """Changes to the default recipes, for all networks and then for each, and where to train."""

    common: RecipeChanges = field(default_factory=RecipeChanges)
    each: Mapping[str, RecipeChanges] = field(default_factory=dict)
    device: str = "cpu"

    def shared_between(self, runs: int) -> Self:
        """Return the course of one of several runs, which divide the common time budget."""
        seconds = self.common.seconds and self.common.seconds / runs
        return replace(self, common=self.common.model_copy(update={"seconds": seconds}))

    def recipe(self, name: str, default: Recipe) -> Recipe:
        return self.each.get(name, RecipeChanges()).apply(self.common.apply(default))


def draft_card(
    model_id: str, problem: Problem, architecture: Architecture, dataset: Dataset, seed: int
) -> ModelCard:
    """Return what is known of a model before it is trained."""
    if dataset.samples < FEWEST_SAMPLES:
        raise InvalidInputError(
            f"It has {dataset.samples} samples. Training needs at least {FEWEST_SAMPLES}.",
            "dataset",
        )
    return ModelCard(
        id=model_id,
        problem=problem,
        architecture=architecture,
        recipes={},
        seed=seed,
        dataset=dataset.id,
        dataset_seed=dataset.seed,
        samples=dataset.samples,
    )


def check_parent(parent: Model, problem: Problem) -> None:
    """Refuse a model whose weights do not fit a problem."""
    if parent.problem.shape != problem.shape:
        raise InvalidInputError(
            f"It maps {parent.problem.shape}, but the dataset maps {problem.shape}. "
            "Choose a model of that shape, or `train` a new one.",
            "model",
        )


def train(
    card: ModelCard, samples: Samples, course: Course, monitor: Monitor, parent: Model | None = None
) -> Model:
    """Return the model that a draft card describes, trained from a parent or from scratch."""
    splits = _split(card)
    responses = samples.responses[splits[-1]]
    scaling = Scaling(mean=responses.mean(), spread=responses.std() or 1)
    torch.manual_seed(card.seed)
    if parent:
        model = _inherit(card, parent)
    else:
        is_spectral = card.problem.family == "spectral"
        model = build_model(card.model_copy(update={"scaling": scaling}) if is_spectral else card)
    model.network.to(course.device)
    lesson = lesson_for(model, samples, is_inherited=parent is not None)
    test, validation, training = (_take(lesson, rows, course.device) for rows in splits)

    course, recipes = course.shared_between(len(lesson.stages)), {}
    for index, stage in enumerate(lesson.stages):
        recipes[stage.name] = recipe = course.recipe(stage.name, stage.recipe(len(splits[-1])))
        part = monitor.part(index, len(lesson.stages))
        _fit(stage, training, validation, recipe, card.seed, part)

    facts: dict[str, object] = {"recipes": recipes, "scores": _scores(lesson, test)}
    if isinstance(model, ArrayModel):
        facts["typical_layouts"] = typical_ranges(model.scale(samples.designs[splits[-1]]))
    return build_model(model.card.model_copy(update=facts), model.network.state_dict())


def score(card: ModelCard, samples: Samples, parent: Model) -> dict[str, float]:
    """Return the scores of a parent's own weights on the held-out rows of a card's dataset."""
    lesson = lesson_for(_inherit(card, parent), samples.take(_split(card)[0]), is_inherited=True)
    return _scores(lesson, lesson.rows)


def _split(card: ModelCard) -> list[NDArray[np.int64]]:
    """Return the held-out, validation and training rows. All models of a dataset share them."""
    order = np.random.default_rng(card.dataset_seed).permutation(card.samples)
    held_out = min(round(HELD_OUT_SHARE * card.samples), MOST_HELD_OUT)
    return np.split(order, [held_out, 2 * held_out])


def _inherit(card: ModelCard, parent: Model) -> Model:
    card = card.model_copy(update={"scaling": parent.card.scaling})
    return build_model(card, parent.network.state_dict())


def _take(lesson: Lesson, rows: NDArray[np.int64], device: str) -> Rows:
    return [each[rows].to(device) for each in lesson.rows]


def _scores(lesson: Lesson, rows: Rows) -> dict[str, float]:
    return {name: mean_over(measure, rows) for name, measure in lesson.scores.items()}


def _fit(
    stage: Stage, training: Rows, validation: Rows, recipe: Recipe, seed: int, monitor: Monitor
) -> None:
    shown = 0

    def report(share: float, epochs: Sequence[Epoch]) -> None:
        nonlocal shown
        if len(epochs) > shown:
            shown = len(epochs)
            monitor.show_losses(stage.name, _curve(epochs))
        monitor.progress(share)

    checkpoints = Checkpoints(partial(monitor.load, stage.name), partial(monitor.save, stage.name))
    fit(
        stage.network,
        stage.loss,
        training,
        validation,
        recipe,
        seed=seed,
        progress=report,
        checkpoints=checkpoints,
    )


def _curve(epochs: Sequence[Epoch]) -> LossCurve:
    picks = range(len(epochs) - 1, -1, -1 - len(epochs) // CURVE_POINTS)[::-1]
    return LossCurve(
        epoch=[index + 1 for index in picks],
        training=[epochs[index].training_loss for index in picks],
        validation=[epochs[index].validation_loss for index in picks],
    )
