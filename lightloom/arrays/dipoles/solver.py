"""The multipoles of a batch of arrays, each driven by the incident wave and by all the others.

A polarizability is diagonal, (layouts, components, N, M), or full, (layouts, 6, 6, N, M).
The solver works on its device and in its precision.
"""

import copy
import math
import time
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from lightloom.arrays.dipoles.coupling import Coupling, Lattice, grid_coupling
from lightloom.arrays.dipoles.gmres import Operator, gmres
from lightloom.arrays.dipoles.radiation import incident_field, incident_index
from lightloom.arrays.dipoles.substrate import ground_of
from lightloom.arrays.dipoles.waves import mirror_sectors
from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.compute.cores import map_on_cores
from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.errors import NotConvergedError

# Unknowns in one task: enough to hide Python's overhead, or to fill a GPU.
CPU_TASK_UNKNOWNS, GPU_TASK_UNKNOWNS = 45_000, 2_000_000
MAX_DIRECT_UNKNOWNS, SECONDS_BEFORE_DIRECT = 6 * 50 * 50, 10
PANEL_COLUMNS = 256


@dataclass(frozen=True)
class Effort:
    """How hard to try. `seconds` is CPU time."""

    residual: float = 3e-5  # Leaves a MARE of about 2e-5 in the far field.
    seconds: float = 10
    may_factorise: bool = False


QUICK = Effort()


def respond(alpha: Tensor, field: Tensor) -> Tensor:
    """Return the multipoles that a field drives."""
    return alpha * field if alpha.ndim == field.ndim else (alpha * field[:, None]).sum(2)


class Scattering:
    """The solved arrays. If a layout stalls, the error's location is its index.

    Gradients pass from `multipoles_um3` to the polarizability, at the cost of one adjoint solve.
    """

    def __init__(self, setup: ArraySetup, alpha_um3: Tensor, effort: Effort = QUICK) -> None:
        self._setup, self._alpha_um3, self._effort = setup, alpha_um3.detach(), effort
        self._k_per_um, (rows, columns) = 2 * math.pi / setup.wavelength_um, alpha_um3.shape[-2:]
        pitch_radians, order = self._k_per_um * setup.pitch_um, setup.multipole_order
        self._lattice = Lattice(rows, columns, pitch_radians, order, ground_of(setup))
        self._sectors = mirror_sectors(order)
        if setup.substrate or _mixes(self._alpha_um3, *self._sectors):
            self._sectors = (tuple(range(6)),)
        drive = _drive(setup, rows, columns, alpha_um3.dtype, alpha_um3.device)
        self._field = self._solve(drive.expand(len(alpha_um3), -1, -1, -1), is_adjoint=False)
        self.multipoles_um3 = respond(alpha_um3, self._field)
        if alpha_um3.requires_grad:
            # A copy without the multipoles, or they would keep themselves alive through the hook.
            adjoint = copy.copy(self)
            del adjoint.multipoles_um3
            self.multipoles_um3.register_hook(partial(adjoint._solve, is_adjoint=True))

    def cross_sections_um2(self) -> tuple[Tensor, Tensor]:
        """Return the power that each array scatters and absorbs, over the incident intensity.

        Neither is a small difference of large numbers, as the extinction's usual form can be.
        """
        k, moments = self._k_per_um, self.multipoles_um3.detach() * self._k_per_um**3
        own = moments.abs().double().square().sum((1, 2, 3)) / (6 * math.pi)
        work = (self._field.conj().to(torch.complex128) * moments).imag.sum((1, 2, 3))
        mutual = torch.zeros_like(own)
        for sector in self._sectors:
            scaled = moments[:, sector] / self._scales(sector)
            coupled = self._coupling(sector).exact(scaled).to(torch.complex128)
            mutual += (scaled.conj() * coupled).imag.sum((1, 2, 3))
        unit_um2 = 1 / (k**2 * incident_index(self._setup))
        return (own + mutual) * unit_um2, (work - own).clamp(min=0) * unit_um2

    def _coupling(self, sector: tuple[int, ...]) -> Coupling:
        return grid_coupling(self._lattice, sector, self._alpha_um3.dtype, self._alpha_um3.device)

    def _scales(self, sector: tuple[int, ...]) -> Tensor | float:
        if self._lattice.order == 1:
            return 1.0
        return self._alpha_um3.new_tensor(self._lattice.scales(sector))[:, None, None]

    def _solve(self, drive: Tensor, *, is_adjoint: bool) -> Tensor:
        """Solve E − G α E = drive, or the same with G and α replaced by their adjoints."""
        field = self._alpha_um3.new_empty(drive.shape)

        @torch.inference_mode()
        def run(task: tuple[Tensor, tuple[int, ...]]) -> None:
            batch, sector = task
            coupling, picks = self._coupling(sector), torch.tensor(sector, device=drive.device)
            alpha, own = (each[batch[:, None], picks] for each in (self._alpha_um3, drive))
            if alpha.ndim > drive.ndim:
                alpha = alpha.index_select(2, picks).transpose(1, 1 + is_adjoint)
            if is_adjoint:
                coupling, alpha = coupling.adjoint, alpha.conj_physical()
            scales = self._scales(sector)
            alpha *= self._k_per_um**3 / scales**2
            solved = _local_field(coupling, alpha, own.mul_(scales), self._effort, batch)
            field[batch[:, None], picks] = solved.mul_(1 / scales)

        # The sectors need different numbers of iterations, so each is a task of its own.
        budget = CPU_TASK_UNKNOWNS if drive.device.type == "cpu" else GPU_TASK_UNKNOWNS
        step = max(1, budget * len(self._sectors) // drive[0].numel())
        # A task runs until its hardest layout is done, so layouts of like strength share one.
        strength = torch.view_as_real(self._alpha_um3.contiguous()).flatten(1).norm(dim=1)
        batches = strength.argsort(descending=True).split(step)
        map_on_cores(run, [(batch, sector) for batch in batches for sector in self._sectors])
        return field


@lru_cache(maxsize=4)
def _drive(
    setup: ArraySetup, rows: int, columns: int, dtype: torch.dtype, device: torch.device
) -> Tensor:
    return incident_field(setup, columns).to(device, dtype).expand(-1, rows, -1)


def _mixes(alpha: Tensor, one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Say whether elements couple the two sectors, as those with no mirror plane in z do."""
    return alpha.ndim == 5 and bool(
        alpha[:, one][:, :, other].any() or alpha[:, other][:, :, one].any()
    )


def _local_field(
    coupling: Coupling, alpha: Tensor, drive: Tensor, effort: Effort, layouts: Tensor
) -> Tensor:
    """Precondition by a uniform array of the mean polarizability, or else by the exact inverse."""

    def iterate(precondition: Operator, seconds: float) -> tuple[Tensor, list[int]]:
        deadline = time.thread_time() + seconds

        def is_late() -> bool:
            stop_if_cancelled()
            return time.thread_time() > deadline

        field, residuals = gmres(
            lambda field: field - coupling.exact(respond(alpha, field)),
            precondition,
            drive,
            tolerance=effort.residual,
            is_late=is_late,
        )
        return field, np.flatnonzero(~(residuals <= effort.residual)).tolist()

    mean = alpha.mean((-2, -1))
    dressed = coupling.dressed(mean if mean.ndim == 2 else mean.diagonal(0, 1, 2))
    can_factorise = effort.may_factorise and drive[0].numel() <= MAX_DIRECT_UNKNOWNS
    seconds = min(effort.seconds, SECONDS_BEFORE_DIRECT if can_factorise else math.inf)
    field, stalled = iterate(lambda field: field + dressed(respond(alpha, field)), seconds)
    if len(alpha) > 1:
        for row in stalled:
            alone = alpha[row, None], drive[row, None]
            field[row] = _local_field(coupling, *alone, effort, layouts[row, None])[0]
        return field
    if stalled and can_factorise:
        field, stalled = iterate(_inverse(coupling, alpha), effort.seconds)
    if stalled:
        raise NotConvergedError(
            f"The solver stalled before a residual of {effort.residual:.0e}, as it does when many "
            "elements are close to a resonance. Move the wavelength or the sizes away from it. "
            "A `solve` job tries for longer, and solves up to 50 × 50 dipoles directly.",
            int(layouts[0]),
        )
    return field


def _inverse(coupling: Coupling, alpha: Tensor) -> Operator:
    """Factorise I − G α for one layout."""
    rows, columns = alpha.shape[-2:]
    matrix = coupling.dense(rows, columns)  # Its transpose is G, in LAPACK's order.
    by_site = matrix.view(alpha.shape[1], rows * columns, -1)
    if alpha.ndim == 4:
        by_site.mul_(-alpha.view(len(by_site), -1, 1))
    else:
        for site, tensor in enumerate(alpha[0].flatten(2).unbind(2)):
            by_site[:, site] = -tensor.T @ by_site[:, site]
    matrix.diagonal().add_(1)
    factors, order = _factorise(matrix.T)

    def solve(field: Tensor) -> Tensor:
        triangular = partial(torch.linalg.solve_triangular, factors)
        lower = triangular(field.view(-1, 1)[order], upper=False, unitriangular=True)
        solution: Tensor = triangular(lower, upper=True)
        return solution.view_as(field)

    return solve


def _factorise(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Overwrite a matrix with L and U, and return it with the order of rows that equals L U.

    It goes by panels of columns, since a single call to LAPACK cannot be cancelled for minutes.
    """
    order = torch.arange(size := len(matrix), device=matrix.device)
    for start in range(0, size, PANEL_COLUMNS):
        panel, below = slice(start, end := start + PANEL_COLUMNS), slice(end, None)
        factors, pivots = torch.linalg.lu_factor(matrix[start:, panel])
        rows = list(range(size))
        for row, pivot in enumerate((pivots + start - 1).tolist(), start):
            rows[row], rows[pivot] = rows[pivot], rows[row]
        moved = [row for row in range(size) if rows[row] != row]
        sources = [rows[row] for row in moved]
        matrix[moved], order[moved] = matrix[sources], order[sources]
        matrix[start:, panel] = factors
        matrix[panel, below] = torch.linalg.solve_triangular(
            matrix[panel, panel], matrix[panel, below], upper=False, unitriangular=True
        )
        for first in range(end, size, 8 * PANEL_COLUMNS):
            stop_if_cancelled()
            some = slice(first, first + 8 * PANEL_COLUMNS)
            matrix[below, some].addmm_(matrix[below, panel], matrix[panel, some], alpha=-1)
    return matrix, order
