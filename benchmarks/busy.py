"""Jobs beside a program that fills every core, and requests beside a job.

The service and the busy loops share this process's session, as if started from one terminal. That
is the harder case, since Linux shares the CPU evenly between sessions whatever their priority.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx

from benchmarks.latency import request_ms, usual_requests
from benchmarks.report import Row
from lightloom.compute.cores import core_count
from tests.harness.processes import Process, wait_until
from tests.harness.service import connect, result_of, service, submit, wait_for_workers

SAMPLES, EPOCHS, REQUESTS = 200, 20, 15
ENDLESS = {"epochs": 100_000, "patience": 100_000}


def run() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as name,
        service(folder := Path(name)) as api,
        connect(api) as client,
    ):
        wait_for_workers(client, 1)
        generate = {"kind": "generate", "problem": "absorber", "samples": SAMPLES, "seed": 0}
        dataset = result_of(client, submit(client, **generate))["dataset"]
        train = {"kind": "train", "dataset": dataset, "network": {"members": 0}}
        _seconds(client, train | {"recipe": {"epochs": 1}})  # It pays for the optimiser's imports.
        for job in (generate, train | {"recipe": {"epochs": EPOCHS, "patience": EPOCHS}}):
            idle = _seconds(client, job)
            with _busy_cores(folder):
                busy = _seconds(client, job)
            yield Row(
                f"`{job['kind']}` beside a busy loop for each core",
                f"{busy:.1f} s, which is {busy / idle:.1f} times its idle {idle:.1f} s",
            )

        requests = [(path, bodies[:REQUESTS]) for path, bodies in usual_requests().values()]
        idle_ms = [request_ms(api, *each) for each in requests]
        for job in (generate | {"samples": 1_000_000}, train | {"recipe": ENDLESS}):
            with _running(client, job):
                ratios = [
                    request_ms(api, *each) / ms for each, ms in zip(requests, idle_ms, strict=True)
                ]
            yield Row(
                f"The {len(ratios)} usual requests, during `{job['kind']}`",
                f"{min(ratios):.1f} to {max(ratios):.1f} times their idle latency",
            )


def _seconds(client: httpx.Client, request: dict[str, Any]) -> float:
    result_of(client, job_id := submit(client, **request))
    job = client.get(f"/v1/jobs/{job_id}").json()
    started, finished = (datetime.fromisoformat(job[at]) for at in ("started_at", "finished_at"))
    return (finished - started).total_seconds()


@contextmanager
def _running(client: httpx.Client, request: dict[str, Any]) -> Iterator[None]:
    path = f"/v1/jobs/{submit(client, **request)}"
    wait_until(lambda: time.sleep(0.2) or client.get(path).json()["progress"])
    yield
    client.post(f"{path}/cancel")


@contextmanager
def _busy_cores(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(core_count()):
            stack.enter_context(Process([sys.executable, "-c", "while True: pass"], folder / "log"))
        yield
