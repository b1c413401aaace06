"""Made-up files of any size, as users would send them."""

import io
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lightloom.problems.values import Floats

SWEEP_NM = (500, 900)
ELEMENT_FORM: dict[str, Any] = {
    "time_convention": "exp(-iwt)",
    "pitch_um": 3,
    "wavelength_um": 11,
    "add_radiation_damping": True,
}


def peaks(axis_nm: Floats, w_nm: ArrayLike = 100, h_nm: ArrayLike = 60) -> Floats:
    """Return a resonance that moves with the width and grows with the height."""
    detuning = (axis_nm - 400 - np.multiply(2, w_nm)) / 50
    return np.asarray(np.divide(h_nm, 100) / (1 + detuning**2))


def sweep_csv(points: int, runs: int) -> bytes:
    axis_nm = np.linspace(*SWEEP_NM, points)
    w_nm, h_nm = np.random.default_rng(0).uniform([60, 20], [240, 95], (runs, 2)).T[..., None]
    heading = ",".join(f"reflectance at {nm:g} nm" for nm in axis_nm)
    return _csv(np.c_[w_nm, h_nm, peaks(axis_nm, w_nm, h_nm)], f"w (nm),h (nm),{heading}")


def target_csv(
    points: int, quantity: str = "reflectance", range_nm: tuple[int, int] = SWEEP_NM
) -> bytes:
    axis_nm = np.linspace(*range_nm, points)
    return _csv(np.c_[axis_nm, peaks(axis_nm)], f"wavelength (nm),{quantity}")


def block_radii_um(side: int) -> Floats:
    blocks = np.random.default_rng(0).uniform(0.45, 1.1, (side // 5, side // 5))
    return blocks.repeat(5, 0).repeat(5, 1)


def radii_csv(side: int) -> bytes:
    return _csv(block_radii_um(side), "")


def constants_csv(rows: int) -> bytes:
    axis_nm = np.linspace(300, 2000, rows)
    return _csv(np.c_[axis_nm, 1.5 + 1e4 / axis_nm**2, peaks(axis_nm)], "wavelength (nm),n,k")


def elements_csv(count: int) -> bytes:
    """Return the static polarizabilities of small dielectric spheres."""
    radii_um = np.linspace(0.45, 1.1, count)
    table = np.c_[radii_um, 9.7 * radii_um**3, 1.4 * radii_um**5]
    return _csv(table, "radius (um),alpha_e,alpha_m")


def _csv(table: Floats, header: str) -> bytes:
    file = io.BytesIO()
    np.savetxt(file, table, "%.6g", ",", header=header, comments="")
    return file.getvalue()
