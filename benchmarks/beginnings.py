"""The time from a new problem to a model that serves it, with every default."""

import time
from collections.abc import Iterator
from typing import Any

import httpx
import numpy as np

from benchmarks.report import Row, mare
from lightloom.app.examples import GOLD_GRATING
from tests.harness.service import fresh_service, result_of, submit

GRATING_SAMPLES, TARGETS, LAYOUTS = 2000, 30, 200


def run() -> Iterator[Row]:
    with fresh_service() as client:
        yield _conducting_spheres(client)
        yield _gold_grating(client)


def _conducting_spheres(client: httpx.Client) -> Row:
    started = time.perf_counter()
    dataset = result_of(client, submit(client, kind="generate", problem="spheres-pec", samples=100))
    tuned = result_of(client, submit(client, kind="finetune", model="spheres-si", **dataset))
    seconds = time.perf_counter() - started
    layouts = np.random.default_rng(0).uniform(0.45, 1.1, (LAYOUTS, 10, 10)).tolist()
    fields = [
        _batch(client, "far-fields", [{"geometry": each, "block": 5, **source} for each in layouts])
        for source in ({"model": tuned["model"], "engine": "surrogate"}, {"problem": "spheres-pec"})
    ]
    error = mare(*([each["amplitude_um"] for each in answers] for answers in fields))
    return Row(
        "`generate` 100 of `spheres-pec`, then `finetune` `spheres-si`",
        f"{seconds:.0f} s; MARE {error:.2%} on {LAYOUTS} new layouts",
    )


def _gold_grating(client: httpx.Client) -> Row:
    started = time.perf_counter()
    problem = client.post("/v1/problems", json=GOLD_GRATING).raise_for_status().json()
    request = {"problem": problem["id"], "samples": GRATING_SAMPLES}
    dataset = result_of(client, submit(client, kind="generate", **request))
    model = result_of(client, submit(client, kind="train", **dataset))["model"]
    seconds, random = time.perf_counter() - started, np.random.default_rng(0)
    designs = [
        {each["name"]: random.uniform(each["low"], each["high"]) for each in problem["parameters"]}
        for _ in range(TARGETS)
    ]
    requests = [{"model": model, "design": each, "accuracy": 1e-3} for each in designs]
    targets = [
        {"model": model, "spectrum": e["spectrum"]} for e in _batch(client, "spectra", requests)
    ]
    started = time.perf_counter()
    errors = [each["candidates"][0]["mse"] for each in _batch(client, "designs", targets)]
    return Row(
        f"Define gold on alumina, `generate` {GRATING_SAMPLES:,}, then `train`",
        f"{seconds:.0f} s; then {(time.perf_counter() - started) / TARGETS:.1f} s for each of "
        f"{TARGETS} targets, with a median MSE of {np.median(errors):.1e}",
    )


def _batch(client: httpx.Client, route: str, requests: list[dict[str, object]]) -> list[Any]:
    answer = client.post(f"/v1/{route}/batch", json={"requests": requests}, timeout=200)
    return list(answer.raise_for_status().json()["results"])
