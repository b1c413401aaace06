"""A structure and a design, resolved to plain numbers. Media are rows of `Structure.media`.

Resolved for one design, every size is a float. Resolved for many at once, those that vary are
arrays, which is how `existence` judges a batch.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lightloom.problems.expressions import evaluate
from lightloom.problems.structures import Shape, ShapeName, Structure
from lightloom.problems.values import Flags

MIN_FEATURE_NM = 1e-3  # A narrower shape or gap is none.

Size = Any  # A float, or an array with one for each design.
Vector = tuple[Size, Size]


@dataclass(frozen=True)
class Inclusion:
    """One shape, with its sizes at half height. Those that it does not have are 0."""

    shape: ShapeName
    medium: int
    width_nm: Size
    length_nm: Size
    arm_nm: Size = 0.0
    corner_radius_nm: Size = 0.0
    centre_nm: Vector = (0.0, 0.0)
    rotation_deg: Size = 0.0
    wall_angle_deg: Size = 90.0

    @property
    def slope(self) -> Size:
        """How far its walls move outwards for each unit of depth."""
        return np.tan(np.radians(90 - self.wall_angle_deg))

    def at_depth(self, depth_nm: Size) -> "Inclusion":
        """Return the upright shape that it has this far below its half height."""
        by_nm = self.slope * depth_nm
        return replace(
            self,
            width_nm=self.width_nm + 2 * by_nm,
            length_nm=self.length_nm + 2 * by_nm,
            arm_nm=self.arm_nm + 2 * by_nm * (self.shape in ("cross", "ring")),
            corner_radius_nm=np.maximum(self.corner_radius_nm + by_nm, 0)
            * (self.corner_radius_nm > 0),
            wall_angle_deg=90.0,
        )

    def contains(self, x_nm: Size, y_nm: Size) -> Flags:
        """Say which points, measured from its centre, lie strictly inside it."""
        cos, sin = np.cos(np.radians(self.rotation_deg)), np.sin(np.radians(self.rotation_deg))
        u, v = 2 * np.abs(x_nm * cos + y_nm * sin), 2 * np.abs(y_nm * cos - x_nm * sin)
        width, length, arm = self.width_nm, self.length_nm, self.arm_nm
        inside = (u < width) & ((v < length) | (self.shape == "ridge"))
        if self.shape == "disc":
            inside &= np.hypot(u * length, v * width) < width * length
        elif self.shape == "ring":
            inside &= (np.hypot(u, v) < width) & (np.hypot(u, v) >= width - 2 * arm)
        elif self.shape == "cross":
            inside &= (u < arm) | (v < arm)
        elif self.shape == "rectangle":
            rounding = 2 * self.corner_radius_nm
            past = np.maximum(u - width + rounding, 0), np.maximum(v - length + rounding, 0)
            inside &= np.hypot(*past) <= rounding
        return np.asarray(inside)


@dataclass(frozen=True)
class Pattern:
    """A layer's cross-section. A film has no inclusions. A later one covers an earlier one."""

    background: int
    inclusions: tuple[Inclusion, ...] = ()

    def at_depth(self, depth_nm: Size) -> "Pattern":
        return Pattern(self.background, tuple(x.at_depth(depth_nm) for x in self.inclusions))


@dataclass(frozen=True)
class Slab:
    """A layer, or a slice of one. `layer` counts from 0 at the top, with repeats written out."""

    pattern: Pattern
    thickness_nm: Size
    layer: int

    @property
    def overhang_nm(self) -> float:
        """How far the most slanted of its walls moves from top to bottom."""
        slopes = (abs(each.slope) for each in self.pattern.inclusions)
        return float(max(slopes, default=0) * self.thickness_nm)


@dataclass(frozen=True)
class Geometry:
    """The lattice's two vectors, and the slabs from the top down. A film's lattice is arbitrary."""

    cell_nm: tuple[Vector, Vector]
    slabs: tuple[Slab, ...]

    @property
    def patterns(self) -> list[Pattern]:
        """Each cross-section that is not uniform, once."""
        return list(dict.fromkeys(x.pattern for x in self.slabs if x.pattern.inclusions))

    def sliced(self, count: Callable[[Slab], int]) -> "Geometry":
        """Return it with upright walls: a slanted layer becomes `count(layer)` equal slices."""
        slabs = []
        for slab in self.slabs:
            if all(each.wall_angle_deg == 90 for each in slab.pattern.inclusions):
                slabs.append(slab)
                continue
            slices = count(slab)
            for index in range(slices):
                pattern = slab.pattern.at_depth(((index + 0.5) / slices - 0.5) * slab.thickness_nm)
                slabs.append(Slab(pattern, slab.thickness_nm / slices, slab.layer))
        return Geometry(self.cell_nm, tuple(slabs))


def resolver(structure: Structure) -> Callable[[Mapping[str, Size]], Geometry]:
    """Return the function that maps the parameters' values, by name, to the geometry."""
    rows = {medium: row for row, medium in enumerate(structure.media)}
    distinct = {layer: index for index, layer in enumerate(dict.fromkeys(structure.stack))}
    order = [distinct[layer] for layer in structure.stack]

    def stated(shape: Shape) -> tuple[ShapeName, int, list[float | str]]:
        x, y = shape.centre_nm if isinstance(shape.centre_nm, tuple) else (shape.centre_nm, None)
        width = structure.width_nm if shape.width_nm is None else shape.width_nm
        length = width if shape.length_nm is None else shape.length_nm
        sizes = (width, length, shape.arm_nm, shape.corner_radius_nm, x, y, shape.rotation_deg)
        wall = 90.0 if shape.wall_angle_deg is None else shape.wall_angle_deg
        medium = rows[shape.material or structure.superstrate]
        return shape.shape or "ridge", medium, [*(each or 0.0 for each in sizes), wall]

    layers = [
        (rows[beside or structure.superstrate], list(map(stated, x.inclusions)), x.thickness_nm)
        for x in distinct
        for beside in [x.material if x.shape == "film" else x.background]
    ]

    def resolve(values: Mapping[str, Size]) -> Geometry:
        def inclusion(shape: ShapeName, medium: int, sizes: list[float | str]) -> Inclusion:
            width, length, arm, radius, x, y, rotation, wall = (
                size(each, values) for each in sizes
            )
            return Inclusion(shape, medium, width, length, arm, radius, (x, y), rotation, wall)

        resolved = [
            (Pattern(beside, tuple(inclusion(*each) for each in shapes)), size(thickness, values))
            for beside, shapes, thickness in layers
        ]
        slabs = tuple(Slab(*resolved[row], index) for index, row in enumerate(order))
        return Geometry(cell_of(structure, values), slabs)

    return resolve


def cell_of(structure: Structure, values: Mapping[str, Size]) -> tuple[Vector, Vector]:
    """Return the lattice's two vectors."""
    period = 1.0 if structure.period_nm is None else structure.period_nm
    x_nm, y_nm = (size(x, values) for x in (period if isinstance(period, tuple) else [period] * 2))
    is_hexagonal = structure.lattice == "hexagonal"
    return (x_nm, 0.0), (x_nm / 2, x_nm * math.sqrt(3) / 2) if is_hexagonal else (0.0, y_nm)


def size(expression: float | str, values: Mapping[str, Size]) -> Size:
    """Evaluate an expression. Most are a number or a name, which need no parsing."""
    if not isinstance(expression, str):
        return expression
    return values[expression] if expression in values else evaluate(expression, values)
