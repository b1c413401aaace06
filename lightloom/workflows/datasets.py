"""Stored datasets: reading their rows, downloading and uploading."""

from collections.abc import Callable, Iterator, Sequence
from typing import IO

from lightloom.domain.builtin import PROBLEMS
from lightloom.domain.datasets import Dataset, Samples
from lightloom.domain.errors import InvalidInputError, located
from lightloom.formats.samples_npz import export_shards, read_export, read_shard, write_shard
from lightloom.storage.artifacts import Artifact, new_id
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.problems import as_defined, problem_artifacts

UPLOAD_SHARD_ROWS = 1024


def dataset_artifact(dataset: Dataset, shard_paths: Sequence[str]) -> Artifact:
    needs = {dataset.problem} - PROBLEMS.keys()
    return Artifact(dataset.id, "dataset", dataset.model_dump(mode="json"), shard_paths, needs)


def store_shard(catalog: Catalog, folder: str, samples: Samples) -> str:
    """Write some rows to the file store, and return their path."""
    return catalog.store.files.write(folder, ".npz", write_shard(samples))


def read_shards(catalog: Catalog, dataset_id: str) -> Iterator[Samples]:
    """Yield a dataset's rows in order, with only one shard in memory."""
    problem = catalog.problem_of(catalog.dataset(dataset_id))
    for path in catalog.store.artifacts.get("dataset", dataset_id).files:
        yield read_shard(problem, catalog.store.files.read(path))


def load_samples(catalog: Catalog, dataset_id: str, on_shard: Callable[[], None]) -> Samples:
    """Return all the rows. `on_shard` can raise to cancel."""
    shards = []
    for shard in read_shards(catalog, dataset_id):
        on_shard()
        shards.append(shard)
    return Samples.join(shards)


def upload_dataset(catalog: Catalog, file: IO[bytes]) -> Dataset:
    """Store a dataset that was downloaded from this or another instance, under a new id."""
    store = catalog.store
    with located("file"), store.artifacts.upload_folder() as folder:
        exported, problem = read_export(file)
        definition = problem_artifacts(as_defined(problem))
        paths, rows = [], 0
        for shard in export_shards(file, problem, UPLOAD_SHARD_ROWS):
            paths.append(store_shard(catalog, folder, shard))
            rows += len(shard)
        if not rows:
            raise InvalidInputError("It has no rows. Send a file from /v1/datasets/{id}/download.")
        facts = {"id": new_id("dataset"), "problem": problem.id, "samples": rows}
        dataset = exported.model_copy(update=facts | {"origin": "uploaded"})
        store.artifacts.add([*definition, dataset_artifact(dataset, paths)], folder)
    return dataset
