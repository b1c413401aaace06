import io
import json
import threading
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient

from lightloom.app.main import create_app
from lightloom.worker.attempt import Attempt


def reference_cases(name):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_bytes())["cases"]


def as_complex(pairs):
    return np.array(pairs) @ [1, 1j]


def mare(predicted, true):
    return np.abs(np.asarray(predicted) / np.asarray(true) - 1).mean()


def answer(client, path, **body):
    response = client.post(path, json=body)
    assert response.is_success, response.text
    return response.json()


def refusal(client, path, status=422, **body):
    # Python's encoder writes NaN, as users' programs do.
    headers = {"content-type": "application/json"}
    response = client.post(path, content=json.dumps(body), headers=headers)
    assert response.status_code == status, response.text
    return response.json()["detail"]


def open_service(settings):
    return TestClient(create_app(settings), base_url="http://localhost")


def work(client, job_id, stopping=None):
    store = client.app.state.services.store
    stopping = stopping or threading.Event()
    while not stopping.is_set() and (lease := store.leases.claim(job_id, "test")):
        Attempt(store, lease, "cpu", stopping).run()
    store.artifacts.sweep_due()
    return client.get(f"/v1/jobs/{job_id}").json()


def run_job(client, **request):
    return work(client, answer(client, "/v1/jobs", **request)["id"])


def make(client, what, **request):
    job = run_job(client, **request)
    assert (job["state"], job["progress"]) == ("succeeded", 1), job["error"]
    return job["result"][what]


def new_dataset(client, problem="absorber", samples=24, **fields):
    return make(client, "dataset", kind="generate", problem=problem, samples=samples, **fields)


SMALL = {"members": 0, "components": 3, "mixture_widths": [32], "surrogate_widths": [32]}


def new_model(client, dataset):
    return make(client, "model", kind="train", dataset=dataset, network=SMALL, recipe={"epochs": 3})


def download(client, dataset):
    return dict(np.load(io.BytesIO(client.get(f"/v1/datasets/{dataset}/download").content)))
