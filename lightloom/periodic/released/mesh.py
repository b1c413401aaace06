"""Choose the pieces and degrees of the basis from the lengths over which the field varies."""

import math
from dataclasses import dataclass

from lightloom.periodic.released.basis import Region

GRADING = 7  # The ratio of one cut's distance from the wall to the next one's.
FINEST_CUT = 0.055  # At level 0, as a share of the shortest length in the problem.
UNKNOWNS_PER_RADIAN = 0.55  # Just above the limit of 1/2 for even polynomials.


@dataclass(frozen=True)
class FieldScales:
    """How fast the field can vary in any of a stack's materials, at any wavelength."""

    oscillation_per_nm: float
    skin_depth_nm: float


def choose_mesh(
    period_nm: float, width_nm: float, scales: FieldScales, level: int
) -> tuple[Region, Region]:
    """Return the ridge and the gap. Each level cuts nearer to the wall and raises the degrees.

    Both must change together: at a sharp corner, a higher degree alone only looks converged.
    """
    ridge_nm, gap_nm = width_nm / 2, (period_nm - width_nm) / 2
    finest_nm = FINEST_CUT * min(scales.skin_depth_nm, ridge_nm, gap_nm) / GRADING**level
    return _region(ridge_nm, finest_nm, scales, level), _region(gap_nm, finest_nm, scales, level)


def _region(length_nm: float, finest_nm: float, scales: FieldScales, level: int) -> Region:
    radians = scales.oscillation_per_nm * length_nm
    bulk_degree = math.ceil(UNKNOWNS_PER_RADIAN * radians) + 3 + level * (1 + int(radians**0.33))
    # The large piece itself resolves about length / degree² at the wall; cuts bridge the rest.
    reach_nm = 0.5 * length_nm / max(bulk_degree - level, 3) ** 2
    cuts_nm = [0.0, finest_nm]
    while cuts_nm[-1] < reach_nm or len(cuts_nm) < 3 + level:
        cuts_nm.append(cuts_nm[-1] * GRADING)
    pieces = range(len(cuts_nm) - 2, -1, -1)
    return Region(
        lengths_nm=(length_nm - cuts_nm[-1], *(cuts_nm[i + 1] - cuts_nm[i] for i in pieces)),
        degrees=(bulk_degree, *(2 + min(i, level + i // 2) for i in pieces)),
    )
