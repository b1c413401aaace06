"""Specifications and measurements that are cut from the spectra of new designs."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lightloom.catalog.lookup import Catalog
from lightloom.design.contract.bands import Band
from lightloom.design.contract.designs import Candidate
from lightloom.periodic.solver import solver_for
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.permittivity import Shift
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.values import Floats
from lightloom.settings import Settings
from lightloom.storage.store import Store

FINE_NM = np.arange(400.0, 701.0)
SLACK = 0.03


@contextmanager
def empty_catalog() -> Iterator[Catalog]:
    with tempfile.TemporaryDirectory() as folder:
        yield Catalog(Store(Settings(data_dir=Path(folder))))


def solve(
    designs: Floats, axis: Floats | None = None, problem: SpectralProblem = ABSORBER
) -> Floats:
    """Return the first response of some designs, (design, point)."""
    axis = np.array(problem.axis if axis is None else axis, dtype=float)
    return solver_for(problem).estimate(np.array(designs, dtype=float), axis).values[:, 0]


def cut_bands(
    design: Floats, rng: np.random.Generator, problem: SpectralProblem = ABSORBER
) -> tuple[Band, ...]:
    """Return a floor at the highest peak, a ceiling at the lowest dip, and perhaps a second floor.

    Each is a fifteenth to a fifth of the axis wide, and the design meets it with some slack.
    """
    axis = np.linspace(problem.axis[0], problem.axis[-1], len(FINE_NM))
    spectrum = solve(design[None], axis, problem)[0]
    is_free, bands = np.ones(len(FINE_NM), dtype=bool), []
    for sign in (1, -1, 1)[: rng.integers(2, 4)]:
        width = int(rng.integers(20, 61))
        fits = np.lib.stride_tricks.sliding_window_view(is_free, width + 1).all(1)
        least = np.lib.stride_tricks.sliding_window_view(sign * spectrum, width + 1).min(1)
        start = int(np.where(fits, least, -np.inf).argmax())
        level = float(np.clip(sign * (least[start] - SLACK), 0, 1))
        limit = {"min" if sign > 0 else "max": level}
        bands.append(Band(start=axis[start], end=axis[start + width], **limit))
        is_free[max(start - 5, 0) : start + width + 6] = False
    return tuple(bands)


def measure(design: Floats, rng: np.random.Generator, noise: float = 0.01) -> Floats:
    """Return a noisy spectrum, with the constants and the scale drawn from the default doubts."""
    shifts = {
        "main/Al/Rakic": Shift(rng.normal(0, 0.02), rng.normal(0, 0.2)),
        "main/SiO2/Malitson": Shift(rng.normal(0, 0.02)),
    }
    solver = solver_for(ABSORBER).with_shifts(shifts)
    spectrum = solver.on(np.array(ABSORBER.axis))(design[None])[0, 0]
    return rng.normal(1, 0.02) * spectrum + rng.normal(0, noise, len(spectrum))


def is_confirmed(problem: SpectralProblem, candidate: Candidate) -> bool:
    """Check the bands again, ten times more accurately, at other points than the search's own."""
    design, solver = np.array([list(candidate.design.values())]), solver_for(problem)
    for band in candidate.bands:
        axis = np.linspace(band.start, band.end, 97)
        values = solver.with_accuracy(solver.accuracy / 10).estimate(design, axis).values
        names = band.response if isinstance(band.response, tuple) else [band.response]
        values = values[0, [problem.response_index(name) for name in names]]
        if values.min() < (band.min or 0) or values.max() > (band.max or 1):
            return False
    return True
