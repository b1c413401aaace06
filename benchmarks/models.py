"""The accuracy of the shipped models on inputs that they never saw."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from benchmarks.report import Row, mare
from lightloom.arrays.contract.far_fields import FarFieldRequest
from lightloom.arrays.far_fields import plan_far_field
from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import carry_out
from lightloom.design.contract.designs import DesignRequest
from lightloom.design.designs import plan_design
from lightloom.learning.generation import sample_designs
from lightloom.periodic.solver import solver_for
from lightloom.problems.builtin import ABSORBER, TARGET_TASKS
from lightloom.problems.values import Floats
from tests.design.targets import empty_catalog

TARGETS, RANDOM_LAYOUTS = 300, 2000
TASK_LAYOUTS = 500
SEED = 77


def run() -> Iterator[Row]:
    with empty_catalog() as catalog:
        yield from _measure(catalog)


def _measure(catalog: Catalog) -> Iterator[Row]:
    targets = [_accurate(design) for design in sample_designs(ABSORBER, range(TARGETS), SEED)]
    for refine in ("none", "surrogate", "solver"):
        requests = [DesignRequest(spectrum=each.tolist(), refine=refine) for each in targets]
        proposals = carry_out([plan_design(catalog, request) for request in requests])
        errors = [
            np.square(_accurate(list(proposal.candidates[0].design.values())) - target).mean()
            for proposal, target in zip(proposals, targets, strict=True)
            if proposal.candidates
        ]
        yield Row(
            f"`refine: {refine}`, MSE of the first design for {len(errors)} of {TARGETS} targets",
            f"mean {np.mean(errors):.1e}, median {np.median(errors):.1e}",
        )

    def far_fields(
        layouts: Sequence[Floats],
        engine: Literal["solver", "surrogate"],
        model: str = "spheres-si",
    ) -> Floats:
        requests = [
            FarFieldRequest(
                geometry=each.tolist(), block=50 // len(each), engine=engine, model=model
            )
            for each in layouts
        ]
        answers = carry_out([plan_far_field(catalog, request) for request in requests])
        return np.array([answer.amplitude_um for answer in answers])

    layouts = list(np.random.default_rng(SEED).uniform(0.45, 1.1, (RANDOM_LAYOUTS, 10, 10)))
    true, predicted = far_fields(layouts, "solver"), far_fields(layouts, "surrogate")
    pattern_error = (np.abs(predicted - true).sum(1) / true.sum(1)).mean()
    yield Row(
        f"`spheres-si`, {RANDOM_LAYOUTS} random layouts",
        f"MARE {mare(predicted, true):.2%}, pattern error {pattern_error:.2%}",
    )
    for task in TARGET_TASKS:
        some = layouts[:TASK_LAYOUTS]
        error = mare(far_fields(some, "surrogate", task.id), far_fields(some, "solver", task.id))
        yield Row(f"`{task.id}`, {TASK_LAYOUTS} of them", f"MARE {error:.2%}")


def _accurate(design: Sequence[float] | Floats) -> Floats:
    solver = solver_for(ABSORBER).with_accuracy(1e-3)
    return solver.estimate(np.array([design]), np.array(ABSORBER.axis)).values[0, 0]
