"""The `generate` job. A first part may survey the meshes, and each other simulates a shard."""

import math
from collections.abc import Sequence

import numpy as np

from lightloom.arrays.solving import MAX_ROUTE_COST, check_cost
from lightloom.catalog.datasets import dataset_artifact
from lightloom.catalog.lookup import Catalog
from lightloom.design.axes import unconverged_warnings
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.status import Json
from lightloom.jobs.shards import check_sampling, job_seed, shard_parts, simulate_shard
from lightloom.learning.contract.jobs import GenerateJob
from lightloom.learning.generation import CONVERGED, Mesh, sample_designs
from lightloom.periodic.convergence import FINEST_SEARCH_LEVEL, survey
from lightloom.periodic.solver import solver_for
from lightloom.problems.datasets import MAX_ARRAY_SAMPLES, Dataset
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import ArrayProblem, Problem
from lightloom.storage.artifacts import new_id

MAX_SOBOL_SIZES = 21_201
SURVEYED, FEW_SAMPLES = 8, 24
UNCHECKED = (
    "The samples are from mesh level {}, whose error was not measured. A model's scores and "
    "uncertainty leave that error out, until it is fine-tuned on samples with no `mesh_level`."
)


def plan(catalog: Catalog, request: GenerateJob) -> list[list[Json]]:
    problem, mesh = _problem(catalog, request), Mesh(request.mesh_level, request.accuracy)
    if isinstance(problem, ArrayProblem):
        _check_array(problem, request)
        return [shard_parts(problem, request.samples)]
    if request.multipole_order:
        raise InvalidInputError("Only arrays have multipoles. Remove it.", "multipole_order")
    check_sampling(catalog, problem, mesh)
    shards = shard_parts(problem, request.samples, mesh)
    is_settled = mesh != CONVERGED or mesh.solver(problem).is_proven
    # A survey pays only if there are many more designs than it solves.
    return (
        [shards] if is_settled or request.samples <= FEW_SAMPLES else [[{"survey": True}], shards]
    )


def run_part(context: Context, request: GenerateJob, part: Json, earlier: Sequence[Json]) -> Json:
    problem, seed = _problem(context.catalog, request), job_seed(context, request.seed)
    if "survey" in part and problem.family == "spectral":
        level, points = survey(solver_for(problem), sample_designs(problem, range(SURVEYED), seed))
        # A survey gives its finest level whether or not that is enough.
        level_for_all = level if level < FINEST_SEARCH_LEVEL else None
        return {"mesh_level": level_for_all, "unconverged": points.tolist()}
    return simulate_shard(context, problem, part, seed, _mesh(request, earlier))


def run(context: Context, request: GenerateJob, parts: Sequence[Json]) -> Outcome:
    problem, mesh, warnings = context.catalog.problem(request.problem), _mesh(request, parts), []
    if problem.family == "spectral":
        points = np.array([point for each in parts for point in each.get("unconverged", [])])
        warnings = unconverged_warnings(problem, points, None, mesh.solver(problem).accuracy)
    if request.mesh_level is not None:
        warnings.append(UNCHECKED.format(request.mesh_level))
    dataset = Dataset(
        id=new_id("dataset"),
        problem=problem.id,
        samples=request.samples,
        origin="generated",
        seed=job_seed(context, request.seed),
        multipole_order=request.multipole_order,
        warnings=warnings,
    )
    artifact = dataset_artifact(dataset, [each["path"] for each in parts if "path" in each])
    return Outcome({"dataset": dataset.id, "warnings": warnings}, [artifact])


def _mesh(request: GenerateJob, earlier: Sequence[Json]) -> Mesh:
    surveyed = (each["mesh_level"] for each in earlier if "mesh_level" in each)
    return Mesh(next(surveyed, request.mesh_level), request.accuracy)


def _problem(catalog: Catalog, request: GenerateJob) -> Problem:
    problem = catalog.problem(request.problem)
    if problem.simulator is None:
        raise InvalidInputError(f"{problem.id} has no solver. Upload its samples.", "problem")
    return problem.at_order(request.multipole_order) if problem.family == "array" else problem


def _check_array(problem: ArrayProblem, request: GenerateJob) -> None:
    for name in ("accuracy", "mesh_level"):
        if getattr(request, name) is not None:
            raise InvalidInputError("An array has no mesh. Use `multipole_order`.", name)
    check_cost(problem.setup, problem.elements, MAX_ROUTE_COST, "multipole_order")
    if len(problem.parameters) * math.prod(problem.blocks) > MAX_SOBOL_SIZES:
        raise InvalidInputError(f"A layout can have {MAX_SOBOL_SIZES:,} free sizes.", "problem")
    if request.samples > MAX_ARRAY_SAMPLES:
        raise InvalidInputError(f"Ask for at most {MAX_ARRAY_SAMPLES:,} of an array.", "samples")
