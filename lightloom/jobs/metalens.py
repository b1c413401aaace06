"""The `metalens` job."""

from collections.abc import Sequence

from lightloom.catalog.datasets import load_samples
from lightloom.catalog.lookup import Catalog
from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.status import Json
from lightloom.lenses.cells import Cell
from lightloom.lenses.contract.jobs import MetalensJob
from lightloom.lenses.reports import design_lens, memory_bytes
from lightloom.lenses.tables import MAX_ROWS, Table
from lightloom.problems.errors import InvalidInputError, located
from lightloom.storage.workers import IDLE_WORKER_BYTES


def plan(catalog: Catalog, request: MetalensJob) -> list[list[Json]]:
    needed_bytes = memory_bytes(elements := _elements(catalog, request))
    if isinstance(elements, Cell):
        needed_bytes = max(needed_bytes, elements.solver.memory_bytes(elements.typical))
    catalog.store.workers.check_memory(needed_bytes, "Make the lens smaller.", "diameter_um")
    return []


def run(context: Context, request: MetalensJob, _: Sequence[Json]) -> Outcome:
    elements = _elements(context.catalog, request)
    held_bytes = context.catalog.store.workers.least_memory_bytes()
    spare_bytes = held_bytes - IDLE_WORKER_BYTES - memory_bytes(elements)
    lens = design_lens(elements, f"/v1/jobs/{context.job_id}", context.monitor, spare_bytes)
    return Outcome(lens.model_dump(mode="json"))


def _elements(catalog: Catalog, request: MetalensJob) -> Cell | Table:
    if request.dataset is None:
        return Cell(catalog.spectral_source(None, request.problem)[1], request)
    dataset = catalog.dataset(request.dataset)
    with located("dataset"):
        if (problem := catalog.problem_of(dataset)).family != "spectral":
            raise InvalidInputError("It is of arrays. Give a table of size, power and phase.")
        if dataset.samples > MAX_ROWS:
            raise InvalidInputError(f"A library can have {MAX_ROWS:,} rows. Upload fewer.")
    return Table(problem, load_samples(catalog, request.dataset, stop_if_cancelled), request)
