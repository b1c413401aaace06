"""Choose the design that is most worth simulating next. Its parameters run from 0 to 1.

A design's margins are its room to each limit of the bands, point by point. It meets the bands if
none is negative. The margins are modelled, not their minimum, since they are far smoother.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from lightloom.client.gaussian_process import GaussianProcess
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Flags, Floats

POOL, DRAWS = 1024, 32
CLOUD_WIDTHS, CLOUD_CENTRES, CLOUD_POINTS = (0.15, 0.05, 0.015), 8, 32
MOST_RUNS = 300  # The best of them teach, since a fit's time grows as their cube.
SAME_DESIGN = 1e-6


def next_design(
    tried: Floats, margins: Floats, snap: Callable[[Floats], tuple[Floats, Flags]], seed: int
) -> Floats | None:
    """Return a new design, or None if there is none. A failed run's margins are NaN.

    `snap` moves designs onto any grid, and says which of them obey the constraints.
    """
    runs, count = tried.shape
    random = np.random.default_rng([seed, runs])

    def new(designs: Floats) -> Floats:
        designs, is_allowed = snap(designs.clip(0, 1))
        is_new = cdist(designs, tried).min(1, initial=1) > SAME_DESIGN
        return np.asarray(designs[is_allowed & is_new])

    is_known = np.isfinite(margins.sum(1))
    if is_known.sum() < count + 2:
        sequence = new(qmc.Sobol(count, rng=seed).random(8 * POOL))
        if not len(sequence) and not runs:
            raise InvalidInputError(
                "No design within the bounds obeys the `constraints` and `grid`."
            )
        return sequence[0] if len(sequence) else None

    # A failed run counts as the worst one, which keeps the search away from it.
    worst = margins[is_known][margins[is_known].min(1).argmin()]
    margins = np.where(is_known[:, None], margins, worst)
    ranking = np.argsort(-margins.min(1))[:MOST_RUNS]
    model = GaussianProcess(tried[ranking], margins[ranking])
    errors, best = model.shapes(DRAWS, random), margins.min(1).max()

    def worth(designs: Floats) -> Floats:
        """Return the expected gain in the least margin. The best draw ranks the hopeless."""
        mean, spread = model.predict(designs)
        gains = (mean[:, None] + spread[:, None, None] * errors).min(2) - best
        return np.asarray(gains.clip(0).mean(1) + gains.max(1).clip(max=0))

    designs = new(random.uniform(-0.05, 1.05, (POOL, count)))  # Some lie on the bounds.
    scores = worth(designs)
    for width in CLOUD_WIDTHS:
        centres = np.concatenate([designs[np.argsort(-scores)[:CLOUD_CENTRES]], tried[ranking[:2]]])
        centres = centres.repeat(CLOUD_POINTS, 0)
        cloud = new(centres + width * random.normal(size=centres.shape))
        designs, scores = np.concatenate([designs, cloud]), np.append(scores, worth(cloud))
    return designs[scores.argmax()] if len(designs) else None
