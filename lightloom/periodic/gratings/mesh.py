"""Choose the pieces and degrees of a grating's basis from the lengths over which the field varies.

Each level cuts nearer to the walls and raises the degrees. Both must change together: at a sharp
corner, a higher degree alone only looks converged.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from lightloom.periodic.geometry import Slab
from lightloom.periodic.sections import FieldScales

MAX_LEVEL = 4
GRADING = 7  # The ratio of one cut's distance from the wall to the next one's.
EVEN_FINEST_CUT = 0.055  # On level 0, as a share of the shortest length.
UNKNOWNS_PER_RADIAN = 0.55  # Just above the limit of 1/2 for polynomials.
MOST_FIRST_SLICES = 16
# That share for other meshes, and its ratio from level to level, by (has TM, is metal). In TM the
# field is singular at a corner, most of all at a metal's. In TE it is smooth.
_FINEST_CUTS = {
    (True, True): (0.2, 6.0),
    (True, False): (0.5, 4.0),
    (False, True): (0.6, 2.0),
    (False, False): (0.8, 2.5),
}


class Pieces(NamedTuple):
    """The pieces of the span between two walls or mirrors, in order."""

    lengths_nm: tuple[float, ...]
    degrees: tuple[int, ...]


def first_level(accuracy: float) -> int:
    """Return the coarser of the first two levels that are compared."""
    return 0 if accuracy >= 1e-3 else 1


def slice_count(slab: Slab, scales: FieldScales, level: int) -> int:
    """Return the steps of the staircase that stands for a slanted wall."""
    media = [slab.pattern.background, *(each.medium for each in slab.pattern.inclusions)]
    per_nm = max(1 / scales.skin_depth_nm[medium] for medium in media)
    radians = per_nm * math.sqrt(slab.overhang_nm * slab.thickness_nm)
    return min(math.ceil(1.5 + 1.5 * radians), MOST_FIRST_SLICES) << level


def even_pieces(spans_nm: Sequence[float], scales: FieldScales, level: int) -> list[Pieces]:
    """Mesh both sides of a lone wall between two mirrors, each from its mirror to the wall.

    The first piece has even polynomials, so its degree counts them.
    """
    finest_nm = EVEN_FINEST_CUT * min(*scales.skin_depth_nm, *spans_nm) / GRADING**level
    meshes = []
    for span_nm in spans_nm:
        radians = max(scales.oscillation_per_nm) * span_nm
        bulk = math.ceil(UNKNOWNS_PER_RADIAN * radians) + 3 + level * (1 + int(radians**0.33))
        # The large piece itself resolves about length / degree² at the wall; cuts bridge the rest.
        reach_nm = 0.5 * span_nm / max(bulk - level, 3) ** 2
        cuts_nm = [0.0, finest_nm]
        while cuts_nm[-1] < reach_nm or len(cuts_nm) < 3 + level:
            cuts_nm.append(cuts_nm[-1] * GRADING)
        lengths_nm, degrees = _ladder(cuts_nm, level)
        meshes.append(Pieces((span_nm - cuts_nm[-1], *lengths_nm[::-1]), (bulk, *degrees[::-1])))
    return meshes


def span_pieces(
    span_nm: float, finest_nm: tuple[float, float], oscillation_per_nm: float, level: int
) -> Pieces:
    """Mesh a span, given the length to resolve at each end."""
    radians = oscillation_per_nm * span_nm
    if radians < 1 and min(finest_nm) > span_nm / 4:
        return Pieces((span_nm,), (1 if radians < 0.2 else 2 if radians < 0.5 else 3,))
    bulk = math.ceil(UNKNOWNS_PER_RADIAN * radians + (1 + level) * radians**0.33) + 2
    ladders = []
    for cut_nm in finest_nm:
        cuts_nm = [0.0]
        while cut_nm < span_nm / 4 and cuts_nm[-1] < span_nm / bulk**2:
            cuts_nm.append(cut_nm)
            cut_nm *= GRADING
        ladders.append(_ladder(cuts_nm, level))
    left, right = ladders
    middle_nm = span_nm - sum(left.lengths_nm) - sum(right.lengths_nm)
    return Pieces(
        (*left.lengths_nm, middle_nm, *right.lengths_nm[::-1]),
        (*left.degrees, bulk, *right.degrees[::-1]),
    )


def finest_cut_nm(
    media: Sequence[int], shortest_nm: float, scales: FieldScales, level: int, *, has_tm: bool
) -> float:
    """Return the length to resolve at a wall between these media."""
    skin_nm = min(scales.skin_depth_nm[medium] for medium in media)
    share, ratio = _FINEST_CUTS[has_tm, any(scales.is_metal[medium] for medium in media)]
    return share * min(skin_nm, shortest_nm) / ratio**level


def _ladder(cuts_nm: Sequence[float], level: int) -> Pieces:
    """Return the pieces between cuts, from the wall outwards."""
    rungs = range(len(cuts_nm) - 1)
    return Pieces(
        tuple(cuts_nm[i + 1] - cuts_nm[i] for i in rungs),
        tuple(2 + min(i, level + i // 2) for i in rungs),
    )
