"""Simulate training data."""

import numpy as np
import torch

from lightloom.arrays.dipoles.radiation import cut_of
from lightloom.arrays.solving import element_cost, scatter
from lightloom.compute.cores import on_one_core
from lightloom.compute.plans import Progress, ignore_progress
from lightloom.design.region import Region
from lightloom.design.sampling import sobol_designs
from lightloom.periodic.simulators import simulator_for
from lightloom.problems.datasets import Samples
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.problems.values import Floats

# Each takes a fraction of a second.
SPECTRA_PER_REPORT, ELEMENTS_PER_REPORT = 32, {"cpu": 80_000, "cuda": 640_000}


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
    step = SPECTRA_PER_REPORT
    if isinstance(problem, ArrayProblem):
        cost = problem.elements[0] * problem.elements[1] * element_cost(problem.setup)
        step = max(ELEMENTS_PER_REPORT[device.partition(":")[0]] // cost, 1)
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
        return Samples.from_table(
            problem, designs, simulator_for(problem)(designs).astype(np.float32)
        )
    setup = problem.setup
    moments_um3 = scatter(setup, torch.tensor(designs, device=device), problem.block).multipoles_um3
    amplitude_um = cut_of(setup, problem.elements, device)(moments_um3).cpu().numpy()
    if setup.multipole_order > 1 or not setup.is_along_x:  # The sums would not give this cut.
        return Samples(problem, designs, amplitude_um)
    block_rows_um3 = moments_um3.unflatten(-2, (-1, problem.block)).sum(-2)
    return Samples(problem, designs, amplitude_um, block_rows_um3.cpu().numpy())
