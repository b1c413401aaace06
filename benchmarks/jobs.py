"""What the job machinery costs, and what a running job costs inference."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx

from benchmarks.latency import peak_memory_mb, request_ms, usual_requests
from benchmarks.processes import wait_until
from benchmarks.report import Row
from benchmarks.servers import postgres_server, redis_server
from benchmarks.service import connect, service, submit, wait_for_job, wait_for_workers, worker
from lightloom.app.examples import DESIGN
from lightloom.domain.builtin import PROBLEMS
from lightloom.workflows.generation import generate

SAMPLES = 2048
QUICK_JOB = {"kind": "solve", "name": "spectra", "body": {"design": DESIGN, "engine": "surrogate"}}


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _embedded(Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        yield from _distributed(Path(folder))


def _embedded(folder: Path) -> Iterator[Row]:
    requests = usual_requests()
    with service(folder) as api, connect(api) as client:
        wait_for_workers(client, 1)
        yield Row("SQLite: an idle worker starts a job, slowest of 10", _slowest_start(client))
        for name, problem in PROBLEMS.items():
            generate(problem, range(32), seed=0)
            started = time.perf_counter()
            generate(problem, range(SAMPLES), seed=0)
            bare_seconds = time.perf_counter() - started
            job = _generate(client, name, SAMPLES)
            yield Row(
                f"`generate` {SAMPLES} of `{name}`, from submission to end",
                f"{_seconds(job):.1f} s: {bare_seconds / _seconds(job):.0%} of the bare throughput",
            )

        idle_ms = {name: request_ms(api, *each) for name, each in requests.items()}
        training = submit(
            client, kind="train", dataset=job["result"]["dataset"], recipe={"epochs": 9999}
        )
        wait_until(lambda: client.get(f"/v1/jobs/{training}").json()["losses"])
        for name, each in requests.items():
            busy_ms = request_ms(api, *each)
            yield Row(
                f"{name}, during training", f"{busy_ms / idle_ms[name]:.2f} times its idle latency"
            )
        waiting, started = submit(client, **QUICK_JOB), time.perf_counter()
        client.post(f"/v1/jobs/{training}/cancel")
        wait_for_job(client, waiting)
        yield Row(
            "From cancelling that job to the end of the next",
            f"{time.perf_counter() - started:.2f} s",
        )


def _distributed(folder: Path) -> Iterator[Row]:
    with ExitStack() as stack:
        postgres, redis = (
            stack.enter_context(postgres_server()),
            stack.enter_context(redis_server()),
        )
        settings = {"database_url": postgres.new_database("jobs"), "broker_url": redis.url}
        first = stack.enter_context(worker(folder, **settings))
        client = stack.enter_context(
            connect(stack.enter_context(service(folder, workers=0, **settings)))
        )
        wait_for_workers(client, 1)
        yield Row("Redis: an idle worker starts a job, slowest of 10", _slowest_start(client))
        _generate(client, "spheres-si", 256)
        small_mb = peak_memory_mb(first.child.pid)
        alone = _seconds(_generate(client, "spheres-si", 2 * SAMPLES))
        yield Row(
            f"A worker's peak memory after 256 samples of `spheres-si`; after {2 * SAMPLES} more",
            f"{small_mb:.0f} MB; {peak_memory_mb(first.child.pid):.0f} MB",
        )
        stack.enter_context(worker(folder, **settings))
        wait_for_workers(client, 2)
        _generate(client, "spheres-si", 512)  # The new worker's first solves are slow.
        together = _seconds(_generate(client, "spheres-si", 2 * SAMPLES))
        yield Row(
            "Two one-core workers against one", f"{alone / together:.2f} times the throughput"
        )


def _generate(client: httpx.Client, problem: str, samples: int) -> dict[str, Any]:
    job_id = submit(client, kind="generate", problem=problem, samples=samples, seed=0)
    while client.get(f"/v1/jobs/{job_id}").json()["finished_at"] is None:
        time.sleep(1)  # Eager polling would take the workers' cores.
    return wait_for_job(client, job_id)


def _slowest_start(client: httpx.Client) -> str:
    jobs = [wait_for_job(client, submit(client, **QUICK_JOB)) for _ in range(11)]
    return f"{max(_seconds(job, 'started_at') for job in jobs[1:]):.2f} s"


def _seconds(job: dict[str, Any], until: str = "finished_at") -> float:
    end, start = (datetime.fromisoformat(job[name]) for name in (until, "created_at"))
    return (end - start).total_seconds()
