"""The `train` and `finetune` jobs."""

from collections.abc import Sequence

from lightloom.domain.cards import ModelCard
from lightloom.domain.errors import InvalidInputError
from lightloom.domain.job_requests import FinetuneJob, TrainJob
from lightloom.domain.jobs import Json
from lightloom.domain.recipes import Architecture, SpectralArchitecture
from lightloom.storage.artifacts import new_id
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.datasets import load_samples
from lightloom.workflows.jobs.context import Context, Outcome
from lightloom.workflows.learning.drafts import (
    MEMBERS,
    can_inherit,
    check_parent,
    choose_architecture,
    draft_card,
)
from lightloom.workflows.learning.training import Course, Training
from lightloom.workflows.model_files import store_model


def plan(catalog: Catalog, request: TrainJob | FinetuneJob) -> list[list[Json]]:
    _draft(catalog, request)
    return []


def run(context: Context, request: TrainJob | FinetuneJob, _: Sequence[Json]) -> Outcome:
    catalog, monitor = context.catalog, context.monitor
    card = _draft(catalog, request)
    samples = load_samples(catalog, request.dataset, lambda: monitor.progress(0))
    course = Course(request.recipe, request.recipes, catalog.device)
    result: Json = {}
    if isinstance(request, TrainJob):
        model = Training(card, samples).run(course, monitor)
    else:
        parent, runs = catalog.model(request.model), 2 if request.compare_scratch else 1
        course, training = course.shared_between(runs), Training(card, samples, parent)
        result = {"parent_scores": training.starting_scores(), "scratch_scores": None}
        model = training.run(course, monitor.part(0, runs))
        if request.compare_scratch:
            part = monitor.part(1, runs, "scratch_")
            scratch = Training(card, samples, splits=training.splits).run(
                course, part, only_to_score=True
            )
            result["scratch_scores"] = scratch.card.scores
    artifact = store_model(catalog.store, model, context.job_id, needs=catalog.stored_ids_used)
    result["warnings"] = model.card.warnings
    return Outcome({"model": card.id, "scores": model.card.scores, **result}, [artifact])


def _draft(catalog: Catalog, request: TrainJob | FinetuneJob) -> ModelCard:
    """Return the new model's card before training, or refuse the request."""
    dataset = catalog.dataset(request.dataset)
    problem = catalog.problem_of(dataset)
    if isinstance(request, TrainJob):
        architecture = choose_architecture(
            problem, dataset.samples, request.architecture, request.network
        )
        parent_id = None
    else:
        parent = catalog.model(request.model)
        check_parent(parent, problem)
        architecture, parent_id = _grown(parent.card.architecture, request), parent.card.id
        if not can_inherit(parent, problem):
            changes = {"members": MEMBERS} | request.model_dump(
                include={"components"}, exclude_none=True
            )
            architecture = choose_architecture(problem, dataset.samples, None, changes)
    for name in request.recipes.keys() - architecture.networks:
        known = " and ".join(architecture.networks)
        raise InvalidInputError(f"There is no network {name!r}. This model has {known}.", "recipes")
    card = draft_card(new_id("model"), problem, architecture, dataset, request.seed)
    return card.model_copy(update={"parent": parent_id})


def _grown(architecture: Architecture, request: FinetuneJob) -> Architecture:
    """Return the parent's architecture, with the K that the request asks for."""
    if not isinstance(architecture, SpectralArchitecture):
        if request.components:
            raise InvalidInputError("An array's model has no mixture. Remove it.", "components")
        return architecture
    components = request.components or architecture.components
    if components < architecture.components:
        raise InvalidInputError(
            f"A model can only grow, and this has {architecture.components}.", "components"
        )
    growth = request.growth if components > architecture.components else None
    return architecture.model_copy(
        update={"components": components, "growth": growth, "choose_components": False}
    )
