"""How honest a cell's estimated error is, on random cells of real materials.

`python -m benchmarks.cell_errors 200` runs that many, in about ten seconds each.
"""

import sys
from collections.abc import Iterator

import numpy as np

from benchmarks.report import Row
from lightloom.compute.cores import map_on_cores
from tests.periodic.cells import NO_DESIGN, random_cell

CELLS, FIRST_SEED = 16, 3000  # The levels were tuned on none of these.
TRUE_LEVEL = 4  # Two levels finer than most answers, with about three times the waves


def run(cells: int = CELLS) -> Iterator[Row]:
    seeds = list(range(FIRST_SEED, FIRST_SEED + cells))
    estimated, true, accuracy = np.array(map_on_cores(errors, seeds)).T
    is_honest = (true <= estimated) & (estimated <= accuracy)
    yield Row(
        f"{cells} random cells: the estimate is at least the true error, and within `accuracy`",
        f"**{is_honest.mean():.0%}**",
    )
    yield Row(
        "The least ratio of the estimated error to the true one", f"{(estimated / true).min():.2f}"
    )
    yield Row(
        "The true error in a power: median; worst", f"{np.median(true):.1e}; {true.max():.1e}"
    )


def errors(seed: int) -> tuple[float, float, float]:
    """Return the largest estimated and true error over a spectrum, and the accuracy aimed for."""
    solver = random_cell(seed)
    axis = np.array(solver.problem.axis)
    values, estimated = solver.estimate(NO_DESIGN, axis)
    truth = solver.with_accuracy(3e-4).on(axis, TRUE_LEVEL)(NO_DESIGN)
    return estimated.max(), np.abs(values - truth).max(), solver.accuracy


if __name__ == "__main__":
    for row in run(int(sys.argv[1])):
        print(*row, sep=": ")
