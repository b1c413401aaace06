"""Whole spectra of two-dimensional cells through the service, beside Fourier modal solvers."""

import statistics
import time
from collections.abc import Iterator
from typing import Any

import httpx
import numpy as np

from benchmarks.cell_peers import Rasters, with_fmmax, with_meent, with_torcwa
from benchmarks.report import Row
from lightloom.problems.periodic_setup import PeriodicSetup
from tests.harness.service import fresh_service

POINTS, REPEATS = 101, 3
PEER_POINTS = (20, 40, 60, 80)  # A peer solves these, and its time is scaled to all the points.
GLASS, GOLD, ALUMINA = "main/SiO2/Malitson", "main/Au/Olmon-ev", {"n": 1.62}

Definition = dict[str, Any]


def cell(
    span_nm: tuple[float, float], period_nm: float, substrate: str, *layers: tuple[Any, ...]
) -> Definition:
    stack = [
        {"shape": shape, "material": material, "thickness_nm": thickness_nm, **sizes}
        for shape, material, thickness_nm, sizes in layers
    ]
    return {
        "axis": {"start": span_nm[0], "stop": span_nm[1], "points": POINTS},
        "quantity": "reflectance",
        "simulator": {
            "period_nm": period_nm,
            "polarization": "TM",
            "substrate": substrate,
            "layers": stack,
        },
    }


DIELECTRIC = {
    "Silicon discs": cell(
        (1300, 1700), 800, GLASS, ("disc", "main/Si/Li-293K", 240, {"width_nm": 500})
    ),
    "Titania fins": cell(
        (500, 750),
        325,
        GLASS,
        ("rectangle", "main/TiO2/Sarkar", 550, {"width_nm": 230, "length_nm": 105}),
    ),
}
METAL = {
    "Gold discs on a mirror": cell(
        (3500, 5500), 1900, GOLD, ("disc", GOLD, 45, {"width_nm": 1150}), ("film", ALUMINA, 70, {})
    ),
    "Gold crosses on a mirror": cell(
        (4000, 6500),
        2100,
        GOLD,
        ("cross", GOLD, 80, {"width_nm": 1400, "arm_nm": 450}),
        ("film", ALUMINA, 130, {}),
    ),
}
TILTS = {"in a mirror plane": {"angle_deg": 25}, "out of them": {"angle_deg": 25, "phi_deg": 30}}


def run(repeats: int = REPEATS, peer_points: tuple[int, ...] = PEER_POINTS) -> Iterator[Row]:
    with fresh_service() as client:
        _spectrum(client, DIELECTRIC["Silicon discs"], accuracy=0.03)
        for cells, terms in ((DIELECTRIC, 193), (METAL, 401)):
            for index, (name, problem) in enumerate(cells.items()):
                seconds = _seconds(client, problem, repeats)
                truth = _spectrum(client, problem, accuracy=2e-3)
                error = np.abs(_spectrum(client, problem) - truth)
                yield Row(
                    f"{name}, {POINTS} points",
                    f"{seconds:.2f} s, error {error.max():.1e} "
                    f"({error[list(peer_points)].max():.1e} at the peers' points)",
                )
                peers = {"fmmax": with_fmmax, "torcwa": with_torcwa, "meent": with_meent}
                for peer in ["fmmax"] if index else peers:
                    points = peer_points if peer == "fmmax" else peer_points[1::2]
                    each, values = _peer(peers[peer], problem, terms, points)
                    yield Row(
                        f"The same by {peer}, about {terms} terms, scaled from {len(points)} points",
                        f"{POINTS * each:.0f} s, error {np.abs(values - truth[list(points)]).max():.1e}: "
                        f"**{POINTS * each / seconds:.0f} times as long**",
                    )
                for where, light in {} if index else TILTS.items():
                    tilted = _seconds(
                        client, problem | {"simulator": problem["simulator"] | light}, 1
                    )
                    yield Row(
                        f"The same by lightloom at 25°, {where}",
                        f"{tilted:.2f} s: {tilted / seconds:.1f} times as long",
                    )


def _spectrum(client: httpx.Client, problem: Definition, **fields: float) -> np.ndarray:
    response = client.post("/v1/spectra", json={"problem": problem, **fields}, timeout=300)
    return np.array(response.raise_for_status().json()["spectrum"])


def _seconds(client: httpx.Client, problem: Definition, repeats: int) -> float:
    """Each request has a period of its own, so that no mesh or solve is used twice."""
    times = []
    for repeat in range(1, repeats + 1):
        setup = problem["simulator"] | {
            "period_nm": problem["simulator"]["period_nm"] + 0.01 * repeat
        }
        started = time.perf_counter()
        _spectrum(client, problem | {"simulator": setup})
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def _peer(
    solver: Any, problem: Definition, terms: int, points: tuple[int, ...]
) -> tuple[float, np.ndarray]:
    """Return the seconds for each point, without setting up or compiling, and the values."""
    wavelengths_nm = np.linspace(problem["axis"]["start"], problem["axis"]["stop"], POINTS)
    rasters = Rasters(PeriodicSetup.model_validate(problem["simulator"]))
    reflectance = solver(rasters, terms, wavelengths_nm[POINTS // 2])
    values, times = [], []
    for wavelength_nm in wavelengths_nm[list(points)].tolist():
        started = time.perf_counter()
        values.append(reflectance(wavelength_nm))
        times.append(time.perf_counter() - started)
    return min(times), np.array(values)
