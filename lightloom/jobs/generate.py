"""The `generate` job. Each part simulates one shard, and the last task registers them all."""

import math
from collections.abc import Sequence

import numpy as np

from lightloom.arrays.solving import MAX_ROUTE_COST, check_cost
from lightloom.catalog.datasets import dataset_artifact
from lightloom.catalog.lookup import Catalog
from lightloom.design.spectra import unconverged_warnings
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.status import Json
from lightloom.jobs.shards import job_seed, shard_parts, simulate_shard
from lightloom.learning.contract.jobs import GenerateJob
from lightloom.problems.datasets import MAX_ARRAY_SAMPLES, Dataset
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import ArrayProblem, Problem
from lightloom.storage.artifacts import new_id

MAX_SOBOL_SIZES = 21_201


def plan(catalog: Catalog, request: GenerateJob) -> list[list[Json]]:
    problem = _problem(catalog, request)
    if problem.family == "array" and request.samples > MAX_ARRAY_SAMPLES:
        raise InvalidInputError(f"Ask for at most {MAX_ARRAY_SAMPLES:,} of an array.", "samples")
    return [shard_parts(problem.id, request.samples)]


def run_part(context: Context, request: GenerateJob, part: Json, _: Sequence[Json]) -> Json:
    problem = _problem(context.catalog, request)
    return simulate_shard(context, problem, part, job_seed(context, request.seed))


def run(context: Context, request: GenerateJob, shards: Sequence[Json]) -> Outcome:
    problem, warnings = context.catalog.problem(request.problem), []
    if problem.family == "spectral" and problem.simulator:
        warnings = unconverged_warnings(problem, np.empty(0), None)
    dataset = Dataset(
        id=new_id("dataset"),
        problem=problem.id,
        samples=request.samples,
        origin="generated",
        seed=job_seed(context, request.seed),
        multipole_order=request.multipole_order,
        warnings=warnings,
    )
    artifact = dataset_artifact(dataset, [shard["path"] for shard in shards])
    return Outcome({"dataset": dataset.id}, [artifact])


def _problem(catalog: Catalog, request: GenerateJob) -> Problem:
    problem = catalog.problem(request.problem)
    if problem.simulator is None:
        raise InvalidInputError(f"{problem.id} has no solver. Upload its samples.", "problem")
    if isinstance(problem, ArrayProblem):
        problem = problem.at_order(request.multipole_order)
        check_cost(problem.setup, problem.elements, MAX_ROUTE_COST, "multipole_order")
        if len(problem.parameters) * math.prod(problem.blocks) > MAX_SOBOL_SIZES:
            raise InvalidInputError(f"A layout can have {MAX_SOBOL_SIZES:,} free sizes.", "problem")
    elif request.multipole_order:
        raise InvalidInputError("A grating has no multipoles. Remove it.", "multipole_order")
    return problem
