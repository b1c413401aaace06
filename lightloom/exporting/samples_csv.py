"""Samples as CSV: a row for each design, with its parameters and then its response."""

import io
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lightloom.exporting.tables import csv_lines, heading
from lightloom.problems.datasets import Samples
from lightloom.problems.problems import Problem, SpectralProblem


def csv_chunks(problem: Problem, shards: Iterable[Samples]) -> Iterator[str]:
    """Yield the header, and then the rows of one shard at a time. Numbers read back exactly."""
    yield csv_lines([_header(problem)])
    for shard in shards:
        designs = shard.designs.reshape(len(shard), -1)
        designs = problem.whole_table(designs) if problem.family == "spectral" else designs
        formats = ["%.17g"] * designs.shape[1] + ["%.9g"] * shard.table.shape[1]
        text = io.StringIO()
        np.savetxt(text, np.hstack([designs, shard.table]), formats, ",", "\r\n")
        yield text.getvalue()


def point_headings(problem: SpectralProblem, axis: Sequence[float], unit: str) -> list[str]:
    """Head each point of each response so that an upload knows it: `TE: reflectance at 400 nm`."""
    return [
        heading(f"{each.name}{': ' * bool(each.name)}{each.quantity} at {point:.12g} {unit}", "")
        for each in problem.observed
        for point in axis
    ]


def _header(problem: Problem) -> list[str]:
    if isinstance(problem, SpectralProblem):
        points = [
            heading(f"{name} {point:.12g} {problem.axis_unit}".strip(), "")
            for name in problem.responses or [""]
            for point in problem.axis
        ]
        return [heading(name, unit) for name, unit in problem.units.items()] + points
    return [
        heading(f"{each.name}[{row}][{column}]", each.unit)
        for each in problem.parameters
        for row, column in np.ndindex(problem.blocks)
    ] + [f"|F| at {angle:g} deg (um)" for angle in problem.angles_deg]
