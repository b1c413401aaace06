"""Stored datasets: writing and reading their rows."""

from collections.abc import Callable, Iterator, Sequence

from lightloom.catalog.lookup import Catalog
from lightloom.catalog.shards import read_shard, write_shard
from lightloom.problems.builtin import PROBLEMS
from lightloom.problems.datasets import Dataset, Samples
from lightloom.storage.artifacts import Artifact


def dataset_artifact(dataset: Dataset, shard_paths: Sequence[str]) -> Artifact:
    needs = {dataset.problem} - PROBLEMS.keys()
    return Artifact(dataset.id, "dataset", dataset.model_dump(mode="json"), shard_paths, needs)


def store_shard(catalog: Catalog, folder: str, samples: Samples) -> str:
    """Write some rows to the file store, and return their path."""
    return catalog.store.files.write(folder, ".npz", write_shard(samples))


def check_shards(catalog: Catalog, dataset_id: str) -> None:
    """Refuse a dataset with a missing or damaged file."""
    stored = catalog.store.artifacts.get("dataset", dataset_id)
    for index in range(len(stored.files)):
        catalog.store.artifacts.read(stored, index)


def read_shards(catalog: Catalog, dataset_id: str) -> Iterator[Samples]:
    """Yield a dataset's rows in order, with only one shard in memory."""
    problem = catalog.problem_of(catalog.dataset(dataset_id))
    stored = catalog.store.artifacts.get("dataset", dataset_id)
    for index in range(len(stored.files)):
        yield read_shard(problem, catalog.store.artifacts.read(stored, index))


def load_samples(catalog: Catalog, dataset_id: str, on_shard: Callable[[], None]) -> Samples:
    """Return all the rows. `on_shard` can raise to cancel."""
    shards = []
    for shard in read_shards(catalog, dataset_id):
        on_shard()
        shards.append(shard)
    return Samples.join(shards)
