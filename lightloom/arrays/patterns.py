"""The whole radiation pattern of a solved array."""

import math

import numpy as np
import torch
from torch import Tensor

from lightloom.arrays.contract.far_fields import ComplexGrid, Pattern
from lightloom.arrays.dipoles.radiation import Radiation
from lightloom.arrays.dipoles.validity import finest_step_deg
from lightloom.compute.cores import map_on_cores
from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.errors import InvalidInputError, NeedsJobError
from lightloom.problems.values import Floats

FEWEST_RINGS = 30  # Steps of 3°.
FEWEST_AT_ONCE = 8192  # Directions. Each part repeats an FFT, so a larger array takes more.
KEPT_DIGITS = 7
MAX_ROUTE_DIRECTIONS, MAX_JOB_DIRECTIONS = 300_000, 2_000_000


def pattern_rings(
    setup: ArraySetup, elements: tuple[int, int], step_deg: float | None, most_directions: int
) -> tuple[int, list[str]]:
    """Return the steps from the pole to the horizon, which by default resolve every beam."""
    needed = math.ceil(90 / finest_step_deg(setup, max(elements)))
    rings = math.ceil(90 / step_deg - 1e-9) if step_deg else max(needed, FEWEST_RINGS)
    if (directions := (2 * rings + 1) * 4 * rings) > most_directions:
        refusal = NeedsJobError if directions <= MAX_JOB_DIRECTIONS else InvalidInputError
        remedy = ", or use a `solve` job" * (refusal is NeedsJobError)
        raise refusal(
            f"Steps of {90 / rings:.2g}° make {directions:,} directions, and the limit here is "
            f"{most_directions:,}. Raise `pattern_step_deg`{remedy}.",
            "pattern",
        )
    warning = "The pattern's steps can miss beams. Leave out `pattern_step_deg` to resolve them."
    return rings, [warning] * (rings < needed)


def whole_pattern(setup: ArraySetup, multipoles_um3: Tensor, rings: int) -> Pattern:
    """Radiate one layout's multipoles, (components, N, M), into all directions."""
    theta_deg, phi_deg = np.linspace(0, 180, 2 * rings + 1), np.arange(4 * rings) * (90 / rings)
    rows, columns = multipoles_um3.shape[-2:]
    parts = math.ceil(len(theta_deg) * len(phi_deg) / max(FEWEST_AT_ONCE, rows * columns // 2))

    def radiate(some_phi_deg: Floats) -> Tensor:
        theta, phi = np.array(np.meshgrid(theta_deg, some_phi_deg)).reshape(2, -1)
        radiation = Radiation(setup, (rows, columns), theta, phi, str(multipoles_um3.device))
        return radiation.field(multipoles_um3)

    fields = torch.cat(map_on_cores(radiate, np.array_split(phi_deg, parts)), -1)
    field = fields.view(2, len(phi_deg), -1).mT.to(torch.complex128).cpu().numpy()
    # Single precision has no more digits than these, and short numbers halve the answer.
    digits = KEPT_DIGITS - math.floor(math.log10(np.abs(field).max() or 1))
    along_theta, along_phi = (
        ComplexGrid(real=each.real.tolist(), imag=each.imag.tolist())
        for each in field.round(digits)
    )
    return Pattern(
        theta_deg=theta_deg.tolist(),
        phi_deg=phi_deg.tolist(),
        amplitude_um=np.linalg.norm(field, axis=0).round(digits).tolist(),
        f_theta_um=along_theta,
        f_phi_um=along_phi,
    )
