"""The job routes, with the worker's attempts run in this process."""

import errno
import json
import os
import re
import threading
from contextlib import contextmanager

import fsspec
import numpy as np
import pytest

from lightloom.app.examples import BLOCKS, DESIGN, SPECTRUM
from lightloom.jobs import shards
from lightloom.models import training
from lightloom.problems.errors import ConflictError
from lightloom.settings import Settings
from lightloom.storage import tables
from lightloom.storage.jobs import MAX_LIVE_JOBS
from lightloom.worker.attempt import Attempt
from tests.harness.processes import wait_until
from tests.helpers import (
    SMALL,
    answer,
    download,
    make,
    mare,
    new_dataset,
    new_model,
    open_service,
    refusal,
    run_job,
    work,
)


def test_a_trained_model_is_served_and_answers_the_same_after_a_restart(any_database):
    client = open_service(any_database)
    model = new_model(client, new_dataset(client, samples=10))
    request = {"spectrum": SPECTRUM, "model": model, "refine": "surrogate"}
    first = answer(client, "/v1/designs", **request)
    assert first["candidates"]
    assert answer(open_service(any_database), "/v1/designs", **request) == first
    assert len(list(any_database.data_dir.glob("files/*/*"))) == 2  # No checkpoint is left.


def test_files_can_live_in_s3(tmp_path, s3_url):
    client = open_service(Settings(data_dir=tmp_path, files_url=s3_url))
    model = new_model(client, dataset := new_dataset(client, samples=10))
    assert answer(client, "/v1/spectra", design=DESIGN, model=model, engine="surrogate")["spectrum"]
    assert download(client, dataset)["spectra"].shape == (10, 101)
    system, root = fsspec.url_to_fs(s3_url, use_listings_cache=False)
    assert len(system.find(root)) == 2
    assert client.delete(f"/v1/models/{model}").status_code == 204
    assert len(system.find(root)) == 1
    assert not (tmp_path / "files").exists()


@pytest.mark.parametrize(
    ("problem", "names"),
    [("absorber", ("designs", "spectra")), ("spheres-si", ("geometry", "amplitude"))],
)
def test_a_seed_gives_the_same_rows_however_the_work_is_divided(
    client, monkeypatch, problem, names
):
    whole = download(client, new_dataset(client, problem, 5, seed=9))
    monkeypatch.setattr(shards, "SHARD_ROWS", 2)
    divided = download(client, new_dataset(client, problem, 5, seed=9))
    np.testing.assert_array_equal(whole[names[0]], divided[names[0]])
    np.testing.assert_allclose(whole[names[1]], divided[names[1]], rtol=1e-4, atol=1e-6)
    assert not np.allclose(
        whole[names[0]], download(client, new_dataset(client, problem, 5))[names[0]]
    )


def test_downloads_hold_what_the_solver_gives(client, spectra):
    arrays = download(client, spectra)
    design = dict(zip(arrays["parameters"], arrays["designs"][7], strict=True))
    np.testing.assert_allclose(
        answer(client, "/v1/spectra", design=design)["spectrum"], arrays["spectra"][7], atol=1e-6
    )
    header, *rows = client.get(f"/v1/datasets/{spectra}/download?format=csv").text.splitlines()
    assert header.startswith(
        "\N{BYTE ORDER MARK}p (nm),w (nm),h1 (nm),h2 (nm),h3 (nm),absorbance at 400 nm,"
    )
    table = np.loadtxt(rows, delimiter=",")
    np.testing.assert_array_equal(table[:, :5], arrays["designs"])
    np.testing.assert_array_equal(table[:, 5:].astype(np.float32), arrays["spectra"])


def test_training_shows_its_curves_and_records_its_recipe(client, spectra):
    changes = {"recipe": {"epochs": 4, "optimizer": "adam"}, "recipes": {"mixture": {"epochs": 6}}}
    job = run_job(client, kind="train", dataset=spectra, network=SMALL, **changes)
    assert {name: curve["epoch"][-1] for name, curve in job["losses"].items()} == {
        "surrogate": 4,
        "mixture": 6,
    }
    card = client.get(f"/v1/models/{job['result']['model']}").json()
    assert (card["dataset"], card["scores"]) == (spectra, job["result"]["scores"])
    assert (card["recipes"]["mixture"]["optimizer"], card["architecture"]["components"]) == (
        "adam",
        3,
    )


def test_fine_tuning_reports_the_parent_and_training_from_scratch(client, arrays):
    result = run_job(
        client, kind="finetune", model="spheres-si", dataset=arrays, recipe={"epochs": 8}
    )["result"]
    assert result["scores"]["mare"] < 0.02 < result["scratch_scores"]["mare"]
    assert result["parent_scores"]["mare"] < 0.01
    served = answer(
        client,
        "/v1/far-fields",
        geometry=BLOCKS,
        block=5,
        model=result["model"],
        engine="surrogate",
    )
    solved = answer(client, "/v1/far-fields", geometry=BLOCKS, block=5, engine="solver")
    assert mare(served["amplitude_um"], solved["amplitude_um"]) < 0.02


def test_a_stored_model_can_be_fine_tuned_without_the_comparison(client, spectra):
    parent = new_model(client, spectra)
    job = run_job(
        client,
        kind="finetune",
        model=parent,
        dataset=spectra,
        compare_scratch=False,
        recipe={"epochs": 2},
    )
    assert job["result"]["scratch_scores"] is None
    assert job["result"]["parent_scores"] == pytest.approx(
        client.get(f"/v1/models/{parent}").json()["scores"]
    )
    assert client.get(f"/v1/models/{job['result']['model']}").json()["parent"] == parent


def test_auto_does_not_trust_a_poor_surrogate(client, arrays):
    model = make(client, "model", kind="train", dataset=arrays, recipe={"epochs": 1})
    for layout in download(client, arrays)["geometry"][:5].tolist():
        assert (
            answer(client, "/v1/far-fields", geometry=layout, block=5, model=model)["engine"]
            == "solver"
        )


@contextmanager
def running_job(client, **request):
    job_id, stopping = answer(client, "/v1/jobs", **request)["id"], threading.Event()
    thread = threading.Thread(target=work, args=(client, job_id, stopping))
    thread.start()
    try:
        yield (
            wait_until(lambda: (job := client.get(f"/v1/jobs/{job_id}").json())["losses"] and job),
            thread,
        )
    finally:
        stopping.set()
        thread.join()


def test_a_running_job_reports_holds_its_dataset_and_cancels_promptly(client):
    dataset = new_dataset(client, samples=10)
    request = {"dataset": dataset, "network": SMALL, "recipe": {"epochs": 100_000}}
    with running_job(client, kind="train", **request) as (job, thread):
        assert job["state"] == "running"
        assert job["seconds_left"] > 0
        assert job["id"] in client.delete(f"/v1/datasets/{dataset}?force=true").json()["detail"]
        assert client.delete(f"/v1/jobs/{job['id']}").status_code == 409
        assert client.post(f"/v1/jobs/{job['id']}/cancel").json()["state"] == "cancelled"
        wait_until(lambda: not thread.is_alive())
    assert client.delete(f"/v1/datasets/{dataset}").status_code == 204


def test_training_resumes_from_its_checkpoint_to_the_same_model(client, spectra, monkeypatch):
    request = {"kind": "train", "dataset": spectra, "network": SMALL, "recipe": {"epochs": 10}}
    unbroken = run_job(client, **request)
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training, "CHECKPOINT_TIME_SHARE", np.inf)
    store, stopping, saves = client.app.state.services.store, threading.Event(), []
    record = store.leases.record_checkpoints

    def record_and_stop(*arguments):
        record(*arguments)
        saves.append(None)
        if len(saves) == 13:  # Part of the way through the second network.
            stopping.set()

    monkeypatch.setattr(store.leases, "record_checkpoints", record_and_stop)
    job_id = answer(client, "/v1/jobs", **request)["id"]
    assert work(client, job_id, stopping)["state"] == "queued"
    resumed = work(client, job_id)
    assert (resumed["losses"], resumed["result"]["scores"]) == (
        unbroken["losses"],
        unbroken["result"]["scores"],
    )
    assert len(saves) == sum(len(curve["epoch"]) for curve in unbroken["losses"].values())


def test_a_diverging_loss_fails_the_job_and_saves_no_model(client, spectra):
    before = client.get("/v1/models").json()["total"]
    job = run_job(
        client, kind="train", dataset=spectra, network=SMALL, recipe={"learning_rate": 1e20}
    )
    assert (job["state"], "Lower the learning rate" in job["error"]) == ("failed", True)
    assert client.get("/v1/models").json()["total"] == before


def test_a_full_disk_fails_the_job_and_leaves_nothing(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    client = open_service(Settings(data_dir=tmp_path))
    monkeypatch.setattr(os, "fsync", refuse)
    job = run_job(client, kind="generate", problem="absorber", samples=2)
    assert (job["state"], "disk is full" in job["error"]) == ("failed", True)
    assert not list(tmp_path.glob("files/*/*"))


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("designs", {"spectrum": SPECTRUM, "refine": "none"}),
        ("spectra/batch", {"requests": [{"design": DESIGN}]}),
        ("far-fields", {"geometry": BLOCKS, "block": 5}),
    ],
)
def test_a_solve_job_gives_the_answer_of_its_route(client, name, body):
    result = run_job(client, kind="solve", name=name, body=body)["result"]
    numbers = [
        re.findall(r"-?\d[\d.e+-]*", json.dumps(each))
        for each in (result, answer(client, f"/v1/{name}", **body))
    ]
    np.testing.assert_allclose(*np.array(numbers, dtype=float), rtol=1e-3)


@pytest.mark.parametrize(
    ("request_", "status", "expected"),
    [
        ({"kind": "bake"}, 422, "kind: There is no such kind. Use one of 'generate'"),
        ({"kind": "train", "recipe": {"epochs": 100_001}}, 422, "recipe.epochs: "),
        (
            {"kind": "train", "network": {"members": 16, "member_widths": [1024] * 8}},
            422,
            "network: This has about 117,",
        ),
        ({"kind": "generate", "problem": "absorber"}, 422, "samples: This is missing"),
        (
            {"kind": "generate", "problem": "nope", "samples": 5},
            404,
            "problem: There is no problem",
        ),
        (
            {"kind": "generate", "problem": "spheres-si", "samples": 500_000},
            422,
            "samples: Ask for at most",
        ),
        ({"kind": "train", "dataset": "\0"}, 404, "dataset: There is no dataset"),
        (
            {"kind": "train", "network": {"layers": 2}},
            422,
            "network.layers: There is no such field",
        ),
        ({"kind": "train", "recipes": {"field": {}}}, 422, "recipes: There is no network 'field'"),
        ({"kind": "finetune", "model": "spheres-si"}, 422, "model: It is of the array family"),
        (
            {"kind": "solve", "name": "designs", "body": {"spectrum": [0.5]}},
            422,
            "body.spectrum: There are 1",
        ),
        (
            {"kind": "solve", "name": "spectra/batch", "body": {"requests": [{}]}},
            422,
            "body.requests[0].design",
        ),
    ],
)
def test_a_bad_job_is_refused_at_once(client, spectra, request_, status, expected):
    dataset = {"dataset": spectra} if request_["kind"] in ("train", "finetune") else {}
    assert refusal(client, "/v1/jobs", status, **dataset | request_).startswith(expected)


@pytest.mark.parametrize(
    "request_",
    [
        {
            "kind": "train",
            "network": {"members": 16},
            "recipes": {"ensemble": {"batch_size": 65_536}},
        },
        {"kind": "component-study", "samples": 100_000, "recipe": {"batch_size": 65_536}},
        {"kind": "transfer-study", "preset": "paper"},
        {"kind": "similarity-study", "samples": 10_000},
    ],
    ids=lambda request_: request_["kind"],
)
def test_a_job_that_a_worker_could_not_hold_is_refused(client, spectra, monkeypatch, request_):
    monkeypatch.setattr(
        client.app.state.services.store.workers, "least_memory_bytes", lambda: 2**30
    )
    dataset = {"dataset": spectra} if request_["kind"] == "train" else {}
    assert "of memory, and a worker has 1.0." in refusal(client, "/v1/jobs", **dataset | request_)


def test_a_full_queue_lists_and_refuses_one_more(tmp_path):
    client = open_service(Settings(data_dir=tmp_path))
    request = {"kind": "generate", "problem": "absorber", "samples": 1}
    row = {"kind": "generate", "state": "queued", "request": request, "shown_request": request}
    ids = [f"job-{n:x}" for n in range(MAX_LIVE_JOBS - 1)]
    with client.app.state.services.store.database.transaction() as connection:
        connection.execute(
            tables.jobs.insert().values(**row, created_at=0, published_at=0),
            [{"id": each} for each in ids],
        )
        connection.execute(
            tables.tasks.insert().values(position=0, wave=0, state="ready"),
            [{"job_id": each} for each in ids],
        )
    last = answer(client, "/v1/jobs", **request)["id"]
    page = client.get("/v1/jobs?state=queued&limit=500").json()
    assert (page["total"], len(page["items"]), page["items"][0]["id"]) == (10_000, 500, last)
    assert "10,000 jobs are waiting" in refusal(client, "/v1/jobs", 429, **request)
    client.post(f"/v1/jobs/{last}/cancel")
    assert client.post("/v1/jobs", json=request).status_code == 202


def test_a_finished_part_leaves_no_checkpoint(client, spectra, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    request = {"dataset": spectra, "components": 1, "variants": ["plain"], "recipe": {"epochs": 1}}
    job_id = answer(client, "/v1/jobs", kind="component-study", **request)["id"]
    store = client.app.state.services.store
    write, written = store.files.write, []
    monkeypatch.setattr(
        store.files, "write", lambda *each: written.append(write(*each)) or written[-1]
    )
    Attempt(store, store.leases.claim(job_id, "test"), "cpu", threading.Event()).run()
    with pytest.raises(ConflictError, match="missing"):
        store.files.read(written[-1])
    assert work(client, job_id)["state"] == "succeeded"


def test_too_few_samples_are_refused(client):
    assert "at least 10" in refusal(
        client, "/v1/jobs", kind="train", dataset=new_dataset(client, samples=3)
    )


def test_a_repeated_key_returns_the_same_job(client):
    body, key = (
        {"kind": "generate", "problem": "absorber", "samples": 1},
        {"Idempotency-Key": "once"},
    )
    first, second = (client.post("/v1/jobs", json=body, headers=key) for _ in range(2))
    assert (first.status_code, first.json()["id"]) == (202, second.json()["id"])
    assert client.post("/v1/jobs", json=body | {"samples": 2}, headers=key).status_code == 409
