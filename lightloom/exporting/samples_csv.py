"""Samples as CSV: a row for each design, with its parameters and then its response."""

import io
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lightloom.exporting.tables import csv_start, heading
from lightloom.problems.datasets import Samples
from lightloom.problems.problems import Problem, SpectralProblem
from lightloom.problems.responses import Response


def csv_chunks(problem: Problem, shards: Iterable[Samples]) -> Iterator[str]:
    """Yield the header, and then the rows of one shard at a time. Numbers read back exactly."""
    yield csv_start([_header(problem)])
    for shard in shards:
        designs = shard.designs.reshape(len(shard), -1)
        designs = problem.whole_table(designs) if problem.family == "spectral" else designs
        formats = ["%.17g"] * designs.shape[1] + ["%.9g"] * shard.table.shape[1]
        text = io.StringIO()
        np.savetxt(text, np.hstack([designs, shard.table]), formats, ",", "\r\n")
        yield text.getvalue()


def response_label(response: Response) -> str:
    """Say what a response is, so that an upload knows it: `reflectance` or `TE: reflectance`."""
    return f"{response.name}: {response.quantity}" if response.name else response.quantity


def point_headings(problem: SpectralProblem, axis: Sequence[float], unit: str) -> list[str]:
    return [
        heading(f"{response_label(each)} at {point:.12g} {unit}", "")
        for each in problem.observed
        for point in axis
    ]


def _header(problem: Problem) -> list[str]:
    if isinstance(problem, SpectralProblem):
        points = point_headings(problem, problem.axis, problem.axis_unit)
        return [heading(name, unit) for name, unit in problem.units.items()] + points
    return [
        heading(f"{each.name}[{row}][{column}]", each.unit)
        for each in problem.parameters
        for row, column in np.ndindex(problem.blocks)
    ] + [f"|F| at {angle:g} deg (um)" for angle in problem.angles_deg]
