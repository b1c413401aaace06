"""Listing, deleting, downloading and uploading what jobs make."""

import io
import json

import numpy as np
import pytest
import safetensors.torch
import torch

from lightloom.app.examples import SPECTRUM
from lightloom.importing import exports
from lightloom.settings import Settings
from tests.helpers import (
    answer,
    download,
    new_dataset,
    new_model,
    open_service,
    refusal,
    run_job,
)


def upload(client, path, content):
    return client.post(path, files={"file": ("file", content)})


def test_what_a_model_needs_is_deleted_only_by_force(client):
    model = new_model(client, dataset := new_dataset(client, samples=10))
    response = client.delete(f"/v1/datasets/{dataset}")
    assert (response.status_code, model in response.json()["detail"]) == (409, True)
    assert client.delete(f"/v1/datasets/{dataset}?force=true").status_code == 204
    assert answer(client, "/v1/designs", spectrum=SPECTRUM, model=model, refine="surrogate")[
        "candidates"
    ]
    assert client.delete(f"/v1/models/{model}").status_code == 204
    refusal(client, "/v1/designs", 404, spectrum=SPECTRUM, model=model)
    for path in ("/v1/models/absorber", "/v1/problems/absorber"):
        assert client.delete(path).status_code == 409


def test_deleting_a_job_keeps_its_dataset(client):
    job = run_job(client, kind="generate", problem="absorber", samples=2)
    assert client.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert client.get(f"/v1/jobs/{job['id']}").status_code == 404
    assert len(download(client, job["result"]["dataset"])["designs"]) == 2


@pytest.mark.parametrize("name", ["jobs", "datasets", "models", "problems"])
def test_pages_cover_a_list_exactly_once(client, spectra, arrays, name):
    new_model(client, spectra)
    whole = client.get(f"/v1/{name}?limit=500").json()
    pages = [
        client.get(f"/v1/{name}?limit=3&offset={n}").json() for n in range(0, whole["total"], 3)
    ]
    assert [item for page in pages for item in page["items"]] == whole["items"]
    assert len({item["id"] for item in whole["items"]}) == whole["total"] >= 2


def test_datasets_and_models_move_to_another_instance(client, spectra, arrays, tmp_path):
    other = open_service(Settings(data_dir=tmp_path))
    for dataset in (spectra, arrays):
        moved = upload(
            other, "/v1/datasets", client.get(f"/v1/datasets/{dataset}/download").content
        )
        assert moved.status_code == 201
        there, here = download(other, moved.json()["id"]), download(client, dataset)
        np.testing.assert_equal(there | {"dataset": None}, here | {"dataset": None})
    model = new_model(client, spectra)
    moved = upload(other, "/v1/models", client.get(f"/v1/models/{model}/download").content).json()[
        "id"
    ]
    request = {"spectrum": SPECTRUM, "refine": "none"}
    assert answer(other, "/v1/designs", model=moved, **request) == answer(
        client, "/v1/designs", model=model, **request
    )


def npz(arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def test_an_extended_dataset_keeps_its_dipoles_and_trains(client, arrays):
    before, added = download(client, arrays), download(client, new_dataset(client, "spheres-si", 3))
    own = {
        "geometry": added["geometry"].repeat(5, -1).repeat(5, -2),
        "amplitude": added["amplitude"],
    }
    response = client.post(
        "/v1/datasets", files={"file": ("runs.npz", npz(own))}, data={"extends": arrays}
    )
    dipoles = download(client, extended := response.json()["id"])["dipoles_um3"]
    np.testing.assert_array_equal(dipoles[:-3], before["dipoles_um3"])
    assert not dipoles[-3:].any()
    job = run_job(client, kind="train", dataset=extended, recipe={"epochs": 1, "batch_size": 2})
    assert job["state"] == "succeeded"


def test_a_download_extends_a_dataset_exactly_as_it_is(client, arrays):
    parts = download(client, arrays), download(client, new_dataset(client, "spheres-si", 2))
    file = {"file": ("more.npz", npz(parts[1]))}
    extended = client.post("/v1/datasets", files=file, data={"extends": arrays}).json()
    whole = download(client, extended["id"])
    for name in ("geometry", "amplitude", "dipoles_um3"):
        np.testing.assert_array_equal(whole[name], np.concatenate([part[name] for part in parts]))
    assert (extended["amplitude_scale"], extended["warnings"]) == (None, [])

    other = client.post("/v1/datasets", files=file, data={"problem": "spheres-si-0deg"}).json()
    assert "dipoles_um3" not in download(client, other["id"])
    assert any("its dipoles are left out" in each for each in other["warnings"])


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda a: npz(a)[:-50], "truncated"),
        (lambda a: b"", "no rows"),
        (lambda a: npz(a | {"designs": np.array([{}], dtype=object)}), "not rows of plain numbers"),
        (lambda a: npz(a | {"spectra": a["spectra"][1:]}), "shape"),
        (lambda a: npz(a | {"spectra": a["spectra"] * np.nan}), "NaN"),
        (lambda a: npz(a | {"spectra": a["spectra"] * 100}), "outside 0 to 1"),
        (lambda a: npz(a | {"designs": a["designs"] / 1000}), "outside 305 to 415"),
        (
            lambda a: npz(a | {"dataset": str(a["dataset"]).replace('n":2', 'n":3')}),
            "format version 3",
        ),
        (
            lambda a: npz(a | {"definition": str(a["definition"]).replace('"TM"', '"TE"')}),
            "has been changed",
        ),
        (lambda a: npz(a | {"padding": np.zeros(200_000)}), "expands"),
    ],
)
def test_a_damaged_dataset_is_refused_and_leaves_nothing(
    client, spectra, monkeypatch, damage, expected
):
    monkeypatch.setattr(exports, "MAX_EXPANDED_BYTES", 2**20)
    before = client.get("/v1/datasets").json()["total"]
    response = upload(client, "/v1/datasets", damage(download(client, spectra)))
    assert (response.status_code, expected in response.json()["detail"]) == (422, True), (
        response.text
    )
    assert client.get("/v1/datasets").json()["total"] == before


@pytest.mark.parametrize(
    ("card_changes", "weight_changes", "expected"),
    [
        ({"format_version": 7}, {}, "format version 7"),
        ({"architecture": {"name": "physics", "width": 8}}, {}, "do not fit"),
        ({"architecture": {"name": "mixture"}}, {}, "do not fit"),
        ({"architecture": {"name": "resnet", "channels": [1024] * 16}}, {}, "limit is 60,000,000"),
        ({"scores": {}}, {}, "lacks `mare`"),
        ({}, {"position": torch.full((40, 1, 100), torch.nan)}, "not finite"),
    ],
)
def test_a_damaged_model_is_refused(client, card_changes, weight_changes, expected):
    weights = safetensors.torch.load(client.get("/v1/models/spheres-si/download").content)
    card = json.dumps(client.get("/v1/models/spheres-si").json() | card_changes)
    content = safetensors.torch.save(weights | weight_changes, {"card": card})
    assert expected in upload(client, "/v1/models", content).json()["detail"]
    assert "not a whole" in upload(client, "/v1/models", content[:-9]).json()["detail"]
