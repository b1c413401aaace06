"""The `similarity-study` job. Its parts simulate the far fields, and the last compares them."""

from collections.abc import Mapping, Sequence

import numpy as np

from lightloom.catalog.lookup import Catalog
from lightloom.exporting.figures.studies import figure_links
from lightloom.jobs.context import Context, Outcome
from lightloom.jobs.contract.status import Json
from lightloom.jobs.shards import read_samples, shard_parts, simulate_shard
from lightloom.learning.memory import row_bytes
from lightloom.problems.errors import InvalidInputError, located
from lightloom.studies.contract.similarity import (
    Cluster,
    Correlation,
    SimilarityStudy,
    SimilarityStudyJob,
)
from lightloom.studies.contract.transfer import TransferStudy

POINTS_SHOWN, STUDIES_CONSIDERED, FEWEST_CORRELATED = 500, 20, 3
FIELD_COPIES = 6  # Most of them in the singular value decomposition.
GAINS = ("error_ratio", "data_reduction")
NO_GAINS = "There are no gains to compare with. Run a `transfer-study` of these problems first."


def plan(catalog: Catalog, request: SimilarityStudyJob) -> list[list[Json]]:
    with located("base"):
        angles_deg = catalog.solvable_array(request.base).angles_deg
    for index, name in enumerate(request.problems):
        with located("problems", index):
            if catalog.solvable_array(name).angles_deg != angles_deg:
                raise InvalidInputError("Its angles are not the base's. Choose another problem.")
    if request.transfer_study:
        _transfer_study(catalog, request)
    names = _names(request)
    largest_row = max(row_bytes(catalog.problem(name)) for name in names)
    per_sample = largest_row + FIELD_COPIES * 8 * len(names) * len(angles_deg)
    catalog.store.workers.check_memory(request.samples * per_sample, "Ask for fewer.", "samples")
    return [
        [part for name in names for part in shard_parts(catalog.problem(name), request.samples)]
    ]


def run_part(context: Context, request: SimilarityStudyJob, part: Json, _: Sequence[Json]) -> Json:
    return simulate_shard(context, context.catalog.problem(part["shard_of"]), part, request.seed)


def run(context: Context, request: SimilarityStudyJob, shards: Sequence[Json]) -> Outcome:
    problems = map(context.catalog.problem, _names(request))
    fields = np.array(
        [read_samples(context, each, shards, request.samples).responses for each in problems], float
    )
    fields = np.log1p(fields) if request.scale == "log" else fields
    fields -= fields.mean((0, 1))
    _, strengths, axes = np.linalg.svd(np.concatenate(fields), full_matrices=False)
    # Padding gives a cut of one angle its second component.
    points = np.pad(fields @ axes[:2].T, ((0, 0), (0, 0), (0, 1)))[..., :2]
    variances = np.append(strengths**2, 0)
    study_id, transfer = _transfer_study(context.catalog, request)
    tasks = transfer.tasks if transfer else {}
    clusters = {
        name: Cluster(
            points=own[:POINTS_SHOWN].tolist(),
            centroid=own.mean(0).tolist(),
            distance=float(np.linalg.norm(own.mean(0) - points[0].mean(0))),
            **{gain: getattr(tasks[name], gain) for gain in GAINS if name in tasks},
        )
        for name, own in zip(_names(request), points, strict=True)
    }
    study = SimilarityStudy(
        explained_variance=(variances[:2] / variances.sum()).tolist(),
        clusters=clusters,
        transfer_study=study_id,
        correlations={gain: found for gain in GAINS if (found := _correlation(clusters, gain))},
        warnings=[] if transfer else [NO_GAINS],
    )
    links = figure_links(context.job_id, request.kind, study)
    return Outcome(study.model_dump(mode="json") | {"figures": links})


def _names(request: SimilarityStudyJob) -> list[str]:
    return list(dict.fromkeys([request.base, *request.problems]))


def _transfer_study(
    catalog: Catalog, request: SimilarityStudyJob
) -> tuple[str, TransferStudy] | tuple[None, None]:
    """Return the named study, or else the newest of this base with the most of these problems."""
    jobs = catalog.store.jobs
    recent = (
        each.id for each in jobs.page("succeeded", "transfer-study", 0, STUDIES_CONSIDERED)[0]
    )
    studies = {
        job.id: TransferStudy(**job.result)
        for job in map(jobs.get, [request.transfer_study] if request.transfer_study else recent)
        if job.kind == "transfer-study"
        and job.result
        and job.result["base_problem"] == request.base
    }
    shared = {name: len(each.tasks.keys() & request.problems) for name, each in studies.items()}
    if any(shared.values()):
        best = max(shared, key=shared.__getitem__)
        return best, studies[best]
    if request.transfer_study:
        raise InvalidInputError(
            "Give a `transfer-study` that has succeeded, from this base to these problems.",
            "transfer_study",
        )
    return None, None


def _correlation(clusters: Mapping[str, Cluster], gain: str) -> Correlation | None:
    from scipy.stats import rankdata

    gains = ((each.distance, getattr(each, gain)) for each in clusters.values())
    pairs = np.array([(far, own.value) for far, own in gains if own and own.value is not None])
    if len(pairs) < FEWEST_CORRELATED or not np.ptp(pairs, axis=0).all():
        return None
    pearson, spearman = (np.corrcoef(each.T)[0, 1] for each in (pairs, rankdata(pairs, axis=0)))
    return Correlation(pearson=pearson, spearman=spearman, problems=len(pairs))
