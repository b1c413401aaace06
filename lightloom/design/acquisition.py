"""Choose the points whose simulation would teach a model the most. Bounds are scaled to ±1."""

from collections.abc import Callable

import numpy as np

from lightloom.design.region import Region
from lightloom.problems.values import Floats, Indices

CLOUD_WIDTHS = (0.3, 0.15)
CLOUD_CENTRES, CLOUD_POINTS = 128, 8
SHORTLIST = 6  # Promising points for each one chosen.


def spread_out(points: Floats, worth: Floats, known: Floats, count: int) -> Indices:
    """Pick in turn the point whose worth, times its distance from all known ones, is greatest."""
    from scipy.spatial import KDTree

    gaps = KDTree(known).query(points)[0] if len(known) else np.ones(len(points))
    picks: list[int] = []
    while len(picks) < count and gaps.max(initial=0) > 1e-6:
        picks.append(best := int((worth * gaps).argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[best], axis=1))
    return np.array(picks, dtype=np.intp)


def promising(
    score: Callable[[Floats], Floats], points: Floats, region: Region, count: int, seed: int
) -> tuple[Floats, Floats]:
    """Return many designs with low scores, and their worth, by drawing ever nearer to the best."""
    points = region.snap(points)
    random, scores = np.random.default_rng(seed), score(points)
    for width in CLOUD_WIDTHS:
        centres = points[scores.argsort()[:CLOUD_CENTRES]].repeat(CLOUD_POINTS, 0)
        steps = width * random.normal(size=centres.shape) * (region.ceiling - region.floor) / 2
        cloud = region.snap(region.project(centres + steps))
        points, scores = np.concatenate([points, cloud]), np.append(scores, score(cloud))
    # Draws pile up in a corner or on a grid point, which must not fill the shortlist.
    kept = np.unique(points.round(6), axis=0, return_index=True)[1]
    kept = kept[region.allows(points[kept])]
    best = kept[scores[kept].argsort()[: SHORTLIST * count]]
    return points[best], np.linspace(1, 0.5, len(best))
