"""From a user's layouts and their |E| to samples of an array problem."""

import math

import numpy as np

from lightloom.arrays.solving import in_blocks
from lightloom.learning.generation import simulate_arrays
from lightloom.problems.datasets import Samples
from lightloom.problems.elements import MAX_ELEMENT_PARAMETERS, size_names
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import ArrayProblem, named_by_content
from lightloom.problems.sweeps import Patterns
from lightloom.problems.values import parse

SCALE_LAYOUTS = 8
UNLIKE = 0.25  # Σ|error| / Σ|F|. Full-wave runs are within a tenth of the dipole model.


def derive_patterns(patterns: Patterns) -> Samples:
    """Return samples of a problem with no solver, in the largest blocks that all layouts keep."""
    geometry, angles = patterns.geometry, patterns.amplitude.shape[1]
    _, count, rows, columns = geometry.shape
    if (
        count > MAX_ELEMENT_PARAMETERS
        or geometry.min() < 0
        or not np.ptp(geometry, axis=(0, 2, 3)).all()
    ):
        raise InvalidInputError(
            f"`geometry` needs 1 to {MAX_ELEMENT_PARAMETERS} sizes that vary and are not negative, "
            "with shape (runs, N, M) or (runs, C, N, M)."
        )
    edges = [np.diff(geometry, axis=axis).any((0, 1, 5 - axis)) for axis in (2, 3)]
    block = math.gcd(rows, columns, *(int(at) + 1 for each in edges for at in np.flatnonzero(each)))
    if patterns.theta_deg is None and angles != 181:
        raise InvalidInputError(
            f"Add `theta_deg`, the {angles} angles. Only 181 go without saying."
        )
    names = size_names(count)
    fields = {
        "id": "",
        "parameters": [
            {"name": name, "low": grids.min(), "high": grids.max()}
            for name, grids in zip(names, geometry.swapaxes(0, 1), strict=True)
        ],
        "blocks": (rows // block, columns // block),
        "block": block,
        "theta_deg": (
            np.arange(181.0) if patterns.theta_deg is None else patterns.theta_deg
        ).tolist(),
    }
    problem = named_by_content(parse(ArrayProblem, fields))
    return Samples(problem, geometry[..., ::block, ::block], patterns.amplitude.astype(np.float32))


def conform_patterns(
    patterns: Patterns, problem: ArrayProblem
) -> tuple[Samples, float | None, list[str]]:
    """Return samples of a problem, the amplitude scale that was divided out, and warnings."""
    sides, sizes = patterns.geometry.shape[2:], None
    if sides in (problem.blocks, problem.elements):
        sizes = in_blocks(
            problem, patterns.geometry, problem.block if sides == problem.blocks else 1
        )
    if sizes is None or sizes.shape[1] != len(problem.parameters):
        shape = "{} × {} × {}".format(len(problem.parameters), *problem.blocks)
        raise InvalidInputError(
            f"Its layouts are not the problem's {shape} blocks of side {problem.block}. "
            "Upload the file as a problem of its own."
        )
    angles = problem.angles_deg if patterns.theta_deg is None else patterns.theta_deg
    if len(problem.angles_deg) != patterns.amplitude.shape[1] or not np.allclose(
        angles, problem.angles_deg
    ):
        raise InvalidInputError("Its angles are not the problem's. Give |E| at its `theta_deg`.")
    # Single precision moves a size at a bound just beyond it.
    bounds = np.array([(each.low, each.high) for each in problem.parameters]).T[..., None, None]
    sizes = np.where(np.isclose(sizes, sizes.clip(*bounds), 1e-6, 0), sizes.clip(*bounds), sizes)
    samples = Samples(
        problem, sizes, (patterns.amplitude / patterns.amplitude.max()).astype(np.float32)
    )
    samples.check()
    if problem.simulator is None:
        return Samples(problem, sizes, patterns.amplitude.astype(np.float32)), None, []
    with located("geometry"):
        solved = simulate_arrays(problem, sizes[:SCALE_LAYOUTS]).responses
    given = patterns.amplitude[:SCALE_LAYOUTS]
    if not (scale := float(given.sum() / solved.sum())):
        raise InvalidInputError("Its first amplitudes are all 0. Remove the runs that failed.")
    difference = np.abs(given / scale - solved).sum() / solved.sum()
    warning = (
        f"Even after scaling, it differs from the solver by {difference:.0%}. Check that it holds "
        "|E|, not its square, that columns run along x, and the incidence."
    )
    amplitude_um = (patterns.amplitude / scale).astype(np.float32)
    return Samples(problem, sizes, amplitude_um), scale, [warning] * bool(difference > UNLIKE)
