"""Specifications and measurements that are cut from the spectra of new designs."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lightloom.catalog.lookup import Catalog
from lightloom.design.contract.bands import Band
from lightloom.periodic.simulators import SpectrumSimulator
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.permittivity import Shift
from lightloom.problems.values import Floats
from lightloom.settings import Settings
from lightloom.storage.store import Store

FINE_NM = np.arange(400.0, 701.0)
SLACK = 0.03


@contextmanager
def empty_catalog() -> Iterator[Catalog]:
    with tempfile.TemporaryDirectory() as folder:
        yield Catalog(Store(Settings(data_dir=Path(folder))))


def cut_bands(design: Floats, rng: np.random.Generator) -> tuple[Band, ...]:
    """Return a floor at the highest peak, a ceiling at the lowest dip, and perhaps a second floor.

    Each is 20 to 60 nm wide, and the design meets it with the slack to spare.
    """
    spectrum = SpectrumSimulator(ABSORBER, FINE_NM)(design[None])[0]
    is_free, bands = np.ones(len(FINE_NM), dtype=bool), []
    for sign in (1, -1, 1)[: rng.integers(2, 4)]:
        width = int(rng.integers(20, 61))
        fits = np.lib.stride_tricks.sliding_window_view(is_free, width + 1).all(1)
        least = np.lib.stride_tricks.sliding_window_view(sign * spectrum, width + 1).min(1)
        start = int(np.where(fits, least, -np.inf).argmax())
        level = float(np.clip(sign * (least[start] - SLACK), 0, 1))
        limit = {"min" if sign > 0 else "max": level}
        bands.append(Band(start=400.0 + start, end=400.0 + start + width, **limit))
        is_free[max(start - 5, 0) : start + width + 6] = False
    return tuple(bands)


def measure(design: Floats, rng: np.random.Generator, noise: float = 0.01) -> Floats:
    """Return a noisy spectrum, with the constants and the scale drawn from the default doubts."""
    shifts = {
        "main/Al/Rakic": Shift(rng.normal(0, 0.02), rng.normal(0, 0.2)),
        "main/SiO2/Malitson": Shift(rng.normal(0, 0.02)),
    }
    spectrum = SpectrumSimulator(ABSORBER, shifts=shifts)(design[None])[0]
    return rng.normal(1, 0.02) * spectrum + rng.normal(0, noise, len(spectrum))
