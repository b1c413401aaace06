"""Whole spectra of two-dimensional cells through the service, beside Fourier modal solvers."""

import statistics
import time
from collections.abc import Iterator, Sequence
from typing import Any

import httpx
import numpy as np

from benchmarks.cell_peers import Rasters, with_fmmax, with_meent, with_torcwa
from benchmarks.report import Row
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.values import Floats
from tests.harness.service import fresh_service

POINTS, REPEATS = 101, 3
PEER_POINTS = (50, 25, 75)  # A peer solves these, and its time is scaled to all the points.
PEERS = {"fmmax": with_fmmax, "torcwa": with_torcwa, "meent": with_meent}
TRUE_ACCURACY = 3e-3  # Errors are measured from lightloom's answer at this accuracy.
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


def run(repeats: int = REPEATS, peer_points: Sequence[int] = PEER_POINTS) -> Iterator[Row]:
    with fresh_service() as client:
        _spectrum(client, DIELECTRIC["Silicon discs"], accuracy=0.03)
        for cells, terms in ((DIELECTRIC, 193), (METAL, 401)):
            for index, (name, problem) in enumerate(cells.items()):
                seconds = _seconds(client, problem, repeats)
                truth = _spectrum(client, problem, accuracy=TRUE_ACCURACY)
                error = np.abs(_spectrum(client, problem) - truth)
                yield Row(
                    f"{name}, {POINTS} points",
                    f"{seconds:.2f} s, error {error.max():.1e} "
                    f"({error[list(peer_points)].max():.1e} at fmmax's points)",
                )
                yield _peer("fmmax", problem, terms, peer_points, truth, seconds)
                if index == 0:
                    yield _peer("torcwa", problem, terms, peer_points[:2], truth, seconds)
                    yield _peer("meent", problem, terms, peer_points[:1], truth, seconds)
                    yield from _tilted(client, problem, seconds)


def _tilted(client: httpx.Client, problem: Definition, upright_seconds: float) -> Iterator[Row]:
    for where, light in TILTS.items():
        seconds = _seconds(client, problem | {"simulator": problem["simulator"] | light}, 1)
        yield Row(
            f"The same by lightloom at 25°, {where}",
            f"{seconds:.2f} s: {seconds / upright_seconds:.1f} times as long",
        )


def _spectrum(client: httpx.Client, problem: Definition, **fields: float) -> Floats:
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
    name: str,
    problem: Definition,
    terms: int,
    points: Sequence[int],
    truth: Floats,
    own_seconds: float,
) -> Row:
    """Its time is that of its quickest point, so setting up and compiling do not count."""
    wavelengths_nm = np.linspace(problem["axis"]["start"], problem["axis"]["stop"], POINTS)
    rasters = Rasters(PeriodicSetup.model_validate(problem["simulator"]))
    reflectance = PEERS[name](rasters, terms, wavelengths_nm[POINTS // 2])
    errors, times = [], []
    for point in points:
        started = time.perf_counter()
        errors.append(abs(reflectance(float(wavelengths_nm[point])) - truth[point]))
        times.append(time.perf_counter() - started)
    seconds = POINTS * min(times)
    return Row(
        f"The same by {name}, about {terms} terms, scaled from {len(points)} of the points",
        f"{seconds:.0f} s, error {max(errors):.1e}: **{seconds / own_seconds:.0f} times as long**",
    )
