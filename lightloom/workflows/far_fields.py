"""Geometry to far field."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from lightloom.domain.errors import InvalidInputError
from lightloom.domain.far_fields import FarFieldAnswer, FarFieldRequest, check_elements
from lightloom.domain.problems import ArrayProblem
from lightloom.domain.structures import ArraySetup
from lightloom.domain.values import Floats
from lightloom.physics.array.validity import check_layout
from lightloom.search.typicality import unusual_statistics
from lightloom.workflows.batches import Plan, Progress, answer_all, ignore_progress
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.models import ArrayModel
from lightloom.workflows.simulators import cut_for, simulate_dipoles_um3

TRUSTED_MARE = 0.03
SOLVER_ELEMENTS_AT_ONCE = 160_000


class _Item(NamedTuple):
    setup: ArraySetup
    sizes_um: Floats
    elements: tuple[int, int]
    warnings: list[str]


def compute_far_fields(
    catalog: Catalog, requests: Sequence[FarFieldRequest], progress: Progress = ignore_progress
) -> list[FarFieldAnswer]:
    """Return the far field of each layout."""
    return answer_all(requests, partial(plan_far_field, catalog), progress)


def plan_far_field(catalog: Catalog, request: FarFieldRequest) -> Plan[_Item, FarFieldAnswer]:
    """Check one request, and choose how to answer it."""
    model, problem = catalog.array_source(request.model, request.problem)
    check_elements(problem, request.sizes_um, request.block)
    if model and request.engine != "solver" and (item := _surrogate_item(model, request)):
        return Plan(item, model, partial(_predict, model), most_at_once=128, seconds=5e-4)

    setup = problem.simulator.model_copy(update=request.changes_to(problem.simulator))
    warnings = check_layout(setup, request.sizes_um, request.block)
    count = request.elements[0] * request.elements[1]
    return Plan(
        _Item(setup, request.sizes_um, request.elements, warnings),
        group=(setup, request.elements, request.block),
        compute=partial(_solve, catalog.device, request.block),
        most_at_once=max(1, SOLVER_ELEMENTS_AT_ONCE // max(count, len(setup.theta_deg))),
        seconds=2e-3 + 3e-6 * count,
    )


def _surrogate_item(model: ArrayModel, request: FarFieldRequest) -> _Item | None:
    """Return the surrogate's input, or None where `auto` should take the solver."""
    try:
        sizes_um = _block_sizes_um(model.problem, request)
    except InvalidInputError:
        if request.engine == "auto":
            return None
        raise
    warnings = []
    if (mare := model.card.scores["mare"]) > TRUSTED_MARE:
        warnings.append(f"This surrogate's MARE is {mare:.0%}. Use the solver `engine`.")
    if unusual := unusual_statistics(model.scale(sizes_um), model.card.typical_layouts):
        warnings.append(
            f"In its {' and '.join(unusual)}, this layout is unlike the random ones that the "
            "surrogate learnt from, so the answer may be far off. Use the solver `engine`."
        )
    if warnings and request.engine == "auto":
        return None
    return _Item(model.problem.simulator, sizes_um, request.elements, warnings)


def _block_sizes_um(problem: ArrayProblem, request: FarFieldRequest) -> Floats:
    """Return the sizes of the problem's blocks, or say why the request is not of that problem."""

    def refusal(cause: str, field: str = "geometry") -> InvalidInputError:
        return InvalidInputError(
            f"The surrogate only knows {cause}. Use the solver `engine`.", field
        )

    for name in request.changes_to(problem.simulator):
        raise refusal(f"the `{name}` of its own problem", name)
    if request.elements != problem.elements:
        raise refusal("{} × {} elements, not {} × {}".format(*problem.elements, *request.elements))
    elements_um = request.sizes_um.repeat(request.block, 1).repeat(request.block, 2)
    blocks_um = elements_um.reshape(
        -1, problem.blocks[0], problem.block, problem.blocks[1], problem.block
    )
    if (blocks_um != blocks_um[:, :, :1, :, :1]).any():
        raise refusal(f"blocks of {problem.block} × {problem.block} equal elements")
    sizes_um = blocks_um[:, :, 0, :, 0]
    for parameter, grid in zip(problem.parameters, sizes_um, strict=True):
        if grid.min() < parameter.low or grid.max() > parameter.high:
            given = f"{grid.min():g} to {grid.max():g}"
            raise refusal(f"a {parameter.name} of {parameter.range_text}, not {given}")
    return sizes_um


def _predict(model: ArrayModel, items: Sequence[_Item]) -> list[FarFieldAnswer]:
    amplitudes_um = model.predict(np.stack([item.sizes_um for item in items]))
    return _answers(items, amplitudes_um.tolist(), "surrogate")


def _solve(device: str, block: int, items: Sequence[_Item]) -> list[FarFieldAnswer]:
    setup, sizes_um = items[0].setup, np.stack([item.sizes_um for item in items])
    dipoles_um3 = simulate_dipoles_um3(setup, sizes_um, block, device)
    cut = cut_for(setup, items[0].elements, device)
    return _answers(items, [cut(layout).tolist() for layout in dipoles_um3], "solver")


def _answers(
    items: Sequence[_Item], amplitudes_um: list[list[float]], engine: Literal["solver", "surrogate"]
) -> list[FarFieldAnswer]:
    return [
        FarFieldAnswer(
            theta_deg=item.setup.theta_deg,
            phi_deg=item.setup.phi_deg,
            amplitude_um=amplitude_um,
            engine=engine,
            elements=item.elements,
            warnings=item.warnings,
        )
        for item, amplitude_um in zip(items, amplitudes_um, strict=True)
    ]
