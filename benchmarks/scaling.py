"""The array solver beyond the built-in problems. Each case has a process, for its peak memory."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import torch

from benchmarks.report import Row
from lightloom.arrays.dipoles.solver import Effort
from lightloom.arrays.solving import scatter
from lightloom.compute.cores import on_one_core
from lightloom.problems.builtin import SPHERES_SI
from tests.harness.processes import resident_mb

CASES: dict[str, tuple[int, dict[str, Any]]] = {
    **{f"{side} × {side}": (side, {}) for side in (50, 100, 200, 350, 500)},
    "50 × 50, order 2": (50, {"multipole_order": 2}),
    "50 × 50, order 3": (50, {"multipole_order": 3}),
    "50 × 50 over silicon": (50, {"substrate": {"material": {"n": 3.36}, "height_um": 1.1}}),
    "50 × 50 at the resonance, 7 µm": (50, {"wavelength_um": 7}),
}


def run() -> Iterator[Row]:
    for name, case in CASES.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            yield Row(name, pool.submit(_measure, *case).result())


@on_one_core()
def _measure(side: int, changes: dict[str, Any]) -> str:
    setup, random, times = SPHERES_SI.setup.changed(**changes), np.random.default_rng(0), []
    steps: list[None] = []
    effort = Effort(seconds=1800, may_factorise=True, on_step=lambda: steps.append(None))
    while len(times) < 2 and sum(times) < 10:
        steps.clear()
        radii_um = torch.from_numpy(random.uniform(0.45, 1.1, (1, 1, side // 5, side // 5)))
        started = time.perf_counter()
        scatter(setup, radii_um, 5, effort)
        times.append(time.perf_counter() - started)
    peak = resident_mb(os.getpid(), peak=True) / 1000  # `ru_maxrss` would inherit the parent's.
    again = f"{times[1]:.3g} s" if times[1:] else "–"
    return f"{times[0]:.3g} s | {again} | {len(steps)} | {peak:.2f} GB"
