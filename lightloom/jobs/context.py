"""What the work of a job is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass

from lightloom.catalog.lookup import Catalog
from lightloom.compute.monitor import Monitor
from lightloom.jobs.contract.status import Json
from lightloom.storage.artifacts import Artifact


@dataclass(frozen=True)
class Context:
    """A job writes its files to the folder that is named by its id."""

    catalog: Catalog
    job_id: str
    monitor: Monitor


@dataclass(frozen=True)
class Outcome:
    """Nothing in `made` is visible until the job has succeeded."""

    result: Json
    made: Sequence[Artifact] = ()
