"""Definitions of two-dimensional cells for tests and benchmarks."""

import numpy as np

from lightloom.periodic.solver import solver_for
from lightloom.problems.definitions import PeriodicDefinition

NO_DESIGN = np.zeros((1, 0))
GLASS, GOLD = "main/SiO2/Malitson", "main/Au/Olmon-ev"
POWERS = {"R": {"quantity": "reflectance"}, "T": {"quantity": "transmittance"}}


def solver(axis, layers, parameters=(), **fields):
    simulator = {"substrate": {"n": 1.5}, "polarization": "TM", "observe": POWERS} | fields
    definition = {
        "axis": axis,
        "parameters": parameters,
        "simulator": simulator | {"layers": layers},
    }
    return solver_for(PeriodicDefinition.model_validate(definition).as_problem())


def random_cell(seed):
    """Return the solver of a dielectric or a plasmonic cell of real materials."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(["pillars", "silicon", "absorber", "antennas", "holes"])
    start_nm, material, periods, thicknesses = {
        "pillars": (500, "main/TiO2/Sarkar", (0.5, 0.7), (0.5, 1.2)),
        "silicon": (1300, "main/Si/Li-293K", (0.45, 0.7), (0.1, 0.3)),
        "absorber": (3500, GOLD, (0.4, 0.7), (0.01, 0.03)),
        "antennas": (700, GOLD, (0.45, 0.7), (0.04, 0.08)),
        "holes": (600, "main/Ag/Johnson", (0.6, 0.85), (0.1, 0.3)),
    }[kind]
    period_nm, thickness_nm = (start_nm * rng.uniform(*x) for x in (periods, thicknesses))
    shape = rng.choice(["disc", "rectangle", "cross", "ring"], p=[0.35, 0.35, 0.15, 0.15])
    width_nm = period_nm * rng.uniform(0.35, 0.8)
    layer = {
        "shape": shape,
        "material": material,
        "thickness_nm": thickness_nm,
        "width_nm": width_nm,
    }
    if shape in ("cross", "ring"):
        layer["arm_nm"] = width_nm * rng.uniform(0.2, 0.35)
    elif rng.random() < 0.5:
        layer["length_nm"] = width_nm * rng.uniform(0.4, 1)
    if shape == "rectangle" and rng.random() < 0.3:
        layer["corner_radius_nm"] = 0.15 * width_nm
    if kind == "holes":
        layer |= {"material": {"n": 1}, "background": material}
    spacer = {"shape": "film", "material": {"n": 1.6}, "thickness_nm": rng.uniform(50, 150)}
    return solver(
        {"start": start_nm, "stop": 1.4 * start_nm, "points": 41},
        [layer, spacer] if kind == "absorber" else [layer],
        period_nm=period_nm,
        substrate=GOLD if kind == "absorber" else GLASS,
        lattice="hexagonal" if shape in ("disc", "ring") and rng.random() < 0.3 else "rectangular",
        polarization=rng.choice(["TE", "TM"]),
    )
