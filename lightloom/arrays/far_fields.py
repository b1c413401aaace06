"""Geometry to far field."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
import torch

from lightloom.arrays.contract.far_fields import (
    CrossSections,
    FarFieldAnswer,
    FarFieldRequest,
    check_elements,
)
from lightloom.arrays.dipoles.radiation import cut_of
from lightloom.arrays.dipoles.solver import QUICK, Effort
from lightloom.arrays.dipoles.validity import check_layout, sampling_warnings, with_beams_resolved
from lightloom.arrays.patterns import (
    MAX_JOB_DIRECTIONS,
    MAX_ROUTE_DIRECTIONS,
    pattern_rings,
    whole_pattern,
)
from lightloom.arrays.solving import (
    BYTES_PER_COST,
    MAX_JOB_COST,
    MAX_ROUTE_COST,
    affordable_order,
    check_cost,
    element_cost,
    in_blocks,
    scatter,
)
from lightloom.arrays.surrogates import ArrayModel
from lightloom.compute.plans import Plan, Progress
from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.definitions import ProblemSource
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import ArrayProblem
from lightloom.problems.values import Floats

SOLVER_ELEMENTS_AT_ONCE = 160_000


class ArraySources(Protocol):
    """Finds the model or the problem that a request names."""

    device: str

    def array_source(
        self, model_id: str | None, problem: ProblemSource | None, /
    ) -> tuple[ArrayModel | None, ArrayProblem]: ...


class Allowance(NamedTuple):
    """What one request may take."""

    effort: Effort
    cost: int
    directions: int


ON_ROUTE = Allowance(QUICK, MAX_ROUTE_COST, MAX_ROUTE_DIRECTIONS)
IN_JOB = Allowance(Effort(seconds=1800, may_factorise=True), MAX_JOB_COST, MAX_JOB_DIRECTIONS)


class _Item(NamedTuple):
    request: FarFieldRequest
    sizes: Floats
    warnings: list[str]
    rings: int = 0


def plan_far_field(
    sources: ArraySources, request: FarFieldRequest, allowance: Allowance = ON_ROUTE
) -> Plan[FarFieldAnswer]:
    """Check one request. A surrogate answers only if it is asked to, or there is no solver."""
    model, problem = sources.array_source(request.model, request.problem)
    check_elements(problem, request.sizes, request.block)
    is_asked = request.engine == "surrogate" or (request.engine == "auto" and not problem.simulator)
    if model and is_asked:
        return _plan_surrogate(model, request)
    return plan_solver(problem, request, sources.device, allowance)


def plan_solver(
    problem: ArrayProblem, request: FarFieldRequest, device: str, allowance: Allowance
) -> Plan[FarFieldAnswer]:
    setup, warnings = check_layout(
        problem.setup.changed(**request.changes_to(problem.setup)),
        request.sizes,
        request.block,
        None if request.multipole_order else affordable_order(request.elements, allowance.cost),
    )
    check_cost(setup, request.elements, allowance.cost, "geometry", MAX_JOB_COST)
    if request.resolve_beams and not request.theta_deg:
        setup = with_beams_resolved(setup, request.elements)
    warnings += sampling_warnings(setup, request.elements)
    rings = 0
    if request.wants_pattern:
        step_deg = request.pattern_step_deg
        rings, more = pattern_rings(setup, request.elements, step_deg, allowance.directions)
        warnings += more
    cost = request.elements[0] * request.elements[1] * element_cost(setup)
    radiating_seconds = 1e-7 * len(setup.theta_deg) * max(request.elements) + 2e-5 * rings**2
    fixed_seconds = 0.5 if setup.substrate else 2e-3  # A substrate's kernel is slow to build.
    return Plan(
        partial(_solve, setup, device, allowance.effort),
        seconds=fixed_seconds + 4e-6 * cost + radiating_seconds,
        item=_Item(request, request.sizes, warnings, rings),
        group=(setup, request.elements, request.block),
        most_at_once=max(1, SOLVER_ELEMENTS_AT_ONCE // max(cost, len(setup.theta_deg))),
        numbers=2 * len(setup.theta_deg) + 40 * rings**2,
        memory_bytes=BYTES_PER_COST * cost,
    )


def _plan_surrogate(model: ArrayModel, request: FarFieldRequest) -> Plan[FarFieldAnswer]:
    problem = model.problem
    remedy = "The solver takes any layout." if problem.simulator else "Its problem has no solver."
    try:
        sizes = _block_sizes(problem, request)
    except InvalidInputError as error:
        raise InvalidInputError(
            f"The surrogate only knows {error}. {remedy}", *error.location
        ) from None
    # Neither statistics of a layout nor the residual of the predicted dipoles bound the error:
    # a row of resonant elements amplifies a small residual tenfold.
    warnings = [
        f"The surrogate's MARE is {model.card.scores['mare']:.1%} on layouts like those that it "
        "learnt from. On others, such as ordered or edited ones, it can be over 100 %.",
        *(f"Of this model: {warning}" for warning in model.card.warnings),
    ]
    if problem.simulator:
        warnings += sampling_warnings(problem.simulator, request.elements)
    return Plan(
        partial(_predict, model),
        seconds=1e-3,
        item=_Item(request, sizes, warnings),
        group=model,
        most_at_once=128,
        numbers=2 * len(problem.angles_deg),
    )


def _block_sizes(problem: ArrayProblem, request: FarFieldRequest) -> Floats:
    """Return the sizes of the problem's blocks, or say what the request would have to be."""
    for name in request.changes_to(problem.simulator or problem):
        raise InvalidInputError(f"the `{name}` of its own problem", name)
    if request.wants_cross_sections:
        field = "cross_sections" if request.cross_sections else "pattern"
        raise InvalidInputError("the amplitude in one cut", field)
    if request.elements != problem.elements:
        shapes = "{} × {} elements, not {} × {}".format(*problem.elements, *request.elements)
        if request.sizes.shape[1:] == problem.blocks:
            shapes += f", so it needs a `block` of {problem.block}"
        raise InvalidInputError(shapes, "geometry")
    if (sizes := in_blocks(problem, request.sizes, request.block)) is None:
        side = problem.block
        raise InvalidInputError(f"blocks of {side} × {side} equal elements", "geometry")
    for parameter, grid in zip(problem.parameters, sizes, strict=True):
        if grid.min() < parameter.low or grid.max() > parameter.high:
            given = f"not {grid.min():g} to {grid.max():g}"
            raise InvalidInputError(
                f"a {parameter.name} of {parameter.range_text}, {given}", "geometry"
            )
    return sizes


def _predict(model: ArrayModel, items: Sequence[_Item], _: Progress) -> list[FarFieldAnswer]:
    amplitudes_um = model.predict(np.stack([item.sizes for item in items]))
    setup = model.problem.simulator
    return [
        FarFieldAnswer(
            theta_deg=model.problem.angles_deg,
            phi_deg=setup.phi_deg if setup else None,
            amplitude_um=amplitude_um,
            engine="surrogate",
            elements=item.request.elements,
            multipole_order=setup.multipole_order if setup else None,
            held_out_mare=model.card.scores["mare"],
            warnings=item.warnings,
        )
        for item, amplitude_um in zip(items, amplitudes_um.tolist(), strict=True)
    ]


def _solve(
    setup: ArraySetup, device: str, effort: Effort, items: Sequence[_Item], _: Progress
) -> list[FarFieldAnswer]:
    first, sizes = items[0].request, np.stack([item.sizes for item in items])
    solved = scatter(setup, torch.tensor(sizes, device=device), first.block, effort)
    sections: list[CrossSections | None] = [None] * len(items)
    if any(item.request.wants_cross_sections for item in items):
        powers = zip(*(each.tolist() for each in solved.cross_sections_um2()), strict=True)
        sections = [
            CrossSections(scattering=out, absorption=lost, extinction=out + lost)
            for out, lost in powers
        ]
    cut = cut_of(setup, first.elements, device)
    return [
        FarFieldAnswer(
            theta_deg=setup.theta_deg,
            phi_deg=setup.phi_deg,
            amplitude_um=cut(layout).tolist(),
            engine="solver",
            elements=first.elements,
            multipole_order=setup.multipole_order,
            cross_sections_um2=section if item.request.wants_cross_sections else None,
            pattern=whole_pattern(setup, layout, item.rings) if item.rings else None,
            warnings=item.warnings,
        )
        for item, layout, section in zip(items, solved.multipoles_um3, sections, strict=True)
    ]
