"""Median latency over HTTP, start-up time and memory of the real service."""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import empty_route
from benchmarks.report import Row, median_ms
from lightloom.learning.generation import generate
from lightloom.problems.builtin import ABSORBER
from tests.harness.processes import Process, resident_mb
from tests.harness.service import connect, service, wait_for_workers

Body = dict[str, Any]


def request_ms(api: Process, path: str, bodies: Sequence[Body]) -> float:
    """Time requests on one connection, from sending encoded JSON to having read the answer."""

    def post(body: bytes) -> None:
        connection.request("POST", path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        text = response.read()
        if response.status != 200:
            raise RuntimeError(text)

    with closing(HTTPConnection("127.0.0.1", api.port)) as connection:
        return median_ms(post, [json.dumps(body).encode() for body in bodies])


def usual_requests() -> dict[str, tuple[str, list[Body]]]:
    """Return the path and some bodies of each kind of request."""
    samples = generate(ABSORBER, range(60), seed=5).samples
    spectra = samples.table.tolist()
    designs = [dict(zip(ABSORBER.names, row, strict=True)) for row in samples.designs.tolist()]
    blocks = np.random.default_rng(5).uniform(0.45, 1.1, (60, 10, 10))
    layouts = [{"geometry": each} for each in blocks.repeat(5, 1).repeat(5, 2).tolist()]

    def refined(level: str) -> list[Body]:
        return [{"spectrum": spectrum, "refine": level} for spectrum in spectra]

    return {
        "`refine: none`": ("/v1/designs", 10 * refined("none")),
        "`refine: surrogate`": ("/v1/designs", 2 * refined("surrogate")),
        "`refine: solver`": ("/v1/designs", refined("solver")),
        "Spectrum, solver": ("/v1/spectra", [{"design": design} for design in designs]),
        "Far field, surrogate": (
            "/v1/far-fields",
            10 * [x | {"engine": "surrogate"} for x in layouts],
        ),
        "Far field, solver": ("/v1/far-fields", [each | {"engine": "solver"} for each in layouts]),
    }


def run() -> Iterator[Row]:
    requests, command = usual_requests(), [sys.executable, "-P", empty_route.__file__]
    with (
        tempfile.TemporaryDirectory() as folder,
        service(Path(folder), command=command) as api,
        connect(api) as client,
    ):
        yield Row("From the command to the first answer", f"{api.ready_seconds:.1f} s")
        wait_for_workers(client, 1)
        for name, (path, bodies) in requests.items():
            empty_ms, one_ms = request_ms(api, "/empty", bodies), request_ms(api, path, bodies)
            batch_ms = request_ms(api, f"{path}/batch", [{"requests": bodies[:50]}] * 3) / 50
            yield Row(
                name,
                f"{one_ms:.1f} ms, {one_ms / empty_ms:.1f} times an empty route's "
                f"{empty_ms:.2f} ms; {batch_ms:.1f} ms each in a batch of 50",
            )
        path, bodies = requests["`refine: surrogate`"]
        many = {"requests": (10 * bodies)[:1000]}
        one_ms, batch_ms = (
            request_ms(api, path, bodies),
            request_ms(api, f"{path}/batch", [many] * 4) / 1000,
        )
        yield Row(
            "`refine: surrogate` in a batch of 1,000",
            f"{batch_ms:.2f} ms each: {one_ms / batch_ms:.1f} times the single throughput",
        )
        peaks_mb = [resident_mb(pid, peak=True) for pid in (api.child.pid, *api.children())]
        yield Row(
            "Peak resident memory: the API; its idle worker",
            "{:.0f} MB; {:.0f} MB".format(*peaks_mb),
        )
