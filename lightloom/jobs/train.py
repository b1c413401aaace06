"""The `train` and `finetune` jobs."""

from collections.abc import Sequence
from functools import partial

from lightloom.catalog.datasets import load_samples
from lightloom.catalog.lookup import Catalog
from lightloom.catalog.models import store_model
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.status import Json
from lightloom.learning.architectures import check_size, child_architecture, choose_architecture
from lightloom.learning.building import Model
from lightloom.learning.contract.jobs import FinetuneJob, TrainJob
from lightloom.learning.memory import check_training
from lightloom.learning.parents import seen_rows
from lightloom.learning.splits import split_samples
from lightloom.learning.training import parent_scores, stages, train
from lightloom.models.cards import ModelCard, substrate_warnings
from lightloom.problems.datasets import FEWEST_SAMPLES, Samples
from lightloom.problems.errors import InvalidInputError
from lightloom.storage.artifacts import new_id


def plan(catalog: Catalog, request: TrainJob | FinetuneJob) -> list[list[Json]]:
    card, recipes = _new_card(catalog, request), (request.recipe, *request.recipes.values())
    check_training(catalog.store.workers, card.problem, card.architecture, card.samples, *recipes)
    return []


def run(context: Context, request: TrainJob | FinetuneJob, _: Sequence[Json]) -> Outcome:
    catalog, monitor = context.catalog, context.monitor
    card = _new_card(catalog, request)
    samples = load_samples(catalog, request.dataset, lambda: monitor.progress(0))
    result: Json = {}
    if isinstance(request, FinetuneJob):
        model, result = _finetune(context, request, card, samples)
    else:
        model = train(
            card,
            split_samples(samples, card.dataset_seed),
            recipe=request.recipe,
            recipes=request.recipes,
            device=catalog.device,
            monitor=monitor,
        )
    artifact = store_model(catalog.store, model, context.job_id, needs=catalog.stored_ids_used)
    facts = model.card.model_dump(include={"scores", "response_scores", "warnings"})
    return Outcome({"model": card.id, **facts, **result}, [artifact])


def _finetune(
    context: Context, request: FinetuneJob, card: ModelCard, samples: Samples
) -> tuple[Model, Json]:
    """Return the model, and the scores to compare it with on the same held-out rows."""
    parent, monitor = context.catalog.model(request.model), context.monitor
    splits = split_samples(samples, card.dataset_seed, seen_rows(card, samples, parent))
    result: Json = {"parent_scores": parent_scores(card, splits, parent), "scratch_scores": None}
    # Every stage of both trainings gets the same time, so that the comparison is fair.
    own = len(stages(card, parent))
    total = own + request.compare_scratch * len(stages(card, only_to_score=True))
    run = partial(train, card, splits, recipes=request.recipes, device=context.catalog.device)
    recipe = request.recipe.with_time_share(own / total)
    model = run(parent, recipe=recipe, monitor=monitor.between(0, own / total))
    if request.compare_scratch:
        recipe = request.recipe.with_time_share(1 - own / total)
        monitor = monitor.between(own / total, 1, "scratch_")
        scratch = run(recipe=recipe, monitor=monitor, only_to_score=True)
        result["scratch_scores"] = scratch.card.scores
    return model, result


def _new_card(catalog: Catalog, request: TrainJob | FinetuneJob) -> ModelCard:
    """Return the model's card before training, or refuse the request."""
    dataset = catalog.dataset(request.dataset)
    problem, samples, parent = catalog.problem_of(dataset), dataset.samples, None
    if isinstance(request, TrainJob):
        architecture = choose_architecture(problem, samples, request.architecture, request.network)
    else:
        parent = catalog.model(request.model)
        architecture = child_architecture(
            parent, problem, samples, request.components, request.growth
        )
    for name in request.recipes.keys() - architecture.networks:
        known = " and ".join(architecture.networks)
        raise InvalidInputError(f"There is no network {name!r}. This model has {known}.", "recipes")
    check_size(samples, FEWEST_SAMPLES[problem.family])
    warnings = dataset.warnings if dataset.origin == "generated" else []
    if catalog.store.artifacts.get("dataset", dataset.id).card["format_version"] == 1:
        warnings = warnings + substrate_warnings(problem)
    return ModelCard(
        id=new_id("model"),
        problem=problem,
        architecture=architecture,
        seed=request.seed,
        parent=parent.card.id if parent else None,
        dataset=dataset.id,
        dataset_seed=dataset.seed,
        samples=samples,
        warnings=warnings,
    )
