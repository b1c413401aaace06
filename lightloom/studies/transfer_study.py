"""The `transfer-study` job: the transfer-learning paper's experiment.

Its waves simulate the samples, train a base model if there is none, try the grid of recipes if
there is a choice, and repeat the best recipe. Each run is a part of its own.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import cast

import numpy as np
import safetensors.torch
import torch

from lightloom.arrays.surrogates import ArrayModel, check_array_fit
from lightloom.catalog.lookup import Catalog
from lightloom.catalog.models import store_model
from lightloom.exporting.figures.studies import figure_links
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.status import Json, LossCurve
from lightloom.jobs.shards import job_seed, read_samples, shard_parts, simulate_shard
from lightloom.learning.architectures import choose_architecture
from lightloom.learning.building import Model, build_model
from lightloom.learning.memory import check_training
from lightloom.learning.splits import Splits, split_samples
from lightloom.learning.training import train
from lightloom.models.array import mare
from lightloom.models.cards import ModelCard
from lightloom.models.recipes import Architecture
from lightloom.problems.builtin import SPHERES_SI
from lightloom.problems.errors import InvalidInputError, NotConvergedError, located
from lightloom.storage.artifacts import Artifact, new_id
from lightloom.studies.contract.transfer import SCHEMES, TransferStudy, TransferStudyJob
from lightloom.studies.transfer_gains import summarise_task


def plan(catalog: Catalog, request: TransferStudyJob) -> list[list[Json]]:
    base_id, base_problem = _base_id(request), SPHERES_SI
    if base_id:
        _, base_problem = catalog.array_source(base_id, None)
        architecture = catalog.model(base_id).card.architecture
        if request.architecture not in (None, architecture.name):
            raise InvalidInputError(f"{base_id} is {architecture.name}. Remove it.", "architecture")
    else:
        architecture = _new_architecture(request)
    rows = dict.fromkeys(request.problems, request.test_samples + max(request.sizes))
    for index, name in enumerate(request.problems):
        with located("problems", index):
            problem = catalog.solvable_array(name)
            check_array_fit(architecture, base_problem, problem)
            if not base_id and problem == SPHERES_SI:
                raise InvalidInputError("The base learns from this problem. Choose another.")
    rows |= {} if base_id else {SPHERES_SI.id: request.base_samples}
    for name, count in rows.items():
        problem, tested = catalog.solvable_array(name), request.test_samples
        check_training(
            catalog.store.workers, problem, architecture, count, request.recipe, tested=tested
        )
    # The largest runs come first, so that the workers end together.
    cases = [
        {"size": size, "problem": problem, "scheme": scheme}
        for size, problem, scheme in product(sorted(request.sizes)[::-1], request.problems, SCHEMES)
    ]
    waves: list[list[Json]] = [
        [
            part
            for name, count in rows.items()
            for part in shard_parts(catalog.problem(name), count)
        ],
        [] if base_id else [{"base": new_id("model")}],
        [case | {"trial": each} for case in cases for each in request.grid if request.grid[1:]],
        [case | {"repeat": repeat} for case in cases for repeat in range(request.repeats)],
    ]
    return [wave for wave in waves if wave]


def run_part(
    context: Context, request: TransferStudyJob, part: Json, earlier: Sequence[Json]
) -> Json:
    if "shard_of" in part:
        problem = context.catalog.problem(part["shard_of"])
        # The base gets other layouts than the tasks, on which it will be tested.
        seed = job_seed(context, request.seed) ^ (problem.id not in request.problems)
        return simulate_shard(context, problem, part, seed)
    if "base" in part:
        return _train_base(context, request, part["base"], earlier)
    if "trial" not in part:
        return part | _run(context, request, part, _best_recipe(request, part, earlier), earlier)
    try:
        return part | _run(context, request, part, part["trial"], earlier)
    except NotConvergedError:  # The grid is meant to reach rates that are too high.
        return part | {"validation_loss": None}


def run(context: Context, request: TransferStudyJob, earlier: Sequence[Json]) -> Outcome:
    base, tasks = _base(context, request, earlier), {}
    weights = base.network.state_dict()
    for name in request.problems:
        problem = context.catalog.problem(name)
        test = read_samples(context, problem, earlier, request.test_samples)
        card = base.card.model_copy(update={"problem": problem})
        unchanged = cast(ArrayModel, build_model(card, weights))
        guesses = [
            unchanged.predict(part) for part in np.array_split(test.designs, len(test) // 256 + 1)
        ]
        base_mare = mare(
            torch.from_numpy(np.concatenate(guesses)), torch.from_numpy(test.responses)
        )
        runs = [each for each in earlier if "repeat" in each and each["problem"] == name]
        tasks[name] = summarise_task(request, float(base_mare), runs)
    study = TransferStudy(
        model=base.card.id,
        base_problem=base.problem.id,
        architecture=base.card.architecture.name,
        seed=job_seed(context, request.seed),
        target_mare=request.target_mare,
        table_size=request.table_size,
        tasks=tasks,
    )
    made = [
        Artifact(each["id"], "model", each["card"], each["files"])
        for each in earlier
        if "card" in each
    ]
    links = figure_links(context.job_id, request.kind, study)
    return Outcome(study.model_dump(mode="json") | {"figures": links}, made)


def _base_id(request: TransferStudyJob) -> str | None:
    """Return the base model, unless the study has to train one."""
    is_shipped = request.architecture != "resnet" and not request.network
    return request.model or (SPHERES_SI.id if is_shipped else None)


def _new_architecture(request: TransferStudyJob) -> Architecture:
    return choose_architecture(
        SPHERES_SI, request.base_samples, request.architecture, request.network
    )


def _base(context: Context, request: TransferStudyJob, earlier: Sequence[Json]) -> Model:
    if base_id := _base_id(request):
        return context.catalog.model(base_id)
    trained = next(each for each in earlier if "card" in each)
    weights = safetensors.torch.load(context.catalog.store.files.read(trained["files"][0]))
    return build_model(ModelCard(**trained["card"]), weights)


def _train_base(
    context: Context, request: TransferStudyJob, model_id: str, earlier: Sequence[Json]
) -> Json:
    samples = read_samples(context, SPHERES_SI, earlier, request.base_samples)
    seed = job_seed(context, request.seed) ^ 1
    card = ModelCard(
        id=model_id,
        problem=SPHERES_SI,
        architecture=_new_architecture(request),
        seed=seed,
        dataset=context.job_id,
        dataset_seed=seed,
        samples=len(samples),
    )
    splits, monitor = split_samples(samples, seed), context.monitor.part(0, 1, "base_")
    model = train(
        card, splits, recipe=request.recipe, device=context.catalog.device, monitor=monitor
    )
    stored = store_model(context.catalog.store, model, context.job_id)
    return {"id": stored.id, "card": stored.card, "files": stored.files}


def _best_recipe(request: TransferStudyJob, case: Json, earlier: Sequence[Json]) -> Json:
    keys = ("size", "problem", "scheme")
    trials = [e for e in earlier if "trial" in e and all(e[key] == case[key] for key in keys)]
    if not trials:
        return request.grid[0]
    if not (finished := [each for each in trials if each["validation_loss"] is not None]):
        raise NotConvergedError("Every rate diverged. Add a lower one.", "learning_rates")
    return dict(min(finished, key=lambda each: each["validation_loss"])["trial"])


def _run(
    context: Context, request: TransferStudyJob, part: Json, changes: Json, earlier: Sequence[Json]
) -> Json:
    """Train once. Both schemes get the same rows, and every size has the same test rows."""
    base, problem = _base(context, request, earlier), context.catalog.problem(part["problem"])
    tested, size = request.test_samples, part["size"]
    samples = read_samples(context, problem, earlier, tested + size)
    splits = Splits(samples, np.split(np.arange(len(samples)), [tested, tested + round(size / 10)]))
    seed = job_seed(context, request.seed)
    card = ModelCard(
        id="run",
        problem=problem,
        architecture=base.card.architecture,
        # A trial's seed is not a repeat's, so that choosing it does not flatter the repeat.
        seed=hash((seed, part.get("repeat", -1))),
        dataset=context.job_id,
        dataset_seed=seed,
        samples=size,
    )
    curves: dict[str, LossCurve] = {}
    monitor = replace(context.monitor, show_losses=curves.__setitem__)  # Too many to show.
    changed, device = request.recipe.model_copy(update=changes), context.catalog.device
    parent = base if part["scheme"] == "transfer" else None
    trained = train(card, splits, parent, recipe=changed, device=device, monitor=monitor).card
    (recipe,), (curve,) = trained.recipes.values(), curves.values()
    if "trial" in part:
        return {"validation_loss": min(curve.validation)}
    is_shown = part["repeat"] == 0 and size == max(request.sizes)
    return {
        "mare": trained.scores["mare"],
        "learning_rate": recipe.learning_rate,
        "weight_decay": recipe.weight_decay,
        "losses": curve.model_dump() if is_shown else None,
    }
