"""The array solver, on the sizes of blocks."""

import numpy as np
import torch
from torch import Tensor

from lightloom.arrays.dipoles.solver import QUICK, Effort, Scattering
from lightloom.arrays.dipoles.validity import check_layout
from lightloom.arrays.elements.polarizability import polarizability_um3
from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.errors import InvalidInputError, LightloomError, NeedsJobError
from lightloom.problems.problems import ArrayProblem
from lightloom.problems.values import Floats

# The work of one element, by multipole order and over a substrate, in dipoles in vacuum.
ORDER_COST, SUBSTRATE_COST = {1: 1, 2: 6, 3: 16}, 4
MAX_ROUTE_COST, MAX_JOB_COST = 256 * 256, 512 * 512
BYTES_PER_COST = 4000  # Mostly the kernels while they are built, and GMRES's first cycle.


def scatter(setup: ArraySetup, sizes: Tensor, block: int, effort: Effort = QUICK) -> Scattering:
    """Solve layouts of blocks, (layouts, C, N, M), in single precision."""
    alpha_um3 = polarizability_um3(setup, sizes).to(torch.complex64)
    if block > 1:
        *others, rows, columns = alpha_um3.shape
        spread = alpha_um3[..., None, :, None].expand(*others, rows, block, columns, block)
        alpha_um3 = spread.reshape(*others, rows * block, columns * block)
    return Scattering(setup, alpha_um3, effort)


def element_cost(setup: ArraySetup) -> int:
    return SUBSTRATE_COST if setup.substrate else ORDER_COST[setup.multipole_order]


def affordable_order(elements: tuple[int, int], limit: int) -> int:
    """Return the highest multipole order at which an array is within a limit, or else 1."""
    count = elements[0] * elements[1]
    return max((order for order, cost in ORDER_COST.items() if count * cost <= limit), default=1)


def check_cost(
    setup: ArraySetup, elements: tuple[int, int], limit: int, field: str, job_limit: int = 0
) -> None:
    """Refuse an array that is too large, and say so if a `solve` job would take it."""
    count, cost = elements[0] * elements[1], element_cost(setup)
    if count * cost <= limit:
        return
    kind = (
        "over a substrate" if setup.substrate else f"at `multipole_order` {setup.multipole_order}"
    )
    refusal: type[LightloomError] = InvalidInputError
    remedy = "Use a smaller array."
    if count * cost <= job_limit:
        refusal, remedy = NeedsJobError, "Send the request to /v1/jobs as a `solve` job."
    if setup.multipole_order > 1:
        remedy += " A lower `multipole_order` takes more, but is less accurate."
    raise refusal(
        f"This has {elements[0]} × {elements[1]} elements, but {kind} the limit here is "
        f"{limit // cost:,}. {remedy}",
        field,
    )


def check_bounds(
    setup: ArraySetup, bounds: Floats, elements: tuple[int, int], order: int | None, field: str
) -> tuple[ArraySetup, list[str]]:
    """Check uniform arrays of the lowest and the highest sizes, (2, C), as `check_layout` does.

    An `order` that the user has asked for is not raised.
    """
    affordable = None if order else affordable_order(elements, MAX_ROUTE_COST)
    try:
        for sizes in bounds:
            layout = np.tile(sizes.reshape(-1, 1, 1), [min(side, 2) for side in elements])
            setup, warnings = check_layout(setup, layout, 1, affordable)
    except InvalidInputError as error:
        error.location = (field,) if error.location == ("geometry",) else error.location
        raise
    return setup, warnings


def in_blocks(problem: ArrayProblem, sizes: Floats, block: int) -> Floats | None:
    """Return sizes, (..., N, M) in blocks of any side, in the problem's own blocks if they fit."""
    if block == problem.block:
        return sizes
    (rows, columns), side = problem.blocks, problem.block
    elements = sizes.repeat(block, -1).repeat(block, -2)
    blocks = elements.reshape(*sizes.shape[:-2], rows, side, columns, side)
    is_even = np.array_equal(blocks.min((-3, -1)), first := blocks.max((-3, -1)))
    return first if is_even else None
