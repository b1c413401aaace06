"""One design's mesh and its symmetries, in the form that the stack code takes."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
from torch import Tensor

from lightloom.periodic.cells.assembly import Assembly
from lightloom.periodic.cells.blocks import Blocks
from lightloom.periodic.cells.lattice import Indices, Lattice
from lightloom.periodic.cells.mesh import LEVELS, Media, Mesh, mesh_of
from lightloom.periodic.cells.outlines import outlines
from lightloom.periodic.cells.partition import partition
from lightloom.periodic.cells.sectors import Unmeshable
from lightloom.periodic.cells.unknowns import Reflection
from lightloom.periodic.cells.waves import CellWaves, Space, film_waves
from lightloom.periodic.geometry import Geometry, Pattern, Slab, Vector
from lightloom.periodic.sections import FieldScales, Section, Walls
from lightloom.problems.errors import InvalidInputError

MAX_LEVEL = len(LEVELS) - 1
_PARITY = {"electric": -1, "magnetic": 1}
_NORMAL = 1e-8  # A smaller wavevector is none.


def first_level(accuracy: float) -> int:
    """Return the level at which to start comparing meshes."""
    return 1 if accuracy > 5e-3 else 2


def check(geometry: Geometry) -> None:
    """Refuse shapes that cannot share a mesh."""
    _divided(geometry.cell_nm, tuple(geometry.sliced(lambda _: 2).patterns))


def section_of(
    geometry: Geometry, scales: FieldScales, level: int, like: Section | None = None
) -> "CellSection":
    return CellSection(geometry, scales, level, like if isinstance(like, CellSection) else None)


class CellSection:
    def __init__(
        self, geometry: Geometry, scales: FieldScales, level: int, like: "CellSection | None"
    ) -> None:
        self._slices: dict[int, int] = (
            like._slices if like else {x.layer: level + 2 for x in geometry.slabs}
        )
        sliced = geometry.sliced(lambda slab: self._slices[slab.layer])
        self.slabs: tuple[Slab, ...] = sliced.slabs
        self._unit_nm, self._lattice = _lattice(geometry.cell_nm)
        blocks, of_blocks = _divided(geometry.cell_nm, tuple(sliced.patterns))
        self._media = dict(zip(sliced.patterns, of_blocks.T, strict=True))
        media = Media(
            of_blocks,
            np.array(scales.oscillation_per_nm) * self._unit_nm,
            np.where(scales.is_metal, scales.skin_depth_nm, np.inf) / self._unit_nm,
            min(slab.thickness_nm for slab in geometry.slabs) / self._unit_nm,
        )
        self.mesh: Mesh = mesh_of(
            blocks, self._lattice, media, LEVELS[level], like.mesh if like else None
        )
        self._mirror_x, self._mirror_y, self._half_turn = (
            next(self._symmetries(*flips, of_blocks), None)
            for flips in ((True, False), (False, True), (True, True))
        )

    def _symmetries(self, flips_x: bool, flips_y: bool, media: Indices) -> Iterator[Reflection]:
        """Yield those that take each block to one with the same media, and so tile to tile."""
        blocks, lattice = self.mesh.blocks, self._lattice
        u, v = np.meshgrid([0.25, 0.5, 0.75], [0.25, 0.5, 0.75])
        points = blocks.at(u.ravel(), v.ravel())
        size = [sum(u.degrees) + 100 * sum(v.degrees) for u, v in self.mesh.cuttings]
        kinds = np.column_stack([media, size])
        for sum_of_two in blocks.centres[0] + np.unique(blocks.centres):
            shift = complex(sum_of_two.real * flips_x, sum_of_two.imag * flips_y)
            reflection = Reflection(flips_x, flips_y, shift)
            found = lattice.find(reflection(points), points)
            if found is not None and (kinds[found[:, 4] // 9] == kinds).all():
                yield reflection

    @property
    def mirrors(self) -> tuple[bool, bool]:
        return self._mirror_x is not None, self._mirror_y is not None

    def size(self, walls: Walls) -> int:
        return 2 * self.mesh.face_count // 2 ** sum(wall is not None for wall in walls)

    @cached_property
    def _assembly(self) -> Assembly:
        return Assembly(self.mesh, self._lattice)

    def waves(self, wavevector: Tensor, walls: Walls) -> CellWaves:
        wavevectors = self._unit_nm * wavevector.numpy() @ np.array([1, 1j])
        wavevectors = np.where(abs(wavevectors) < _NORMAL, 0, wavevectors)
        mirrors = zip((self._mirror_x, self._mirror_y), walls, strict=True)
        parities = [(mirror, _PARITY[wall]) for mirror, wall in mirrors if mirror and wall]
        if self._half_turn and not parities and not wavevectors.any():
            parities = [(self._half_turn, -1)]  # It reverses the field of any normal light.
        assembly = self._assembly
        nodes, edges = (each.with_parities(parities) for each in (assembly.nodes, assembly.edges))
        uniform_fields = sum(
            all(each.turned(np.array(field)) == parity * field for each, parity in parities)
            for field in (1, 1j)
        )

        def space(k: complex) -> Space:
            on_nodes, on_edges = nodes.spread(k), edges.spread(k)
            if not k:
                has_constant = all(parity > 0 for _, parity in parities)
                return Space(k, on_nodes, on_edges, True, uniform_fields, has_constant)
            if self._half_turn:
                on_nodes = on_nodes @ nodes.real_combinations(self._half_turn)
                on_edges = on_edges @ edges.real_combinations(self._half_turn)
            return Space(k, on_nodes, on_edges, self._half_turn is not None, 0, False)

        found = [film_waves(assembly, space(complex(k))) for k in wavevectors.flat]
        return CellWaves(assembly, self._media, self._unit_nm, found, wavevectors.shape)


def _lattice(cell_nm: tuple[Vector, Vector]) -> tuple[float, Lattice]:
    first, second = (complex(*vector) for vector in cell_nm)
    unit_nm = math.sqrt(first.real * second.imag)
    return unit_nm, Lattice(first / unit_nm, second / unit_nm)


@lru_cache(64)  # Every level of a design, and every thickness, has the same blocks.
def _divided(
    cell_nm: tuple[Vector, Vector], patterns: tuple[Pattern, ...]
) -> tuple[Blocks, Indices]:
    """Return the blocks, and the medium of each in each pattern."""
    unit_nm, lattice = _lattice(cell_nm)
    walls = [x for each in patterns for shape in each.inclusions for x in outlines(shape, unit_nm)]
    try:
        blocks = partition(list(dict.fromkeys(walls)), lattice)
    except Unmeshable:
        raise InvalidInputError("These shapes cannot be meshed together.", "layers") from None
    middles = blocks.at([0.5], [0.5])
    media = np.array([[each.background for each in patterns]] * len(blocks))
    for column, pattern in enumerate(patterns):
        for shape in pattern.inclusions:
            centre = complex(*shape.centre_nm) / unit_nm
            offsets_nm = unit_nm * (lattice.wrapped(middles - centre) + lattice.shifts(2))
            media[shape.contains(offsets_nm.real, offsets_nm.imag).any(1), column] = shape.medium
    return blocks, media
