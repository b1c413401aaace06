"""Train a model on samples, and score it on rows that it never saw."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import torch

from lightloom.arrays.surrogates import ArrayModel
from lightloom.compute.monitor import Monitor
from lightloom.design.matching import Forward
from lightloom.learning.array_lessons import array_lesson, array_scaling
from lightloom.learning.building import Model, build_model
from lightloom.learning.ensemble_lessons import ensemble_lesson
from lightloom.learning.lessons import Teacher
from lightloom.learning.parents import adapted, can_inherit, inherit, seen_rows
from lightloom.learning.spectral_lessons import (
    spectral_lesson,
    spectral_scaling,
    spectrum_scores,
)
from lightloom.learning.spectral_model import SpectralModel
from lightloom.learning.splits import Splits, split_samples
from lightloom.models.cards import ModelCard
from lightloom.models.recipes import Recipe, RecipeChanges, shared_between
from lightloom.models.training import Rows
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError

FLATTERED = (
    "The parent may have learnt from some of the held-out rows, so the scores can flatter it and "
    "this model. Compare on a dataset with a new seed or other runs."
)


@dataclass(frozen=True)
class Course:
    """Changes to the default recipes, for all networks and then for each, and where to train."""

    common: RecipeChanges = field(default_factory=RecipeChanges)
    each: Mapping[str, RecipeChanges] = field(default_factory=dict)
    device: str = "cpu"

    def shared_between(self, runs: int) -> Self:
        """Return the course of one of several runs, which divide the common time budget."""
        return replace(self, common=shared_between(self.common, runs))

    def recipe(self, name: str, default: Recipe, rows: int) -> Recipe:
        own = self.each.get(name, RecipeChanges()).model_dump(exclude_none=True)
        changes = self.common.model_copy(update=own)
        recipe = changes.apply(default, rows)
        if (changes.epochs or changes.steps) and not changes.patience:  # It follows the epochs.
            return recipe.model_copy(update={"patience": max(recipe.epochs // 2, 5)})
        return recipe


class Training:
    """The model that a draft card describes, from a parent or from scratch."""

    def __init__(
        self,
        card: ModelCard,
        samples: Samples,
        parent: Model | None = None,
        splits: Splits | None = None,
    ) -> None:
        is_seen = seen_rows(card, samples, parent) if parent else None
        held: dict[str, list[float]] = {}
        if splits is None:
            splits, held = split_samples(samples, card.dataset_seed, is_seen)
        self._warnings = [FLATTERED] * bool(is_seen is not None and is_seen[splits[0]].any())
        scale = spectral_scaling if card.problem.family == "spectral" else array_scaling
        facts = {"scaling": scale(samples.responses[splits[-1]]), "held_out_values": held}
        card, self.splits = card.model_copy(update=facts), splits
        self._guess: Forward | None = None
        torch.manual_seed(card.seed)
        is_inherited = parent is not None and can_inherit(parent, card.problem)
        model = inherit(card, parent) if parent and is_inherited else build_model(card)
        self._model = model
        if isinstance(model, ArrayModel):
            self._lesson = array_lesson(model, samples, is_inherited=is_inherited)
        elif model.ensemble is None:
            self._lesson = spectral_lesson(model, samples, is_inherited=is_inherited)
        else:
            if isinstance(parent, SpectralModel) and not is_inherited:
                self._guess = adapted(parent, model.problem, card.scaling)
            self._lesson = ensemble_lesson(model, samples, self._guess)

    def starting_scores(self) -> dict[str, float]:
        """Return the scores of a parent on the held-out rows. Ask before `run`."""
        held_out, _, training = self._rows("cpu")
        if self._guess is None:
            return _finite(self._lesson.scores(held_out, training))
        guesses = torch.from_numpy(self._guess(held_out[0].double().numpy()))
        return spectrum_scores(guesses, held_out, training)

    def run(self, course: Course, monitor: Monitor, *, only_to_score: bool = False) -> Model:
        model, lesson = self._model, self._lesson
        model.network.to(course.device)
        held_out, validation, training = self._rows(course.device)
        stages = lesson.stages | ({} if only_to_score else lesson.finishing)
        course = course.shared_between(len(stages))
        recipes, warnings, scores = {}, [*self._warnings], {}
        for index, (name, stage) in enumerate(stages.items()):
            rows = stage.rows or len(training[0])
            recipes[name] = course.recipe(name, stage.recipe(rows), rows)
            part = monitor.part(index, len(stages))
            teacher = Teacher(name, training, validation, recipes[name], model.card.seed, part)
            if not stage.teach(teacher).best_epoch:
                warnings.append(
                    f"No epoch improved the {name} network, so it keeps its starting weights. "
                    "It needs more data or time, or a lower learning rate."
                )
            if index == len(lesson.stages) - 1:
                scores = _finite(lesson.scores(held_out, training))
        if scores.get("surrogate_mae", 0) > scores.get("nearest_neighbour_mae", math.inf):
            warnings.append(
                "It does no better than copying the nearest run. It needs more runs or training."
            )
        facts = {"recipes": recipes, "scores": scores, "warnings": warnings}
        card = model.card.model_copy(update=lesson.facts(self.splits[-1]) | facts)
        return build_model(card, model.network.state_dict())

    def _rows(self, device: str) -> list[Rows]:
        return [[each[rows].to(device) for each in self._lesson.rows] for rows in self.splits]


def _finite(scores: dict[str, float]) -> dict[str, float]:
    if not all(map(math.isfinite, scores.values())):
        raise InvalidInputError(
            "The held-out error is not finite. Remove rows that are all 0.", "dataset"
        )
    return scores
