"""The mask of a grating or of an array of cells, with a GDS layer for each level."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal

import gdstk
import numpy as np

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.exporting.gds import (
    CIRCLE_CORNERS,
    NOTE_LAYER,
    PATTERN_LAYER,
    PRECISION_UM,
    gds_bytes,
    on_grid,
)
from lightloom.periodic.cells.outlines import outlines
from lightloom.periodic.geometry import Geometry, Inclusion, Pattern
from lightloom.problems.errors import InvalidInputError

MAX_REPEATS = 32_767

Polygons = list[gdstk.Polygon]


def periodic_gds(
    geometry: Geometry,
    media: Sequence[str],
    size_um: float,
    *,
    positive: bool,
    notes: Sequence[str],
) -> bytes:
    """Fill a square with whole cells. Layers that look alike from above share a GDS layer."""
    lattice = _Lattice(geometry, size_um)
    cell, top = gdstk.Cell("PERIOD"), gdstk.Cell("GRATING" if lattice.is_grating else "ARRAY")
    numbers = (number for number in itertools.count(PATTERN_LAYER) if number != NOTE_LAYER)
    levels: dict[bytes, int] = {}
    drawn_on: dict[Pattern, list[str]] = {}
    for pattern in geometry.patterns:
        for medium, polygons in lattice.drawings(pattern, positive=positive):
            key = b"".join(np.asarray(each.points).tobytes() for each in polygons)
            if key not in levels:
                levels[key] = next(numbers)
                cell.add(*(gdstk.Polygon(each.points, levels[key]) for each in polygons))
            shapes = dict.fromkeys(x.shape for x in pattern.inclusions if x.medium == medium)
            drawn_on.setdefault(pattern, []).append(
                f"{' and '.join(shapes)} of {media[medium]} in {media[pattern.background]}, "
                f"on layer {levels[key]}/0"
            )
    top.add(*lattice.references(cell))

    drawn = "the shapes, at half height" if positive else "the space around the shapes"
    lines = [lattice.description, f"Drawn: {drawn}. Layers, top first:"]
    for slab in geometry.slabs:
        parts = drawn_on.get(slab.pattern, [f"film of {media[slab.pattern.background]}"])
        lines.append(f"{slab.thickness_nm:.3f} nm: {'; '.join(parts)}")
    return gds_bytes(top, [cell], [*lines, *notes])


def shape_polygons(shape: Inclusion) -> Polygons:
    """Return any shape but a ridge, in µm from the cell's origin."""
    walls = [
        gdstk.Polygon(np.concatenate([x.corners(CIRCLE_CORNERS) for x in each.pieces]).tolist())
        for each in outlines(shape, unit_nm=1000)
    ]
    return _combined(walls[:1], walls[1:], "not")


class _Lattice:
    """Rows of equal windows, one for each cell. A grating has one row, as long as the mask."""

    def __init__(self, geometry: Geometry, size_um: float) -> None:
        shapes = [shape for pattern in geometry.patterns for shape in pattern.inclusions]
        self.is_grating = all(shape.shape == "ridge" for shape in shapes)
        self.width, _, self.shear, self.height = map(on_grid, np.ravel(geometry.cell_nm) / 1000)
        if self.is_grating:
            # Ridges on a hexagonal lattice repeat after half its period.
            self.width, self.shear, self.height = self.shear or self.width, 0, size_um
        self.columns, self.rows = (
            int(size_um / max(step, PRECISION_UM) + 1e-9) for step in (self.width, self.height)
        )
        if not all(1 <= count <= MAX_REPEATS for count in (self.columns, self.rows)):
            steps = f"{self.width:g}" + f" by {self.height:g}" * (not self.is_grating)
            raise InvalidInputError(
                f"Give from 1 to {MAX_REPEATS:,} periods of {steps} µm.", "size_um"
            )

        x, y = np.array([shape.centre_nm for shape in shapes], dtype=float).T / 1000
        left = (x.min() + x.max() - self.width) / 2
        if self.is_grating:  # A window that starts at a wall leaves ridges and gaps whole.
            left, y = min(shape.centre_nm[0] - shape.width_nm / 2 for shape in shapes) / 1000, 0 * y
        self.corner = complex(left, (y.min() + y.max() - self.height) / 2)

    @property
    def description(self) -> str:
        if self.is_grating:
            return f"{self.columns} periods of {self.width:.6f} um, {self.height:g} um long."
        return (
            f"{self.rows} rows, {self.height:.6f} um apart, of {self.columns} cells, "
            f"{self.width:.6f} um apart."
        )

    def drawings(self, pattern: Pattern, *, positive: bool) -> Iterator[tuple[int, Polygons]]:
        """Yield each medium of the shapes, and what to draw for it in one cell."""
        window = [gdstk.rectangle((0, 0), (self.width, self.height))]
        media = dict.fromkeys(shape.medium for shape in pattern.inclusions)
        # A shape of the background's medium only cuts others, unless there are none.
        for medium in [x for x in media if x != pattern.background] or media:
            filled: Polygons = []
            for shape in pattern.inclusions:
                stop_if_cancelled()
                if shape.medium == medium:
                    filled = _combined(filled, self._polygons(shape), "or")
                elif filled:
                    filled = _combined(filled, self._with_images(self._polygons(shape)), "not")
            if self.is_grating or not positive:
                filled = _combined(window, self._with_images(filled), "and" if positive else "not")
            yield medium, filled

    def references(self, cell: gdstk.Cell) -> list[gdstk.Reference]:
        """Return the array, about the origin. Every other row of a hexagonal one is shifted."""
        left = on_grid(-(self.columns * self.width + self.shear) / 2)
        bottom, kinds = on_grid(-self.rows * self.height / 2), 2 if self.shear else 1
        return [
            gdstk.Reference(
                cell,
                (left + first * self.shear, bottom + first * self.height),
                columns=self.columns,
                rows=len(range(first, self.rows, kinds)),
                spacing=(self.width, kinds * self.height),
            )
            for first in range(min(kinds, self.rows))
        ]

    def _polygons(self, shape: Inclusion) -> Polygons:
        """Return a shape, measured from the window's corner."""
        if shape.shape == "ridge":
            left = on_grid((shape.centre_nm[0] - shape.width_nm / 2) / 1000 - self.corner.real)
            left %= self.width
            return [
                gdstk.rectangle((left, 0), (left + on_grid(shape.width_nm / 1000), self.height))
            ]
        return [
            each.translate(-self.corner.real, -self.corner.imag) for each in shape_polygons(shape)
        ]

    def _with_images(self, polygons: Polygons) -> Polygons:
        """Add the copies in the cells round about."""
        rows = (0,) if self.is_grating else range(-2, 3)
        return [
            each.copy().translate(column * self.width + row % 2 * self.shear, row * self.height)
            for each in polygons
            for column, row in itertools.product(range(-2, 3), rows)
        ]


def _combined(
    first: Polygons, second: Polygons, operation: Literal["or", "and", "not"]
) -> Polygons:
    return gdstk.boolean(first, second, operation, PRECISION_UM)
