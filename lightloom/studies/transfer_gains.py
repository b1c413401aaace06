"""From the runs of a transfer study to its curves and gains."""

from collections.abc import Sequence

import numpy as np

from lightloom.jobs.contract.status import Json
from lightloom.studies.contract.transfer import (
    LearningCurve,
    SizeResult,
    TaskResult,
    TransferStudyJob,
)
from lightloom.studies.learning_curves import (
    CurveFit,
    confidence_interval,
    data_reduction,
    error_ratio,
)

CURVE_POINTS = 40


def summarise_task(request: TransferStudyJob, base_mare: float, runs: Sequence[Json]) -> TaskResult:
    (transfer, transfer_fit), (scratch, scratch_fit) = (
        _curve(request, [each for each in runs if each["scheme"] == scheme])
        for scheme in ("transfer", "scratch")
    )
    fits, means = (transfer_fit, scratch_fit), [e.mean for e in transfer.results + scratch.results]
    sizes = np.unique(np.geomspace(min(request.sizes), max(request.sizes), CURVE_POINTS)).tolist()
    errors = np.geomspace(min(means), max(means), CURVE_POINTS).tolist()
    return TaskResult(
        base_mare=base_mare,
        transfer=transfer,
        scratch=scratch,
        error_ratio=error_ratio(*fits, request.table_size),
        data_reduction=data_reduction(*fits, request.target_mare),
        error_ratios=[(size, error_ratio(*fits, size)) for size in sizes],
        data_reductions=[(error, data_reduction(*fits, error)) for error in errors],
    )


def _curve(request: TransferStudyJob, runs: Sequence[Json]) -> tuple[LearningCurve, CurveFit]:
    results = []
    for size in sorted(request.sizes):
        repeats = [each for each in runs if each["size"] == size]
        mares = [each["mare"] for each in repeats]
        results.append(
            SizeResult(
                samples=size,
                mares=mares,
                mean=float(np.mean(mares)),
                interval=confidence_interval(mares),
                learning_rate=repeats[0]["learning_rate"],
                weight_decay=repeats[0]["weight_decay"],
            )
        )
    fit = CurveFit([each.samples for each in results], [each.mean for each in results])
    curve = LearningCurve(
        results=results,
        fit=fit.coefficients.tolist(),
        samples_needed=fit.size_for(request.target_mare),
        mare=fit.error_at(request.table_size),
        losses=next(each["losses"] for each in runs if each["losses"]),
    )
    return curve, fit
