import os
import signal
from pathlib import Path

import pytest

from lightloom.compute.machine import memory_bytes
from lightloom.settings import Settings
from lightloom.storage.store import Store
from lightloom.worker.supervisor import API_BYTES
from tests.harness.faults import survive_faults
from tests.harness.processes import wait_until
from tests.harness.service import connect, service, submit, wait_for_job
from tests.helpers import open_service


@pytest.mark.parametrize("distributed", [False, True], ids=["sqlite", "postgresql and redis"])
def test_every_job_ends_exactly_once_through_faults(tmp_path, distributed):
    faults, problems = survive_faults(tmp_path, jobs=4, distributed=distributed, most_rounds=1)
    assert len(faults) == (5 if distributed else 3)
    assert problems == []


def is_running(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_serve_replaces_a_dead_worker_and_takes_its_workers_with_it(tmp_path):
    with service(tmp_path) as api, connect(api) as client:
        # The worker is still starting.
        assert client.get("/health").json()["warnings"] == []
        job_id = submit(client, kind="generate", problem="absorber", samples=100_000)
        assert client.get(f"/v1/jobs/{job_id}").json()["warnings"] == []
        wait_for_job(client, job_id, ["running"])
        store = Store(Settings(data_dir=tmp_path / "data"))
        assert store.workers.least_memory_bytes() == memory_bytes() - API_BYTES
        os.kill(api.children()[0], signal.SIGKILL)
        # Long before the lease of 60 s runs out.
        wait_until(lambda: client.get(f"/v1/jobs/{job_id}").json()["state"] == "queued", 45)
        wait_for_job(client, job_id, ["running"])

        (worker,) = api.children()
        api.kill()
        wait_until(lambda: not is_running(worker))

    client = open_service(Settings(data_dir=tmp_path / "data"))
    job = client.get(f"/v1/jobs/{job_id}").json()
    assert job["state"] == "queued"
    assert "No worker is alive" in job["warnings"][0]
    assert client.get("/health").json()["workers"] == 0
