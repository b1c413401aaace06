"""The simulations that `Client.optimise` needs to meet bands, beside SciPy's methods and Optuna.

Each target is cut from the spectrum of a random design, and under 1 % of all designs meet it.
"""

import statistics
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import optuna
from scipy import optimize

from benchmarks.report import Row
from lightloom.catalog.lookup import Catalog
from lightloom.client import Band, Client
from lightloom.problems.values import Floats
from lightloom.settings import Settings
from lightloom.storage.store import Store

TARGETS_EACH, SEED = 4, 2027
BUDGET, GAUSSIAN_BUDGET = 300, 80  # A Gaussian process takes far longer over each step.
AXIS_NM = np.linspace(400, 700, 101)
SLACK, BAND_POINTS, TRIAL_DESIGNS = 0.03, 7, 500


class Case(NamedTuple):
    """A spectrum of parameters from 0 to 1, and the bands that it should meet."""

    spectrum: Callable[[Floats], Floats]
    parameters: int
    bands: list[Band]


class _EndedError(Exception):
    """The bands are met, or the budget is spent."""


class Counter:
    """A case's margins at each point of its bands, for a method that is stopped from within."""

    def __init__(self, case: Case, budget: int) -> None:
        self.case, self.budget, self.calls, self.is_met = case, budget, 0, False

    def simulate(self, x: Floats) -> Floats:
        self.calls += 1
        spectrum = self.case.spectrum(np.clip(x, 0, 1))
        self.is_met = bool(_margins(spectrum, self.case.bands).min() >= 0)
        if self.is_met or self.calls == self.budget:
            raise _EndedError
        return spectrum

    def miss(self, x: Floats) -> float:
        return float(-_margins(self.simulate(x), self.case.bands).min())

    def residuals(self, x: Floats) -> Floats:
        return (_margins(self.simulate(x), self.case.bands) - SLACK / 3).clip(max=0)


Method = Callable[[Counter, int], object]


def run() -> Iterator[Row]:
    cases = list(_cases())
    for name, (method, budget) in METHODS.items():
        counts = [_simulations(method, case, budget, seed) for seed, case in enumerate(cases)]
        median = statistics.median(counts)
        yield Row(
            f"{name}: simulations to meet {len(cases)} targets of 3 to 5 parameters",
            f"median {f'{median:g}' if median <= budget else f'over {budget}'}; "
            f"{sum(count <= GAUSSIAN_BUDGET for count in counts)} met within {GAUSSIAN_BUDGET}",
        )


def _simulations(method: Method, case: Case, budget: int, seed: int) -> float:
    counter = Counter(case, budget)
    with suppress(_EndedError), warnings.catch_warnings(action="ignore"):
        for restart in range(budget):
            method(counter, 1000 * seed + restart)
    return counter.calls if counter.is_met else np.inf


def _ours(counter: Counter, seed: int) -> None:
    with Client(progress=False) as client:
        client.optimise(
            lambda design: counter.simulate(np.array(list(design.values()))),
            {f"x{index}": (0, 1) for index in range(counter.case.parameters)},
            counter.case.bands,
            counter.budget,
            axis=AXIS_NM,
            seed=seed,
        )


def _optuna(counter: Counter, seed: int) -> None:
    def miss(trial: optuna.Trial) -> float:
        names = (f"x{index}" for index in range(counter.case.parameters))
        return counter.miss(np.array([trial.suggest_float(name, 0, 1) for name in names]))

    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    sampler = optuna.samplers.GPSampler(seed=seed, deterministic_objective=True)
    optuna.create_study(sampler=sampler).optimize(miss)


def _start(counter: Counter, seed: int) -> Floats:
    return np.random.default_rng(seed).random(counter.case.parameters)


def _box(counter: Counter) -> list[tuple[int, int]]:
    return [(0, 1)] * counter.case.parameters


def _local(name: str, counter: Counter, seed: int) -> None:
    optimize.minimize(
        counter.miss, _start(counter, seed), method=name, bounds=_box(counter), tol=1e-3
    )


def _least_squares(counter: Counter, seed: int) -> None:
    start = _start(counter, seed)
    optimize.least_squares(counter.residuals, start, bounds=(0, 1), ftol=0.02, diff_step=1e-3)


def _direct(counter: Counter, _: int) -> None:
    """Its C code cannot be stopped by an exception, so its steps are counted afterwards."""
    steps: list[Floats] = []

    def miss(x: Floats) -> float:
        steps.append(x.copy())
        return float(-_margins(counter.case.spectrum(x), counter.case.bands).min())

    optimize.direct(miss, _box(counter), maxfun=counter.budget)
    for x in steps:
        counter.simulate(x)
    raise _EndedError


def _evolution(counter: Counter, seed: int) -> None:
    optimize.differential_evolution(counter.miss, _box(counter), popsize=5, rng=seed)


METHODS: dict[str, tuple[Method, int]] = {
    "**lightloom**": (_ours, GAUSSIAN_BUDGET),
    "SciPy, least squares with restarts": (_least_squares, BUDGET),
    "SciPy, COBYQA with restarts": (partial(_local, "COBYQA"), BUDGET),
    "SciPy, Nelder-Mead with restarts": (partial(_local, "Nelder-Mead"), BUDGET),
    "SciPy, DIRECT": (_direct, BUDGET),
    "SciPy, differential evolution": (_evolution, BUDGET),
    "Optuna, Gaussian process": (_optuna, GAUSSIAN_BUDGET),
}


def _cases() -> Iterator[Case]:
    rng = np.random.default_rng(SEED)
    for simulate in (_coating, _absorber()):
        for count in (3, 4, 5):
            others = [simulate(x) for x in rng.random((TRIAL_DESIGNS, count))]
            found = 0
            while found < TARGETS_EACH:
                bands = _bands_of(simulate(rng.random(count)), rng)
                if np.mean([_margins(each, bands).min() >= 0 for each in others]) < 0.01:
                    found += 1
                    yield Case(simulate, count, bands)


def _bands_of(spectrum: Floats, rng: np.random.Generator) -> list[Band]:
    """Return a floor around the highest point, a ceiling around the lowest, and a corridor."""

    def band(centre: int, *limits: str) -> Band:
        first = int(np.clip(centre - BAND_POINTS // 2, 0, len(spectrum) - BAND_POINTS))
        values, points = spectrum[first:][:BAND_POINTS], AXIS_NM[first:][:BAND_POINTS]
        both = {"min": values.min() - SLACK, "max": values.max() + SLACK}
        return Band(start=points[0], end=points[-1], **{name: both[name] for name in limits})

    peak, dip, other = spectrum.argmax(), spectrum.argmin(), rng.integers(len(spectrum))
    return [band(int(peak), "min"), band(int(dip), "max"), band(int(other), "min", "max")]


def _margins(spectrum: Floats, bands: list[Band]) -> Floats:
    margins = []
    for band in bands:
        values = spectrum[(band.start <= AXIS_NM) & (band.end >= AXIS_NM)]
        margins += [] if band.min is None else [values - band.min]
        margins += [] if band.max is None else [band.max - values]
    return np.concatenate(margins)


def _coating(x: Floats) -> Floats:
    """Return the reflectance of films of 20 to 200 nm, high and low in turn, on glass."""
    admittance = np.full(len(AXIS_NM), 1.52 + 0j)
    for place, thickness_nm in enumerate(20 + 180 * x):
        n = (2.35, 1.45)[place % 2]
        turn = -1j * np.tan(2 * np.pi * n * thickness_nm / AXIS_NM)
        admittance = n * (admittance + n * turn) / (n + admittance * turn)
    return np.asarray(np.abs((1 - admittance) / (1 + admittance)) ** 2)


def _absorber() -> Callable[[Floats], Floats]:
    """Return the shipped surrogate of `absorber`, which stands in for a slow solver."""
    with tempfile.TemporaryDirectory() as folder:
        model = Catalog(Store(Settings(data_dir=Path(folder)))).spectral_model("absorber")
    # Within these, every design obeys the problem's constraint.
    low, high = np.array([(345, 415), (45, 145), (150, 295), (25, 200), (80, 165)]).T

    def spectrum(x: Floats) -> Floats:
        design = low + np.append(x, [0.4] * (len(low) - len(x))) * (high - low)
        return np.asarray(model.on(AXIS_NM)(design[None])[0, 0])

    return spectrum
