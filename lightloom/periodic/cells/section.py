"""One design's mesh, in the form that the stack code takes."""

import math
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self, TypeVar

import numpy as np
from torch import Tensor

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.periodic.cells.assembly import Assembly
from lightloom.periodic.cells.division import Division, divided, is_plainly_meshable
from lightloom.periodic.cells.lattice import Points
from lightloom.periodic.cells.levels import LEVELS
from lightloom.periodic.cells.mesh import Mesh, mesh_of
from lightloom.periodic.cells.reduction import ReducedBasis, reduced_basis
from lightloom.periodic.cells.snapshots import Lighting
from lightloom.periodic.cells.spaces import SymmetryClass
from lightloom.periodic.cells.symmetries import Symmetries, symmetries
from lightloom.periodic.cells.waves import CellWaves, MirroredWaves, film_waves
from lightloom.periodic.geometry import MIN_FEATURE_NM, Geometry, Pattern, Slab
from lightloom.periodic.incidence import Incidence
from lightloom.periodic.sections import FieldScales, Section, Walls, Waves

Item = TypeVar("Item")

MAX_LEVEL = len(LEVELS) - 1
REDUCED_SIZE = 60  # A typical one
_PARITY = {"electric": -1, "magnetic": 1}
_LEAST_TILT = 1e-6  # Light with less among tilted light is given this, so that TM stays TM.


def first_level(accuracy: float) -> int:
    """Return the level at which to start comparing meshes."""
    return 1 if accuracy > 5e-3 else 2


def check(geometry: Geometry) -> None:
    """Refuse shapes that cannot share a mesh."""
    if not is_plainly_meshable(geometry):
        divided(geometry.sliced(lambda _: 2))


def section_of(
    geometry: Geometry, scales: FieldScales, level: int, like: Section | None = None
) -> "CellSection":
    model = like if isinstance(like, CellSection) else None
    slices = (
        model.slices
        if model
        else {x.layer: LEVELS[level].slice_count(x, scales) for x in geometry.slabs}
    )
    sliced = geometry.sliced(lambda slab: slices[slab.layer])
    division = divided(sliced)
    thinnest_nm = min(
        (x.thickness_nm for x in geometry.slabs if x.thickness_nm > MIN_FEATURE_NM),
        default=math.inf,
    )
    mesh = mesh_of(division, scales, thinnest_nm, LEVELS[level], model.mesh if model else None)
    found = symmetries(mesh, division)
    return CellSection(sliced.slabs, slices, level, division, mesh, found, model)


@dataclass(frozen=True)
class CellSection:
    slabs: tuple[Slab, ...]
    slices: dict[int, int]  # Of each layer, if its walls slant
    level: int
    division: Division
    mesh: Mesh
    symmetries: Symmetries
    like: "CellSection | None"
    has_one_beam: bool = False  # An incoherent layer also sends light in diffracted orders.
    lighting: Lighting | None = None  # What a reduced basis has to serve, if there is to be one
    _known: dict[Hashable, Any] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def mirrors(self) -> tuple[bool, bool]:
        return self.symmetries.x is not None, self.symmetries.y is not None

    def size(self, walls: Walls) -> int:
        whole = 2 * self.mesh.face_count // 2 ** sum(wall is not None for wall in walls)
        return min(whole, REDUCED_SIZE) if self.lighting else int(whole)

    def for_light(self, incidence: Incidence, is_from_below: bool, media: tuple[int, int]) -> Self:
        """Return it for one beam, with a reduced basis if that saves time over so many points."""
        unit_nm = self.division.unit_nm
        above, below = (Slab(Pattern(medium), unit_nm, 0) for medium in media)
        slabs = (above, *self.slabs, below)[:: -1 if is_from_below else 1]
        # Neighbouring levels probe at different points, so their difference shows this error too.
        lighting = Lighting.of(incidence, slabs, unit_nm, 0.5 if self.level % 2 else 0.7)
        pays = np.broadcast(incidence.k_per_nm, incidence.sine).size > 2 * len(lighting.probes)
        return replace(self, has_one_beam=True, lighting=lighting if pays else None, _known={})

    def waves(self, wavevector: Tensor, walls: Walls) -> Waves:
        wavevectors: Points = np.asarray(wavevector.numpy() @ np.array([1, 1j]))
        is_tilted = bool(wavevectors.any())
        if not is_tilted and self.symmetries.diagonal and walls == ("magnetic", "electric"):
            along_x = self.waves(wavevector, ("electric", "magnetic"))
            return MirroredWaves(along_x, self.symmetries.diagonal.shift * self.division.unit_nm)
        basis = None
        # On an axis of angles, the normal alone has other symmetries than the rest.
        if self.lighting and self.lighting.is_tilted == is_tilted:
            basis = self._basis(walls, self.lighting)
        return self._waves(wavevectors, walls, self._symmetry_class(walls, is_tilted), basis)

    def _waves(
        self, wavevectors: Points, walls: Walls, symmetry: SymmetryClass, basis: ReducedBasis | None
    ) -> CellWaves:
        assembly, found = self._assembly, []
        least = _LEAST_TILT * (1j if walls[0] else 1) * symmetry.is_tilted
        for k in (self.division.unit_nm * wavevectors).flat:
            stop_if_cancelled()
            space = symmetry.space(complex(k) if abs(k) > _LEAST_TILT else least)
            found.append(film_waves(assembly, basis.within(assembly, space) if basis else space))
        return CellWaves(assembly, self.division, found, wavevectors.shape)

    def _symmetry_class(self, walls: Walls, is_tilted: bool) -> SymmetryClass:
        x, y, half_turn, _ = self.symmetries
        mirrors = zip((x, y), walls, strict=True)
        parities = [(mirror, _PARITY[wall]) for mirror, wall in mirrors if mirror and wall]
        if half_turn and self.has_one_beam and not parities and not is_tilted:
            parities = [(half_turn, -1)]  # It reverses the field of any light along the normal.
        return self._once(
            (walls, is_tilted),
            lambda: SymmetryClass(self._assembly, parities, half_turn, is_tilted=is_tilted),
        )

    def _basis(self, walls: Walls, lighting: Lighting) -> ReducedBasis:
        """That of a design that is nearly the same serves too, and leaves no noise in a slope."""
        symmetry, like = self._symmetry_class(walls, lighting.is_tilted), self.like
        if like and like._symmetry_class(walls, lighting.is_tilted).is_numbered_like(symmetry):
            return like._basis(walls, like.lighting or lighting)

        def reduce() -> ReducedBasis:
            waves_at = lru_cache(1)(lambda k: self._waves(np.array(k), walls, symmetry, None))
            weakest = LEVELS[self.level].weakest_component
            return reduced_basis(self._assembly, symmetry, lighting, weakest, waves_at)

        return self._once(walls, reduce)

    @property
    def _assembly(self) -> Assembly:
        return self._once("assembly", lambda: Assembly(self.mesh, self.division.lattice))

    def _once(self, key: Hashable, compute: Callable[[], Item]) -> Item:
        """Threads that solve different points share the result."""
        with self._lock:
            if key not in self._known:
                self._known[key] = compute()
            found: Item = self._known[key]
            return found
