"""Run jobs while everything around them is killed, paused and restarted."""

import io
import signal
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from lightloom.app.examples import DESIGN
from tests.harness.processes import Process, wait_until
from tests.harness.servers import PASSWORD, postgres_server, redis_server
from tests.harness.service import connect, service, submit, wait_for_job, worker

LEASE_SECONDS = 2
SEED = 3


def survive_faults(
    folder: Path, *, jobs: int, distributed: bool, most_rounds: int = 1000
) -> tuple[Counter[str], list[str]]:
    """Return how often each fault struck, and each promise that was broken."""
    with ExitStack() as stack:
        settings, servers = {"lease_seconds": str(LEASE_SECONDS)}, {}
        if distributed:
            postgres, redis = (
                stack.enter_context(postgres_server()),
                stack.enter_context(redis_server()),
            )
            settings |= {"database_url": postgres.new_database("faults"), "broker_url": redis.url}
            servers = {"Redis killed": redis, "PostgreSQL crashed": postgres}
        # The workers start first, so that all three processes race to migrate.
        workers = [stack.enter_context(worker(folder, **settings)) for _ in range(2)]
        api = stack.enter_context(service(folder, workers=0, **settings))
        user = _User(stack.enter_context(connect(api)))
        user.prepare()
        work = stack.enter_context(ThreadPoolExecutor(1)).submit(user.run_jobs, jobs)

        faults: Counter[str] = Counter()
        while user.running_jobs() < 2 and not wait([work], timeout=0.2).done:
            pass  # The first faults must find both workers with a task.
        for _ in range(most_rounds):
            faults.update(_strike(workers, {**servers, "API killed": api}))
            workers.reverse()
            if wait([work], timeout=8).done:
                break
        work.result()
        problems = user.audit(folder / "data" / "files")
        for process in (api, *workers):  # They take a while to stop, so they do it together.
            process.child.terminate()
    if any(PASSWORD in log.read_text() for log in folder.glob("*.log")):
        problems.append("a log holds a password")
    return faults, problems


def _strike(workers: Sequence[Process], others: dict[str, Process]) -> Iterator[str]:
    workers[1].child.send_signal(signal.SIGSTOP)
    workers[0].kill()
    workers[0].start()
    yield "worker killed"
    time.sleep(2 * LEASE_SECONDS)
    workers[1].child.send_signal(signal.SIGCONT)
    yield "worker paused past its lease"
    for name, process in others.items():
        time.sleep(0.5)
        process.kill()
        time.sleep(0.5)
        process.start()
        yield name


class _User:
    """Submits jobs, retrying as a client should, and checks whatever becomes visible."""

    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self._ended: dict[str, dict[str, Any]] = {}
        self._problems: list[str] = []

    def prepare(self) -> None:
        wait_until(lambda: time.sleep(0.2) or self._call("GET", "/health").json()["workers"] == 2)
        job_id = submit(self._client, kind="generate", problem="spheres-si", samples=24, seed=SEED)
        self._ended[job_id] = wait_for_job(self._client, job_id)
        self._dataset = self._ended[job_id]["result"]["dataset"]

    def running_jobs(self) -> int:
        return sum(job["state"] == "running" for job in self._list("jobs"))

    def run_jobs(self, count: int) -> None:
        kinds = [
            {"kind": "train", "dataset": self._dataset, "recipe": {"epochs": 50, "patience": 50}},
            {"kind": "generate", "problem": "spheres-si", "samples": 270, "seed": SEED},
            {
                "kind": "solve",
                "name": "spectra/batch",
                "body": {"requests": [{"design": DESIGN}] * 20},
            },
        ]
        live = set()
        for index in range(count):
            body, key = kinds[index % len(kinds)], {"Idempotency-Key": f"key-{index}"}
            live.add(self._call("POST", "/v1/jobs", json=body, headers=key).json()["id"])
            time.sleep(1.5 if index else 0)

        def all_ended() -> bool:
            time.sleep(0.25)
            for dataset in self._list("datasets"):
                if dataset["id"] not in seen:
                    seen.add(dataset["id"])
                    self._check_whole(dataset)
            for job in self._list("jobs"):
                if job["id"] in live and job["state"] not in ("queued", "running"):
                    self._ended[job["id"]] = self._call("GET", f"/v1/jobs/{job['id']}").json()
                    live.remove(job["id"])
            return not live

        seen: set[str] = set()
        wait_until(all_ended, 300 + 15 * count)

    def audit(self, files: Path) -> list[str]:
        problems, ended = self._problems, self._ended.values()
        problems += [
            f"{job['state']}: {job['error']}" for job in ended if job["state"] != "succeeded"
        ]
        if {job["id"] for job in self._list("jobs")} != self._ended.keys():
            problems.append("a request made two jobs")
        if any(job != self._call("GET", f"/v1/jobs/{job['id']}").json() for job in ended):
            problems.append("a job changed after it had ended")
        stored = {
            kind: [each for each in self._list(f"{kind}s") if each["id"].startswith(kind)]
            for kind in ("dataset", "model")
        }
        for kind, items in stored.items():
            made = {job["result"][kind] for job in ended if kind in (job["result"] or {})}
            if {item["id"] for item in items} != made:
                problems.append(f"the stored {kind}s are not the results of the jobs")
        if len({str(model["scores"]) for model in stored["model"]}) != 1:
            problems.append("an interruption changed a model")
        expected = len(stored["model"]) + sum(
            -(-each["samples"] // 256) for each in stored["dataset"]
        )
        try:
            wait_until(lambda: len(list(files.glob("*/*"))) == expected)
        except TimeoutError:
            problems.append("files were left behind or lost")
        return problems

    def _check_whole(self, dataset: dict[str, Any]) -> None:
        first, own = (
            np.load(io.BytesIO(self._call("GET", f"/v1/datasets/{each}/download").content))[
                "amplitude"
            ]
            for each in (self._dataset, dataset["id"])
        )
        if len(own) != dataset["samples"] or not np.allclose(own[: len(first)], first, atol=1e-3):
            self._problems.append(f"{dataset['id']} is not whole")

    def _list(self, name: str) -> list[dict[str, Any]]:
        return list(self._call("GET", f"/v1/{name}", params={"limit": 500}).json()["items"])

    def _call(self, method: str, path: str, **options: Any) -> httpx.Response:
        def answered() -> httpx.Response | None:
            with suppress(httpx.TransportError):
                if (response := self._client.request(method, path, **options)).status_code != 503:
                    return response.raise_for_status()
            time.sleep(0.2)
            return None

        return wait_until(answered)
