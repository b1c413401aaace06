"""Find points whose spectra match their targets, on a surrogate and then with a solver."""

from collections.abc import Callable

import numpy as np

from lightloom.domain.values import Floats
from lightloom.search.descent import descend
from lightloom.search.region import Region

Forward = Callable[[Floats], Floats]  # Maps points (..., parameters) to spectra (..., axis).

DESCENT_STEPS = 14
CORRECTIONS, CORRECTION_STEPS = 3, 4
SOLVER_FLOOR_MSE = 1e-9  # Far below the solver's own error.
WORTHWHILE_RATIO = 0.97  # Another solve must promise to leave at most this share of the error.


def match_on_surrogate(
    surrogate: Forward, targets: Floats, starts: Floats, region: Region, steps: int = DESCENT_STEPS
) -> tuple[Floats, Floats]:
    """Descend from each start towards its own row of `targets`. Return the points and their MSE."""
    return descend(
        lambda probes, rows: surrogate(probes) - targets[rows, None], starts, region, steps=steps
    )


def correct_with_solver(
    surrogate: Forward, solver: Forward, targets: Floats, points: Floats, region: Region
) -> tuple[Floats, Floats]:
    """Return the best point that the solver saw near each given one, and its spectrum.

    The surrogate's error at a point is taken off the target, and the descent runs again.
    """
    points, spectra = points.copy(), solver(points)
    mse = mean_squared_error(spectra, targets)
    rows = np.arange(len(points))
    for _ in range(CORRECTIONS):
        shifted = targets[rows] - (spectra[rows] - surrogate(points[rows]))
        trial, promise = match_on_surrogate(
            surrogate, shifted, points[rows], region, CORRECTION_STEPS
        )
        is_worthwhile = (promise < WORTHWHILE_RATIO * mse[rows]) & (mse[rows] > SOLVER_FLOOR_MSE)
        rows, trial = rows[is_worthwhile], trial[is_worthwhile]
        if not len(rows):
            break
        trial_spectra = solver(trial)
        trial_mse = mean_squared_error(trial_spectra, targets[rows])
        is_better = trial_mse < mse[rows]
        rows = rows[is_better]
        if not len(rows):
            break
        points[rows], spectra[rows] = trial[is_better], trial_spectra[is_better]
        mse[rows] = trial_mse[is_better]
    return points, spectra


def mean_squared_error(spectra: Floats, targets: Floats) -> Floats:
    return np.asarray(np.square(spectra - targets).mean(-1))
