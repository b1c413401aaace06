"""Films and gratings beside tmm, tmm_fast, meent and fmmax, and a hunt for narrow lines."""

import time
from collections.abc import Iterator

import numpy as np
import tmm
import tmm_fast
import torch

from benchmarks.grating_peers import Ridge, with_fmmax, with_meent
from benchmarks.report import Row, median_ms
from lightloom.compute.cores import core_count
from lightloom.periodic.solver import PeriodicSolver
from lightloom.problems.materials import ConstantMaterial
from lightloom.problems.values import Floats
from tests.helpers import reference_cases
from tests.periodic.guided_modes import random_filter, solved_pole
from tests.periodic.stacks import NO_DESIGN, film, ridge, shares_off, solver_of, spectrum

AXIS_NM = np.linspace(700, 1100, 101)
CHECKED = slice(10, None, 20)  # Peers are judged and timed at these 5 points, and scaled to 101.
HARMONICS = (9, 13, 21, 31, 45, 65, 101, 151, 221, 321)
LONGEST_PEER_S = 20  # For 101 points. A peer that is slower gets no more harmonics.
RIDGES = {
    "A gold grating at 30° in TM": Ridge("main/Au/Olmon-ev", 430, 9, 80, 1.45, 30),
    "A dielectric grating at 30° in TM": Ridge(ConstantMaterial(n=2.3), 540, 8, 260, 1.45, 30),
    "The same, at φ = 40°": Ridge(ConstantMaterial(n=2.3), 540, 8, 260, 1.45, 30, 40),
}


def run() -> Iterator[Row]:
    yield from references()
    yield from films()
    for name, each in RIDGES.items():
        yield from grating(name, each)
    yield from narrow_lines()


def references() -> Iterator[Row]:
    cases = [case for case in reference_cases("stacks") if case["kind"] != "cells"]
    for accuracy in (3e-3, 1e-4):
        worst = 0.0
        # A reference is no judge of an error below its own.
        own = [case for case in cases if case["change_from_coarser"] <= accuracy]
        for case in own:
            solver = solver_of(
                case["problem"]["axis"], accuracy=accuracy, **case["problem"]["simulator"]
            )
            worst = max(
                worst, shares_off(solver, spectrum(solver), [*case["expected"].values()]).max()
            )
        what = f"Largest error over {len(own)} reference stacks at `accuracy` {accuracy:g}"
        yield Row(what, f"{worst:.1e}")


def films(designs: int = 512) -> Iterator[Row]:
    indices = [2.35, 1.46] * 10
    indices[9] = 0.2 + 4j
    names = [f"t{i}" for i in range(len(indices))]
    layers = [film({"n": n.real, "k": n.imag}, t) for n, t in zip(indices, names, strict=True)]
    bounds = dict.fromkeys(names, (0, 200))
    solver = solver_of(AXIS_NM, layers=layers, bounds=bounds, angle_deg=30, polarization="TM")
    thickness_nm = np.random.default_rng(0).uniform(5, 150, (designs, len(indices)))
    media, padded_nm = (
        [1, *indices, 1.5],
        np.pad(thickness_nm, ((0, 0), (1, 1)), constant_values=np.inf),
    )

    def with_tmm(row: int) -> list[float]:
        return [tmm.coh_tmm("p", media, padded_nm[row], np.pi / 6, each)["R"] for each in AXIS_NM]

    tables = np.broadcast_to(np.array(media)[:, None], (designs, len(media), len(AXIS_NM))).copy()
    stated = [torch.tensor(x) for x in (tables, 1e-9 * padded_nm, [np.pi / 6], 1e-9 * AXIS_NM)]
    torch.set_num_threads(core_count())
    fast_us = 1000 * median_ms(lambda _: tmm_fast.coh_tmm("p", *stated), range(4)) / designs
    torch.set_num_threads(1)
    slow_us = 1000 * median_ms(with_tmm, range(4))
    own_us = 1000 * median_ms(lambda x: solver.estimate(x, AXIS_NM), [thickness_nm] * 10) / designs
    error = np.abs(
        solver.estimate(thickness_nm[:3], AXIS_NM).values[:, 0] - [*map(with_tmm, range(3))]
    )
    yield Row(
        f"20 films at 101 wavelengths, each of a batch of {designs}",
        f"{own_us:.0f} µs, within {error.max():.0e} of tmm: **{slow_us / own_us:.0f} times** tmm, "
        f"and **{fast_us / own_us:.1f} times** tmm_fast",
    )
    forward, moves = (
        solver.on(AXIS_NM),
        np.vstack([np.zeros(len(names)), 1e-3 * np.eye(len(names))]),
    )
    near_us = 1000 * median_ms(lambda x: forward.near(x, moves), [thickness_nm] * 5) / designs
    yield Row("The same, with its slopes along all 20 thicknesses", f"{near_us:.0f} µs")


def grating(name: str, each: Ridge, harmonics: tuple[int, ...] = HARMONICS) -> Iterator[Row]:
    solver = solver_of(
        AXIS_NM,
        layers=[ridge(each.material, each.thickness_nm, each.period_nm * each.twentieths / 20)],
        period_nm=each.period_nm,
        substrate={"n": each.substrate_index},
        angle_deg=each.angle_deg,
        phi_deg=each.phi_deg,
        polarization="TM",
    )
    truth = solver.on(AXIS_NM[CHECKED], 4)(NO_DESIGN[None])[0, 0]
    error = np.abs(spectrum(solver)[0, CHECKED] - truth).max()
    own_ms, long_ms = (_estimate_ms(solver, x) for x in (AXIS_NM, np.linspace(700, 1100, 1001)))
    yield Row(
        f"{name}, 101 points", f"{own_ms:.0f} ms, error {error:.0e}; 1,001 points {long_ms:.0f} ms"
    )
    for peer_name, peer in (("meent", with_meent), ("fmmax", with_fmmax)):
        cells, goals = [], [3e-3, error]
        for count in harmonics:
            solve = peer(each, count)
            solve(AXIS_NM[:1])  # It may have to compile.
            started = time.perf_counter()
            missed = np.abs(solve(AXIS_NM[CHECKED]) - truth).max()
            peer_ms = 1000 * (time.perf_counter() - started) * len(AXIS_NM) / len(truth)
            is_last = count == harmonics[-1] or peer_ms > 1000 * LONGEST_PEER_S
            if missed <= goals[0] or is_last:
                ratio = f"**{peer_ms / own_ms:.1f} times** as long"
                cells.append(f"{count} harmonics, error {missed:.0e}: {ratio}")
                goals = [goal for goal in goals if goal < missed]
            if is_last or not goals:
                break
        yield Row(f"— {peer_name}, to 3e-3 and to that error", "; ".join(cells))


def narrow_lines(count: int = 200) -> Iterator[Row]:
    found, times_ms, shown = [], [], 0
    for seed in range(1000, 1000 + count):
        solver, span = random_filter(seed)
        started = time.perf_counter()
        trace = solver.trace(NO_DESIGN, [span])
        times_ms.append(1000 * (time.perf_counter() - started))
        shown += trace.values.max() > 0.99
        if trace.resonances:  # A line with a Q above 1e7 is not listed.
            centre, width = min(trace.resonances, key=lambda line: line.width)
            pole = solved_pole(solver, centre, width, level=3)
            found.append(
                (centre / width, abs(centre / pole.real - 1), abs(width / 2 / abs(pole.imag) - 1))
            )
    quality, centres, widths = np.transpose(found)
    yield Row(
        f"{count} random guided-mode lines, each somewhere in 60 nm",
        f"{shown} peaks shown, in a median of {np.median(times_ms):.0f} ms. {len(found)} listed, "
        f"with Q from {quality.min():.0f} to {quality.max():.0e}: centres within "
        f"{centres.max():.0e}, and widths within {100 * widths.max():.1f} %",
    )


def _estimate_ms(solver: PeriodicSolver, axis: Floats) -> float:
    return median_ms(lambda _: solver.estimate(NO_DESIGN[None], axis), range(8))
