"""Simulate training data."""

import numpy as np

from lightloom.domain.datasets import Samples
from lightloom.domain.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.domain.values import Floats
from lightloom.physics.cores import on_one_core
from lightloom.search.region import Region
from lightloom.search.sampling import sobol_designs
from lightloom.workflows.batches import Progress, ignore_progress
from lightloom.workflows.simulators import cut_for, simulate_dipoles_um3, simulator_for

ROWS_PER_REPORT = {"cpu": 32, "cuda": 256}  # A fraction of a second.


@on_one_core()
def generate(
    problem: Problem,
    rows: range,
    *,
    seed: int,
    device: str = "cpu",
    progress: Progress = ignore_progress,
) -> Samples:
    """Simulate some rows of the Sobol sequence that `seed` defines."""
    designs = sample_designs(problem, rows, seed)
    parts = []
    step = ROWS_PER_REPORT[device.partition(":")[0] if problem.family == "array" else "cpu"]
    for start in range(0, len(designs), step):
        batch = designs[start : start + step]
        parts.append(simulate(problem, batch, device))
        progress((start + len(batch)) / len(designs))
    return Samples.join(parts)


def sample_designs(problem: Problem, rows: range, seed: int) -> Floats:
    """Return feasible designs, which for an array have every block's sizes independent."""
    if isinstance(problem, SpectralProblem):
        return sobol_designs(Region(problem.parameters, problem.constraints), rows, seed)
    blocks = problem.blocks[0] * problem.blocks[1]
    region = Region([parameter for parameter in problem.parameters for _ in range(blocks)])
    return sobol_designs(region, rows, seed).reshape(len(rows), -1, *problem.blocks)


def simulate(problem: Problem, designs: Floats, device: str = "cpu") -> Samples:
    """Run a problem's solver on designs within its bounds."""
    if not isinstance(problem, ArrayProblem):
        return Samples(problem, designs, simulator_for(problem)(designs).astype(np.float32))
    dipoles_um3 = simulate_dipoles_um3(problem.simulator, designs, problem.block, device)
    amplitude_um = cut_for(problem.simulator, problem.elements, device)(dipoles_um3)
    block_rows_um3 = dipoles_um3.unflatten(-2, (-1, problem.block)).sum(-2)
    return Samples(problem, designs, amplitude_um.cpu().numpy(), block_rows_um3.cpu().numpy())
