"""Divides the cell into blocks that meet side to side, with no wall of any layer inside one."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from lightloom.periodic.cells.blocks import NEGLIGIBLE, Blocks
from lightloom.periodic.cells.curves import Curves, UnmeshableError, Wall
from lightloom.periodic.cells.lattice import Lattice, Points
from lightloom.periodic.cells.outlines import Outline
from lightloom.periodic.cells.sectors import tile_blocks
from lightloom.periodic.cells.tiles import Nest, nests, tiles

# A wall may pass through a centre. The first of these moves, in inner radii, keep a mirror.
_MOVES = (0, 0.5, -0.5, 0.5j, -0.5j, 0.45 + 0.3j, -0.3 + 0.45j, -0.45 - 0.3j, 0.3 - 0.45j)


def partition(outlines: Sequence[Outline], lattice: Lattice) -> Blocks:
    """Return the blocks, or raise `UnmeshableError`."""
    outlines = [each for each in outlines if not 0 < each.inner_radius < 10 * NEGLIGIBLE]
    # Shapes may shrink to nothing, and a tile still needs a centre.
    closed = [each for each in outlines if each.inner_radius] or [Outline((), 0, 0.25, 0.25)]
    for move, deepest in product(_MOVES, (0.8, 0.97)):
        found = nests(closed, lattice, deepest)
        moved = [(centre + move * members[0].inner_radius, members) for centre, members in found]
        try:
            return _blocks(moved, outlines, lattice)
        except UnmeshableError:
            continue
    raise UnmeshableError


def _blocks(found: list[Nest], outlines: Sequence[Outline], lattice: Lattice) -> Blocks:
    sectors = []
    for (centre, members), corners in zip(found, tiles(found, lattice), strict=True):
        if len(corners) < 3:
            raise UnmeshableError
        walls = [wall for each in outlines for wall in _images(each, centre, corners, lattice)]
        curves = Curves(corners, walls, clearance=0.04 * members[0].inner_radius)
        blocks, count = tile_blocks(curves), len(curves.walls)
        blocks = Blocks(blocks.arcs + centre, blocks.half_turns, blocks.centres + centre)
        sectors += [blocks[start : start + count] for start in range(0, len(blocks), count)]

    # A spoke that ends on a tile's side goes on to the centre of the tile beyond.
    ends = np.array([sector.arcs[-1, 1, 0] for sector in sectors])
    parts = [
        sector.part(*span)
        for sector in sectors
        for span in pairwise(_cuts(sector.arcs[-1, 1], ends, lattice))
    ]
    return Blocks.joined(parts).welded(lattice)


def _images(
    outline: Outline, centre: complex, corners: list[complex], lattice: Lattice
) -> list[Wall]:
    """Return the copies of an outline that may reach into a tile, measured from its centre."""
    if outline.inner_radius:
        places = lattice.wrapped(np.array(outline.centre - centre)) + lattice.shifts(2)
    else:  # The side of a ridge repeats along x alone.
        step = lattice.second.real or lattice.first.real
        places = (outline.centre - centre).real % step + step * np.arange(-2, 2) + 0j
    sides = np.diff(corners, append=corners[0])
    beyond = ((places[:, None] - corners) * (1j * sides.conj() / abs(sides))).real.max(1)
    near = places[beyond < outline.outer_radius]
    return [outline.moved(place - outline.centre).pieces for place in near]


def _cuts(side: Points, ends: Points, lattice: Lattice) -> list[float]:
    """Return 0, 1 and the fractions of a straight side at which other spokes end."""
    start, middle, end = side
    length = abs(end - start)
    places = (lattice.wrapped(ends - middle)[:, None] + lattice.shifts(1)) * length / (end - start)
    is_on = (abs(places.imag) < NEGLIGIBLE) & (abs(places.real) < length / 2 - NEGLIGIBLE / 2)
    return [0.0, *np.sort(places.real[is_on]) / length + 0.5, 1.0]
