"""The `component-study` job: the mixture paper's experiment.

The first wave of parts simulates the samples, and each part of the second trains one variant.
"""

from collections.abc import Sequence

from lightloom.catalog.datasets import load_samples
from lightloom.catalog.lookup import Catalog
from lightloom.exporting.figures.studies import figure_links
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.status import Json
from lightloom.jobs.shards import check_sampling, read_samples, shard_parts, simulate_shard
from lightloom.learning.architectures import check_size
from lightloom.learning.memory import check_training
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import SpectralProblem
from lightloom.studies.component_variants import (
    densities,
    example_row,
    run_variant,
    variant_architecture,
)
from lightloom.studies.contract.components import ComponentStudy, ComponentStudyJob, Sweep

FEWEST_SAMPLES = 20


def plan(catalog: Catalog, request: ComponentStudyJob) -> list[list[Json]]:
    problem = _problem(catalog, request)
    if len(problem.observed) > 1:
        field = "dataset" if request.dataset else "problem"
        raise InvalidInputError("It has several responses. The study takes one spectrum.", field)
    seeds = range(request.seed, request.seed + request.repeats)
    runs: list[Json] = [
        {"variant": each, "seed": seed} for seed in seeds for each in request.variants
    ]
    rows = catalog.dataset(request.dataset).samples if request.dataset else request.samples
    check_size(rows, FEWEST_SAMPLES)
    for variant in request.variants:
        architecture = variant_architecture(request, variant)
        check_training(catalog.store.workers, problem, architecture, rows, request.recipe)
    if request.dataset:
        return [runs]
    check_sampling(catalog, problem)
    return [shard_parts(problem, request.samples), runs]


def run_part(
    context: Context, request: ComponentStudyJob, part: Json, earlier: Sequence[Json]
) -> Json:
    if "variant" in part:
        samples, seed = _samples(context, request, earlier)
        sweep = run_variant(
            request,
            samples,
            seed,
            part["variant"],
            part["seed"],
            context.monitor,
            context.catalog.device,
        )
        return sweep.model_dump(mode="json")
    return simulate_shard(context, _problem(context.catalog, request), part, request.seed)


def run(context: Context, request: ComponentStudyJob, earlier: Sequence[Json]) -> Outcome:
    problem = _problem(context.catalog, request)
    samples, seed = _samples(context, request, earlier)
    sweeps = [Sweep(**result) for result in earlier if "variant" in result]
    first, row = sweeps[: len(request.variants)], example_row(len(samples), seed)
    study = ComponentStudy(
        seconds={sweep.variant: sweep.seconds for sweep in first},
        sweeps=sweeps,
        densities={sweep.variant: densities(problem, sweep.example) for sweep in first},
        units={parameter.name: parameter.unit for parameter in problem.parameters},
        axis=list(problem.axis),
        axis_unit=problem.axis_unit,
        quantity=problem.quantity,
        target=samples.table[row].tolist(),
        design=dict(zip(problem.names, samples.designs[row].tolist(), strict=True)),
    )
    links = figure_links(context.job_id, request.kind, study)
    return Outcome(study.model_dump(mode="json") | {"figures": links})


def _problem(catalog: Catalog, request: ComponentStudyJob) -> SpectralProblem:
    source = catalog.dataset(request.dataset).problem if request.dataset else request.problem
    return catalog.spectral_source(None, source)[1]


def _samples(
    context: Context, request: ComponentStudyJob, earlier: Sequence[Json]
) -> tuple[Samples, int]:
    """Return the rows, and the seed that splits them."""
    catalog = context.catalog
    if request.dataset:
        samples = load_samples(catalog, request.dataset, lambda: context.monitor.progress(0))
        return samples, catalog.dataset(request.dataset).seed
    return read_samples(context, _problem(catalog, request), earlier, request.samples), request.seed
