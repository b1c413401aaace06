"""The grating solver beside meent, a Fourier modal solver."""

import itertools
import time
from collections.abc import Iterator

import meent
import numpy as np
import torch

from benchmarks.report import Row, median_ms
from lightloom.compute.cores import core_count
from lightloom.learning.generation import sample_designs
from lightloom.periodic.solver import solver_for
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.permittivity import permittivity
from lightloom.problems.values import Floats

DESIGN = np.array([360.0, 108, 220, 90, 120])  # Its ridge is 3 cells of a raster of 10.
HARMONICS = 161


def run() -> Iterator[Row]:
    solver, axis = solver_for(ABSORBER), np.array(ABSORBER.axis)
    exact, designs = solver.with_accuracy(1e-4), _hard_designs()

    def simulator(designs: Floats) -> Floats:
        return solver.estimate(designs, axis).values[:, 0]

    error = np.abs(simulator(designs) - exact.estimate(designs, axis).values[:, 0]).max()
    yield Row(f"Largest error at the default setting, over {len(designs)} designs", f"{error:.1e}")

    truth = exact.estimate(DESIGN[None], axis).values[0, 0]
    torch.set_num_threads(core_count())
    peers = {name: _meent_spectrum(backend) for name, backend in (("NumPy", 0), ("torch", 2))}
    torch.set_num_threads(1)
    for name, (spectrum, seconds) in peers.items():
        error = np.abs(spectrum - truth).max()
        yield Row(f"meent on {name}, {HARMONICS} harmonics", f"{seconds:.1f} s, error {error:.1e}")
    peer_ms = 1000 * min(seconds for _, seconds in peers.values())
    one_ms = median_ms(simulator, [DESIGN[None]] * 100)
    error = np.abs(simulator(DESIGN[None]) - truth).max()
    yield Row(
        "lightloom, the same spectrum",
        f"{one_ms:.1f} ms, error {error:.1e}: **{peer_ms / one_ms:.0f} times faster**",
    )
    batch_ms = median_ms(simulator, np.split(sample_designs(ABSORBER, range(384), 2), 6)) / 64
    yield Row("lightloom, each spectrum in a batch of 64", f"{batch_ms:.1f} ms")


def _hard_designs() -> Floats:
    """Return the feasible corners, Sobol samples, and samples whose period is a wavelength."""
    bounds = [(parameter.low, parameter.high) for parameter in ABSORBER.parameters]
    corners = np.array(list(itertools.product(*bounds)))
    corners[:, 0] = np.maximum(corners[:, 0], corners[:, 1] + 200)
    samples = sample_designs(ABSORBER, range(128), seed=1)
    samples[:48, 0] = np.tile(np.arange(400, 416, 3), 8)
    return np.concatenate([corners, samples])


def _meent_spectrum(backend: int) -> tuple[Floats, float]:
    """Return the absorbance and the seconds that it took."""
    wavelengths_nm = np.array(ABSORBER.axis)
    # meent wants n − ik, and is wrong for a lossy substrate, so a thick film stands in for that.
    metals, glasses = (
        np.sqrt(permittivity(name, wavelengths_nm)).conj()
        for name in ("main/Al/Rakic", "main/SiO2/Malitson")
    )
    period_nm, _, *thickness_nm = DESIGN.tolist()
    absorbance, started = [], time.perf_counter()
    for wavelength_nm, metal, glass in zip(wavelengths_nm, metals, glasses, strict=True):
        raster = np.ones((5, 1, 10), dtype=complex)
        raster[:3, 0, :3] = [[metal], [glass], [metal]]
        raster[3], raster[4] = glass, metal
        result = meent.call_mee(
            backend=backend,
            pol=1,
            n_top=1,
            n_bot=1,
            theta=0,
            fto=[HARMONICS // 2],
            wavelength=float(wavelength_nm),
            period=[period_nm],
            ucell=raster,
            thickness=[20, *thickness_nm, 300],
            fourier_type=1,
        ).conv_solve()
        absorbance.append(1 - float(result.de_ri.sum()))
    return np.array(absorbance), time.perf_counter() - started
