"""Cuts the blocks into elements, and gives those their degrees.

All the sides that a chord crosses must be cut alike, so the degrees are chosen chord by chord.
Where a chord runs along a wall it gets rings: thin elements that shrink towards the wall, where
the field is singular.

Arrays named for ends have the shape (block, u or v, at 0 or at 1).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lightloom.periodic.cells.blocks import NEGLIGIBLE, Blocks
from lightloom.periodic.cells.division import Division
from lightloom.periodic.cells.lattice import Indices
from lightloom.periodic.cells.levels import LEVELS, PER_RADIAN, Level
from lightloom.periodic.sections import FieldScales
from lightloom.problems.values import Flags, Floats

RING_RATIO = 2.5  # Each ring reaches at least this many times as far as the one before.


class Cutting(NamedTuple):
    """The degrees of the elements along a block's side."""

    first_rings: tuple[int, ...]
    middle: int
    last_rings: tuple[int, ...]  # From the far end back

    @property
    def degrees(self) -> tuple[int, ...]:
        return (*self.first_rings, self.middle, *reversed(self.last_rings))


@dataclass(frozen=True)
class Mesh:
    blocks: Blocks
    chord_ends: Indices  # A number for each end of each chord
    cuttings: list[tuple[Cutting, Cutting]]  # Each block's, along u and along v
    ring_at_ends: Floats  # The thickness to aim for

    @property
    def face_count(self) -> int:
        """There are about as many nodes, and twice as many edges."""
        return sum(sum(u.degrees) * sum(v.degrees) for u, v in self.cuttings)

    def breaks(self, block: int, direction: int) -> Floats:
        """Return where the elements meet on a block's two sides along u or v: (2, elements + 1)."""
        cutting = self.cuttings[block][direction]
        counts = len(cutting.first_rings), len(cutting.last_rings)
        share = 0.5 if all(counts) else 1.0
        room = share * np.maximum(self.blocks.lengths[block, direction, :, None], NEGLIGIBLE)
        first, last = (
            share * np.minimum(ring / room, RING_RATIO**-count) ** (1 - np.arange(count) / count)
            for count, ring in zip(counts, self.ring_at_ends[block, direction], strict=True)
        )
        return np.hstack([np.zeros((2, 1)), first, 1 - last[:, ::-1], np.ones((2, 1))])


def mesh_of(
    division: Division, scales: FieldScales, thinnest_nm: float, level: Level, like: Mesh | None
) -> Mesh:
    """Return the mesh. It has the degrees of `like`, if its blocks are joined in the same way."""
    blocks, unit_nm, chord_ends = division.blocks, division.unit_nm, division.chord_ends

    def largest(values: Floats | Flags) -> Floats:
        """Give each end of a chord the largest value that any of its blocks has there."""
        found = np.full(chord_ends.max() + 1, -np.inf)
        np.maximum.at(found, chord_ends, np.broadcast_to(values, chord_ends.shape))
        return found[chord_ends]

    is_wall, skin_depth_nm = _walls(division, scales)
    has_flat_metal = (np.isfinite(skin_depth_nm[:, 0]) & (blocks.half_turns == 0)).any(1)
    is_wall, skin_depth_nm = largest(is_wall) > 0, -largest(-skin_depth_nm)
    is_metal = np.isfinite(skin_depth_nm)
    shortest_nm = min(thinnest_nm, unit_nm / 4 / math.sqrt(len(np.unique(blocks.centres))))
    depth = np.where(is_metal, level.metal_rings.depth, level.rings.depth)
    ring = depth * np.minimum(skin_depth_nm, shortest_nm) / unit_nm
    if like is not None and np.array_equal(like.chord_ends, chord_ends):
        return Mesh(blocks, chord_ends, like.cuttings, ring)

    lengths = blocks.lengths.max(2, keepdims=True)
    oscillation = unit_nm * division.largest_in_blocks(np.array(scales.oscillation_per_nm))
    still, usual = (_still_degrees(blocks, has_flat_metal, x) for x in (level, LEVELS[1]))
    # Half of the usual degree also serves the waves. What finer levels add comes on top.
    for_waves = PER_RADIAN * oscillation[:, None, None] * lengths - np.minimum(still, usual) / 2
    wanted = largest(still + for_waves.clip(0))
    # Mirror images must not fall on either side of a threshold, so the last digits go first.
    wanted = wanted[..., 0].round(6)
    # Degree 1 cannot follow even a plane wave, so along a wall it serves only in a sliver.
    middles = np.maximum(wanted.round(), 1 + (wanted > [np.inf, 0.5])).astype(int)
    room = largest(lengths) / np.maximum(is_wall.sum(2, keepdims=True), 1)
    counts = is_wall * (np.log(room / ring) / math.log(RING_RATIO)).round(6).clip(0).astype(int)

    def cutting(*at: int) -> Cutting:
        first, last = (
            (level.metal_rings if metal else level.rings).degrees[:count]
            for metal, count in zip(is_metal[at], counts[at], strict=True)
        )
        return Cutting(first, int(middles[at]), last)

    return Mesh(
        blocks, chord_ends, [(cutting(x, 0), cutting(x, 1)) for x in range(len(blocks))], ring
    )


def _walls(division: Division, scales: FieldScales) -> tuple[Flags, Floats]:
    """Say which ends lie on a wall, and give the skin depth there if it is a metal's."""
    media = np.column_stack(list(division.media.values()))
    here, there = media[:, None, None], media[division.neighbours]
    depth_nm = np.where(scales.is_metal, scales.skin_depth_nm, np.inf)
    depth_nm = np.where(here != there, np.minimum(depth_nm[here], depth_nm[there]), np.inf)
    return (here != there).any(-1), depth_nm.min(-1)


def _still_degrees(blocks: Blocks, has_flat_metal: Flags, level: Level) -> Floats:
    """Return the degrees that a static field needs: (block, u or v, 1).

    It is the same at every scale, so they follow the change in ln(r) and in angle about the centre.
    """
    inner, outer = (blocks.arcs - blocks.centres[:, None, None]).swapaxes(0, 1)
    stretch = np.log(abs(outer) / np.maximum(abs(inner), 0.2 * abs(outer))).max(1).clip(0)
    angle = abs(np.angle(outer[:, 1:] / outer[:, :-1])).sum(1)
    # A rounded corner turns much more than the angle under which the centre sees it.
    turn = np.maximum(angle, blocks.half_turns.max(1)) / (np.pi / 2)
    along = np.where(has_flat_metal, level.along_flat_metal * turn**0.6, level.along * turn**0.75)
    return np.stack([level.across * 1.12 * stretch / (stretch + 0.15), along], 1)[..., None]
