"""Where a structure's media lie, and the lines in which a plane cuts its surfaces."""

import itertools
from collections.abc import Iterator

import numpy as np

from lightloom.periodic.geometry import Geometry, Inclusion, Pattern
from lightloom.problems.values import Floats, Indices

Line = list[tuple[float, float]]


def media_at(pattern: Pattern, geometry: Geometry, places_nm: Floats) -> Indices:
    """Return the medium at (places, 2)."""
    media = np.full(len(places_nm), pattern.background)
    for shape in pattern.inclusions:
        for centre_nm in _images(shape, geometry, places_nm.mean(0)):
            media[shape.contains(*(places_nm - centre_nm).T)] = shape.medium
    return media


def side_view(
    geometry: Geometry, outer: tuple[int, int], ends_nm: Floats, axis: int
) -> Iterator[Line]:
    """Yield the lines in the upright plane between two places, which runs along x (0) or y (1).

    `outer` has the superstrate and the substrate.
    """
    places_nm = np.linspace(ends_nm[0], ends_nm[1], 4001)
    along_nm = places_nm[:, axis].round(6)
    top_nm = sum(slab.thickness_nm for slab in geometry.slabs)
    above = np.full(len(places_nm), outer[0])
    for slab in (*geometry.slabs, None):
        half_nm = slab.thickness_nm / 2 if slab else 0
        pattern = slab.pattern if slab else Pattern(outer[1])
        # Just inside the faces, a tip still has two walls.
        upper, middle, lower = (
            media_at(pattern.at_depth(0.998 * side * half_nm), geometry, places_nm)
            for side in (-1, 0, 1)
        )
        edges = np.flatnonzero(np.diff(above != upper, prepend=False, append=False))
        for pair in along_nm[edges.clip(max=len(along_nm) - 1)].reshape(-1, 2).tolist():
            yield [(x_nm, top_nm) for x_nm in pair]
        walls = [
            along_nm[np.flatnonzero(np.diff(each))].tolist() for each in (upper, middle, lower)
        ]
        for index, x_nm in enumerate(walls[1]):
            # Where walls meet in a tip, or leave the plane, the nearest stands in for each.
            upper_nm, lower_nm = (
                own[index] if len(own) == len(walls[1]) else _nearest(own, x_nm)
                for own in walls[::2]
            )
            yield [(upper_nm, top_nm), (lower_nm, top_nm - 2 * half_nm)]
        above, top_nm = lower, top_nm - 2 * half_nm


def top_view(pattern: Pattern, geometry: Geometry, corners_nm: Floats) -> Iterator[Line]:
    """Yield the lines of one pattern, between a lower left and an upper right corner."""
    angles = np.radians(np.arange(0, 360.1, 0.5))
    rays = np.stack([np.cos(angles), np.sin(angles)])
    for shape in pattern.inclusions:
        if shape.shape == "ridge":
            loops = [
                np.array([[side * shape.width_nm / 2] * 2, corners_nm[:, 1]]) for side in (-1, 1)
            ]
        elif shape.shape == "ring":
            loops = [rays * (shape.width_nm / 2 - less_nm) for less_nm in (0, shape.arm_nm)]
        else:  # Each ray from the centre leaves the shape once.
            radius_nm = np.zeros(len(angles))
            for step_nm in max(shape.width_nm, shape.length_nm) / 2 ** np.arange(1, 20):
                radius_nm += step_nm * shape.contains(*rays * (radius_nm + step_nm))
            loops = [rays * radius_nm]
        for centre_nm, loop in itertools.product(
            _images(shape, geometry, corners_nm.mean(0)), loops
        ):
            points = loop.T + centre_nm * (1, shape.shape != "ridge")
            is_seen = ((corners_nm[0] <= points) & (points <= corners_nm[1])).all(1)
            for run in np.split(np.arange(len(points)), np.flatnonzero(np.diff(is_seen)) + 1):
                if is_seen[run[0]]:
                    yield [(x, y) for x, y in points[run].round(3).tolist()]


def _nearest(values: list[float], near: float) -> float:
    return min(values, key=lambda value: abs(value - near), default=near)


def _images(shape: Inclusion, geometry: Geometry, near_nm: Floats) -> Floats:
    """Return the centres of a shape in the cells around a place."""
    cell_nm: Floats = np.array(geometry.cell_nm)
    centre_nm = np.array(shape.centre_nm)
    nearest = np.linalg.solve(cell_nm.T, near_nm - centre_nm).round()
    steps = itertools.product(range(-2, 3), (0,) if shape.shape == "ridge" else range(-2, 3))
    return np.asarray(centre_nm + (nearest + np.array(list(steps))) @ cell_nm)
