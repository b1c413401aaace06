"""Design to bands and to partial spectra, and the same search by differential evolution."""

import statistics
import time
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import LinearConstraint, OptimizeResult, differential_evolution

from benchmarks.report import Row
from benchmarks.targets import cut_bands, empty_catalog
from lightloom.compute.plans import carry_out
from lightloom.design.contract.designs import Candidate, DesignRequest
from lightloom.design.designs import plan_design
from lightloom.learning.generation import sample_designs
from lightloom.periodic.simulators import SpectrumSimulator, simulator_for
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.values import Floats

CASES, EVOLVED = 100, 3
SEED = 78
PATIENCE = 200  # Evolution is stopped after this many times our own time.


def run() -> Iterator[Row]:
    rng, designs = np.random.default_rng(SEED), sample_designs(ABSORBER, range(CASES), SEED)
    bands, spectra = (
        [cut_bands(design, rng) for design in designs],
        simulator_for(ABSORBER)(designs),
    )
    halves = [slice(0, 51), slice(50, 101)]
    kinds = {
        "Bands": [DesignRequest(bands=each) for each in bands],
        "Bands, with one parameter fixed": [
            DesignRequest(bands=each, bounds={ABSORBER.names[i % 5]: (design[i % 5],) * 2})
            for i, (each, design) in enumerate(zip(bands, designs, strict=True))
        ],
        "Half a spectrum": [
            DesignRequest(
                spectrum=each[halves[i % 2]].tolist(), axis=list(ABSORBER.axis[halves[i % 2]])
            )
            for i, each in enumerate(spectra)
        ],
    }
    with empty_catalog() as catalog:

        def best(request: DesignRequest) -> tuple[Candidate, float]:
            started = time.perf_counter()
            (proposal,) = carry_out([plan_design(catalog, request)])
            return proposal.candidates[0], time.perf_counter() - started

        for kind, requests in kinds.items():
            found, seconds = zip(*map(best, requests), strict=True)
            met = np.mean([each.met and _is_confirmed(each) for each in found])
            yield Row(
                f"{kind}, {CASES} cases",
                f"{met:.0%} met; median {statistics.median(seconds):.2f} s",
            )
        for number, target in enumerate(spectra[:EVOLVED], start=1):
            ours, our_seconds = best(DesignRequest(spectrum=target.tolist()))
            goal = max(ours.mse or 0, 1e-9)
            mse, their_seconds = _evolve(target, goal, PATIENCE * our_seconds)
            yield Row(
                f"Whole spectrum {number}: lightloom; differential evolution",
                f"MSE {ours.mse:.0e} in {our_seconds:.2f} s; {mse:.0e} in {their_seconds:.0f} s: "
                f"{'over ' * bool(mse > goal)}{their_seconds / our_seconds:.0f} times faster",
            )


def _is_confirmed(candidate: Candidate) -> bool:
    """Check the bands again on a finer mesh, at other wavelengths than the search's own."""
    design = np.array([list(candidate.design.values())])
    for band in candidate.bands:
        spectrum = SpectrumSimulator(ABSORBER, np.linspace(band.start, band.end, 24))(
            design, finer_by=1
        )
        if spectrum.min() < (band.min or 0) or spectrum.max() > (band.max or 1):
            return False
    return True


def _evolve(target: Floats, goal_mse: float, most_seconds: float) -> Sequence[float]:
    """Each generation is one batch of our solver, on all cores."""
    started = time.perf_counter()

    def is_done(intermediate_result: OptimizeResult) -> bool:
        return intermediate_result.fun <= goal_mse or time.perf_counter() > started + most_seconds

    result = differential_evolution(
        lambda designs: np.square(simulator_for(ABSORBER)(designs.T) - target).mean(1),
        [(parameter.low, parameter.high) for parameter in ABSORBER.parameters],
        constraints=LinearConstraint([[1, -1, 0, 0, 0]], lb=200),
        vectorized=True,
        updating="deferred",
        tol=0,
        polish=False,
        rng=0,
        callback=is_done,
    )
    return result.fun, time.perf_counter() - started
