"""Geometry to far field."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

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
from lightloom.arrays.patterns import pattern_rings, whole_pattern
from lightloom.arrays.solving import (
    MAX_JOB_COST,
    MAX_ROUTE_COST,
    affordable_order,
    check_cost,
    element_cost,
    in_blocks,
    scatter,
)
from lightloom.arrays.surrogates import ArrayModel
from lightloom.arrays.typicality import unusual_statistics
from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import Plan, Progress
from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import ArrayProblem
from lightloom.problems.values import Floats

TRUSTED_MARE = 0.03
SOLVER_ELEMENTS_AT_ONCE = 160_000


class Allowance(NamedTuple):
    """What one request may take."""

    effort: Effort
    cost: int
    directions: int


ON_ROUTE = Allowance(QUICK, MAX_ROUTE_COST, directions=300_000)
IN_JOB = Allowance(Effort(seconds=1800, may_factorise=True), MAX_JOB_COST, directions=2_000_000)


class _Item(NamedTuple):
    request: FarFieldRequest
    sizes: Floats
    warnings: list[str]
    rings: int = 0


def plan_far_field(
    catalog: Catalog, request: FarFieldRequest, allowance: Allowance = ON_ROUTE
) -> Plan[FarFieldAnswer]:
    """Check one request, and choose how to answer it."""
    model, problem = catalog.array_source(request.model, request.problem)
    check_elements(problem, request.sizes, request.block)
    if model and request.engine != "solver" and (item := _surrogate_item(model, request)):
        return Plan(
            partial(_predict, model),
            seconds=1e-3,
            item=item,
            group=model,
            most_at_once=128,
            numbers=2 * len(problem.angles_deg),
        )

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
        partial(_solve, setup, catalog.device, allowance.effort),
        seconds=fixed_seconds + 4e-6 * cost + radiating_seconds,
        item=_Item(request, request.sizes, warnings, rings),
        group=(setup, request.elements, request.block),
        most_at_once=max(1, SOLVER_ELEMENTS_AT_ONCE // max(cost, len(setup.theta_deg))),
        numbers=2 * len(setup.theta_deg) + 40 * rings**2,
    )


def _surrogate_item(model: ArrayModel, request: FarFieldRequest) -> _Item | None:
    """Return the surrogate's input, or None where `auto` should take the solver."""
    has_solver = model.problem.simulator is not None
    may_decline = request.engine == "auto" and has_solver
    remedy = "Use the solver `engine`." if has_solver else "Its problem has no solver."
    try:
        sizes = _block_sizes(model.problem, request)
    except InvalidInputError as error:
        if may_decline:
            return None
        raise InvalidInputError(
            f"The surrogate only knows {error}. {remedy}", *error.location
        ) from None
    warnings = []
    if (mare := model.card.scores["mare"]) > TRUSTED_MARE:
        warnings.append(f"This surrogate's MARE is {mare:.0%}. {remedy}")
    if unusual := unusual_statistics(model.scale(sizes), model.card.typical_layouts):
        warnings.append(
            f"In its {' and '.join(unusual)}, this layout is unlike those that the "
            f"surrogate learnt from, so the answer may be far off. {remedy}"
        )
    coarse = sampling_warnings(model.problem.setup, request.elements) if has_solver else []
    if may_decline and (warnings or (coarse and request.resolve_beams)):
        return None
    return _Item(request, sizes, warnings + coarse)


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
