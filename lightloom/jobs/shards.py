"""Simulate samples in parts, which all workers share, and read them back in a later wave."""

import math
from collections.abc import Sequence

from lightloom.catalog.datasets import store_shard
from lightloom.catalog.shards import read_shard
from lightloom.jobs.context import Context
from lightloom.jobs.contract.status import Json
from lightloom.learning.generation import generate
from lightloom.problems.datasets import Samples
from lightloom.problems.problems import Problem
from lightloom.problems.values import SEED_LIMIT

SHARD_ROWS, MOST_SHARDS = 256, 1000


def shard_parts(problem_id: str, samples: int) -> list[Json]:
    """Divide the rows by their number alone, so that the workers have no say in the result."""
    rows = SHARD_ROWS * math.ceil(samples / (SHARD_ROWS * MOST_SHARDS))
    return [
        {"shard_of": problem_id, "start": start, "stop": min(start + rows, samples)}
        for start in range(0, samples, rows)
    ]


def simulate_shard(context: Context, problem: Problem, part: Json, seed: int) -> Json:
    rows, device = range(part["start"], part["stop"]), context.catalog.device
    samples = generate(problem, rows, seed=seed, device=device, progress=context.monitor.progress)
    return part | {"path": store_shard(context.catalog, context.job_id, samples)}


def read_samples(context: Context, problem: Problem, results: Sequence[Json], rows: int) -> Samples:
    """Return the first rows that a job has simulated of a problem."""
    own = [each for each in results if each.get("shard_of") == problem.id and each["start"] < rows]
    shards = [read_shard(problem, context.catalog.store.files.read(each["path"])) for each in own]
    return Samples.join(shards).take(slice(rows))


def job_seed(context: Context, chosen: int | None) -> int:
    """A job's id is random, and the same for every part and attempt."""
    return int(context.job_id.removeprefix("job-"), 16) % SEED_LIMIT if chosen is None else chosen
