"""The `train` and `finetune` jobs."""

from collections.abc import Sequence

from lightloom.catalog.datasets import load_samples
from lightloom.catalog.lookup import Catalog
from lightloom.catalog.models import store_model
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.requests import FinetuneJob, TrainJob
from lightloom.jobs.contract.status import Json
from lightloom.learning.drafts import draft_card
from lightloom.learning.memory import check_training
from lightloom.learning.training import Course, Training


def plan(catalog: Catalog, request: TrainJob | FinetuneJob) -> list[list[Json]]:
    card, recipes = draft_card(catalog, request), (request.recipe, *request.recipes.values())
    check_training(catalog.store, card.problem, card.architecture, card.samples, *recipes)
    return []


def run(context: Context, request: TrainJob | FinetuneJob, _: Sequence[Json]) -> Outcome:
    catalog, monitor = context.catalog, context.monitor
    card = draft_card(catalog, request)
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
