"""A problem as the cell of a lens: what its parameters do, its light, and its amplitudes."""

from typing import Any

import numpy as np

from lightloom.lenses.contract.jobs import MetalensJob
from lightloom.lenses.elements import Elements
from lightloom.lenses.rules import MOST_STEPS, grid_designs, region_on_grid, values_each
from lightloom.periodic.solver import solver_for
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.expressions import names_in
from lightloom.problems.light import Light
from lightloom.problems.materials import VariableMaterial
from lightloom.problems.parameters import Parameter
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.permittivity import permittivity
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.responses import Observation
from lightloom.problems.structures import Layer
from lightloom.problems.values import Complexes, Flags, Floats, PurePolarization, parse

MAX_SIZES, MAX_HEIGHTS = 4, 2
MOST_ABSORBED = 0.01  # On the way to the focus, where it is left out of the figures
TURNS = 61  # A fin has to fit its cell at so many rotations.
_IN_PLANE = {"width_nm", "length_nm", "arm_nm", "corner_radius_nm", "centre_nm", "rotation_deg"}
_OPPOSITE: dict[str, PurePolarization] = {"left": "right", "right": "left"}


class Cell(Elements):
    """A cell under light along its normal. It reflects if its problem observes only reflection."""

    def __init__(self, problem: SpectralProblem, request: MetalensJob) -> None:
        self.request, self.light = request, _light_of(problem)
        self.reflects = all(each.quantity.startswith("reflect") for each in problem.observed)
        self.is_isotropic = _is_isotropic(setup := _setup_of(problem))
        is_geometric = self.light.polarization in _OPPOSITE and not self.is_isotropic
        if is_geometric and not _parameters_of(problem, "rotation_deg"):
            problem = _with_rotation(problem)
        self.structure = setup = _setup_of(problem)
        self.units = {each.name: each.unit for each in problem.parameters}
        if not _parameters_of(problem, *_IN_PLANE):
            raise InvalidInputError(
                "Its elements are all alike. Make a size a parameter, such as a disc's `width_nm`, "
                "or light fins with `left` or `right` polarization.",
                "problem",
            )
        self.region = region_on_grid(problem, request)
        self.sizes, self.heights = _roles(problem, self.region.is_free)
        # Fins all have one shape, and the lens turns them.
        turned = _parameters_of(problem, "rotation_deg") if is_geometric else []
        self.rotations = [column for column in self.sizes if column in turned]
        self.sizes = [column for column in self.sizes if column not in self.rotations]

        self.wavelengths_nm = np.array(request.reported_nm)
        with located("wavelength_nm"):
            for medium in setup.media:
                if not isinstance(medium, VariableMaterial):
                    permittivity(medium, self.wavelengths_nm)
        self.medium_index = self._medium_index()
        with located("problem"):
            self.solver = solver_for(self._observing(problem, is_geometric=is_geometric))
        self.typical = self._find_typical()

    def allows(self, designs: Floats) -> Flags:
        return self.region.obeys_constraints(self.region.scale(designs)) & self.can_be_made(designs)

    def allows_turning(self, designs: Floats) -> Flags:
        """Say which designs are allowed at every rotation that the lens may give them."""
        is_allowed = np.ones(len(designs), bool)
        for share in np.linspace(0, 1, TURNS) if self.rotations else ():
            turned = designs.copy()
            turned[:, self.rotations] += 2 * share * self.region.half_width[self.rotations]
            is_allowed &= self.can_be_made(turned)
        return is_allowed & self.allows(designs)

    def amplitudes(self, designs: Floats, level: int) -> Complexes:
        """Return (design, wavelength), with NaN for a design that the solver cannot take."""
        power, phase_deg = self.solver.on(self.wavelengths_nm, level)(designs).swapaxes(0, 1)
        return np.asarray(np.sqrt(power) * np.exp(1j * np.radians(phase_deg)))

    def lit(self, **changes: Any) -> PeriodicSetup:
        """Return the cell under the lens's light. Power counts as it enters the medium beyond."""
        light = dict(self.light) | {"wavelength_nm": None, "substrate_depth_um": 0.0}
        return parse(PeriodicSetup, dict(self.structure) | light | changes)

    def _observing(self, problem: SpectralProblem, *, is_geometric: bool) -> SpectralProblem:
        polarization = analyzer = "TM" if self.is_isotropic else self.light.polarization
        if polarization in (None, "unpolarized"):
            raise InvalidInputError(
                "These elements treat the polarizations differently. Give TE, TM, left or right.",
                *("simulator", "polarization"),
            )
        if is_geometric and not self.reflects:  # A mirror reverses the helicity by itself.
            analyzer = _OPPOSITE[str(polarization)]
        quantities = (
            ("reflectance", "reflection_phase")
            if self.reflects
            else ("transmittance", "transmission_phase")
        )
        observe = {x: Observation(quantity=x, order=0, analyzer=analyzer) for x in quantities}
        return problem.changed(
            simulator=self.lit(polarization=polarization, observe=observe),
            axis=self.request.reported_nm,
            axis_unit="nm",
            quantity="other",
            responses=quantities,
            quantities=quantities,
        )

    def _medium_index(self) -> Floats:
        is_below = (self.light.lit_from == "below") == self.reflects
        field = "substrate" if is_below else "superstrate"
        if isinstance(medium := getattr(self.structure, field), VariableMaterial):
            raise InvalidInputError(
                "The focus lies in it. Give it a fixed index.", "problem", "simulator", field
            )
        index = np.sqrt(permittivity(medium, self.wavelengths_nm))
        path_nm = 1000 * (self.request.focal_um or self.request.diameter_um)
        if (4 * np.pi * index.imag * path_nm / self.wavelengths_nm).max() > MOST_ABSORBED:
            raise InvalidInputError(
                f"The focus would lie in it, and it absorbs (k = {index.imag.max():.2g}). Use a "
                "clear medium, or for a mirror lens set the problem's `quantity` to `reflectance`.",
                *("problem", "simulator", field),
            )
        return index.real

    def _find_typical(self) -> Floats:
        columns = [*self.sizes, *self.heights]
        designs = grid_designs(
            self.region, self.region.low, columns, values_each(MOST_STEPS, columns)
        )
        designs = designs[self.allows_turning(designs)]
        if len(np.unique(designs[:, self.sizes], axis=0)) < (1 if self.rotations else 2):
            raise self.too_few()
        with located("problem"):
            self.solver.check(typical := designs[len(designs) // 2])
        return np.asarray(typical)


def _setup_of(problem: SpectralProblem) -> PeriodicSetup:
    setup = problem.simulator
    if setup is None or not setup.shapes or any(each.shape == "ridge" for each in setup.shapes):
        remedy = (
            "Give its table as `dataset`"
            if setup is None
            else "Use discs, rectangles, crosses or rings"
        )
        raise InvalidInputError(f"It is not a cell of separate elements. {remedy}.", "problem")
    return setup


def _light_of(problem: SpectralProblem) -> Light:
    light = problem.observed[0].light or Light()
    if light.angle_deg != 0:
        raise InvalidInputError(
            "A lens is lit along its axis. Remove this.", "problem", "simulator", "angle_deg"
        )
    return light


def _is_isotropic(setup: PeriodicSetup) -> bool:
    """Say whether the elements and their lattice look the same along x and y."""
    periods = setup.period_nm if isinstance(setup.period_nm, tuple) else (setup.period_nm,)
    return len(set(periods)) == len({each.centre_nm for each in setup.shapes}) == 1 and all(
        x.length_nm in (None, x.width_nm or setup.width_nm) for x in setup.shapes
    )


def _parameters_of(problem: SpectralProblem, *fields: str) -> list[int]:
    """Return the columns of the parameters that some kinds of field use."""
    used = {
        name
        for location, expression, _ in _setup_of(problem).expressions()
        if set(location) & set(fields)
        for name in names_in(expression, problem.names)
    }
    return [column for column, name in enumerate(problem.names) if name in used]


def _roles(problem: SpectralProblem, is_free: Flags) -> tuple[list[int], list[int]]:
    """Return the columns of the free sizes in the plane, and of the free heights."""
    others = "period_nm", "wall_angle_deg", "phi_deg", "n", "k"
    sizes, heights, rest = (
        [column for column in _parameters_of(problem, *fields) if is_free[column]]
        for fields in (_IN_PLANE, ["thickness_nm"], others)
    )
    if shared := rest + [column for column in sizes if column in heights]:
        name, high = problem.names[shared[0]], problem.parameters[shared[0]].high
        raise InvalidInputError(
            f"{name} is neither a size in the plane nor a height, so all elements must share it. "
            f'Hold it, as in {{"{name}": [{high:g}, {high:g}]}}.',
            "bounds",
        )
    if not 1 <= len(sizes) <= MAX_SIZES or len(heights) > MAX_HEIGHTS:
        raise InvalidInputError(
            f"It has {len(sizes)} free sizes in the plane and {len(heights)} free heights. Give "
            f"it 1 to {MAX_SIZES} sizes, such as a disc's `width_nm`, and up to {MAX_HEIGHTS} "
            "heights.",
            "problem",
        )
    return sizes, heights


def _with_rotation(problem: SpectralProblem) -> SpectralProblem:
    """Return the problem with a parameter that turns every shape about its own centre."""
    name, setup = "rotation", _setup_of(problem)
    while name in problem.names:
        name += "_"

    def turned(layer: Layer) -> Layer:
        shapes = [each.changed(rotation_deg=name) for each in layer.inclusions]
        return layer.changed(shapes=shapes) if shapes else layer

    return problem.changed(
        parameters=(*problem.parameters, Parameter(name=name, unit="deg", low=0, high=180)),
        simulator=setup.changed(layers=[turned(layer) for layer in setup.stack]),
    )
