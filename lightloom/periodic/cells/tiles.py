"""Divides the cell into convex tiles, each about a centre that lies inside some shapes."""

from collections.abc import Sequence

import numpy as np

from lightloom.periodic.cells.lattice import ROUNDING, Lattice, Points, dot
from lightloom.periodic.cells.outlines import ENDLESS, Outline
from lightloom.problems.values import Floats

# A centre's depth in an outline is 0 at that outline's own centre, and 1 on its wall.
WELL_INSIDE = 0.7
_AROUND = np.exp(2j * np.pi * np.arange(96) / 96)

Nest = tuple[complex, list[Outline]]  # A centre, and the outlines round it, smallest first


def nests(closed: Sequence[Outline], lattice: Lattice, deepest: float) -> list[Nest]:
    """Group the outlines about few centres, none at a greater depth than `deepest`."""
    found: list[Nest] = []
    for outline in sorted(closed, key=lambda each: each.inner_radius * each.outer_radius):
        is_placed = False
        for index, (centre, members) in enumerate(found):
            images = outline.centre + lattice.shifts(1)
            images += lattice.wrapped(np.array(outline.centre - centre)) - (outline.centre - centre)
            near = outline.moved(images[abs(images - centre).argmin()] - outline.centre)
            if (shared := _shared_centre(centre, [*members, near], deepest)) is not None:
                found[index], is_placed = (shared, [*members, near]), True
        if not is_placed:
            found.append((outline.centre, [outline]))
    return found


def _shared_centre(centre: complex, members: list[Outline], deepest: float) -> complex | None:
    """Move the centre towards the last outline's until it is inside them all."""
    step = members[-1].centre - centre
    if abs(step) < WELL_INSIDE * members[-1].inner_radius:
        return centre
    if abs(step) > members[0].outer_radius + members[-1].outer_radius:
        return None
    tried = centre + step * np.linspace(0, 1, 33)
    offsets = [tried - each.centre for each in members]
    depth = np.max(
        [
            abs(x) / each.reach(np.exp(1j * np.angle(x)))
            for each, x in zip(members, offsets, strict=True)
        ],
        axis=0,
    )
    best = np.maximum(depth, WELL_INSIDE).argmin()
    return complex(tried[best]) if depth[best] < deepest else None


def tiles(found: Sequence[Nest], lattice: Lattice) -> list[list[complex]]:
    """Return the corners of each nest's tile, anticlockwise and measured from its centre.

    The tiles are a power diagram: the side between two centres a distance d apart lies
    (d² + w₁ − w₂) / 2d from the one with the weight w₁. With equal weights it is Voronoi's.
    """
    centres = np.array([centre for centre, _ in found], dtype=complex)
    apart = lattice.wrapped(centres - centres[:, None])[..., None] + lattice.shifts(2)
    weights = _weights(found, apart) if len(found) > 1 else np.zeros(1)
    limits = (abs(apart) ** 2 + (weights[:, None] - weights)[..., None]) / 2
    return [_clipped(a.ravel(), b.ravel()) for a, b in zip(apart, limits, strict=True)]


def _weights(found: Sequence[Nest], apart: Points) -> Floats:
    """Return weights that put each side in the gap between two nests, where there is one."""
    distance = np.maximum(abs(apart), ROUNDING)
    extent = np.zeros(apart.shape)
    for index, (centre, members) in enumerate(found):
        # An outline that also holds another centre cannot be kept within the tile.
        own = [x for x in members if sum(_holds(nest, x) for nest in found) == 1] or members[:1]
        walls = [x.centre - centre + x.reach(_AROUND) * _AROUND for x in own]
        wall = np.concatenate(walls, dtype=complex)
        extent[index] = dot(apart[index, ..., None], wall).max(-1) / distance[index]
    # The lattice's shifts are listed so that the reverse order negates them.
    gap = distance - extent - extent.swapaxes(0, 1)[..., ::-1]
    is_gap = (gap > 0) & ~np.eye(len(found), dtype=bool)[..., None]
    weights = np.zeros(len(found))
    if (extent < distance / 2)[is_gap].all():
        return weights
    for _ in range(100):
        side = (distance**2 + (weights[:, None] - weights)[..., None]) / (2 * distance)
        short = is_gap * distance * np.maximum(extent + 0.3 * gap - side, 0)
        weights += (short.max((1, 2)) - short.max((0, 2))) / 2
    return weights


def _holds(nest: Nest, outline: Outline) -> bool:
    size = outline.inner_radius, outline.outer_radius
    return any(
        (x.inner_radius, x.outer_radius) == size and abs(x.centre - outline.centre) < ROUNDING
        for x in nest[1]
    )


def _clipped(normals: Points, limits: Floats) -> list[complex]:
    """Return the corners of the polygon in which normal · x ≤ limit for each pair."""
    corners = [ENDLESS * corner for corner in (1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j)]
    for normal, limit in zip(normals.conj().tolist(), limits.tolist(), strict=True):
        past = [(normal * corner).real - limit for corner in corners]
        if max(past, default=0) < ROUNDING:
            continue
        kept = []
        for index, corner in enumerate(corners):
            before, here = past[index - 1], past[index]
            if min(before, here) < -ROUNDING and max(before, here) > ROUNDING:
                kept.append(corner + (corners[index - 1] - corner) * here / (here - before))
            if here <= ROUNDING:
                kept.append(corner)
        corners = kept
    return corners
