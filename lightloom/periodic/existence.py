"""Which designs can be built and solved. Every rule judges a whole batch at once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lightloom.periodic.cells import section as cells
from lightloom.periodic.geometry import MIN_FEATURE_NM, Geometry, Inclusion, Size
from lightloom.periodic.simulation import Simulation
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.expressions import evaluate, names_in
from lightloom.problems.materials import VariableMaterial
from lightloom.problems.periodic_setup import Location
from lightloom.problems.structures import Layer, Repeat, Shape
from lightloom.problems.values import Flags, Floats

MIN_PERIOD_NM, MAX_THICKNESS_NM = 1.0, 1e9
# In wavelengths in the densest medium. A cell has at most the area of the widest square one.
LONGEST_PERIOD, WIDEST_CELL = 40, 8
MAX_SOURCE_EXTINCTION = 1e-3  # Below this, the medium that the light comes from counts as clear.


class Rule(NamedTuple):
    """A number that has to lie in a range, and the field that states it."""

    what: str
    value: Size
    low: Size
    high: Size
    expression: float | str | None
    location: Location
    unit: str = " nm"
    reason: str = ""

    @property
    def holds(self) -> Size:
        return (self.low <= self.value) & (self.value <= self.high)

    def refusal(self, parameters: Sequence[str]) -> InvalidInputError:
        """Name the parameter that is at fault, or else the field."""
        low, high, value = (float(np.ravel(x)[0]) for x in (self.low, self.high, self.value))
        remedy = f"Give a value from {low:g} to {high:g}{self.unit}"
        names = set(names_in(self.expression or 0.0, parameters))
        return InvalidInputError(
            f"The solver cannot take {self.what} of {value:g}{self.unit}. {self.reason}"
            f"{remedy if low <= high else 'Make the layer thinner, or its walls more upright'}.",
            *(names if len(names) == 1 else ("simulator", *self.location)),
        )


def layer_paths(layers: Sequence[Layer | Repeat], path: Location = ()) -> Iterator[Location]:
    """Yield where each layer is stated, with repeats written out."""
    for index, each in enumerate(layers):
        if isinstance(each, Repeat):
            yield from list(layer_paths(each.layers, (*path, "layers", index))) * each.repeat
        else:
            yield (*path, "layers", index)


class Existence:
    """All the rules of one problem. It refuses a problem whose light cannot be had."""

    def __init__(self, simulations: Sequence[Simulation]) -> None:
        self._simulations, self._first = simulations, simulations[0]
        self._setup = setup = self._first.setup
        paths = enumerate(zip(layer_paths(setup.layers), setup.stack, strict=True))
        self._layers = {path: (index, layer, layer.inclusions) for index, (path, layer) in paths}
        self._lights = {each.beam.light: each.beam.responses[0].name for each in simulations}
        self._variable = [each for each in setup.media if isinstance(each, VariableMaterial)]
        self._is_patterned, self._is_cell = bool(setup.shapes), setup.is_two_dimensional
        with located("simulator"):
            self._wavelength_nm = self.check_axis(np.array(self._first.problem.axis))

    def holds(self, designs: Floats) -> Flags:
        exists = np.asarray(np.isfinite(designs).all(1))
        with np.errstate(all="ignore"):
            for rule in self._rules(designs):
                exists &= np.ravel(rule.holds)
        for row in np.flatnonzero(exists & self._is_cell):
            try:
                cells.check(self._first.geometry(designs[row]))
            except InvalidInputError:
                exists[row] = False
        return np.asarray(exists)

    def check(self, design: Floats) -> None:
        with np.errstate(all="ignore"):
            for rule in self._rules(design):
                if not np.all(rule.holds):
                    raise rule.refusal(self._first.problem.names)
        if self._is_cell:
            with located("simulator"):
                cells.check(self._first.geometry(design))

    def check_axis(self, axis: Floats) -> float:
        """Refuse points that have no light, and return the shortest wavelength in any medium."""
        if self._first.problem.axis_unit == "deg" and np.abs(axis).max() > 90:
            raise InvalidInputError("Give the axis angles from −90 to 90°.")
        if self._first.problem.axis_unit != "deg" and axis.min() <= 0:
            raise InvalidInputError("Give the axis points above 0.")
        oscillation_per_nm = 0.0
        for each in self._simulations:
            incidence, source = each.incidence(each.middle, axis), each.illumination.source
            extinction = np.sqrt(incidence.eps[source]).imag.max()
            is_fixed = self._setup.media[source] not in self._variable
            if is_fixed and extinction > MAX_SOURCE_EXTINCTION:
                raise InvalidInputError(
                    f"The light comes from this medium, which absorbs (k = {extinction:.2g}). Make "
                    "it a layer, with a clear medium beyond it.",
                    "substrate" if each.beam.is_upwards else "superstrate",
                )
            oscillation_per_nm = max(oscillation_per_nm, *incidence.scales().oscillation_per_nm)
        return 2 * math.pi / oscillation_per_nm

    def _rules(self, designs: Floats) -> Iterator[Rule]:
        setup, values = self._setup, self._first.named(designs)
        geometry = self._first.resolve(values)
        periods = setup.period_nm if isinstance(setup.period_nm, tuple) else (setup.period_nm,)
        sides_nm = [evaluate(each or 0.0, values) for each in periods] * self._is_patterned
        for period, side_nm, other_nm in zip(periods, sides_nm, sides_nm[::-1], strict=False):
            high = LONGEST_PERIOD * self._wavelength_nm
            if self._is_cell:
                square_nm = WIDEST_CELL * self._wavelength_nm
                high = np.minimum(high, square_nm**2 / other_nm if len(periods) > 1 else square_nm)
            yield Rule("a period", side_nm, MIN_PERIOD_NM, np.floor(high), period, ("period_nm",))
        for path, (index, layer, shapes) in self._layers.items():
            slab, where = geometry.slabs[index], (*path, "thickness_nm")
            yield Rule(
                "a thickness", slab.thickness_nm, 0, MAX_THICKNESS_NM, layer.thickness_nm, where
            )
            for number, (shape, own) in enumerate(
                zip(shapes, slab.pattern.inclusions, strict=True)
            ):
                place = (*path, "shapes", number) if layer.shapes else path
                yield from self._shape_rules(shape, own, slab.thickness_nm, geometry, place)
        yield from self._light_rules(values)

    def _shape_rules(
        self, shape: Shape, own: Inclusion, thickness_nm: Size, geometry: Geometry, path: Location
    ) -> Iterator[Rule]:
        def rule(
            what: str, name: str, low: Size, high: Size, unit: str = " nm", why: str = ""
        ) -> Rule:
            stated, where = getattr(shape, name), (*path, name)
            if stated is None and name == "width_nm":
                stated, where = self._setup.width_nm, (name,)
            return Rule(what, getattr(own, name), low, high, stated, where, unit, why)

        slant_nm, why = 0.0, ""
        if shape.wall_angle_deg is not None:
            yield rule("a wall angle", "wall_angle_deg", 5, 175, "°")
            slant_nm = np.maximum(np.abs(own.slope) * thickness_nm - MIN_FEATURE_NM, 0)
            why = "It has to fit from its top to its bottom. "
        if own.shape == "ridge":
            period_nm = geometry.cell_nm[0][0]
            yield rule("a ridge width", "width_nm", slant_nm, period_nm - slant_nm, why=why)
            return
        if shape.length_nm is not None:
            yield rule("a length", "length_nm", slant_nm, MAX_THICKNESS_NM, why=why)
        yield rule("a width", "width_nm", slant_nm, MAX_THICKNESS_NM, why=why)
        shortest_nm = np.minimum(own.width_nm, own.length_nm)
        if shape.arm_nm is not None:
            yield rule(
                "an arm", "arm_nm", slant_nm, shortest_nm / (2 if own.shape == "ring" else 1)
            )
        if shape.corner_radius_nm is not None:
            yield rule("a corner radius", "corner_radius_nm", 0, shortest_nm / 2)
        # A shape meets its image one lattice vector away if it reaches half way there.
        widest = own.at_depth(np.sign(own.slope) * thickness_nm / 2)
        (ax, ay), (bx, by) = geometry.cell_nm
        for x_nm, y_nm in ((ax, ay), (bx, by), (ax - bx, ay - by), (ax + bx, ay + by)):
            is_too_wide = widest.contains(x_nm / 2, y_nm / 2) | (
                (own.shape == "ring") & (widest.width_nm > np.hypot(x_nm, y_nm))
            )
            name = "length_nm" if shape.length_nm is not None and np.all(x_nm == 0) else "width_nm"
            high = np.where(
                is_too_wide,
                np.minimum(np.hypot(x_nm, y_nm) - slant_nm, getattr(own, name) * 0.999),
                np.inf,
            )
            why = f"The {own.shape} would overlap its neighbour. "
            yield rule(f"a {name.removesuffix('_nm')}", name, slant_nm, high, why=why)

    def _light_rules(self, values: Mapping[str, Size]) -> Iterator[Rule]:
        setup, sources = self._setup, set()
        for light, name in self._lights.items():
            entry = (setup.observe or {}).get(name)
            sources.add(setup.substrate if light.lit_from == "below" else setup.superstrate)
            for field, what, low, high, unit in (
                ("angle_deg", "an angle", -90, 90, "°"),
                ("phi_deg", "an azimuth", -720, 720, "°"),
                ("wavelength_nm", "a wavelength", 1e-3, 1e12, " nm"),
            ):
                if (stated := getattr(light, field)) is not None:
                    is_own = entry is not None and getattr(entry, field) is not None
                    where = ("observe", name, field) if is_own else (field,)
                    yield Rule(what, evaluate(stated, values), low, high, stated, where, unit)
        for medium in self._variable:
            most_k, why = (
                (MAX_SOURCE_EXTINCTION, "Light comes from it. ") if medium in sources else (1e6, "")
            )
            yield Rule("an index n", evaluate(medium.n, values), 1e-3, 1e4, medium.n, (), "")
            yield Rule(
                "an extinction k", evaluate(medium.k, values), 0, most_k, medium.k, (), "", why
            )
