"""A user's own problem, as a request states it."""

from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator, Field, Tag

from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.expressions import Linear, linear_form, names_in
from lightloom.problems.parameters import Constraint, Parameter
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.problems import ArrayProblem, SpectralProblem, named_by_content
from lightloom.problems.responses import Quantity, Response
from lightloom.problems.units import AxisUnit
from lightloom.problems.values import Bounded, Count, Value, optional, parse

MAX_SOLVED_POINTS = 10_001


class AxisRange(Value):
    """Evenly spaced points, with both ends."""

    start: Bounded
    stop: Bounded
    points: Count = Field(101, le=MAX_SOLVED_POINTS)


Axis = Annotated[
    Annotated[tuple[Bounded, ...], Field(min_length=1, max_length=MAX_SOLVED_POINTS), Tag("[list]")]
    | Annotated[AxisRange, Tag("[range]")],
    Discriminator(lambda axis: "[range]" if isinstance(axis, dict | AxisRange) else "[list]"),
]


def points_of(axis: tuple[float, ...] | AxisRange) -> tuple[float, ...]:
    if isinstance(axis, AxisRange):
        return tuple(float(f"{x:.12g}") for x in np.linspace(axis.start, axis.stop, axis.points))
    return axis


class Convergence(Value):
    """What solving a few of a problem's designs has shown. It is no part of the problem."""

    mesh_level: int = Field(description="The coarsest mesh that was within the default accuracy.")
    unconverged: tuple[float, ...] = Field(description="Points at which no mesh was.")


class _SentBack(Value):
    """What lists and answers add to a problem. It is ignored, so that they can be sent back."""

    name: str | None = optional()
    created_at: str | None = optional()
    job: str | None = optional()
    warnings: list[str] = []


class PeriodicDefinition(_SentBack):
    """Films, a grating or a cell. A problem as it is read can be changed and sent back."""

    id: str = Field("", description="It follows from the content, and is ignored in a request.")
    description: str = Field("", max_length=1000)
    parameters: tuple[Parameter, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    axis: Axis
    axis_unit: AxisUnit = Field("nm", description="With `deg`, the axis is the angle of incidence.")
    quantity: Quantity = Field("absorbance", description="What to compute, with no `observe`.")
    simulator: PeriodicSetup
    # The rest is in answers alone.
    family: str = "spectral"
    links: tuple[()] = ()
    responses: tuple[str, ...] = Field((), description="In the answer: the names in `observe`.")
    quantities: tuple[Quantity, ...] | None = optional("In the answer, if they differ.")
    same_as: str | None = optional()
    convergence: Convergence | None = optional("In the answer.")

    def as_problem(self) -> SpectralProblem:
        """Return the problem with its id, or refuse it."""
        setup, quantities = self.simulator, [self.quantity]
        if setup.observe:
            quantities = [entry.quantity for entry in setup.observe.values()]
        elif self.quantity == "other":
            raise InvalidInputError("Give a power or a phase, such as `reflectance`.", "quantity")
        is_mixed = len(set(quantities)) > 1
        problem = parse(
            SpectralProblem,
            {
                "id": "",
                "description": self.description,
                "parameters": self._parameters_with_units(),
                "constraints": (*self.constraints, *self._shapes_within_period()),
                "axis": points_of(self.axis),
                "axis_unit": self.axis_unit,
                "quantity": "other" if is_mixed else quantities[0],
                "responses": tuple(setup.observe or ()),
                "quantities": quantities if is_mixed else None,
                "simulator": setup,
            },
        )
        check_light(problem)
        return named_by_content(problem)

    def _parameters_with_units(self) -> list[Parameter]:
        """A parameter has the unit of each field that is a weighted sum of it and others."""
        names = [parameter.name for parameter in self.parameters]
        units: dict[str, set[str]] = {}
        for location, expression, unit in self.simulator.expressions():
            with located("simulator", *location):
                for name in names_in(expression, names):
                    if name not in names:
                        remedy = f"Use {', '.join(names)}" if names else "Add it to `parameters`"
                        raise InvalidInputError(f"{name!r} is not a parameter. {remedy}.")
                    units.setdefault(name, set())
                weights = (linear_form(expression, names) or Linear({}, 0)).weights
                for name in (name for name, weight in weights.items() if _is_plain(weight)):
                    units[name].add(unit)
        parameters = []
        for index, parameter in enumerate(self.parameters):
            with located("parameters", index):
                parameters.append(_with_unit(parameter, units.get(parameter.name)))
        return parameters

    def _shapes_within_period(self) -> list[Constraint]:
        """Return period − width ≥ 0 for each width that the bounds would let break it.

        A search slides along such a limit, where it can only step back from any other.
        """
        setup, names = self.simulator, [parameter.name for parameter in self.parameters]
        period = setup.period_nm[0] if isinstance(setup.period_nm, tuple) else setup.period_nm
        unrotated = (shape for shape in setup.shapes if not shape.rotation_deg)
        rules = []
        for width in dict.fromkeys(shape.width_nm or setup.width_nm for shape in unrotated):
            whole, part = linear_form(period or 0.0, names), linear_form(width or 0.0, names)
            if whole is None or part is None or not (gap := whole.plus(part, -1)).weights:
                continue
            least = gap.offset + sum(
                min(gap.weights.get(each.name, 0) * end for end in (each.low, each.high))
                for each in self.parameters
            )
            if least < 0 and not any(
                rule.weights == gap.weights and rule.minimum >= -gap.offset
                for rule in self.constraints
            ):
                rules.append(Constraint(weights=gap.weights, minimum=0 - gap.offset))
        return rules


def _is_plain(weight: float) -> bool:
    """Say whether a factor is a share or a multiple, as in `p / 2`, and no change of unit."""
    return 0.1 <= abs(weight) <= 10


def _with_unit(parameter: Parameter, units: set[str] | None) -> Parameter:
    if units is None:
        raise InvalidInputError("No length, angle or index uses it. Use it, or remove it.")
    if len(units) != 1:
        return parameter
    (unit,) = units
    if unit and parameter.unit not in ("", unit):
        raise InvalidInputError(f"The structure takes it in {unit}. Give it in {unit}.", "unit")
    return parameter.changed(unit=unit or parameter.unit)


def check_light(problem: SpectralProblem) -> None:
    """Refuse light that is not fully stated, or that contradicts the axis."""
    if (setup := problem.simulator) is None:
        return
    is_angle_axis = problem.axis_unit == "deg"
    if is_angle_axis and max(map(abs, problem.axis)) >= 90:
        raise InvalidInputError("Give angles between −90° and 90°, without those ends.", "axis")
    for response in problem.observed:
        entry = (setup.observe or {}).get(response.name)
        with located("simulator", *(("observe", response.name) if entry else ())):
            taken = "angle_deg" if is_angle_axis else "wavelength_nm"
            if entry and getattr(entry, taken) is not None:
                raise InvalidInputError("The axis gives it. Remove it.", taken)
            if is_angle_axis and response.light and response.light.wavelength_nm is None:
                raise InvalidInputError("An axis of angles needs it. Add it.", "wavelength_nm")
            is_stated = response.light and response.light.polarization
            if not is_stated and (is_angle_axis or _depends_on_polarization(setup, response)):
                raise InvalidInputError(
                    "It makes a difference here. Give TE, TM, unpolarized, left or right.",
                    "polarization",
                )


def _depends_on_polarization(setup: PeriodicSetup, response: Response) -> bool:
    """It does not for light along the normal of films, or of a cell that turns into itself."""
    if (response.light and response.light.angle_deg) or response.analyzer:
        return True
    if not setup.shapes:
        return False
    round_or_square = {"disc", "ring"} | (
        {"cross", "rectangle"} if setup.lattice == "rectangular" else set()
    )
    periods = setup.period_nm if isinstance(setup.period_nm, tuple) else (setup.period_nm,)
    return (
        len(set(periods)) > 1
        or response.order not in (None, (0, 0))
        or len({shape.centre_nm for shape in setup.shapes}) > 1
        or any(
            shape.shape not in round_or_square
            or shape.length_nm not in (None, shape.width_nm or setup.width_nm)
            for shape in setup.shapes
        )
    )


class ArrayDefinition(ArrayProblem, _SentBack):
    """An array, such as a copy of a built-in one with another material, light or substrate."""

    id: str = ""
    simulator: ArraySetup

    def as_problem(self) -> ArrayProblem:
        return ArrayProblem(**{name: getattr(self, name) for name in ArrayProblem.model_fields})


def _kind(problem: Any) -> str:
    if isinstance(problem, str):
        return "[id]"
    is_array = "blocks" in problem if isinstance(problem, dict) else hasattr(problem, "blocks")
    return "[array]" if is_array else "[periodic]"


_Periodic = Annotated[PeriodicDefinition, Tag("[periodic]")]
_Array = Annotated[ArrayDefinition, Tag("[array]")]
Definition = Annotated[
    _Periodic | _Array,
    Discriminator(lambda problem: "[array]" if _kind(problem) == "[array]" else "[periodic]"),
]
# Wherever a request takes a problem: its id, or its definition.
ProblemSource = Annotated[Annotated[str, Tag("[id]")] | _Periodic | _Array, Discriminator(_kind)]


class MaterialPage(Value):
    """One page of the refractiveindex.info database."""

    material: str = Field(description="The name that a layer takes.")
    title: str
    range_um: tuple[float, float]
    has_k: bool = Field(description="If not, it is taken to be lossless.")
    comments: str
    credit: str = Field(description="The publication, and the database.")
