"""A geometry's blocks and their media, which every level of mesh shares."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from lightloom.periodic.cells.blocks import Blocks
from lightloom.periodic.cells.curves import UnmeshableError
from lightloom.periodic.cells.lattice import Indices, Lattice, components
from lightloom.periodic.cells.outlines import outlines
from lightloom.periodic.cells.partition import partition
from lightloom.periodic.geometry import Geometry, Pattern, Vector
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats


@dataclass(frozen=True)
class Division:
    unit_nm: float
    lattice: Lattice
    blocks: Blocks
    media: dict[Pattern, Indices]  # That of each block

    @cached_property
    def neighbours(self) -> Indices:
        """The block beyond each side, (block, u or v, 0 or 1), or itself if that is a point."""
        labels = self.lattice.labels(self.blocks.at([0, 1, 0.5, 0.5], [0.5, 0.5, 0, 1])).ravel()
        own = np.arange(labels.size) // 4
        beyond = np.bincount(labels, own)[labels].astype(int) - own
        return np.where(self.blocks.is_point[:, ::-1].ravel(), own, beyond).reshape(-1, 2, 2)

    @cached_property
    def chord_ends(self) -> Indices:
        """A number for each end of each chord: (block, u or v, 0 or 1).

        A chord is a row of blocks that goes from each to the next through opposite sides. Blocks
        share a side if they share the points a quarter of the way from each of its ends.
        """
        side, along = [0, 1, 0, 1], [0.25, 0.25, 0.75, 0.75]
        points = self.blocks.at(along + side, side + along).reshape(-1, 2, 2, 2)
        labels = self.lattice.labels(points)  # (block, direction, end, side)
        labels = np.where(self.blocks.is_point[:, :, None], labels[..., ::-1], labels)
        one, opposite = labels[..., 0], labels[..., 1]
        return components(labels.max() + 1, one.ravel(), opposite.ravel())[one]

    def largest_in_blocks(self, of_media: Floats) -> Floats:
        """Map a value for each medium to the largest that each block has in any layer."""
        return np.asarray(np.max([of_media[media] for media in self.media.values()], axis=0))


def is_plainly_meshable(geometry: Geometry) -> bool:
    """Say in microseconds whether every curved wall is sure to stay within its own tile."""
    shapes = [x for pattern in geometry.patterns for x in pattern.inclusions if x.shape != "ridge"]
    if not any(x.shape in ("disc", "ring") or x.corner_radius_nm for x in shapes):
        return True
    first, second = (complex(*vector) for vector in geometry.cell_nm)
    radii_nm: dict[complex, float] = {}
    for shape in shapes:
        sizes, centre = (shape.width_nm, shape.length_nm), complex(*shape.centre_nm)
        across_nm = max(sizes) if shape.shape in ("disc", "ring") else math.hypot(*sizes)
        radii_nm[centre] = max(radii_nm.get(centre, 0), across_nm / 2)
    if len(radii_nm) == 1 and not second.real and not any(x.rotation_deg for x in shapes):
        return True
    centres, radii = np.array(list(radii_nm)), np.array(list(radii_nm.values()))
    lattice = Lattice(first, second)
    apart = abs(lattice.wrapped(centres - centres[:, None])[..., None] + lattice.shifts(1))
    return bool(((apart >= (radii + radii[:, None])[..., None]) | (apart == 0)).all())


def divided(geometry: Geometry) -> Division:
    """Divide a geometry with upright walls, or refuse it and name the layers to blame."""
    try:
        return _divided(geometry.cell_nm, tuple(geometry.patterns))
    except UnmeshableError:
        pass
    # Find the first layer that cannot join those above it.
    layers: dict[Pattern, int] = {}
    for slab in (each for each in geometry.slabs if each.pattern.inclusions):
        if slab.pattern not in layers:
            layers[slab.pattern] = slab.layer
            try:
                _divided(geometry.cell_nm, tuple(layers))
            except UnmeshableError:
                break
    kinds = [
        f"the {' and '.join(dict.fromkeys(x.shape for x in pattern.inclusions))} of layer {layer}"
        for pattern, layer in layers.items()
    ]
    raise InvalidInputError(
        f"No mesh fits {' with '.join(dict.fromkeys(kinds[-4:]))}. Seen from above, a curved wall "
        "partly overlaps a neighbouring shape, or comes too near it for a straight line to part "
        "them. Move them apart, or overlap them so that one holds the other's centre.",
        "layers",
        slab.layer,
    )


@lru_cache(64)
def _divided(cell_nm: tuple[Vector, Vector], patterns: tuple[Pattern, ...]) -> Division:
    first, second = (complex(*vector) for vector in cell_nm)
    unit_nm = math.sqrt(first.real * second.imag)
    lattice = Lattice(first / unit_nm, second / unit_nm)
    walls = [x for each in patterns for shape in each.inclusions for x in outlines(shape, unit_nm)]
    blocks = partition(list(dict.fromkeys(walls)), lattice)
    middles = blocks.at([0.5], [0.5])
    media = {pattern: np.full(len(blocks), pattern.background) for pattern in patterns}
    for pattern in patterns:
        for shape in pattern.inclusions:
            centre = complex(*shape.centre_nm) / unit_nm
            offsets_nm = unit_nm * (lattice.wrapped(middles - centre) + lattice.shifts(2))
            media[pattern][shape.contains(offsets_nm.real, offsets_nm.imag).any(1)] = shape.medium
    return Division(unit_nm, lattice, blocks, media)
