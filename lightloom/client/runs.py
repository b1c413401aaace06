"""The runs of a user's own solver: reading them, judging them, and keeping them in a file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from lightloom.client.shown import Array, Curves
from lightloom.design.contract.bands import Band
from lightloom.exporting.labels import by_response, responses_of
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.values import Floats, Value

MODELLED_POINTS = 16  # For each limit. Each is the least margin in its own part of the band.
_LINE_START = b'{"design":'


class Run(Value):
    """One simulation. A failed one has no spectrum."""

    design: dict[str, float]
    axis: Array | None = None
    spectrum: Curves | None = None


def as_run(design: dict[str, float], result: Any, axis: ArrayLike | None) -> Run:
    """Read what `simulate` has returned."""
    if isinstance(result, tuple) and len(result) == 2 and axis is None:
        axis, result = result
    parts = list(result.values()) if isinstance(result, Mapping) else [result]
    if any(part is None or not np.isfinite(part).all() for part in parts):
        return Run(design=design)
    if axis is None:
        raise InvalidInputError("Give it, or have `simulate` return (axis, spectrum).", "axis")
    if any(map(np.iscomplexobj, parts)):
        raise InvalidInputError("It gave complex values. Return powers, such as |r|².", "simulate")
    points = np.array(axis, dtype=np.float64).ravel()
    curves = {name: curve.flatten() for name, curve in by_response(result).items()}
    for curve in curves.values():
        if len(curve) != len(points):
            raise InvalidInputError(
                f"It gave {len(curve)} values for {len(points)} points. Give one each.", "simulate"
            )
    return Run(design=design, axis=points, spectrum=curves.get("", curves))


def check_bands(bands: Sequence[Band], axis: ArrayLike) -> None:
    """Refuse a band beyond the axis before a simulation is spent on finding that out."""
    flat = {name: np.zeros(np.size(axis)) for band in bands for name in responses_of(band)}
    margins_of(bands, Run(design={}, axis=np.ravel(axis), spectrum=flat))


def margins_of(bands: Sequence[Band], run: Run) -> Floats:
    """Return the room to every limit of every band, in each of its parts, or NaN for a failure."""
    margins = []
    for index, band in enumerate(bands):
        for name in responses_of(band):
            with located("bands", index):
                lowest, highest = _extremes(run, name, *sorted((band.start, band.end)))
            margins += [] if band.min is None else [lowest - band.min]
            margins += [] if band.max is None else [band.max - highest]
    return np.concatenate(margins)


def _extremes(run: Run, response: str, start: float, end: float) -> tuple[Floats, Floats]:
    """Return the least and the most of the straight lines through a run's points, part by part."""
    if run.axis is None:
        return (np.full(MODELLED_POINTS, np.nan),) * 2
    if response not in (curves := by_response(run.spectrum)):
        remedy = "It has no names" if "" in curves else f"Name {' or '.join(curves)}"
        raise InvalidInputError(f"`simulate` gives no such response. {remedy}.", "response")
    order = run.axis.argsort()
    axis, values = run.axis[order], curves[response][order]
    allowance = 1e-9 * np.abs(axis).max()  # For round-off in a change of units.
    if start < axis[0] - allowance or end > axis[-1] + allowance:
        raise InvalidInputError(f"The axis runs from {axis[0]:g} to {axis[-1]:g}. Stay within it.")
    edges = np.linspace(start, end, MODELLED_POINTS + 1)
    at_edges, is_inside = np.interp(edges, axis, values), (axis > start) & (axis < end)
    parts = np.searchsorted(edges, axis[is_inside]) - 1
    lowest, highest = (pick(at_edges[:-1], at_edges[1:]) for pick in (np.minimum, np.maximum))
    np.minimum.at(lowest, parts, values[is_inside])
    np.maximum.at(highest, parts, values[is_inside])
    return lowest, highest


def read_runs(path: Path, names: Sequence[str]) -> list[Run]:
    """Return the runs in a file, which has a line of JSON for each. A new file is made."""
    with path.open("a+b") as file:
        file.seek(0)
        *lines, unfinished = file.read().split(b"\n")
        foreign = InvalidInputError("It holds no runs of `optimise`. Give another.", "file")
        if not _LINE_START.startswith(unfinished[: len(_LINE_START)]):
            raise foreign
        try:
            runs = [Run.model_validate_json(line) for line in lines]
        except ValidationError:
            raise foreign from None
        for run in runs:
            if run.design.keys() != set(names):
                others = ", ".join(run.design)
                raise InvalidInputError(f"Its runs are of {others}. Give another.", "file")
        file.truncate(file.tell() - len(unfinished))  # A crash has cut that line short.
    return runs


def append_run(path: Path, run: Run) -> None:
    with path.open("ab") as file:
        file.write(run.model_dump_json().encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
