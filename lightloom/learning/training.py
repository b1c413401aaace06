"""Train a model on samples, and score it on rows that it never saw."""

import math
from collections.abc import Mapping

import torch

from lightloom.arrays.surrogates import ArrayModel, PhysicsModel, ResNetModel
from lightloom.compute.monitor import UNWATCHED, Monitor
from lightloom.learning.array_training import (
    array_scaling,
    array_scores,
    train_physics,
    train_resnet,
)
from lightloom.learning.building import Model, build_model
from lightloom.learning.channels import measure_scalings
from lightloom.learning.ensemble_training import ensemble_sketches, train_ensemble
from lightloom.learning.parents import can_inherit, guessed_values, inherit, parent_samples
from lightloom.learning.scores import Scores, prediction_scores, spectral_scores
from lightloom.learning.spectral_model import SpectralModel
from lightloom.learning.spectral_training import sketch_rows, train_surrogate_and_mixture
from lightloom.learning.splits import Splits
from lightloom.learning.trainer import Trainer
from lightloom.models.cards import ModelCard
from lightloom.models.recipes import RecipeChanges
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError

FLATTERED = (
    "The parent may have learnt from some of the held-out rows, so the scores can flatter it and "
    "this model. Compare on a dataset with a new seed or other runs."
)
NO_BETTER = "It does no better than copying the nearest run. It needs more runs or training."


def stages(
    card: ModelCard, parent: Model | None = None, *, only_to_score: bool = False
) -> list[str]:
    """Return the names of a training's stages. An ensemble is scored before the last few."""
    names = card.architecture.networks
    if only_to_score and "ensemble" in names:
        names = names[: names.index("ensemble") + 1]
    is_copying = parent is not None and not can_inherit(parent, card.problem)
    return [name for name in names if name != "parent" or is_copying]


def train(
    card: ModelCard,
    splits: Splits,
    parent: Model | None = None,
    *,
    recipe: RecipeChanges | None = None,
    recipes: Mapping[str, RecipeChanges] | None = None,
    device: str = "cpu",
    monitor: Monitor = UNWATCHED,
    only_to_score: bool = False,
) -> Model:
    """Return the model that a card describes, trained from a parent or from scratch.

    `recipe` changes the settings of every stage, and `recipes` those of some by name.
    """
    names, common = stages(card, parent, only_to_score=only_to_score), recipe or RecipeChanges()
    trainer = Trainer(names, common, recipes or {}, card.seed, device, monitor)
    model = _starting_model(card, splits, parent)
    training, validation = splits.training, splits.validation
    is_inherited = parent is not None and "parent" not in names
    facts: dict[str, object] = {}

    match model:
        case PhysicsModel():
            train_physics(model, training, validation, trainer)
        case ResNetModel():
            train_resnet(model, training, validation, trainer, is_inherited=is_inherited)
        case SpectralModel(has_ensemble=False):
            rows = sketch_rows(model, training), sketch_rows(model, validation)
            train_surrogate_and_mixture(model, *rows, trainer, is_inherited=is_inherited)
        case SpectralModel():
            # A parent whose weights do not fit still has spectra to learn.
            if isinstance(parent, SpectralModel) and not is_inherited:
                train_ensemble(model, "parent", *parent_samples(parent, model), trainer)
            train_ensemble(model, "ensemble", training, validation, trainer)
    scores = _scores(model, splits)

    if isinstance(model, SpectralModel):
        if "ensemble_on_all" in names:  # With so few rows, none can be spared for good.
            train_ensemble(model, "ensemble_on_all", splits.samples, splits.samples, trainer)
            rows = ensemble_sketches(model, trainer)
            train_surrogate_and_mixture(model, *rows, trainer, is_inherited=False)
        components = {"components": model.network.mixture.count}
        facts["architecture"] = model.architecture.model_copy(update=components)

    warnings = card.warnings + [FLATTERED] * splits.is_held_out_seen + trainer.warnings()
    baseline = scores.overall.get("nearest_neighbour_mae", math.inf)
    if scores.overall.get("surrogate_mae", 0) > baseline and not trainer.cut_short:
        warnings.append(NO_BETTER)
    facts |= {
        "recipes": trainer.recipes,
        "scores": scores.overall,
        "response_scores": scores.by_response,
        "held_out_values": splits.held_out_values,
        "warnings": warnings,
    }
    return build_model(model.card.model_copy(update=facts), model.network.state_dict())


def parent_scores(card: ModelCard, splits: Splits, parent: Model) -> dict[str, float]:
    """Return the scores that a parent has on the held-out rows, before it is fine-tuned."""
    model = _starting_model(card, splits, parent)
    if (
        isinstance(model, SpectralModel)
        and isinstance(parent, SpectralModel)
        and not can_inherit(parent, card.problem)
    ):
        guesses = guessed_values(parent, model, splits.held_out.designs)
        return prediction_scores(model, guesses, splits.held_out, splits.training).overall
    return _scores(model, splits).overall


def scaled_card(card: ModelCard, training: Samples) -> ModelCard:
    if card.problem.family == "array":
        return card.model_copy(update={"scaling": array_scaling(training.responses)})
    return card.with_scalings(measure_scalings(card.problem.observed, training.responses))


def _starting_model(card: ModelCard, splits: Splits, parent: Model | None) -> Model:
    """Return the card's model, with a parent's weights if they fit."""
    card = scaled_card(card, splits.training)
    torch.manual_seed(card.seed)
    is_inherited = parent is not None and can_inherit(parent, card.problem)
    model = inherit(card, parent) if parent and is_inherited else build_model(card)
    if isinstance(model, SpectralModel) and model.has_ensemble:
        model.network.register_buffer("runs", torch.from_numpy(splits.samples.designs.copy()))
    return model


def _scores(model: Model, splits: Splits) -> Scores:
    if isinstance(model, ArrayModel):
        scores = Scores(array_scores(model, splits.held_out), {})
    else:
        scores = spectral_scores(model, splits.held_out, splits.training)
    if not all(map(math.isfinite, scores.overall.values())):
        raise InvalidInputError(
            "The held-out error is not finite. Remove rows that are all 0.", "dataset"
        )
    return scores
