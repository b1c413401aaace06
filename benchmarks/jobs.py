"""What the job machinery costs, and what a running job costs inference."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx
import torch

from benchmarks.latency import request_ms, usual_requests
from benchmarks.report import Row
from lightloom.app.examples import DESIGN
from lightloom.catalog.lookup import Catalog
from lightloom.compute.cores import core_count, on_one_core
from lightloom.compute.monitor import Monitor
from lightloom.jobs.context import Context
from lightloom.jobs.contract.status import Json
from lightloom.jobs.kinds import REQUEST, plan_job, run_task
from lightloom.settings import Settings
from lightloom.storage.store import Store
from tests.harness.processes import resident_mb, wait_until
from tests.harness.servers import postgres_server, redis_server
from tests.harness.service import connect, service, submit, wait_for_job, wait_for_workers, worker

SMALL, LARGE, SHARED_SAMPLES = 30, 300, 1024
QUICK_JOB = {"kind": "solve", "name": "spectra", "body": {"design": DESIGN, "engine": "surrogate"}}


def run() -> Iterator[Row]:
    for part in (_embedded, _distributed):
        with tempfile.TemporaryDirectory() as folder:
            yield from part(Path(folder))


def _embedded(folder: Path) -> Iterator[Row]:
    with service(folder) as api, connect(api) as client:
        wait_for_workers(client, 1)
        yield Row("SQLite: an idle worker starts a job, slowest of 10", _slowest_start(client))
        store, times = Store(Settings(data_dir=folder / "data")), dict[str, list[str]]()
        for samples in (20, SMALL, LARGE):  # The first round pays for each process's imports.
            for name, request, job in _each_kind(client, samples):
                both = f"{_seconds(job):.2f} s, bare {_bare_seconds(store, request):.2f} s"
                times.setdefault(name, []).append(both)
        for name, (_, *own) in times.items():
            yield Row(f"{name}: {SMALL}; {LARGE}", "; ".join(own))

        requests = [(path, bodies[:40]) for path, bodies in usual_requests().values()]
        idle_ms = [request_ms(api, *each) for each in requests]
        dataset = _generate(client, "spheres-si", SMALL)["result"]["dataset"]
        training = submit(client, kind="train", dataset=dataset, recipe={"epochs": 99_999})
        wait_until(lambda: client.get(f"/v1/jobs/{training}").json()["losses"])
        ratios = [request_ms(api, *each) / ms for each, ms in zip(requests, idle_ms, strict=True)]
        yield Row(
            f"The {len(ratios)} usual requests, during training",
            f"{min(ratios):.2f} to {max(ratios):.2f} times their idle latency",
        )
        waiting, started = submit(client, **QUICK_JOB), time.perf_counter()
        client.post(f"/v1/jobs/{training}/cancel")
        wait_for_job(client, waiting)
        yield Row(
            "From cancelling that job to the end of the next",
            f"{time.perf_counter() - started:.2f} s",
        )


def _each_kind(client: httpx.Client, samples: int) -> Iterator[tuple[str, Json, Json]]:
    """Run a job of each kind, and yield its name, its request and the ended job."""
    datasets = {}
    for problem in ("absorber", "spheres-si"):
        job = _generate(client, problem, samples)
        datasets[problem] = job["result"]["dataset"]
        yield f"`generate`, `{problem}`", job["request"], job
    brief = {"recipe": {"epochs": 4}, "seed": 0}
    spectra, arrays = ({"dataset": each} | brief for each in datasets.values())
    one_task = {"problems": ["spheres-pec"]}
    requests = {
        "`train`, `absorber`": {"kind": "train", "network": {"members": 0}} | spectra,
        "`train`, `spheres-si`": {"kind": "train"} | arrays,
        "`finetune`, `spheres-si`": {"kind": "finetune", "model": "spheres-si"} | arrays,
        "`component-study`": {"kind": "component-study", "components": 2, "variants": ["TL1"]}
        | spectra,
        "`transfer-study`": {"kind": "transfer-study", "sizes": [samples], "test_samples": 10}
        | {"repeats": 1, **one_task, **brief},
        "`similarity-study`": {"kind": "similarity-study", "samples": samples // 2} | one_task,
        "`solve`, a batch": {"kind": "solve", "name": "spectra/batch"}
        | {"body": {"requests": [{"design": DESIGN | {"w": 50 + n / 5}} for n in range(samples)]}},
        "`array-design`, in rows of 10": {"kind": "array-design", "elements": [samples, 10]}
        | {"steps": 10},
    }
    for name, request in requests.items():
        yield name, request, _run_job(client, **request)


@on_one_core()
def _bare_seconds(store: Store, body: Json) -> float:
    """Do a job's work here, with no queue, lease, reports or checkpoints."""
    torch.set_num_threads(core_count())  # As a worker trains. The decorator sets it back.
    context, request = Context(Catalog(store), "job-0", Monitor()), REQUEST.validate_python(body)
    waves, results = plan_job(context.catalog, request), list[Json]()
    started = time.perf_counter()
    for wave in [*waves, [None]]:
        results += [run_task(context, request, part, results).result for part in wave]
    return time.perf_counter() - started


def _distributed(folder: Path) -> Iterator[Row]:
    with ExitStack() as stack:
        postgres, redis = map(stack.enter_context, (postgres_server(), redis_server()))
        settings = {"database_url": postgres.new_database("jobs"), "broker_url": redis.url}
        first = stack.enter_context(worker(folder, **settings))
        api = stack.enter_context(service(folder, workers=0, **settings))
        client = stack.enter_context(connect(api))
        wait_for_workers(client, 1)
        yield Row("Redis: an idle worker starts a job, slowest of 10", _slowest_start(client))
        _generate(client, "spheres-si", 256)
        small_mb = resident_mb(first.child.pid, peak=True)
        alone = _seconds(_generate(client, "spheres-si", SHARED_SAMPLES))
        yield Row(
            f"A worker's peak memory after 256 samples of `spheres-si`; {SHARED_SAMPLES} more",
            f"{small_mb:.0f} MB; {resident_mb(first.child.pid, peak=True):.0f} MB",
        )
        stack.enter_context(worker(folder, **settings))
        wait_for_workers(client, 2)
        _generate(client, "spheres-si", 300)  # The new worker's first solves are slow.
        together = _seconds(_generate(client, "spheres-si", SHARED_SAMPLES))
        yield Row(
            "Two one-core workers against one", f"{alone / together:.2f} times the throughput"
        )


def _generate(client: httpx.Client, problem: str, samples: int) -> Json:
    return _run_job(client, kind="generate", problem=problem, samples=samples, seed=0)


def _run_job(client: httpx.Client, **request: Any) -> Json:
    job_id = submit(client, **request)
    while not (job := client.get(f"/v1/jobs/{job_id}").json())["finished_at"]:
        time.sleep(0.3)  # Eager polling would take the workers' cores.
    if job["state"] != "succeeded":
        raise RuntimeError(job["error"])
    return dict(job)


def _slowest_start(client: httpx.Client) -> str:
    jobs = [wait_for_job(client, submit(client, **QUICK_JOB)) for _ in range(11)]
    return f"{max(_seconds(job, 'started_at') for job in jobs[1:]):.2f} s"


def _seconds(job: Json, until: str = "finished_at") -> float:
    end, start = (datetime.fromisoformat(job[name]) for name in (until, "created_at"))
    return (end - start).total_seconds()
