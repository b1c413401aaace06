"""Simulate training data."""

import math
from typing import NamedTuple

import numpy as np
import torch

from lightloom.arrays.dipoles.radiation import cut_of
from lightloom.arrays.solving import element_cost, scatter
from lightloom.compute.cores import on_one_core
from lightloom.compute.plans import Progress, ignore_progress
from lightloom.design.evaluators import Solver
from lightloom.design.region import Region
from lightloom.design.sampling import sobol_designs, typical_design
from lightloom.periodic.solver import solver_for
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError, NotConvergedError
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.problems.values import SEED_LIMIT, Floats

# A batch of either takes a fraction of a second.
SECONDS_PER_BATCH, ELEMENTS_PER_BATCH = 0.25, {"cpu": 80_000, "cuda": 640_000}
MOST_REDRAWS = 2000


class Mesh(NamedTuple):
    """One `level` for all designs, or with none, whichever brings each to the `accuracy`."""

    level: int | None = None
    accuracy: float | None = None

    def solver(self, problem: SpectralProblem) -> Solver:
        solver = solver_for(problem)
        return solver.with_accuracy(self.accuracy or solver.accuracy)


CONVERGED = Mesh()


class Simulated(NamedTuple):
    """Samples, and the points of the axis at which some did not converge."""

    samples: Samples
    unconverged: set[float]


@on_one_core()
def generate(
    problem: Problem,
    rows: range,
    *,
    seed: int,
    mesh: Mesh = CONVERGED,
    device: str = "cpu",
    progress: Progress = ignore_progress,
) -> Simulated:
    """Simulate some rows of the sequence of designs that `seed` defines."""
    designs, parts, unconverged = sample_designs(problem, rows, seed), [], set[float]()
    if isinstance(problem, ArrayProblem):
        cost = math.prod(problem.elements) * element_cost(problem.setup)
        step = max(ELEMENTS_PER_BATCH[device.partition(":")[0]] // cost, 1)
    else:
        step = math.ceil(SECONDS_PER_BATCH / seconds_per_spectrum(problem, mesh))
    for start in range(0, len(designs), step):
        batch = designs[start : start + step]
        if isinstance(problem, ArrayProblem):
            parts.append(simulate_arrays(problem, batch, device))
        else:
            samples, points = simulate_spectra(problem, batch, mesh)
            parts.append(samples)
            unconverged |= points
        progress((start + len(batch)) / len(designs))
    return Simulated(Samples.join(parts), unconverged)


def seconds_per_spectrum(problem: SpectralProblem, mesh: Mesh) -> float:
    solver = mesh.solver(problem)
    design = typical_design(Region.of(problem, solver.exists))
    return solver.seconds(design, np.array(problem.axis), mesh.level)


def sample_designs(problem: Problem, rows: range, seed: int) -> Floats:
    """Return designs that can exist, which for an array have every block's sizes independent."""
    if isinstance(problem, ArrayProblem):
        blocks = math.prod(problem.blocks)
        region = Region([parameter for parameter in problem.parameters for _ in range(blocks)])
        return sobol_designs(region, rows, seed).reshape(len(rows), -1, *problem.blocks)
    # A row that cannot exist is drawn again from another sequence. Skipping it would move all
    # later rows, so that each shard had to check the designs of all the shards before it.
    region, exists = Region.of(problem), solver_for(problem).exists
    designs = sobol_designs(region, rows, seed)
    missing = np.arange(len(rows))
    for attempt in range(MOST_REDRAWS):
        if not len(missing := missing[~exists(designs[missing])]):
            return designs
        designs[missing] = sobol_designs(region, rows, hash((seed, attempt)) % SEED_LIMIT)[missing]
    raise InvalidInputError(
        "Hardly any design within the bounds can exist. Narrow them.", "problem"
    )


def simulate_spectra(
    problem: SpectralProblem, designs: Floats, mesh: Mesh = CONVERGED
) -> Simulated:
    solver, axis, responses = mesh.solver(problem), np.array(problem.axis), problem.observed
    if mesh.level is None:
        values, errors = solver.estimate(designs, axis)
        allowed = solver.accuracy * np.array([[each.span] for each in responses])
        unconverged = set(axis[(errors > allowed).any((0, 1))].tolist())
    else:
        values, unconverged = solver.on(axis, mesh.level)(designs), set()
    for design in designs[~np.isfinite(values).all((1, 2))]:
        named = ", ".join(f"{n} = {x:g}" for n, x in zip(problem.names, design, strict=True))
        raise NotConvergedError(f"The solver failed for {named}. Use another `seed`.")
    confined = [each.confine(values[:, index]) for index, each in enumerate(responses)]
    return Simulated(Samples(problem, designs, np.stack(confined, 1, dtype="f4")), unconverged)


def simulate_arrays(problem: ArrayProblem, designs: Floats, device: str = "cpu") -> Samples:
    setup = problem.setup
    moments_um3 = scatter(setup, torch.tensor(designs, device=device), problem.block).multipoles_um3
    amplitude_um = cut_of(setup, problem.elements, device)(moments_um3).cpu().numpy()
    if setup.multipole_order > 1 or not setup.is_along_x:  # The sums would not give this cut.
        return Samples(problem, designs, amplitude_um)
    block_rows_um3 = moments_um3.unflatten(-2, (-1, problem.block)).sum(-2)
    return Samples(problem, designs, amplitude_um, block_rows_um3.cpu().numpy())
