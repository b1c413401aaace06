"""The `generate` job. Each part simulates one shard, and the last task registers them all."""

import math
from collections.abc import Sequence

from lightloom.domain.datasets import MAX_ARRAY_SAMPLES, Dataset
from lightloom.domain.errors import InvalidInputError
from lightloom.domain.job_requests import GenerateJob
from lightloom.domain.jobs import Json
from lightloom.domain.values import SEED_LIMIT
from lightloom.storage.artifacts import new_id
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.datasets import dataset_artifact, store_shard
from lightloom.workflows.generation import generate
from lightloom.workflows.jobs.context import Context, Outcome

SHARD_ROWS, MOST_SHARDS = 256, 1000


def plan(catalog: Catalog, request: GenerateJob) -> list[list[Json]]:
    """Divide the rows by their number alone, so that the workers have no say in the result."""
    if catalog.problem(request.problem).family == "array" and request.samples > MAX_ARRAY_SAMPLES:
        raise InvalidInputError(f"Ask for at most {MAX_ARRAY_SAMPLES:,} of an array.", "samples")
    rows = SHARD_ROWS * math.ceil(request.samples / (SHARD_ROWS * MOST_SHARDS))
    starts = range(0, request.samples, rows)
    return [[{"start": start, "stop": min(start + rows, request.samples)} for start in starts]]


def run_part(context: Context, request: GenerateJob, part: Json) -> Json:
    samples = generate(
        context.catalog.problem(request.problem),
        range(part["start"], part["stop"]),
        seed=_seed(context, request),
        device=context.catalog.device,
        progress=context.monitor.progress,
    )
    return {"path": store_shard(context.catalog, context.job_id, samples)}


def run(context: Context, request: GenerateJob, shards: Sequence[Json]) -> Outcome:
    dataset = Dataset(
        id=new_id("dataset"),
        problem=request.problem,
        samples=request.samples,
        origin="generated",
        seed=_seed(context, request),
    )
    artifact = dataset_artifact(dataset, [shard["path"] for shard in shards])
    return Outcome({"dataset": dataset.id}, [artifact])


def _seed(context: Context, request: GenerateJob) -> int:
    """A job's id is random, and the same for every shard and attempt."""
    from_id = int(context.job_id.removeprefix("job-"), 16) % SEED_LIMIT
    return from_id if request.seed is None else request.seed
