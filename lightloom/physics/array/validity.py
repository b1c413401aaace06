"""Layouts that cannot exist, and those that the dipole model describes poorly."""

import numpy as np
import torch

from lightloom.domain.errors import InvalidInputError
from lightloom.domain.structures import ArraySetup
from lightloom.domain.values import Floats
from lightloom.physics.array.spheres import omitted_share

MAX_OMITTED_SHARE = 0.04
MAX_FILL = 0.8  # Two neighbours' radii over the distance between their centres.


def check_layout(setup: ArraySetup, radius_um: Floats, block: int) -> list[str]:
    """Refuse spheres, (1, N, M) in blocks, that overlap. Return warnings about the dipole model."""
    fill, row, column = _tightest_pair(radius_um[0] / setup.pitch_um, block)
    if radius_um.max() > setup.pitch_um and block**2 * np.count_nonzero(radius_um) > 1:
        fill, (row, column) = np.inf, divmod(int(radius_um.argmax()), radius_um.shape[-1])
    if fill > 1 + 1e-12:
        raise InvalidInputError(
            f"The sphere of radius {radius_um[0, row, column]:g} µm at row {row}, column {column} "
            f"overlaps a neighbour or its site at a pitch of {setup.pitch_um:g} µm. "
            "Give radii, not diameters, in µm, or raise `pitch_um`.",
            "geometry",
        )
    warnings = []
    if (share := omitted_share(setup, torch.from_numpy(radius_um))) > MAX_OMITTED_SHARE:
        warnings.append(
            f"The dipole model omits Mie terms that are {share:.0%} as strong as the dipoles here, "
            "so expect errors of that size or more. Smaller spheres or a longer wavelength help."
        )
    if fill > MAX_FILL:
        warnings.append(
            f"Some spheres fill {fill:.0%} of the distance between their centres. So close "
            "together they excite higher Mie terms, which the dipole model omits."
        )
    return warnings


def _tightest_pair(radii: Floats, block: int) -> tuple[float, int, int]:
    """Return the largest sum of two radii over their distance, and the larger sphere's block."""
    repeat = min(block, 2)
    radii = radii.repeat(repeat, 0).repeat(repeat, 1)
    padded = np.pad(radii, 1, constant_values=-np.inf)
    fill = np.zeros_like(radii)
    for down, right in ((y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y):
        neighbour = np.roll(padded, (down, right), (0, 1))[1:-1, 1:-1]
        is_smaller = (neighbour > 0) & (neighbour <= radii)
        fill = np.maximum(fill, np.where(is_smaller, radii + neighbour, 0) / np.hypot(down, right))
    row, column = np.unravel_index(fill.argmax(), fill.shape)
    return float(fill.max()), int(row) // repeat, int(column) // repeat
