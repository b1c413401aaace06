"""Design with the shipped model: to bands, to partial spectra and to awkward whole ones."""

import statistics
import time
from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.report import Row
from lightloom.compute.plans import carry_out
from lightloom.design.contract.designs import Candidate, DesignRequest
from lightloom.design.designs import plan_design
from lightloom.learning.generation import sample_designs
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.values import Floats
from tests.design.targets import cut_bands, empty_catalog, is_confirmed, solve

CASES = 50
SEED = 78


def run() -> Iterator[Row]:
    rng, designs = np.random.default_rng(SEED), sample_designs(ABSORBER, range(CASES), SEED)
    bands, spectra = (
        [cut_bands(design, rng) for design in designs],
        solve(designs),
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
            met = np.mean([each.met and is_confirmed(ABSORBER, each) for each in found])
            yield Row(
                f"{kind}, {CASES} cases",
                f"{met:.0%} met; median {statistics.median(seconds):.2f} s",
            )
        for kind, awkward in _awkward_designs(rng).items():
            requests = [DesignRequest(spectrum=each.tolist()) for each in solve(awkward)]
            found, seconds = zip(*map(best, requests), strict=True)
            yield Row(
                f"Whole spectra of {len(found)} designs {kind}",
                f"{np.mean([each.met for each in found]):.0%} met, "
                f"{np.mean([each.mse <= 1e-5 for each in found]):.0%} within an MSE of 1e-5; "
                f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.1f} s",
            )


def _awkward_designs(rng: np.random.Generator) -> dict[str, Floats]:
    """Where a surrogate is worst: at its bounds, and with a Rayleigh anomaly on a point."""
    ends = np.array([(each.low, each.high) for each in ABSORBER.parameters])
    faces, anomalies, rounded = sample_designs(ABSORBER, range(90), SEED + 1).reshape(3, 30, 5)
    columns = rng.integers(5, size=30)
    faces[np.arange(30), columns] = ends[columns, rng.integers(2, size=30)]
    anomalies[:, 0] = rng.choice([x for x in ABSORBER.axis if x <= ends[0, 1]], 30)
    kinds = {
        "in the corners": np.array(list(product(*ends))),
        "on a face": faces,
        "whose period is on the axis": anomalies,
        "in round numbers": rounded.round(-1).clip(*ends.T),
    }
    return {kind: each[each[:, 0] - each[:, 1] >= 200] for kind, each in kinds.items()}
