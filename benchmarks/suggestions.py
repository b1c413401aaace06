"""A hundred suggested runs against a hundred more Sobol runs, for a user who has no solver here."""

from collections.abc import Iterator

import httpx
import numpy as np

from benchmarks.report import Row
from lightloom.exporting.samples_csv import csv_chunks
from lightloom.learning.generation import sample_designs, simulate_spectra
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.values import Floats
from tests.harness.service import fresh_service, result_of, submit, upload

TARGETS, RUNS = 20, 100
RUN_SEED, TARGET_SEED = 11, 12
LIMITS = {
    "quantity": "absorbance",
    "bounds": {each.name: [each.low, each.high] for each in ABSORBER.parameters},
    "constraints": [each.model_dump() for each in ABSORBER.constraints],
}
# Twenty-two models are trained, all alike, so each gets about a third of the default work.
BRIEF = {
    "network": {"members": 4},
    "recipes": {"ensemble": {"steps": 400}, "ensemble_on_all": {"steps": 900}},
}


def run() -> Iterator[Row]:
    targets = simulate_spectra(
        ABSORBER, sample_designs(ABSORBER, range(TARGETS), TARGET_SEED)
    ).samples.table
    sobol = sample_designs(ABSORBER, range(2 * RUNS), RUN_SEED)
    with fresh_service(workers=2) as client:
        first_jobs = [_train(client, sobol[:count]) for count in (RUNS, 2 * RUNS)]
        first, plain = (result_of(client, job)["model"] for job in first_jobs)
        jobs = []
        for target in targets.tolist():
            request = {"model": first, "spectrum": target, "count": RUNS}
            found = client.post("/v1/suggestions", json=request).raise_for_status().json()
            more = [ABSORBER.ordered(each["design"]) for each in found["designs"]]
            jobs.append(_train(client, np.concatenate([sobol[:RUNS], more])))
        models = [result_of(client, job)["model"] for job in jobs]
        errors = [
            [_error(client, model, target) for model in (first, plain, own)]
            for own, target in zip(models, targets.tolist(), strict=True)
        ]
    medians = np.median(errors, axis=0)
    yield Row("100 Sobol runs", f"{medians[0]:.1e}")
    yield Row("and 100 more", f"{medians[1]:.1e}")
    wins = sum(own < other for _, other, own in errors)
    ratio = f"**{medians[2] / medians[1]:.2f} of that**, and better for {wins} of {TARGETS}"
    yield Row("or 100 suggested ones", f"{medians[2]:.1e}: {ratio}")


def _train(client: httpx.Client, designs: Floats) -> str:
    table = "".join(csv_chunks(ABSORBER, [simulate_spectra(ABSORBER, designs).samples]))
    return submit(
        client, kind="train", dataset=upload(client, "runs.csv", table.encode(), **LIMITS), **BRIEF
    )


def _error(client: httpx.Client, model: str, target: list[float]) -> float:
    answer = client.post("/v1/designs", json={"model": model, "spectrum": target})
    design = ABSORBER.ordered(answer.raise_for_status().json()["candidates"][0]["design"])
    return float(
        np.square(simulate_spectra(ABSORBER, np.array([design])).samples.table[0] - target).mean()
    )
