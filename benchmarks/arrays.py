"""The array solver beside treams and a SciPy baseline."""

import statistics
import time
from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.array_peers import ScipyBaseline, treams_far_field
from benchmarks.report import Row, mare, median_ms
from lightloom.arrays.dipoles.radiation import cut_of
from lightloom.arrays.elements.polarizability import polarizability_um3
from lightloom.arrays.solving import scatter
from lightloom.problems.builtin import SPHERES_SI
from lightloom.problems.values import Floats

SETUP = SPHERES_SI.setup
ROUNDS, BATCH = 5, 64


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    small_um = rng.uniform(0.45, 1.1, (12, 12))
    started = time.perf_counter()
    peer = treams_far_field(small_um)
    seconds = time.perf_counter() - started
    ours_ms = median_ms(lambda sizes: _far_fields(sizes, 1), [small_um[None, None]] * 20)
    error = mare(_far_fields(small_um[None, None], 1)[0], peer)
    yield Row("12 × 12: treams; lightloom", f"{seconds:.1f} s; {ours_ms:.1f} ms; MARE {error:.1e}")

    baseline = ScipyBaseline(50)
    layouts_um = rng.uniform(0.45, 1.1, (ROUNDS, 2, BATCH, 1, 10, 10))
    elements_um = torch.from_numpy(layouts_um[:, 0, :12].repeat(5, -1).repeat(5, -2))
    alphas_um3 = np.array([polarizability_um3(SETUP, each).numpy() for each in elements_um])
    # In turns, so that a change in the machine's speed falls on all three.
    rounds_ms = [
        (
            median_ms(baseline.far_field, alphas),
            median_ms(_far_fields, batches[0, :24, None]),
            median_ms(_far_fields, batches) / BATCH,
        )
        for alphas, batches in zip(alphas_um3, layouts_um, strict=True)
    ]
    base_ms, one_ms, batch_ms = map(statistics.median, zip(*rounds_ms, strict=True))
    exact = [baseline.far_field(alpha, residual=1e-10) for alpha in alphas_um3[0]]
    error = mare([baseline.far_field(alpha) for alpha in alphas_um3[0]], exact)
    yield Row("50 × 50: the SciPy baseline", f"{base_ms:.1f} ms, MARE {error:.1e}")
    error = mare(_far_fields(layouts_um[0, 0, :12]), exact)
    yield Row(
        "50 × 50: lightloom, one layout",
        f"{one_ms:.1f} ms, MARE {error:.1e}: **{base_ms / one_ms:.1f} times faster**",
    )
    yield Row(
        f"50 × 50: lightloom, each layout in a batch of {BATCH}",
        f"{batch_ms:.1f} ms: **{base_ms / batch_ms:.1f} times faster**",
    )


def _far_fields(sizes_um: Floats, block: int = 5) -> Floats:
    dipoles_um3 = scatter(SETUP, torch.from_numpy(sizes_um), block).multipoles_um3
    rows, columns = dipoles_um3.shape[-2:]
    return cut_of(SETUP, (rows, columns))(dipoles_um3).double().numpy()
