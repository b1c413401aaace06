"""Random guided-mode filters, and their lines from direct solves. No rational fit is involved."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from lightloom.periodic.solver import PeriodicSolver
from tests.periodic.stacks import NO_DESIGN, film, ridge, solver_of


class Filter(NamedTuple):
    """It is lossless and has a mirror, so it reflects everything somewhere in its line."""

    solver: PeriodicSolver
    span: tuple[float, float]


def random_filter(seed: int) -> Filter:
    """Return a shallow grating on a waveguide, with one line somewhere in a span of 60 nm."""
    random = np.random.default_rng(seed)
    core, below = random.uniform(1.8, 2.2), random.uniform(1.3, 1.5)
    thickness_nm, polarization = random.uniform(180, 240), str(random.choice(["TE", "TM"]))
    angle_deg = float(random.choice([0, random.uniform(8, 15)]))

    def mismatch(index: float) -> float:
        """The phase condition of the film's first guided mode at 850 nm."""
        across = np.sqrt(core**2 - index**2)
        ratios = [(core / n) ** 2 if polarization == "TM" else 1 for n in (1, below)]
        decays = np.sqrt(index**2 - np.array([1, below]) ** 2)
        return 2 * np.pi / 850 * thickness_nm * across - np.arctan(ratios * decays / across).sum()

    period_nm = 850 / (brentq(mismatch, below, core - 1e-9) + np.sin(np.radians(angle_deg)))
    depth_nm, width_nm = 10 ** random.uniform(-0.3, 1.7), random.uniform(0.2, 0.7) * period_nm
    layers = [
        ridge({"n": core}, depth_nm, width_nm),
        film({"n": core}, thickness_nm - depth_nm / 2),
    ]
    low = random.uniform(805, 835)
    stated = {"period_nm": period_nm, "angle_deg": angle_deg, "polarization": polarization}
    solver = solver_of([low, low + 60], layers=layers, substrate={"n": below}, **stated)
    return Filter(solver, (low, low + 60))


def solved_pole(solver: PeriodicSolver, centre: float, width: float, level: int) -> complex:
    """Return the pole near a guess. There r = (a + b λ) / (λ − pole), which three solves fix."""
    pole = complex(centre, width / 2)
    for _ in range(2):
        offsets = abs(pole.imag) * np.array([-1.0, 0, 1])
        r = (
            solver.amplitudes(NO_DESIGN[None], pole.real + offsets, level=level)
            .reflected[0, 0]
            .sum(0)
        )
        pole = pole.real + np.linalg.solve(np.column_stack([r, offsets, [1, 1, 1]]), r * offsets)[0]
    return pole
