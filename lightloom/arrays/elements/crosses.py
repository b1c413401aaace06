"""The library of aluminium crosses, which ships as a table because it takes minutes to compute."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from lightloom.arrays.elements.library import entries_of
from lightloom.problems.elements import Crosses, Library
from lightloom.problems.permittivity import permittivity

WAVELENGTH_UM = 11.0
HALF_LENGTHS_UM = tuple(np.arange(4, 30) / 20)
MESHES = (8, 12, 16)


@cache
def shipped_crosses() -> Library:
    return Library.model_validate_json((files(__package__) / "crosses.json").read_bytes())


def compute_crosses(
    half_lengths_um: Sequence[float] = HALF_LENGTHS_UM, meshes: Sequence[int] = MESHES
) -> Library:
    """Solve each cross on several meshes, and extrapolate with errors in 1/N², 1/N³ and so on."""
    from lightloom.arrays.elements.sheets import cross_polarizability_um3, sheet_impedance

    cross = Crosses()
    index = complex(np.sqrt(permittivity(cross.material, np.array([1000 * WAVELENGTH_UM]))[0]))
    impedance = sheet_impedance(index, cross.thickness_um, WAVELENGTH_UM)
    terms = np.array(meshes, dtype=float)[:, None] ** -np.array([0, *range(2, len(meshes) + 1)])
    alpha_um3 = np.zeros((len(half_lengths_um), 6, 6), dtype=np.complex128)
    for tensor, length_um in zip(alpha_um3, half_lengths_um, strict=True):
        solved = [
            cross_polarizability_um3(length_um, cross.arm_width_um, WAVELENGTH_UM, impedance, cells)
            for cells in meshes
        ]
        electric, magnetic = np.linalg.solve(terms, solved)[0]
        np.fill_diagonal(tensor, [electric, electric, 0, 0, 0, magnetic])
    return Library(
        wavelength_um=WAVELENGTH_UM,
        sizes=(tuple(half_lengths_um),),
        entries=entries_of(alpha_um3.round(9)),
    )


if __name__ == "__main__":
    Path(__file__).with_suffix(".json").write_text(compute_crosses().model_dump_json() + "\n")
