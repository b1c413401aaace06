"""Simulate samples in parts, which all workers share, and read them back in a later wave."""

import math
from collections.abc import Sequence

from lightloom.catalog.datasets import store_shard
from lightloom.catalog.lookup import Catalog
from lightloom.catalog.shards import read_shard
from lightloom.design.region import Region
from lightloom.design.sampling import typical_design
from lightloom.jobs.context import Context
from lightloom.jobs.contract.status import Json
from lightloom.learning.generation import CONVERGED, Mesh, generate, seconds_per_spectrum
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import Problem, SpectralProblem
from lightloom.problems.values import SEED_LIMIT

SHARD_ROWS, SHARD_VALUES, SHARD_SECONDS, MOST_SHARDS = 256, 4_096_000, 3, 1000


def check_sampling(catalog: Catalog, problem: SpectralProblem, mesh: Mesh = CONVERGED) -> None:
    """Refuse a problem whose designs cannot be sampled, or solved in a worker's memory."""
    if not problem.parameters:
        raise InvalidInputError(
            "It has no parameters, so all samples would be the same. Add some, or ask /v1/spectra "
            "for its one spectrum.",
            "problem",
        )
    with located("problem"):
        solver = mesh.solver(problem)
        needed_bytes = solver.memory_bytes(typical_design(Region.of(problem, solver.exists)))
    catalog.store.workers.check_memory(needed_bytes, "Simplify the structure.", "problem")


def shard_parts(problem: Problem, samples: int, mesh: Mesh = CONVERGED) -> list[Json]:
    """Divide the rows, finely enough for costly spectra to spread over all workers."""
    rows = SHARD_ROWS
    if problem.family == "spectral":
        values = len(problem.axis) * len(problem.observed)
        if samples > (most := MOST_SHARDS * (SHARD_VALUES // values)):
            raise InvalidInputError(f"Ask for at most {most:,} spectra of this length.", "samples")
        affordable = math.ceil(SHARD_SECONDS / seconds_per_spectrum(problem, mesh))
        rows = min(rows, affordable, SHARD_VALUES // values)
    rows *= math.ceil(samples / (rows * MOST_SHARDS))
    return [
        {"shard_of": problem.id, "start": start, "stop": min(start + rows, samples)}
        for start in range(0, samples, rows)
    ]


def simulate_shard(
    context: Context, problem: Problem, part: Json, seed: int, mesh: Mesh = CONVERGED
) -> Json:
    samples, unconverged = generate(
        problem,
        range(part["start"], part["stop"]),
        seed=seed,
        mesh=mesh,
        device=context.catalog.device,
        progress=context.monitor.progress,
    )
    path = store_shard(context.catalog, context.job_id, samples)
    return part | {"path": path, "unconverged": sorted(unconverged)}


def read_samples(context: Context, problem: Problem, results: Sequence[Json], rows: int) -> Samples:
    """Return the first rows that a job has simulated of a problem."""
    own = [each for each in results if each.get("shard_of") == problem.id and each["start"] < rows]
    shards = [read_shard(problem, context.catalog.store.files.read(each["path"])) for each in own]
    return Samples.join(shards).take(slice(rows))


def job_seed(context: Context, chosen: int | None) -> int:
    """A job's id is random, and the same for every part and attempt."""
    return int(context.job_id.removeprefix("job-"), 16) % SEED_LIMIT if chosen is None else chosen
