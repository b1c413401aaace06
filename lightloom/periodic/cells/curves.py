"""The walls in one tile, as its centre sees them.

Every ray from the centre meets each wall once, if a wall that it misses counts as lying on the
tile's side. So the first wall met, the second and so on form nested closed curves, also where
shapes cross or touch.
"""

import numpy as np

from lightloom.periodic.cells.blocks import NEGLIGIBLE
from lightloom.periodic.cells.lattice import Indices, Points
from lightloom.periodic.cells.outlines import Piece, polygon
from lightloom.problems.values import Floats

TOUCHING = 1e-7  # Walls that are nearer than this are one.
SAME_ANGLE = 3e-6
RAYS = 360

Wall = tuple[Piece, ...]


class UnmeshableError(Exception):
    """From this centre, part of a wall hides behind another part or is seen edge-on."""


class Curves:
    """The nested curves in a tile whose centre is 0. The last is the tile's own boundary."""

    def __init__(self, corners: list[complex], walls: list[Wall], clearance: float) -> None:
        self.walls: list[Wall] = [tuple(polygon(corners))]
        rays = np.exp(1j * _angles([piece for wall in (*self.walls, *walls) for piece in wall]))
        side = _distances(self.walls[0], rays).min((0, 1))
        if not np.isfinite(side).all():
            raise UnmeshableError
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
            raise UnmeshableError
        if (last - first).max() < NEGLIGIBLE:
            self.walls.append(wall)
        elif any(piece.turn for piece in wall):
            raise UnmeshableError
        else:  # A polygon that some ray meets twice lies on lines, which each meets once.
            for index in np.flatnonzero(is_inside.any((1, 2))):
                self._add((wall[index].extended(),), rays, side, clearance)

    def along(self, angles: Floats) -> tuple[Floats, Indices]:
        """Return each curve's distance and piece along some rays, both (curves, rays)."""
        rays, count = np.exp(1j * angles), 0
        radii: Floats = np.empty((len(self.walls), len(rays)))
        pieces: Indices = np.empty(radii.shape, dtype=np.intp)
        for index, wall in enumerate(self.walls):
            distances = _distances(wall, rays).min(1)
            radii[index], pieces[index] = distances.min(0), count + distances.argmin(0)
            count += len(wall)
        radii = np.minimum(radii, radii[0])
        earliest = (abs(radii[:, None] - radii) < TOUCHING).argmax(0)
        order = np.take_along_axis(earliest, np.take_along_axis(radii, earliest, 0).argsort(0), 0)
        return np.take_along_axis(radii, order, 0), np.take_along_axis(pieces, order, 0)

    def side_from(self, point: complex, direction: complex) -> complex:
        """Return where a ray from a point in the tile meets its side."""
        side = tuple(piece.moved(-point) for piece in self.walls[0])
        return point + direction * float(_distances(side, np.array([direction])).min())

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


def _distances(wall: Wall, rays: Points) -> Floats:
    return np.array([piece.distances(rays) for piece in wall])


def _angles(pieces: list[Piece]) -> Floats:
    """Return ascending angles all round, with one just each side of where each piece starts."""
    starts = np.angle([piece.start for piece in pieces if piece.turn < np.pi])
    evenly = (np.arange(RAYS) + 0.5) * 2 * np.pi / RAYS
    return np.sort(np.concatenate([evenly, starts - 2e-10, starts + 2e-10]) % (2 * np.pi))
