"""What varies and what is observed. Built-in problems are data of the same kind as a user's."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar, cast

import numpy as np
from pydantic import Field, model_validator

from lightloom.problems.array_setup import ArraySetup, PolarAnglesDeg
from lightloom.problems.elements import Library
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.expressions import evaluate
from lightloom.problems.parameters import Constraint, Link, Parameter
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.responses import Quantity, Response
from lightloom.problems.units import AxisUnit, to_wavelength_nm
from lightloom.problems.values import (
    Bounded,
    Count,
    Floats,
    Stored,
    Value,
    optional,
    parse,
)

MAX_PARAMETERS, MAX_VALUES = 64, 4096  # The values of one spectrum, over all its responses.

SpectrumValues = list[float] | dict[str, list[float]]


class _Problem(Value):
    id: str
    description: str = Field("", max_length=1000)
    parameters: tuple[Parameter, ...] = Field((), max_length=MAX_PARAMETERS)

    @model_validator(mode="after")
    def _check_repeats(self) -> Self:
        if len(set(self.names)) < len(self.names):
            raise ValueError("Two parameters have the same name. Rename one.")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    def check_names(self, names: Iterable[str]) -> None:
        """Refuse a name that is not a parameter's."""
        for name in names:
            if name not in self.names:
                remedy = f"Use {', '.join(self.names)}" if self.names else "The problem has none"
                raise InvalidInputError(f"{name!r} is not a parameter. {remedy}.")


class SpectralProblem(_Problem):
    """A few parameters give a spectrum."""

    family: Literal["spectral"] = "spectral"
    constraints: tuple[Constraint, ...] = Field((), max_length=MAX_PARAMETERS)
    links: tuple[Link, ...] = Field((), description="Values that are fixed, or follow parameters.")
    axis: tuple[Bounded, ...] = Field(min_length=1)
    axis_unit: AxisUnit
    quantity: Quantity
    responses: tuple[str, ...] = Field((), description="Their names, if there are several.")
    simulator: PeriodicSetup | None = None
    quantities: tuple[Quantity, ...] | None = optional(
        "That of each response, if they differ. `quantity` is then `other`."
    )
    same_as: str | None = optional("The id that a problem of an earlier release gets today.")

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        rules: tuple[Constraint | Link, ...] = (*self.constraints, *self.links)
        for rule in rules:
            if unknown := sorted(rule.weights.keys() - self.names):
                raise ValueError(f"{rule} names {unknown[0]!r}. Use {', '.join(self.names)}.")
        if self.axis_unit != "deg" and min(self.axis) <= 0:
            raise ValueError(f"The axis has the point {min(self.axis):g}. Give points above 0.")
        if self.quantities and len(self.quantities) != len(self.responses):
            raise ValueError("Give one of the `quantities` for each of the `responses`.")
        if not self.simulator and len(self.axis) * len(self.observed) > MAX_VALUES:
            raise ValueError(f"A spectrum can have {MAX_VALUES:,} values. Shorten the axis.")
        if len(set(self.axis)) < len(self.axis):
            raise ValueError("The axis has a point twice. Remove one.")
        return self

    @property
    def observed(self) -> tuple[Response, ...]:
        """What is known at each point of the axis. A problem's only response may have no name."""
        names = self.responses or ("",)
        if self.simulator:
            return tuple(self.simulator.response(name, self.quantity) for name in names)
        return tuple(map(Response, names, self.quantities or [self.quantity] * len(names)))

    @property
    def units(self) -> dict[str, str]:
        """Of each parameter, and then of each link."""
        return {each.name: each.unit for each in self.parameters} | {
            each.name: each.unit for each in self.links
        }

    def wavelengths_nm(self) -> Floats:
        """Return those of the axis or, for an axis of angles, of the middle design's light."""
        if self.axis_unit != "deg":
            return to_wavelength_nm(np.array(self.axis), self.axis_unit)
        middle = {each.name: np.float64(each.low + each.high) / 2 for each in self.parameters}
        stated = (each.light and each.light.wavelength_nm for each in self.observed)
        return np.array([evaluate(each, middle) for each in stated if each])

    def by_response(self, values: Floats) -> SpectrumValues:
        """Return values (response, point) as answers give them: a bare list if it has no name."""
        lists: list[list[float]] = values.tolist()
        return dict(zip(self.responses, lists, strict=True)) if self.responses else lists[0]

    def differences(self, values: Floats, others: Floats) -> Floats:
        """Return each response's residual, for values (..., response, point)."""
        each = enumerate(self.observed)
        return np.stack([x.residual(values[..., i, :], others[..., i, :]) for i, x in each], -2)

    def confined(self, values: Floats) -> Floats:
        """Return the nearest values, (..., response, point), that the responses can take."""
        return np.stack([x.confine(values[..., i, :]) for i, x in enumerate(self.observed)], -2)

    def largest_share(self, errors: Floats) -> Floats:
        """Return the largest of a solver's errors, (..., response, point), as a share of a span."""
        spans = np.array([[response.span] for response in self.observed], dtype=float)
        return np.asarray((errors / spans).max((-2, -1)).clip(max=1))

    def response_index(self, name: str | None) -> int:
        """Return the place of a response. The only one needs no name."""
        if name in self.responses:
            return self.responses.index(name)
        if name or len(self.responses) > 1:
            names = " or ".join(map(repr, self.responses))
            raise InvalidInputError(f"Name {names}." if names else "There is only one. Name none.")
        return 0

    def check_names(self, names: Iterable[str]) -> None:
        for link in self.links:
            if link.name in names:
                raise InvalidInputError(f"In this sweep {link}, so it is not free. Leave it out.")
        super().check_names(names)

    def whole_table(self, designs: Floats) -> Floats:
        """Add each link's column to designs, (rows, parameters)."""
        named = dict(zip(self.names, designs.T, strict=True))
        linked = (np.broadcast_to(link.value(named), len(designs)) for link in self.links)
        return np.column_stack([designs, *linked])

    def whole_designs(self, designs: Floats) -> list[dict[str, float]]:
        """Return all that there is to build: the parameters, and the values that follow."""
        names = list(self.units)
        return [dict(zip(names, row, strict=True)) for row in self.whole_table(designs).tolist()]

    def ordered(self, design: Mapping[str, float]) -> list[float]:
        """Return a design's values in the order of the parameters."""
        self.check_names(design.keys() - {link.name for link in self.links})
        for name in self.names:
            if name not in design:
                raise InvalidInputError(f"{name!r} is missing. Give {', '.join(self.names)}.")
        for link in self.links:
            expected = link.value(design)
            if link.name in design and not link.agrees(design[link.name], expected):
                raise InvalidInputError(
                    f"In this sweep {link}, so it must be {expected:g}. Leave it out.", link.name
                )
        return [design[name] for name in self.names]

    def violations(self, design: Mapping[str, float]) -> list[str]:
        """Describe each bound and constraint that a design breaks."""
        outside = [
            f"{parameter.name} = {design[parameter.name]:g} is outside {parameter.range_text}"
            for parameter in self.parameters
            if not parameter.low <= design[parameter.name] <= parameter.high
        ]
        return outside + [
            f"{constraint} does not hold"
            for constraint in self.constraints
            for terms in [[weight * design[name] for name, weight in constraint.weights.items()]]
            # The allowance is for round-off: 0.3 − 0.1 − 0.2 is 0.
            if sum(terms) < constraint.minimum - 1e-12 * max(map(abs, terms))
        ]


class ArrayProblem(_Problem):
    """A C × N × M grid of element sizes gives a far field. Designs hold one entry per block."""

    family: Literal["array"] = "array"
    blocks: tuple[Count, Count] = Field(description="Rows and columns of blocks.")
    block: Count = Field(description="Equal elements along each side of a block.")
    simulator: ArraySetup | None = None
    theta_deg: PolarAnglesDeg | None = Field(None, description="Of a problem with no simulator.")

    @model_validator(mode="after")
    def _check_simulator(self) -> Self:
        if (self.simulator is None) == (self.theta_deg is None):
            raise ValueError("Give either `simulator` or `theta_deg`.")
        if not self.parameters:
            raise ValueError("Give a parameter for each size of the elements.")
        elements = self.simulator and self.simulator.elements
        count = len(elements.sizes) if isinstance(elements, Library) else 1
        if elements and len(self.parameters) != count:
            raise ValueError(f"These elements have {count} sizes. Give a parameter for each.")
        return self

    @property
    def setup(self) -> ArraySetup:
        if self.simulator is None:
            raise InvalidInputError(f"{self.id} has no solver. Use a model's surrogate.")
        return self.simulator

    @property
    def angles_deg(self) -> tuple[float, ...]:
        return self.theta_deg or self.setup.theta_deg

    @property
    def elements(self) -> tuple[int, int]:
        return self.blocks[0] * self.block, self.blocks[1] * self.block

    def at_order(self, multipole_order: int | None) -> Self:
        """Return the same problem, solved to another multipole order."""
        if multipole_order is None:
            return self
        setup = self.setup.changed(multipole_order=multipole_order)
        return self.model_copy(update={"simulator": setup})


Problem = Annotated[SpectralProblem | ArrayProblem, Field(discriminator="family")]
AnyProblem = TypeVar("AnyProblem", bound=SpectralProblem | ArrayProblem)


class StoredProblem(Stored):
    """A user's problem."""

    problem: Problem

    @classmethod
    def from_version_1(cls, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**fields, "problem": upgraded_problem(fields.get("problem"))}


def upgraded_problem(fields: Any) -> Any:
    """Return a problem that format version 1 stored as today's fields. It keeps its id."""
    if not isinstance(fields, dict) or fields.get("family") != "spectral":
        return fields
    problem = parse(SpectralProblem, fields)
    if setup := problem.simulator:
        # Every film was coherent then, and the problem has to agree with its own data.
        setup = setup.with_coherence(lambda layer: True, problem.wavelengths_nm())
        problem = problem.changed(simulator=setup)
        # The mesh was a part of the id.
        if problem.id.startswith("problem-") and named_by_content(problem).id != problem.id:
            problem = problem.changed(same_as=named_by_content(problem).id)
    return problem.model_dump(mode="json")


def named_by_content(problem: AnyProblem) -> AnyProblem:
    """Return a user's problem with the id that it has on every instance."""
    digest = hashlib.sha256(
        problem.model_dump_json(exclude={"id", "same_as"}, exclude_defaults=True).encode()
    ).hexdigest()
    return cast(AnyProblem, problem.model_copy(update={"id": f"problem-{digest[:12]}"}))
