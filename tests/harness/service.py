"""The real service and its workers, as processes of their own."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from tests.harness.processes import Process, free_port, wait_until

COMMAND = os.environ.get("LIGHTLOOM_TEST_COMMAND", str(Path(sys.executable).with_name("lightloom")))


def environment(folder: Path, **settings: str) -> dict[str, str]:
    """Return this process's environment, with the given settings in place of its own."""
    inherited = {name: value for name, value in os.environ.items() if "LIGHTLOOM_" not in name}
    own = {"data_dir": str(folder / "data"), **settings}
    return inherited | {f"LIGHTLOOM_{name.upper()}": value for name, value in own.items()}


def service(
    folder: Path, workers: int = 1, command: Sequence[str] = (COMMAND, "serve"), **settings: str
) -> Process:
    port = free_port()
    arguments = [*command, "--port", str(port), "--workers", str(workers)]
    return Process(arguments, folder / "api.log", port, env=environment(folder, **settings))


def worker(folder: Path, **settings: str) -> Process:
    command = [COMMAND, "worker", "--cores", "1"]
    return Process(command, folder / "worker.log", env=environment(folder, **settings))


def connect(api: Process) -> httpx.Client:
    return httpx.Client(base_url=f"http://127.0.0.1:{api.port}", timeout=60)


@contextmanager
def fresh_service(workers: int = 1) -> Iterator[httpx.Client]:
    """Give a client of a new, empty service, once its workers are alive."""
    with (
        tempfile.TemporaryDirectory() as folder,
        service(Path(folder), workers) as api,
        connect(api) as client,
    ):
        wait_for_workers(client, workers)
        yield client


def submit(client: httpx.Client, **request: Any) -> str:
    return str(client.post("/v1/jobs", json=request).raise_for_status().json()["id"])


def wait_for_job(
    client: httpx.Client, job_id: str, states: Sequence[str] = ("succeeded", "failed", "cancelled")
) -> dict[str, Any]:
    def reached() -> dict[str, Any] | None:
        job: dict[str, Any] = client.get(f"/v1/jobs/{job_id}").json()
        return job if job.get("state") in states else None

    return wait_until(reached)


def result_of(client: httpx.Client, job_id: str) -> dict[str, Any]:
    """Wait for a job, however long it takes, without taking much from its cores."""
    while not (job := client.get(f"/v1/jobs/{job_id}").json())["finished_at"]:
        time.sleep(1)
    if job["state"] != "succeeded":
        raise RuntimeError(job["error"] or job["state"])
    return dict(job["result"])


def upload(client: httpx.Client, filename: str, content: bytes, **form: object) -> str:
    """Return the new dataset's id."""
    fields = {
        name: each if isinstance(each, str) else json.dumps(each) for name, each in form.items()
    }
    answer = client.post("/v1/datasets", files={"file": (filename, content)}, data=fields)
    return str(answer.raise_for_status().json()["id"])


def wait_for_workers(client: httpx.Client, count: int) -> None:
    wait_until(lambda: client.get("/health").json()["workers"] == count)
