"""Restarted GMRES for a batch of independent systems."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from lightloom.problems.values import Floats

Operator = Callable[[Tensor], Tensor]

# Most systems finish in a short first cycle. Harder ones get longer cycles, as memory allows.
FIRST_CYCLE, CYCLE_GROWTH, LONGEST_CYCLE, MAX_BASIS_ENTRIES = 40, 5, 1000, 8_000_000
# A full cycle that leaves more of the residual than this will not finish in any useful time.
STALLED_RATIO = 0.7


def gmres(
    operator: Operator,
    precondition: Operator,
    rhs: Tensor,
    *,
    tolerance: float,
    is_late: Callable[[], bool],
) -> tuple[Tensor, Floats]:
    """Solve operator(x) = rhs, where the first axis counts the systems.

    Return x and each system's relative residual, which exceeds `tolerance` if the iteration
    stalled or `is_late`, which is asked once a step. A batch gets one short cycle, in which each
    system stops at its own step. One that needs more must come alone, which bounds the memory.
    """
    scale = np.maximum(_norm(rhs), 1e-18)  # So that no drive at all counts as solved.
    longest = min(max(MAX_BASIS_ENTRIES // rhs[0].numel(), FIRST_CYCLE), LONGEST_CYCLE)
    length, goal = FIRST_CYCLE, tolerance * scale
    solution, left = _cycle(operator, precondition, rhs, goal, length, is_late)
    if (left <= goal).all() or len(rhs) > 1:
        return solution, left / scale

    # A system this hard can amplify round-off, so from here on the residual is computed afresh.
    before = np.inf
    while True:
        residual = rhs - operator(solution)
        left = _norm(residual)
        has_stalled = length == longest and not left[0] < STALLED_RATIO * before
        if left[0] <= goal[0] or has_stalled or is_late():
            return solution, left / scale
        length, before = min(CYCLE_GROWTH * length, longest), left[0]
        solution += _cycle(operator, precondition, residual, 0.9 * goal, length, is_late)[0]


def _cycle(
    operator: Operator,
    precondition: Operator,
    residual: Tensor,
    goal: Floats,
    length: int,
    is_late: Callable[[], bool],
) -> tuple[Tensor, Floats]:
    """Return the step that takes each residual's norm towards its goal, and the norm that is left.

    Each torch call here costs as much as the arithmetic of a small array, so there are few.
    """
    systems, per_system = len(residual), (-1, *[1] * (residual.ndim - 1))
    basis = residual.new_empty(systems, length + 1, residual[0].numel())
    hessenberg = np.zeros((systems, length + 1, length), dtype=np.complex128)
    # The residual shrinks as 1 / |v|, where v is the left null vector of the Hessenberg matrix.
    null = np.zeros((systems, length + 1), dtype=np.complex128)
    null[:, 0] = 1
    start = norm = left = _norm(residual)
    steps, is_open = np.zeros(systems, dtype=int), left > goal

    vector, directions = residual, []
    for j in range(length):
        unit = basis[:, j].view_as(residual)
        factor = vector.new_tensor((1 / norm).reshape(per_system)) if systems > 1 else 1 / norm[0]
        torch.mul(vector, factor, out=unit)
        directions.append(precondition(unit))
        vector = operator(directions[-1])
        row, known = vector.view(systems, 1, -1), basis[:, : j + 1]
        overlaps = torch.bmm(row.conj_physical(), known.mT).conj_physical_()
        norm = _norm(row.baddbmm_(overlaps, known, alpha=-1))

        column = hessenberg[:, : j + 2, j]
        column[:, :-1], column[:, -1] = overlaps.numpy(force=True)[:, 0], norm
        null[:, j + 1] = (null[:, : j + 1] * column[:, :-1]).sum(1) * (is_open / -norm)
        steps += is_open
        left = start / np.sqrt(np.square(null.view(np.float64)).sum(1))
        is_open &= left > goal
        if is_late() or not is_open.any():
            break

    weights = np.zeros((len(directions), systems), dtype=np.complex128)
    for system, used in enumerate(steps):
        # What remains of the residual lies along the null vector. The rest is triangular.
        v = null[system, : used + 1]
        reached = -start[system] * v[1:].conj() / np.vdot(v, v)
        weights[:used, system] = np.linalg.solve(hessenberg[system, 1 : used + 1, :used], reached)
    step, factors = torch.zeros_like(residual), weights.reshape(len(weights), *per_system)
    for direction, weight in zip(directions, residual.new_tensor(factors), strict=True):
        step.addcmul_(direction, weight)
    return step, left


def _norm(vectors: Tensor) -> Floats:
    # Twenty times faster on the real view. The floor keeps an exact solution from dividing by 0.
    norms = torch.linalg.vector_norm(vectors.view(vectors.dtype.to_real()).flatten(1), dim=1)
    return np.asarray(np.maximum(norms.numpy(force=True), 1e-30), dtype=np.float64)
