"""The levels of mesh. Each refines every direction, and roughly halves the error or better.

So the change from one level to the next bounds the finer one's error.
"""

import math
from typing import NamedTuple

from lightloom.periodic.geometry import Slab
from lightloom.periodic.sections import FieldScales

PER_RADIAN = 0.55  # A polynomial needs a degree for every two radians of a wave, and a few more.


class Rings(NamedTuple):
    """Thin elements beside a wall."""

    degrees: tuple[int, ...]  # From the wall outwards
    depth: float  # Of the first, over the shortest length that the field has there


class Level(NamedTuple):
    # The degree for a quarter turn about a centre. Even and odd fields each gain from a step of 2.
    along: float
    along_flat_metal: float  # The same between a metal's corners, where the field is singular
    across: float  # The degree from a centre to a wall, and from there to a tile's side
    rings: Rings
    metal_rings: Rings
    slices: float  # Of a layer whose walls slant only a little
    weakest_component: float  # That a reduced basis keeps, of a field whose mean square is 1

    def slice_count(self, slab: Slab, scales: FieldScales) -> int:
        media = [slab.pattern.background, *(each.medium for each in slab.pattern.inclusions)]
        phase = slab.overhang_nm / min(scales.skin_depth_nm[medium] for medium in media)
        return math.ceil(self.slices * math.sqrt(1 + 3 * phase))


LEVELS = [
    Level(3.6, 3.6, 2.9, Rings((), 1), Rings((1, 2), 0.2), 1.0, 4e-3),
    Level(5.0, 5.2, 3.7, Rings((1,), 0.06), Rings((1, 2, 2), 0.08), 1.6, 2e-3),
    Level(7.0, 7.4, 4.9, Rings((1, 2), 0.018), Rings((1, 2, 3), 0.025), 3.5, 5e-4),
    Level(9.0, 10.6, 5.9, Rings((1, 2, 3), 0.005), Rings((1, 2, 3, 3), 0.008), 7.5, 2e-4),
    Level(11.0, 14.6, 6.9, Rings((1, 2, 3, 3), 0.002), Rings((2, 2, 3, 3, 4), 0.003), 16, 1e-4),
    Level(13.0, 19.0, 7.9, Rings((2, 2, 3, 4, 4), 0.0005), Rings((2, 3, 3, 4, 5), 0.001), 32, 5e-5),
]
