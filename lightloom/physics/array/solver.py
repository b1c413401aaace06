"""The dipoles of a batch of arrays, each driven by the incident wave and by all the others."""

import math

import torch
from torch import Tensor

from lightloom.domain.errors import NotConvergedError
from lightloom.domain.structures import ArraySetup
from lightloom.physics.array.coupling import SECTOR_SIGNS, SECTORS, Coupling, grid_coupling
from lightloom.physics.array.gmres import gmres
from lightloom.physics.array.radiation import incident_field
from lightloom.physics.cores import map_on_cores

RESIDUAL = 2e-5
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

    def run(task: tuple[slice, slice]) -> None:
        batch, sectors = task
        with torch.inference_mode():
            alpha_um3 = polarizability_um3[batch, components[sectors]].to(torch.complex64)
            drive = drives[sectors].expand_as(alpha_um3)
            field = _local_field(coupling, alpha_um3 * k_per_um**3, drive, batch.start)
            dipoles_um3[batch, components[sectors]] = signs[sectors] * alpha_um3 * field

    # The sectors need different numbers of iterations, so they part wherever there is enough work.
    budget = CPU_TASK_ELEMENTS if device.type == "cpu" else GPU_TASK_ELEMENTS
    step = max(1, budget // (rows * columns))
    is_small = 2 * layouts * rows * columns <= budget
    parts = [slice(0, 2)] if is_small else [slice(0, 1), slice(1, 2)]
    map_on_cores(run, [(slice(i, i + step), p) for i in range(0, layouts, step) for p in parts])
    return dipoles_um3


def _local_field(coupling: Coupling, alpha: Tensor, drive: Tensor, first_index: int) -> Tensor:
    """Solve E − G α E = drive for shapes (layouts, sectors, 3, N, M).

    The preconditioner is a uniform array of each layout's mean polarizability.
    """
    alpha = alpha.flatten(0, 1)
    dressed = coupling.dressed(alpha.mean((-2, -1)))
    field, residuals = gmres(
        lambda field: field - coupling.exact(alpha * field),
        lambda field: field + dressed(alpha * field),
        drive.flatten(0, 1).contiguous(),
        tolerance=RESIDUAL,
        seconds=MAX_SECONDS,
    )
    worst = int(residuals.argmax())
    if not residuals[worst] <= RESIDUAL:
        raise NotConvergedError(
            f"The solver stalled at a residual of {residuals[worst]:.1e}, short of {RESIDUAL:.0e}, "
            "so there is no answer to trust. That happens when many elements are close to a "
            "resonance. Move the wavelength or the sizes away from it, or use a smaller array.",
            first_index + worst // drive.shape[1],
        )
    return field.view(drive.shape)
