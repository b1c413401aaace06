"""Record what this release stores, in a folder named by its version.

Run `python -m tests.released.make` just before a release, and never change the folder after it.
It holds a data directory, the files that users download, and the service's answers.
"""

import io
import json
import shutil
import sqlite3
import tempfile
import threading
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

import numpy as np

from lightloom.models import training
from lightloom.settings import Settings
from tests.helpers import answer, download, make, new_dataset, open_service, run_job, work

RELEASES = Path(__file__).parent
LISTS = ("jobs", "datasets", "models", "problems")
MIXTURE = {"members": 0, "components": 2, "mixture_widths": [8], "surrogate_widths": [8]}
ENSEMBLE = MIXTURE | {"members": 2, "member_widths": [8, 8]}
BRIEF = {"recipe": {"epochs": 2}}
MATERIAL = "wavelength (nm),n,k\n400,2.4,0.02\n800,2.2,0\n"
ELEMENTS = "radius (um),alpha_e,alpha_m\n0.5,1.2,0.1\n0.7,3.3,0.6\n0.9,7,2\n"


def upload(client, path, name, content, field="file", **form):
    response = client.post(path, files={field: (name, content)}, data=form)
    assert response.is_success, response.text
    return response.json()


def train(client, dataset, **request):
    return make(client, "model", **{"kind": "train", "dataset": dataset} | BRIEF | request)


def add_spectral(client):
    """Return a generated dataset, and requests that show what each model has learnt."""
    material = upload(client, "/v1/materials", "mine.csv", MATERIAL)
    problem = answer(
        client,
        "/v1/problems",
        parameters=[
            {"name": "w", "unit": "nm", "low": 80, "high": 220},
            {"name": "h", "unit": "nm", "low": 40, "high": 260},
        ],
        axis={"start": 500, "stop": 700, "points": 6},
        quantity="reflectance",
        simulator={
            "period_nm": 300,
            "width_nm": "w",
            "layers": [{"shape": "ridge", "material": material, "thickness_nm": "h"}],
            "substrate": {"n": 1.45},
            "polarization": "TE",
        },
    )["id"]
    generated = new_dataset(client, problem, seed=1)
    table = client.get(f"/v1/datasets/{generated}/download?format=csv").content
    uploaded = upload(client, "/v1/datasets", "sweep.csv", table, quantity="reflectance")["id"]
    mixture = train(client, generated, network=MIXTURE)
    tuned = train(client, generated, kind="finetune", model=mixture, components=3)
    ensemble = train(client, uploaded, network=ENSEMBLE)
    rows = download(client, generated)
    design = dict(zip("wh", rows["designs"][0].tolist(), strict=True))
    requests = [("/v1/spectra", {"problem": problem, "design": design})]
    for model in (mixture, tuned, ensemble):
        target = {"spectrum": rows["spectra"][0].tolist(), "refine": "none"}
        requests += [
            ("/v1/spectra", {"model": model, "design": design, "engine": "surrogate"}),
            ("/v1/designs", {"model": model, **target}),
        ]
    return generated, requests


def add_arrays(client):
    """Return an array problem with a solver, and requests as `add_spectral` does."""
    definition = client.get("/v1/problems/spheres-si").json() | {"blocks": [2, 2], "block": 2}
    definition["simulator"]["theta_deg"] = list(range(0, 181, 20))
    problem = answer(client, "/v1/problems", **definition)["id"]
    form = {"time_convention": "exp(-iwt)", "pitch_um": 3, "wavelength_um": 11}
    form["add_radiation_damping"] = True
    elements = upload(client, "/v1/elements", "alpha.csv", ELEMENTS, "files", **form)["id"]
    generated = new_dataset(client, problem, seed=1)
    rows = download(client, generated)
    np.savez(runs := io.BytesIO(), **{n: rows[n] for n in ("geometry", "amplitude", "theta_deg")})
    uploaded = upload(client, "/v1/datasets", "runs.npz", runs.getvalue())["id"]
    physics = train(client, generated, network={"width": 4, "rounds": 1})
    resnet = train(client, uploaded, network={"channels": [2, 4]})
    layout = {"geometry": [[0.6, 0.8], [0.85, 0.7]], "block": 2}
    sources = [
        {"problem": problem},
        {"problem": elements, "theta_deg": [0, 13, 167]},
        {"model": physics, "engine": "surrogate"},
        {"model": resnet, "engine": "surrogate", "block": 1},
    ]
    return problem, physics, [("/v1/far-fields", layout | source) for source in sources]


def add_jobs(client, spectra, array_problem, array_model):
    """Add studies, and a job in each state. Return the queued one, and how it should end."""
    toy = {"sizes": [20, 22], "repeats": 2, "test_samples": 2, "seed": 1} | BRIEF
    source = {"model": array_model, "problems": [array_problem]}
    make(client, "tasks", kind="transfer-study", **source | toy)
    make(client, "clusters", kind="similarity-study", problems=["spheres-pec"], samples=3)
    toy = {"dataset": spectra, "components": 2, "variants": ["TL1"]} | BRIEF
    make(client, "sweeps", kind="component-study", **toy)

    request = {"kind": "train", "dataset": spectra, "network": MIXTURE, "recipe": {"epochs": 6}}
    assert run_job(client, **request | {"recipe": {"learning_rate": 1e20}})["state"] == "failed"
    unbroken = run_job(client, **request)["result"]["scores"]
    cancelled, running, queued = (answer(client, "/v1/jobs", **request)["id"] for _ in range(3))
    client.post(f"/v1/jobs/{cancelled}/cancel")
    leases, stopping = client.app.state.services.store.leases, threading.Event()
    record = leases.record_checkpoints

    def record_and_stop(*arguments):
        record(*arguments)
        stopping.set()

    with (
        patch.object(training, "CHECKPOINT_SECONDS", 0),
        patch.object(leases, "record_checkpoints", record_and_stop),
    ):
        assert work(client, queued, stopping)["state"] == "queued"
    leases.claim(running, "lost")
    return {"queued": queued, "running": running, "scores": unbroken}


def record(client, folder):
    spectra, spectral_requests = add_spectral(client)
    *array_source, array_requests = add_arrays(client)
    waiting = add_jobs(client, spectra, *array_source)
    paths = [
        f"/v1/{name}/{item['id']}"
        for name in LISTS
        for item in client.get(f"/v1/{name}").json()["items"]
        if item["id"].startswith(f"{name[:-1]}-")  # Shipped ones are not stored.
    ]
    answers = [
        {"path": path, "body": body, "answer": answer(client, path, **body)}
        for path, body in spectral_requests + array_requests
    ]
    records = {path: client.get(path).json() for path in paths}
    expected = {"records": records, "answers": answers, "waiting": waiting}
    (folder / "downloads").mkdir(parents=True)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n", "utf-8")
    formats = {"datasets": ("npz", "csv"), "models": ("safetensors",)}
    for _, _, name, item_id in (path.split("/") for path in paths):
        for suffix in formats.get(name, ()):
            content = client.get(f"/v1/{name}/{item_id}/download?format={suffix}").content
            (folder / "downloads" / f"{item_id}.{suffix}").write_bytes(content)


def main():
    folder = RELEASES / version("lightloom")
    if folder.exists():
        raise SystemExit(f"{folder.name} is recorded. Delete it only if it has not been released.")
    with tempfile.TemporaryDirectory() as data:
        record(open_service(Settings(data_dir=data)), folder)
        shutil.copytree(Path(data, "files"), folder / "data" / "files")
        with closing(sqlite3.connect(Path(data, "lightloom.sqlite"))) as database:
            database.execute("VACUUM INTO ?", [str(folder / "data" / "lightloom.sqlite")])


if __name__ == "__main__":
    main()
