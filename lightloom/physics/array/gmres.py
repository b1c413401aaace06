"""Restarted GMRES for a batch of independent systems."""

import time
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lightloom.domain.values import Floats

Operator = Callable[[Tensor], Tensor]

# Most systems finish in a short first cycle. Harder ones get longer cycles, as memory allows.
FIRST_CYCLE, CYCLE_GROWTH, LONGEST_CYCLE, MAX_BASIS_ENTRIES = 40, 5, 1000, 8_000_000
# A full cycle that leaves more of the residual than this will not finish in any useful time.
STALLED_RATIO = 0.7


def gmres(
    operator: Operator, precondition: Operator, rhs: Tensor, *, tolerance: float, seconds: float
) -> tuple[Tensor, Floats]:
    """Solve operator(x) = rhs, where the first axis counts the systems.

    Return x and each system's true relative residual, which exceeds `tolerance` if the iteration
    stalled or used up `seconds` of CPU time. Each system stops at its own iteration, so its answer
    does not depend on the others in its batch.
    """
    deadline = time.thread_time() + seconds
    solution, residual = torch.zeros_like(rhs), rhs
    scale = left = _host(_norm(rhs)).real
    longest = min(max(MAX_BASIS_ENTRIES // rhs[0].numel(), FIRST_CYCLE), LONGEST_CYCLE)
    length = FIRST_CYCLE
    while True:
        # Aim a little lower, because the recurrence's residual drifts from the true one.
        reduction = np.where(left > tolerance * scale, 0.95 * tolerance * scale / left, np.inf)
        solution += _cycle(operator, precondition, residual, reduction, length, deadline)
        residual = rhs - operator(solution)
        before, left = left, _host(_norm(residual)).real.clip(min=1e-300)
        is_open = ~(left <= tolerance * scale)
        stalled = is_open & ~(left < STALLED_RATIO * before) & (length == longest)
        if not is_open.any() or stalled.any() or time.thread_time() > deadline:
            return solution, left / scale
        length = min(CYCLE_GROWTH * length, longest)


def _cycle(
    operator: Operator,
    precondition: Operator,
    residual: Tensor,
    reduction: Floats,
    length: int,
    deadline: float,
) -> Tensor:
    """Return the step that shrinks each residual by its `reduction`, or as far as one cycle can."""
    systems = len(residual)
    basis = residual.new_empty(systems, length + 1, residual[0].numel())
    hessenberg = np.zeros((systems, length + 1, length), dtype=np.complex128)
    # The residual shrinks as 1 / |v|, where v is the left null vector of the Hessenberg matrix.
    null = np.zeros((systems, length + 1), dtype=np.complex128)
    null[:, 0] = 1
    steps, is_open = np.zeros(systems, dtype=int), reduction < 1

    start_norm, per_system = _norm(residual), (-1, *[1] * (residual.ndim - 1))
    vector = residual * start_norm.reciprocal().view(per_system)
    directions = []
    for j in range(length):
        basis[:, j] = vector.view(systems, -1)
        directions.append(precondition(vector))
        vector = operator(directions[-1])
        row, known = vector.view(systems, 1, -1), basis[:, : j + 1]
        overlaps = (row.conj_physical() @ known.mT).conj_physical_()
        norm = _norm(row.baddbmm_(overlaps, known, alpha=-1))
        torch.view_as_real(row).div_(norm.view(-1, 1, 1, 1))

        column = hessenberg[:, : j + 2, j]
        column[:, :-1], column[:, -1] = _host(overlaps)[:, 0], _host(norm)
        null[:, j + 1] = is_open * -(null[:, : j + 1] * column[:, :-1]).sum(1) / column[:, -1]
        steps += is_open
        is_open &= np.linalg.norm(null, axis=1) * np.minimum(reduction, 1) < 1
        if not is_open.any() or time.thread_time() > deadline:
            break

    weights = np.zeros((len(directions), systems), dtype=np.complex128)
    for system, used in enumerate(steps):
        # What remains of the residual lies along the null vector. The rest is triangular.
        v = null[system, : used + 1]
        reached = -v[1:].conj() / np.vdot(v, v)
        weights[:used, system] = np.linalg.solve(hessenberg[system, 1 : used + 1, :used], reached)
    step = torch.zeros_like(residual)
    for direction, weight in zip(directions, residual.new_tensor(weights), strict=True):
        step.addcmul_(direction, weight.view(per_system))
    return step * start_norm.view(per_system)


def _norm(vectors: Tensor) -> Tensor:
    # Twenty times faster on the real view. The floor keeps an exact solution from dividing by 0.
    norm: Tensor = torch.linalg.vector_norm(torch.view_as_real(vectors).flatten(1), dim=1)
    return norm.clamp_(min=1e-30)


def _host(values: Tensor) -> NDArray[np.complex128]:
    return values.cpu().numpy().astype(np.complex128)
