"""Cuts the blocks into elements, and gives those their degrees.

A chord is a row of blocks that goes from each to the next through opposite sides. All the sides
that it crosses must be cut alike, so the degrees are chosen chord by chord. Where a chord runs
along a wall it gets rings: thin elements that shrink towards the wall, where the field is singular.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lightloom.periodic.cells.blocks import NEGLIGIBLE, Blocks
from lightloom.periodic.cells.lattice import Indices, Lattice, components
from lightloom.problems.values import Floats


class Fineness(NamedTuple):
    """One level of mesh. Rings are listed by their degrees, from the wall outwards."""

    along: float  # The degree for a quarter turn about a centre
    across: float  # The degree for a change of 1 in ln(r)
    metal_rings: tuple[int, ...]
    metal_depth: float  # The thinnest ring, over the lesser of skin depth and thinnest layer
    rings: tuple[int, ...] = ()  # At any other wall
    depth: float = 0.15


LEVELS = [
    Fineness(3.6, 2.6, (1, 2), 0.2),
    Fineness(5.0, 3.3, (1, 2, 2), 0.05),
    Fineness(7.0, 4.0, (1, 2, 2, 3), 0.02),
    Fineness(9.4, 4.6, (2, 2, 3, 3), 0.01, (2,)),
    Fineness(12.6, 5.4, (2, 2, 3, 3, 4), 0.003, (2, 3), 0.04),
    Fineness(16.6, 6.4, (2, 3, 3, 4, 4), 0.001, (2, 3, 3), 0.01),
]
PER_RADIAN = 0.55  # A polynomial needs a degree for every two radians of a wave, and a few more.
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
class Media:
    """What fills each block in each pattern, and how fast the field varies in each medium."""

    of_blocks: Indices  # (block, pattern)
    oscillation: Floats  # (medium,)
    skin_depth: Floats  # (medium,), infinite for all but metals
    thinnest_layer: float


@dataclass(frozen=True)
class Mesh:
    blocks: Blocks
    ends: Indices  # (block, u or v, its start or end): a number for each end of each chord
    cuttings: list[tuple[Cutting, Cutting]]  # Each block's, along u and along v
    first_ring: Floats  # (block, u or v, its start or end): the thickness to aim for

    @property
    def face_count(self) -> int:
        """There are as many nodes, and twice as many edges."""
        return sum(sum(u.degrees) * sum(v.degrees) for u, v in self.cuttings)

    def breaks(self, block: int, direction: int) -> Floats:
        """Return where the elements meet on a block's two sides along u or v: (2, elements + 1)."""
        cutting = self.cuttings[block][direction]
        rings = len(cutting.first_rings), len(cutting.last_rings)
        if not any(rings):
            return np.array([[0.0, 1.0]] * 2)
        share = 1 / np.count_nonzero(rings)
        room = share * np.maximum(self.blocks.lengths[block, direction], NEGLIGIBLE)
        first, last = (
            share
            * np.minimum(thickness / room, RING_RATIO**-count)[:, None]
            ** np.linspace(1, 0, count, endpoint=False)
            for count, thickness in zip(rings, self.first_ring[block, direction], strict=True)
        )
        return np.hstack([np.zeros((2, 1)), first, 1 - last[:, ::-1], np.ones((2, 1))])


def mesh_of(
    blocks: Blocks, lattice: Lattice, media: Media, fineness: Fineness, like: Mesh | None = None
) -> Mesh:
    """Return the mesh. It has the degrees of `like`, if its blocks are joined in the same way."""
    lengths = blocks.lengths
    ends = _chord_ends(blocks, lattice)

    def largest(values: Floats) -> Floats:
        """Return the largest value that any block gives to each end of a chord."""
        found = np.full(ends.max() + 1, -np.inf)
        np.maximum.at(found, ends, np.broadcast_to(values, ends.shape))
        return found[ends]

    skin_depth, is_wall = _walls(blocks, lattice, media)
    skin_depth, is_wall = -largest(-skin_depth), largest(is_wall) > 0
    is_metal = np.isfinite(skin_depth)
    length = largest(lengths.max(2, keepdims=True))
    first_ring = np.where(
        is_metal,
        fineness.metal_depth * np.minimum(skin_depth, media.thinnest_layer),
        fineness.depth * np.minimum(length, media.thinnest_layer),
    )
    if like is not None and np.array_equal(like.ends, ends):
        return Mesh(blocks, ends, like.cuttings, first_ring)

    phase = media.oscillation[media.of_blocks].max(1)[:, None] * lengths.max(2)
    across, along = _extents(blocks).T
    base = np.stack(
        [fineness.across * across**0.5, fineness.along * (along / (np.pi / 2)) ** 0.75], 1
    )
    wanted = largest(np.maximum(base, base / 2 + PER_RADIAN * phase)[..., None])
    # Mirror images must not fall on either side of a whole number.
    middles = np.maximum(np.round(wanted[..., 0].round(6)), 1).astype(int)
    room = length / np.maximum(is_wall.sum(2, keepdims=True), 1)
    fitting = np.floor(np.log(room / first_ring) / math.log(RING_RATIO) + 1e-6).astype(int)

    def cutting(block: int, direction: int) -> Cutting:
        first, last = (
            (fineness.metal_rings if is_metal[at] else fineness.rings)[
                : max(fitting[at], 0) * is_wall[at]
            ]
            for at in ((block, direction, 0), (block, direction, 1))
        )
        return Cutting(first, int(middles[block, direction]), last)

    return Mesh(
        blocks, ends, [(cutting(x, 0), cutting(x, 1)) for x in range(len(blocks))], first_ring
    )


def _chord_ends(blocks: Blocks, lattice: Lattice) -> Indices:
    """Blocks share a side if they share the points a quarter of the way from each of its ends."""
    side, along = [0, 1, 0, 1], [0.25, 0.25, 0.75, 0.75]
    points = blocks.at(along + side, side + along).reshape(-1, 2, 2, 2)
    labels = lattice.labels(points)  # (block, direction, end, side)
    is_point = blocks.is_point[:, :, None]
    labels = np.where(is_point, labels[..., ::-1], labels)
    return components(labels.max() + 1, labels[..., 0].ravel(), labels[..., 1].ravel())[
        labels[..., 0]
    ]


def _walls(blocks: Blocks, lattice: Lattice, media: Media) -> tuple[Floats, Floats]:
    """Return the least skin depth at each side, and if it is a wall: (block, u or v, 0 or 1)."""
    labels = lattice.labels(blocks.at([0, 1, 0.5, 0.5], [0.5, 0.5, 0, 1])).ravel()
    own = np.arange(labels.size) // 4
    beyond = np.bincount(labels, own)[labels].astype(int) - own
    beyond = np.where(blocks.is_point[:, ::-1].ravel(), own, beyond)
    here, there = media.of_blocks[own], media.of_blocks[beyond]
    depth = np.where(
        here != there, np.minimum(media.skin_depth[here], media.skin_depth[there]), np.inf
    )
    return depth.min(1).reshape(-1, 2, 2), (here != there).any(1).reshape(-1, 2, 2) * 1.0


def _extents(blocks: Blocks) -> Floats:
    """Return each block's change in ln(r) and in angle about its centre: (block, 2).

    A field that is the same at every scale varies alike over equal extents.
    """
    inner, outer = (blocks.arcs - blocks.centres[:, None, None]).swapaxes(0, 1)
    across = np.minimum(np.log(abs(outer) / np.maximum(abs(inner), NEGLIGIBLE)).max(1), 2)
    across = np.where(abs(inner[:, 0]) < NEGLIGIBLE, 1.2, across)
    along = abs(np.angle(outer[:, 1:] / outer[:, :-1])).sum(1)
    return np.stack([np.maximum(across, 0), along], 1)
