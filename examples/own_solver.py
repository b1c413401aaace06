"""Meet bands with your own solver in the loop. Run it again to resume from its runs."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lightloom.client import Band, Client

WAVELENGTH_NM = np.linspace(400, 750, 71)
INDICES = {"bottom": 1.63, "middle": 2.1, "top": 1.38}


def reflectance(thickness_nm: dict[str, float]) -> NDArray[np.float64]:
    """Stands in for a slow solver. It carries the admittance up through three films on glass."""
    admittance = np.full(len(WAVELENGTH_NM), 1.52 + 0j)
    for name, n in INDICES.items():
        turn = -1j * np.tan(2 * np.pi * n * thickness_nm[name] / WAVELENGTH_NM)
        admittance = n * (admittance + n * turn) / (n + admittance * turn)
    return np.asarray(np.abs((1 - admittance) / (1 + admittance)) ** 2)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="too few simulations to meet the bands")
parser.add_argument("--out", type=Path, default=Path(), help="the folder to write to")
arguments = parser.parse_args()

with Client() as client:
    best = client.optimise(
        reflectance,
        parameters=dict.fromkeys(INDICES, (20, 200)),
        bands=[Band(start=450, end=650, max=0.005)],
        budget=7 if arguments.quick else 100,
        axis=WAVELENGTH_NM,
        grid=1,
        file=arguments.out / "runs.jsonl",
    )
verdict = "meets" if best.met else "misses"
print(f"After {len(best.runs)} simulations, {best.design} {verdict} the band.")
