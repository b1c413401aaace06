"""Train a model on samples, and score it on rows that it never saw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from lightloom.domain.cards import ModelCard, Scaling
from lightloom.domain.datasets import Dataset, Samples
from lightloom.domain.errors import InvalidInputError, located
from lightloom.domain.problems import ArrayProblem, Problem
from lightloom.domain.recipes import (
    Architecture,
    ArchitectureName,
    Recipe,
    RecipeChanges,
    architecture_for,
)
from lightloom.models.training import Rows, mean_over
from lightloom.workflows.array_lessons import array_lesson, array_scaling
from lightloom.workflows.array_models import (
    ArrayModel,
    check_architecture,
    check_array_fit,
    suits_physics,
)
from lightloom.workflows.lessons import Lesson
from lightloom.workflows.models import Model, build_model
from lightloom.workflows.monitor import Monitor
from lightloom.workflows.spectral_lessons import spectral_lesson
from lightloom.workflows.teaching import Teacher

FEWEST_SAMPLES = 20
HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 2000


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

    def recipe(self, name: str, default: Recipe, rows: int) -> Recipe:
        own = self.each.get(name, RecipeChanges()).model_dump(exclude_none=True)
        changes = self.common.model_copy(update=own)
        recipe = changes.apply(default, rows)
        if (changes.epochs or changes.steps) and not changes.patience:  # It follows the epochs.
            return recipe.model_copy(update={"patience": max(recipe.epochs // 2, 5)})
        return recipe


def choose_architecture(
    problem: Problem, name: ArchitectureName | None, changes: Mapping[str, Any]
) -> Architecture:
    """Return the named architecture, or the one that suits a problem, with some changes."""
    if name and (name == "mixture") != (problem.family == "spectral"):
        raise InvalidInputError(f"It does not suit the {problem.family} family.", "architecture")
    with located("network"):
        if not isinstance(problem, ArrayProblem):
            return architecture_for("mixture", changes)
        default: ArchitectureName = "physics" if suits_physics(problem) else "resnet"
        architecture = architecture_for(name or default, changes)
    check_architecture(problem, architecture)
    return architecture


def check_size(samples: int) -> None:
    if samples < FEWEST_SAMPLES:
        raise InvalidInputError(
            f"It has {samples} samples. Training needs at least {FEWEST_SAMPLES}.", "dataset"
        )


def draft_card(
    model_id: str, problem: Problem, architecture: Architecture, dataset: Dataset, seed: int
) -> ModelCard:
    """Return what is known of a model before it is trained."""
    check_size(dataset.samples)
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
    if parent.problem.family != problem.family:
        raise InvalidInputError(
            f"It is of the {parent.problem.family} family, and the dataset of the "
            f"{problem.family} family. Choose another model, or `train` a new one.",
            "model",
        )
    if isinstance(parent, ArrayModel) and isinstance(problem, ArrayProblem):
        check_array_fit(parent.card.architecture, parent.problem, problem)


def train(
    card: ModelCard,
    samples: Samples,
    course: Course,
    monitor: Monitor,
    parent: Model | None = None,
    splits: Sequence[NDArray[np.int64]] | None = None,
) -> Model:
    """Return the model that a draft card describes, trained from a parent or from scratch."""
    splits = splits or split_rows(card.samples, card.dataset_seed)
    torch.manual_seed(card.seed)
    scale = scaling_of if card.problem.family == "spectral" else array_scaling
    card = card.model_copy(update={"scaling": scale(samples.responses[splits[-1]])})
    model = _inherit(card, parent) if parent else build_model(card)
    model.network.to(course.device)
    lesson = _lesson(model, samples, is_inherited=parent is not None)
    test, validation, training = (_take(lesson, each, course.device) for each in splits)

    course, recipes, warnings = course.shared_between(len(lesson.stages)), {}, []
    rows = len(splits[-1])
    for index, (name, stage) in enumerate(lesson.stages.items()):
        recipes[name] = course.recipe(name, stage.recipe(rows), rows)
        part = monitor.part(index, len(lesson.stages))
        if not stage.teach(
            Teacher(name, training, validation, recipes[name], card.seed, part)
        ).best_epoch:
            warnings.append(
                f"No epoch improved the {name} network, so it keeps its starting weights. "
                "It needs more data or time, or a lower learning rate."
            )

    facts = lesson.facts(splits[-1])
    facts |= {"recipes": recipes, "scores": _scores(lesson, test), "warnings": warnings}
    return build_model(model.card.model_copy(update=facts), model.network.state_dict())


def score(card: ModelCard, held_out: Samples, parent: Model) -> dict[str, float]:
    """Return the scores of a parent's own weights on rows of a card's problem."""
    card = card.model_copy(update={"scaling": parent.card.scaling})
    lesson = _lesson(_inherit(card, parent), held_out, is_inherited=True)
    return _scores(lesson, lesson.rows)


def split_rows(samples: int, dataset_seed: int) -> list[NDArray[np.int64]]:
    """Return the held-out, validation and training rows. All models of a dataset share them."""
    order = np.random.default_rng(dataset_seed).permutation(samples)
    held_out = min(round(HELD_OUT_SHARE * samples), MOST_HELD_OUT)
    return np.split(order, [held_out, 2 * held_out])


def scaling_of(spectra: NDArray[np.float32]) -> Scaling:
    return Scaling(mean=float(spectra.mean()), spread=float(spectra.std()) or 1)


def _inherit(card: ModelCard, parent: Model) -> Model:
    """Return the card's model with a copy of the parent's networks, which may have a smaller K."""
    if card.problem.family == "spectral":  # The mixture has learnt to read spectra on this scale.
        card = card.model_copy(update={"scaling": parent.card.scaling})
    model = build_model(card)
    for name, network in build_model(parent.card).network.named_children():
        model.network.register_module(name, network)
    model.network.load_state_dict(parent.network.state_dict())
    return model


def _lesson(model: Model, samples: Samples, *, is_inherited: bool) -> Lesson:
    if isinstance(model, ArrayModel):
        return array_lesson(model, samples, is_inherited=is_inherited)
    return spectral_lesson(model, samples, is_inherited=is_inherited)


def _take(lesson: Lesson, rows: NDArray[np.int64], device: str) -> Rows:
    return [each[rows].to(device) for each in lesson.rows]


def _scores(lesson: Lesson, rows: Rows) -> dict[str, float]:
    scores = {name: mean_over(measure, rows) for name, measure in lesson.scores.items()}
    if not all(map(math.isfinite, scores.values())):
        raise InvalidInputError(
            "The held-out error is not finite. Remove rows that are all 0.", "dataset"
        )
    return scores
