"""Divides one tile into blocks, by spokes from its centre and the walls that they cross.

Every ray from the centre meets each wall once, if a wall that it misses counts as lying on the
tile's side. So the first wall met, the second and so on form nested closed curves, also where
shapes cross or touch. Spokes go through the corners of those curves. A block lies between two
spokes and two curves, and is a triangle at the centre or where two curves meet.
"""

import numpy as np

from lightloom.periodic.cells.blocks import NEGLIGIBLE, Blocks
from lightloom.periodic.cells.lattice import Indices, Points
from lightloom.periodic.cells.outlines import Piece, polygon
from lightloom.problems.values import Flags, Floats

TOUCHING = 1e-7  # Walls that are nearer than this are one.
SAME_ANGLE = 3e-6
WIDEST_BEND = np.radians(40)
WIDEST_ARC = np.radians(125)
RAYS = 360

Wall = tuple[Piece, ...]


class Unmeshable(Exception):
    """From this centre, part of a wall hides behind another part or is seen edge-on."""


class Curves:
    """The nested curves in a tile whose centre is 0. The last is the tile's own boundary."""

    def __init__(self, corners: list[complex], walls: list[Wall], clearance: float) -> None:
        self.walls: list[Wall] = [tuple(polygon(corners))]
        rays = np.exp(1j * _angles([piece for wall in (*self.walls, *walls) for piece in wall]))
        side = _distances(self.walls[0], rays).min((0, 1))
        if not np.isfinite(side).all():
            raise Unmeshable
        for wall in walls:
            self._add(wall, rays, side, clearance)
        self.pieces = [piece for wall in self.walls for piece in wall]

    def _add(self, wall: Wall, rays: Points, side: Floats, clearance: float) -> None:
        distances = _distances(wall, rays)
        is_inside = distances < side - TOUCHING
        if not is_inside.any():
            return
        first, last = distances.min((0, 1)), np.where(is_inside, distances, 0).max((0, 1))
        if first.min() < clearance:
            raise Unmeshable
        if (last - first).max() < 1e-5:
            self.walls.append(wall)
        elif any(piece.turn for piece in wall):
            raise Unmeshable
        else:  # A polygon that some ray meets twice lies on lines, which each meets once.
            for index in np.flatnonzero(is_inside.any((1, 2))):
                self._add((wall[index].extended(),), rays, side, clearance)

    def along(self, angles: Floats) -> tuple[Floats, Indices]:
        """Return each curve's distance and piece along some rays, both (curves, rays)."""
        rays, count = np.exp(1j * angles), 0
        radii = np.empty((len(self.walls), len(rays)))
        pieces = np.empty(radii.shape, dtype=np.intp)
        for index, wall in enumerate(self.walls):
            distances = _distances(wall, rays).min(1)
            radii[index], pieces[index] = distances.min(0), count + distances.argmin(0)
            count += len(wall)
        radii = np.minimum(radii, radii[0])
        earliest = (abs(radii[:, None] - radii) < TOUCHING).argmax(0)
        radii, pieces = (np.take_along_axis(each, earliest, 0) for each in (radii, pieces))
        order = radii.argsort(0)
        return np.take_along_axis(radii, order, 0), np.take_along_axis(pieces, order, 0)

    def corners(self) -> Floats:
        """Return the ascending angles at which some curve passes from one piece to another."""
        angles = _angles(self.pieces)
        spans, found = np.append(angles, angles[0] + 2 * np.pi)[None], []
        while spans.size:
            pieces = self.along(spans.ravel())[1].reshape(-1, *spans.shape)
            changes = np.diff(pieces).any(0)
            low, high = spans[:, :-1][changes], spans[:, 1:][changes]
            is_found = high - low < 1e-9
            found += list((low + high)[is_found] / 2)
            spans = np.linspace(low[~is_found], high[~is_found], 65, axis=1)
        angles = np.sort(np.array(found) % (2 * np.pi))
        # Start after the widest gap, so that no cluster is cut in two.
        start = np.diff(angles, prepend=angles[-1] - 2 * np.pi).argmax()
        angles = np.concatenate([angles[start:], angles[:start] + 2 * np.pi])
        clusters = np.split(angles, np.flatnonzero(np.diff(angles) > SAME_ANGLE) + 1)
        return np.array([(each[0] + each[-1]) / 2 for each in clusters])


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
            raise Unmeshable
        angles = np.sort(np.append(angles, (angles + after)[is_bad] / 2))

    radii = curves.along(angles)[0]
    has_corner = pieces != np.roll(pieces, 1, 1)
    has_corner |= ~has_corner.any(0)  # A spoke that only divides a sector stays straight.
    has_corner = (has_corner & (abs(radii[:, None] - radii) < 1e-5)).any(1)
    spokes = _merged(angles, has_corner)
    if len(spokes) < len(angles):
        bent = [_bent(angles[x], radii[:, x], has_corner[:, x]) for x in spokes]
        blocks = _blocks(curves, np.stack(bent, 1), pieces[:, [x[-1] for x in spokes]])
        if not _is_too_wide(blocks).any() and blocks.squareness().min() > 0.5 * squareness.min():
            return blocks
    return straight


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


def _distances(wall: Wall, rays: Points) -> Floats:
    return np.array([piece.distances(rays) for piece in wall])


def _angles(pieces: list[Piece]) -> Floats:
    """Return ascending angles all round, with one just each side of where each piece starts."""
    starts = np.angle([piece.start for piece in pieces if piece.turn < np.pi])
    evenly = (np.arange(RAYS) + 0.5) * 2 * np.pi / RAYS
    return np.sort(np.concatenate([evenly, starts - 2e-10, starts + 2e-10]) % (2 * np.pi))
