"""How an attempt runs whatever work it is given, and records its end."""

import threading

import pytest
import torch

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.jobs.context import Outcome
from lightloom.problems.errors import UnavailableError
from lightloom.storage import jobs, leases
from lightloom.worker import attempt
from tests.harness.processes import wait_until
from tests.helpers import answer, work


@pytest.fixture
def job_id(client, monkeypatch):
    """A job of one task."""
    monkeypatch.setattr(attempt, "HEARTBEAT_SECONDS", 0.01)
    body = {"geometry": [[1]]}
    job_id = answer(client, "/v1/jobs", kind="solve", name="far-fields", body=body)["id"]
    yield job_id
    client.post(f"/v1/jobs/{job_id}/cancel")


@pytest.fixture
def run(client, job_id, monkeypatch):
    def run(task, stopping=None):
        monkeypatch.setattr(attempt, "run_task", lambda context, *_: task(context.monitor))
        return work(client, job_id, stopping)

    return run


@pytest.mark.parametrize("state", ["cancelled", "queued"])
def test_work_that_never_reports_is_stopped_and_its_best_is_kept(client, job_id, run, state):
    stopping, stopped = threading.Event(), []

    def task(monitor):
        monitor.show_result({"best": 1})
        wait_until(lambda: client.get(f"/v1/jobs/{job_id}").json()["partial_result"])
        stopping.set() if state == "queued" else client.post(f"/v1/jobs/{job_id}/cancel")
        try:
            wait_until(stop_if_cancelled)
        except BaseException as error:
            stopped.append(not isinstance(error, TimeoutError))
            raise

    job = run(task, stopping)
    assert (job["state"], job["partial_result"], stopped) == (state, {"best": 1}, [True])


def test_a_retry_waits_without_its_worker(client, job_id, run):
    def task(_):
        raise UnavailableError("The file store failed.")

    store = client.app.state.services.store
    assert run(task)["state"] == "queued"
    assert store.leases.claim(job_id, "early") is None


def test_a_store_that_stays_away_fails_the_job(run, monkeypatch):
    def task(_):
        raise UnavailableError("The file store failed.")

    monkeypatch.setattr(leases, "FIRST_RETRY_SECONDS", 0)
    assert run(task)["error"].endswith(
        "5 times. The last time, this happened: The file store failed."
    )


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (lambda _: torch.empty(2**60, dtype=torch.uint8), "ran out of memory"),
        (lambda _: bytes(2**60), "ran out of memory"),
        (lambda _: torch.ones(1).expand(2).add_(1), "a fault in lightloom"),  # "memory location"
    ],
)
def test_only_a_failed_allocation_counts_as_a_lack_of_memory(run, task, expected):
    assert expected in run(task)["error"]


def test_a_result_is_passed_on_in_pieces(client, job_id, run, monkeypatch):
    monkeypatch.setattr(jobs, "RESULT_PIECE_BYTES", 2**14)
    result = {"text": "é" * 500_000, "error": float("nan")}

    def task(monitor):
        monitor.show_result({"best": 1})
        return Outcome(result)

    job = run(task)
    assert (job["result"], job["partial_result"]) == (result | {"error": None}, None)
    store = client.app.state.services.store
    assert store.jobs.get(job_id).result == job["result"]
    assert max(map(len, store.jobs.result_text(job_id))) == 2**14
