"""Divides one tile into blocks, by spokes from its centre and the curves that they cross.

Spokes go through the corners of the curves. A block lies between two spokes and two curves, and is
a triangle at the centre or where two curves meet.
"""

from collections.abc import Iterator

import numpy as np

from lightloom.periodic.cells.blocks import NEGLIGIBLE, Blocks
from lightloom.periodic.cells.curves import SAME_ANGLE, TOUCHING, Curves, UnmeshableError
from lightloom.periodic.cells.lattice import Indices
from lightloom.problems.values import Flags, Floats

WIDEST_BEND = np.radians(40)
WIDEST_ARC = np.radians(125)


def tile_blocks(curves: Curves) -> Blocks:
    """Return the blocks, sector by sector and from the centre out. Some may be empty."""
    angles = curves.corners()
    for attempt in range(6):
        after = np.append(angles[1:], angles[0] + 2 * np.pi)
        # Two curves may touch half way, so their pieces are read a little to one side.
        pieces = curves.along(0.57 * angles + 0.43 * after)[1]
        straight = _blocks(curves, np.broadcast_to(angles, pieces.shape), pieces)
        squareness = straight.squareness().reshape(len(angles), -1).min(1)
        is_bad = _is_too_wide(straight).reshape(len(angles), -1).any(1) | (squareness <= 0)
        if not is_bad.any():
            break
        if attempt == 5:
            raise UnmeshableError
        angles = np.sort(np.append(angles, (angles + after)[is_bad] / 2))

    for blocks in _with_bent_spokes(curves, angles, pieces):
        if not _is_too_wide(blocks).any() and blocks.squareness().min() > 0.5 * squareness.min():
            return blocks
    return straight


def _with_bent_spokes(curves: Curves, angles: Floats, pieces: Indices) -> Iterator[Blocks]:
    """Yield divisions with fewer or better blocks than straight spokes give, the best first."""
    radii = curves.along(angles)[0]
    has_corner = pieces != np.roll(pieces, 1, 1)
    has_corner |= ~has_corner.any(0)  # A spoke that only divides a sector stays straight.
    has_corner = (has_corner & (abs(radii[:, None] - radii) < NEGLIGIBLE)).any(1)
    spokes = _merged(angles, has_corner)
    if len(spokes) == len(angles) and has_corner[-1].all():
        return
    crossings = np.stack([_bent(angles[x], radii[:, x], has_corner[:, x]) for x in spokes], 1)
    pieces = pieces[:, [x[-1] for x in spokes]]
    blocks = _blocks(curves, crossings, pieces)
    outermost = [int(np.nonzero(has_corner[:, x])[0].max()) for x in spokes]
    if min(outermost) < len(radii) - 1:
        yield _blocks(curves, _mitred(curves, blocks, crossings, outermost), pieces)
    yield blocks


def _mitred(curves: Curves, blocks: Blocks, crossings: Floats, outermost: list[int]) -> Floats:
    """Turn each spoke beyond its last corner so that it halves the corner's angle.

    The field is singular there, and needs about half the degree in blocks that are not sheared.
    """
    count, spokes = crossings.shape
    points, _, tangents = (
        x.reshape(spokes, count, 2) for x in blocks.map(1.0, np.array([0.0, 1.0]))
    )
    gaps = np.diff(crossings[-1], append=crossings[-1, 0]) % (2 * np.pi)
    turned = crossings.copy()
    for spoke, curve in enumerate(outermost):
        if curve < count - 1:
            normal = -1j * (
                np.sign(tangents[spoke, curve, 0]) + np.sign(tangents[spoke - 1, curve, 1])
            )
            corner, radii = points[spoke, curve, 0], abs(points[spoke, curve:, 0])
            turn = np.angle(curves.side_from(corner, np.sign(normal)) / corner)
            turn = np.clip(turn, -0.4 * gaps[spoke - 1], 0.4 * gaps[spoke])
            turned[curve:, spoke] += turn * (radii - radii[0]) / (radii[-1] - radii[0])
    return turned


def _is_too_wide(blocks: Blocks) -> Flags:
    """Say which blocks have a long arc, a narrow neck half way along, or two sharp ends."""
    start, middle, end = abs(blocks.arcs[:, 1] - blocks.arcs[:, 0]).T
    has_neck = middle < 0.1 * np.minimum(start, end) - TOUCHING
    is_lens = (np.maximum(start, end) < NEGLIGIBLE) & (middle >= NEGLIGIBLE)
    return np.asarray(has_neck | is_lens | (blocks.half_turns.max(1) > WIDEST_ARC / 2))


def _merged(angles: Floats, has_corner: Flags) -> list[list[int]]:
    """Group neighbouring corners of different curves, which one bent spoke can pass through.

    Two groups join if each is the other's nearest. A tie joins nothing, which keeps symmetry.
    """
    spokes = [[index] for index in range(len(angles))]
    while True:
        gaps = np.full(len(spokes), np.inf)
        for index, (left, right) in enumerate(zip(spokes, spokes[1:] + spokes[:1], strict=True)):
            width = (angles[right[-1]] - angles[left[0]]) % (2 * np.pi)
            if width < WIDEST_BEND and has_corner[:, left + right].sum(1).max() == 1:
                gaps[index] = (angles[right[0]] - angles[left[-1]]) % (2 * np.pi)
        joins = gaps < np.minimum(np.roll(gaps, 1), np.roll(gaps, -1)) - SAME_ANGLE
        if not joins.any():
            return spokes
        spokes = [
            spoke + spokes[(index + 1) % len(spokes)] * int(joins[index])
            for index, spoke in enumerate(spokes)
            if not joins[index - 1]
        ]


def _bent(angles: Floats, radii: Floats, has_corner: Flags) -> Floats:
    """Return the angle at which a spoke through some corners crosses each curve."""
    curves, corners = np.nonzero(has_corner)
    distance = np.where(has_corner.any(1), (radii * has_corner).sum(1), radii.mean(1))
    crossing = np.interp(
        distance, np.maximum.accumulate(distance[curves]), np.unwrap(angles)[corners]
    )
    crossing[curves] = np.unwrap(angles)[corners]
    return np.asarray(crossing)


def _blocks(curves: Curves, angles: Floats, pieces: Indices) -> Blocks:
    """`angles` is where each spoke crosses each curve, and `pieces` is what follows it there."""
    count, spokes = angles.shape
    radii = curves.along(angles.ravel())[0].reshape(count, count, spokes).diagonal().T
    starts = radii * np.exp(1j * angles)
    points, half_turns = np.zeros((spokes, count + 1, 3), complex), np.zeros((spokes, count + 1))
    for (curve, spoke), piece in np.ndenumerate(pieces):
        start, end = starts[curve, spoke], starts[curve, (spoke + 1) % spokes]
        middle, half_turns[spoke, curve + 1] = curves.pieces[piece].between(start, end)
        points[spoke, curve + 1] = start, middle, end
    return Blocks(
        np.stack([points[:, :-1], points[:, 1:]], 2).reshape(-1, 2, 3),
        np.stack([half_turns[:, :-1], half_turns[:, 1:]], 2).reshape(-1, 2),
        np.zeros(spokes * count, complex),
    )
