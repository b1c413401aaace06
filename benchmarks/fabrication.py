"""The intervals of a fitted measurement, and yield beside the solver's."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.report import Row
from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import carry_out
from lightloom.design.contract.designs import DesignRequest
from lightloom.design.contract.measurements import Measurement
from lightloom.design.contract.yields import FabricationError, YieldAnswer, YieldRequest
from lightloom.design.designs import plan_design
from lightloom.design.yields import plan_yield
from lightloom.learning.generation import sample_designs
from lightloom.problems.builtin import ABSORBER
from tests.design.targets import cut_bands, empty_catalog, measure

MEASUREMENTS, YIELDS = 100, 8
SEED = 79
ERRORS = {"w": FabricationError(absolute=5)} | dict.fromkeys(
    ("h1", "h2", "h3"), FabricationError(relative=0.03)
)


def run() -> Iterator[Row]:
    with empty_catalog() as catalog:
        yield _coverage(catalog)
        yield from _yields(catalog)


def _coverage(catalog: Catalog) -> Row:
    rng, held, started = np.random.default_rng(SEED), [], time.perf_counter()
    for design in sample_designs(ABSORBER, range(MEASUREMENTS), SEED):
        request = DesignRequest(
            spectrum=measure(design, rng).tolist(), measurement=Measurement(), top_k=1
        )
        fit = carry_out([plan_design(catalog, request)])[0].candidates[0].fit
        low, high = np.array(list(fit.interval.values())).T
        held.append((low <= design) & (design <= high))
    each = ", ".join(
        f"{name} {share:.0%}" for name, share in zip(ABSORBER.names, np.mean(held, 0), strict=True)
    )
    seconds = (time.perf_counter() - started) / MEASUREMENTS
    return Row(
        f"90 % intervals that hold the truth, over {MEASUREMENTS} measurements",
        f"{np.mean(held):.0%} ({each}); {seconds:.1f} s each",
    )


def _yields(catalog: Catalog) -> Iterator[Row]:
    rng, gaps, seconds = np.random.default_rng(SEED), [], []

    def answer(**fields: object) -> YieldAnswer:
        return carry_out([plan_yield(catalog, YieldRequest(**case, **fields))])[0]

    for design in sample_designs(ABSORBER, range(200), SEED):
        named = dict(zip(ABSORBER.names, design.tolist(), strict=True))
        case = {"design": named, "bands": cut_bands(design, rng), "errors": ERRORS}
        started = time.perf_counter()
        if not 0.2 <= answer().share <= 0.8:
            continue
        seconds.append(time.perf_counter() - started)
        gaps.append(100 * abs(answer(draws=1000).share - answer(draws=1000, engine="solver").share))
        if len(gaps) == YIELDS:
            break
    yield Row(
        f"Yield from 10,000 draws, for {len(gaps)} designs that yield 20 to 80 %",
        f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s",
    )
    yield Row(
        "Its distance from the solver on the same 1,000 draws",
        f"mean {np.mean(gaps):.1f} points, largest {max(gaps):.1f}",
    )
