"""The meshes of one beam on a grating or a cell, and what solves on them cost."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.periodic.cells import section as cells
from lightloom.periodic.gratings import mesh as grating_mesh
from lightloom.periodic.gratings.section import Grating, grating_of, joined
from lightloom.periodic.incidence import Incidence
from lightloom.periodic.patterned import Meshed, sectors
from lightloom.periodic.scattering import TM
from lightloom.periodic.sections import FieldScales, Section
from lightloom.periodic.simulation import Simulation
from lightloom.problems.values import Floats, Indices

MOST_LIGHTS = 101  # So many points of an axis stand for it when a mesh and its orders are chosen.


class Cost(NamedTuple):
    """Of one point on one core, and the size of its largest matrices."""

    seconds: float
    waves: int


class _Outline(NamedTuple):
    scales: FieldScales
    is_tilted: bool
    has_tm: bool


class Mesher:
    """One mesh serves all parts of the problem's axis, and all shifts of its materials."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, setup = simulation, simulation.setup
        self.is_cell = setup.is_two_dimensional
        self.max_level = int((cells if self.is_cell else grating_mesh).MAX_LEVEL)
        self.first_level: Callable[[float], int] = (
            cells if self.is_cell else grating_mesh
        ).first_level
        self._points = _thinned(np.array(simulation.problem.axis))
        self._outer = setup.media.index(setup.superstrate), setup.media.index(setup.substrate)
        fields = ("n", "k", "angle_deg", "phi_deg", "wavelength_nm")
        texts = [text for where, text, _ in setup.expressions() if where[-1] in fields]
        self._sets_light = simulation.are_used(texts)
        self._outline = lru_cache(16)(self._find_outline)
        typical = simulation.incidence(simulation.middle, self._points)
        self._is_lossy, self._is_tilted = bool(typical.eps.imag.any()), bool(typical.sine.any())
        self._sectors = lru_cache(lambda x: sectors(x, typical, simulation.beam.components))

    def whole(
        self, design: Floats, axis: Floats, level: int, like: Section | None = None
    ) -> Section:
        """Return a design's mesh, if possible with the topology of `like`."""
        stop_if_cancelled()
        simulation, level = self._simulation, min(level, self.max_level)
        geometry, outline = simulation.geometry(design), self._outline_of(design, axis)
        if self.is_cell:
            return cells.section_of(geometry, outline.scales, level, like)
        is_upright = not outline.is_tilted
        if is_upright and simulation.beam.incoherent:
            is_upright = self.orders(design, axis)[1] == 1
        own = like if isinstance(like, Grating) else None
        return grating_of(
            geometry, outline.scales, level, own, is_upright=is_upright, has_tm=outline.has_tm
        )

    def section(
        self, design: Floats, axis: Floats, level: int, like: Section | None = None
    ) -> Section:
        """Return it with a basis that need only serve this design on this axis."""
        section, simulation = self.whole(design, axis, level, like), self._simulation
        if not isinstance(section, cells.CellSection) or simulation.beam.incoherent:
            return section
        incidence = simulation.incidence(design, _thinned(axis))
        return section.for_light(incidence, simulation.beam.is_upwards, self._outer)

    def everywhere(self, design: Floats, axis: Floats, level: int) -> Section:
        """Return it with a basis that knows its waves at every place."""
        if self.is_cell:
            return self.whole(design, axis, level)
        geometry, scales = self._simulation.geometry(design), self._outline_of(design, axis).scales
        return grating_of(geometry, scales, level, is_upright=False, has_tm=True)

    def batch(
        self, designs: Floats, sections: Sequence[Section], orders: tuple[Indices, int]
    ) -> Meshed:
        """Join (mesh, design on it, parameter). Those on one mesh differ only in thickness."""
        simulation, section = self._simulation, sections[0]
        if len(sections) > 1:
            section = joined([each for each in sections if isinstance(each, Grating)])
        thickness_nm = np.array([[x.thickness_nm for x in each.slabs] for each in sections]).T[
            ..., None, None
        ]
        if designs.shape[1] > 1:
            layer_nm = simulation.thickness_nm(designs)[[slab.layer for slab in section.slabs]]
            thickness_nm = thickness_nm + layer_nm - layer_nm[:, :, :1]
        return Meshed(section, simulation.cell_nm(designs[:, :1]), thickness_nm, *orders)

    def orders(self, designs: Floats, axis: Floats) -> tuple[Indices, int]:
        """Return the orders to read, and how many of the first can cross an incoherent layer."""
        simulation, beam = self._simulation, self._simulation.beam
        cell_nm, incidence = (
            simulation.cell_nm(designs),
            simulation.incidence(designs, _thinned(axis)),
        )
        orders = incidence.orders(cell_nm, is_grating=not self.is_cell)
        asked = {x.order for x in beam.responses if x.order} - set(map(tuple, orders.tolist()))
        orders = np.array([*orders, *sorted(asked)])
        if not beam.incoherent:
            return orders, 1
        eps = incidence.eps[[passage.entry for passage in beam.passages[1::2]]].real.max(0)
        travels = (incidence.directions(cell_nm, orders) ** 2).sum(1) < eps
        is_carried = travels.reshape(len(orders), -1).any(1) | ~orders.any(1)
        return orders[np.argsort(~is_carried, kind="stable")], int(is_carried.sum())

    def cost(self, section: Section, carried: int = 1) -> Cost:
        """Count the film waves under tilted light, each pattern's modes, and the recursion.

        A cell has no mirrors for light that an incoherent layer has `carried` in several orders.
        """
        walls = self._sectors((False, False) if self.is_cell and carried > 1 else section.mirrors)
        modes = float(len({x.pattern for x in section.slabs if x.pattern.inclusions}))
        modes = modes * (1 if self._is_lossy else 0.4) + 0.3 * self._is_tilted
        if isinstance(section, Grating):
            modes *= 0.12 if section.is_even else 0.3 if walls[0][1] is None else 1
        sizes, slabs = [section.size(each) for each in walls], len(section.slabs)
        seconds = sum(
            n**2 * (modes * (3e-9 * n + 4e-7) + slabs * (4e-10 * n + 3e-8)) for n in sizes
        )
        return Cost(float(seconds), int(max(sizes)))

    def cost_of(self, design: Floats, axis: Floats, section: Section) -> Cost:
        is_coherent = not self._simulation.beam.incoherent
        return self.cost(section, 1 if is_coherent else self.orders(design, axis)[1])

    def _outline_of(self, design: Floats, axis: Floats) -> _Outline:
        low, high = min(axis.min(), self._points[0]), max(axis.max(), self._points[-1])
        return self._outline(low, high, tuple(np.where(self._sets_light, design, 1).tolist()))

    def _find_outline(self, low: float, high: float, design: tuple[float, ...]) -> _Outline:
        simulation, points = self._simulation, self._points
        if (low, high) != (points[0], points[-1]):
            points = np.append(points, np.linspace(low, high, 17))
        unshifted = replace(simulation.illumination, shifts={})
        incidence: Incidence = unshifted.at(simulation.named(np.array(design)), points)
        is_conical = bool(incidence.azimuth[1].any())
        has_tm = is_conical or TM in simulation.beam.components
        return _Outline(incidence.scales(), bool(incidence.sine.any()), has_tm)


def _thinned(axis: Floats) -> Floats:
    """Return some of the points, in order and with both ends."""
    rows = np.linspace(0, len(axis) - 1, min(len(axis), MOST_LIGHTS)).round().astype(int)
    return np.asarray(np.sort(axis)[rows])
