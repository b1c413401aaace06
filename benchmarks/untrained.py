"""Design on the solver alone, beside SciPy's global and local methods on the same solver."""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.optimize import LinearConstraint, differential_evolution, least_squares

from benchmarks.report import Row
from lightloom.app.examples import GOLD_GRATING
from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import carry_out
from lightloom.design.contract.designs import Candidate, DesignRequest
from lightloom.design.designs import plan_design
from lightloom.learning.generation import sample_designs
from lightloom.periodic.solver import solver_for
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.definitions import PeriodicDefinition
from lightloom.problems.values import Floats
from tests.design.targets import cut_bands, empty_catalog, is_confirmed, solve

SEED, CASES, FILTERS = 2027, 20, 3
GOOD_MSE = 1e-5
EVOLVED, EVOLUTION_PATIENCE = 3, 40  # It is stopped after this many times our own time.
RESTARTED, RESTART_PATIENCE = 8, 10

SILICON_GRATING = {
    "parameters": [
        {"name": "p", "low": 500, "high": 800},
        {"name": "w", "low": 150, "high": 400},
        {"name": "ridge", "low": 100, "high": 250},
        {"name": "oxide", "low": 100, "high": 400},
    ],
    "axis": {"start": 600, "stop": 1000, "points": 101},
    "quantity": "reflectance",
    "simulator": {
        "period_nm": "p",
        "width_nm": "w",
        "layers": [
            {"shape": "ridge", "material": "main/Si/Green-2008", "thickness_nm": "ridge"},
            {"shape": "film", "material": "main/SiO2/Malitson", "thickness_nm": "oxide"},
        ],
        "substrate": "main/Si/Green-2008",
        "polarization": "TE",
    },
}


def edge_filter(layers: int) -> dict[str, Any]:
    """Dense titania and silica in turn on glass, with every thickness free."""
    materials = ({"n": 2.35}, "main/SiO2/Malitson")
    return {
        "parameters": [{"name": f"t{i}", "low": 10, "high": 200} for i in range(layers)],
        "axis": {"start": 420, "stop": 750, "points": 111},
        "quantity": "transmittance",
        "simulator": {
            "layers": [
                {"shape": "film", "material": materials[i % 2], "thickness_nm": f"t{i}"}
                for i in range(layers)
            ],
            "substrate": {"n": 1.52},
        },
    }


def run() -> Iterator[Row]:
    problems = {
        "`absorber`": "absorber",
        "Gold on alumina": PeriodicDefinition(**GOLD_GRATING),
        "Silicon on oxide": PeriodicDefinition(**SILICON_GRATING),
    }
    rng = np.random.default_rng(SEED)
    with empty_catalog() as catalog:
        for name, source in problems.items():
            problem = catalog.problem(source)
            designs = sample_designs(
                problem, range(CASES if source == "absorber" else CASES // 2), SEED
            )
            curves = [{"spectrum": each.tolist()} for each in solve(designs, problem=problem)]
            found, seconds = _design(catalog, source, curves)
            share = np.mean([each.mse <= GOOD_MSE for each in found])
            yield Row(
                f"{name}, {len(found)} whole spectra", f"{share:.0%} within 1e-5; {_times(seconds)}"
            )
            bands = [{"bands": cut_bands(each, rng, problem)} for each in designs]
            found, seconds = _design(catalog, source, bands)
            share = np.mean([each.met and is_confirmed(problem, each) for each in found])
            yield Row(f"{name}, {len(found)} sets of bands", f"{share:.0%} met; {_times(seconds)}")
        for layers in (16, 24):
            source = PeriodicDefinition(**edge_filter(layers))
            found, seconds = _design(catalog, source, list(map(_edge, (510, 530, 550))))
            met = sum(x.met and is_confirmed(catalog.problem(source), x) for x in found)
            yield Row(
                f"An edge filter of {layers} layers", f"{met} of {FILTERS} met; {_times(seconds)}"
            )
        targets = solve(sample_designs(ABSORBER, range(RESTARTED), SEED))
        alone = [{"spectrum": each.tolist(), "top_k": 1} for each in targets]
        found, our_seconds = _design(catalog, "absorber", alone)
        if max(each.mse for each in found) > GOOD_MSE:
            raise RuntimeError("A target was missed, so there is no time to compare")

    for name, search, count, patience in (
        ("differential evolution", _evolve, EVOLVED, EVOLUTION_PATIENCE),
        ("least squares from random starts", _restart, RESTARTED, RESTART_PATIENCE),
    ):
        ours = our_seconds[:count]
        theirs = [
            _timed(search, *case)
            for case in zip(targets, np.multiply(ours, patience), strict=False)
        ]
        reached, seconds = zip(*theirs, strict=True)
        yield Row(
            f"SciPy's {name}, on {count} of the `absorber` spectra",
            f"{sum(reached)} reach 1e-5, in {sum(seconds):.0f} s against our {sum(ours):.1f} s: "
            f"**{'over ' * (not all(reached))}{sum(seconds) / sum(ours):.1f} times as long**",
        )


def _edge(edge_nm: float) -> dict[str, Any]:
    """Block the 70 nm below an edge, and pass everything from 35 nm above it."""
    blocked = {"start": edge_nm - 70, "end": edge_nm, "max": 0.02}
    return {"bands": [blocked, {"start": edge_nm + 35, "end": 750, "min": 0.9}]}


def _design(
    catalog: Catalog, problem: object, targets: list[dict[str, Any]]
) -> tuple[list[Candidate], list[float]]:
    found, seconds = [], []
    for target in targets:
        started = time.perf_counter()
        (proposal,) = carry_out([plan_design(catalog, DesignRequest(problem=problem, **target))])
        seconds.append(time.perf_counter() - started)
        found.append(proposal.candidates[0])
    return found, seconds


def _times(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s"


class _EndedError(Exception):
    """The goal is reached, or the time is up."""


def _timed(search: Callable[..., None], target: Floats, most_seconds: float) -> tuple[bool, float]:
    """Run a search on the coarsest mesh until one design is good enough."""
    forward, started = solver_for(ABSORBER).on(np.array(ABSORBER.axis)), time.perf_counter()

    def errors(designs: Floats) -> Floats:
        found = forward(np.atleast_2d(designs))[:, 0] - target
        is_reached = np.square(found).mean(1).min(initial=1) <= GOOD_MSE
        if is_reached or time.perf_counter() > started + most_seconds:
            raise _EndedError(is_reached)
        return found

    try:
        search(errors, np.array([(each.low, each.high) for each in ABSORBER.parameters]))
    except _EndedError as end:
        return bool(end.args[0]), time.perf_counter() - started
    return False, time.perf_counter() - started


def _evolve(errors: Callable[[Floats], Floats], bounds: Floats) -> None:
    """Each generation is one batch of our solver, on all cores."""
    differential_evolution(
        lambda designs: np.square(errors(designs.T)).mean(1),
        bounds,
        constraints=LinearConstraint([[1, -1, 0, 0, 0]], lb=200),
        vectorized=True,
        updating="deferred",
        tol=0,
        polish=False,
        rng=0,
    )


def _restart(errors: Callable[[Floats], Floats], bounds: Floats) -> None:
    for start in sample_designs(ABSORBER, range(1000), SEED + 1):
        least_squares(
            lambda design: errors(design)[0],
            start,
            bounds=bounds.T,
            x_scale=np.ptp(bounds, axis=1),
            diff_step=1e-4,
            ftol=1e-3,
        )
