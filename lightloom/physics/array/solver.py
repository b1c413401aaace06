"""The dipoles of a batch of arrays, each driven by the incident wave and by all the others."""

import math

import numpy as np
import torch
from torch import Tensor

from lightloom.domain.errors import NotConvergedError
from lightloom.domain.structures import ArraySetup
from lightloom.physics.array.coupling import SECTOR_SIGNS, SECTORS, Coupling, grid_coupling
from lightloom.physics.array.gmres import gmres
from lightloom.physics.array.radiation import incident_field
from lightloom.physics.cores import map_on_cores

RESIDUAL = 3e-5  # Leaves a MARE of about 2e-5 in the far field.
MAX_SECONDS = 10
# Elements in one task: enough to hide Python's overhead, or to fill a GPU.
CPU_TASK_ELEMENTS, GPU_TASK_ELEMENTS = 10_000, 640_000


def solve_dipoles_um3(setup: ArraySetup, polarizability_um3: Tensor) -> Tensor:
    """Map diagonal polarizabilities (layouts, 6, N, M) to dipoles (p / eps0, Z0 m) of that shape.

    It runs on the device of its input. If a layout stalls, the error's location is its index.
    """
    layouts, _, rows, columns = polarizability_um3.shape
    device, k_per_um = polarizability_um3.device, 2 * math.pi / setup.wavelength_um
    coupling = grid_coupling(rows, columns, k_per_um * setup.pitch_um, device)
    components = torch.tensor(SECTORS, device=device)
    signs = torch.tensor(SECTOR_SIGNS, device=device)[..., None, None]
    drives = signs * incident_field(setup, columns).to(device)[components]
    dipoles_um3 = torch.empty(polarizability_um3.shape, dtype=torch.complex64, device=device)

    def run(task: tuple[slice, int]) -> None:
        batch, sector = task
        with torch.inference_mode():
            alpha_um3 = polarizability_um3[batch, components[sector]].to(torch.complex64)
            drive = drives[sector].expand_as(alpha_um3).contiguous()
            field = _local_field(coupling, alpha_um3 * k_per_um**3, drive, batch.start)
            dipoles_um3[batch, components[sector]] = signs[sector] * alpha_um3 * field

    # The sectors need different numbers of iterations, so each is a task of its own.
    budget = CPU_TASK_ELEMENTS if device.type == "cpu" else GPU_TASK_ELEMENTS
    step = max(1, budget // (rows * columns))
    batches = [slice(start, start + step) for start in range(0, layouts, step)]
    map_on_cores(run, [(batch, sector) for batch in batches for sector in range(len(SECTORS))])
    return dipoles_um3


def _local_field(coupling: Coupling, alpha: Tensor, drive: Tensor, first_index: int) -> Tensor:
    """Solve E − G α E = drive, preconditioned by a uniform array of the mean polarizability."""
    dressed = coupling.dressed(alpha.mean((-2, -1)))
    field, residuals = gmres(
        lambda field: field - coupling.exact(alpha * field),
        lambda field: field + dressed(alpha * field),
        drive,
        tolerance=RESIDUAL,
        seconds=MAX_SECONDS,
    )
    for row in np.flatnonzero(~(residuals <= RESIDUAL)).tolist():
        if len(alpha) == 1:
            raise NotConvergedError(
                f"The solver stalled at a residual of {residuals[0]:.1e}, and did not reach "
                f"{RESIDUAL:.0e} within {MAX_SECONDS} s. That happens when many elements are "
                "close to a resonance. Move the wavelength or the sizes away from it, "
                "or use a smaller array.",
                first_index,
            )
        field[row : row + 1] = _local_field(
            coupling, alpha[row, None], drive[row, None], first_index + row
        )
    return field
