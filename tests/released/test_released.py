"""Today's code opens what each release has stored. `make.py` records a release."""

import io
import json
import shutil

import numpy as np
import pytest

from lightloom.settings import Settings
from tests.helpers import answer, download, open_service, work
from tests.released.make import LISTS, RELEASES, upload

# A mesh is no part of a problem, no layout is typical, and an uncertainty has a floor.
REPLACED = ("mesh_level", "is_mesh_proven", "unconverged", "typical_layouts", "uncertainty")


@pytest.fixture(
    scope="module",
    params=sorted(each.parent for each in RELEASES.glob("*/expected.json")),
    ids=lambda folder: folder.name,
)
def folder(request):
    return request.param


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "expected.json").read_bytes())


@pytest.fixture
def old(folder, tmp_path):
    """A service on a copy of the release's data directory."""
    return open_service(Settings(data_dir=shutil.copytree(folder / "data", tmp_path / "data")))


def assert_kept(today, recorded, place):
    """A later release may add fields, and reword its warnings."""
    if isinstance(recorded, dict):
        for name in recorded.keys() - {"warnings", "format_version", *REPLACED}:
            assert_kept(today[name], recorded[name], f"{place}.{name}")
    elif isinstance(recorded, list):
        assert len(today) == len(recorded), place
        for pair in zip(today, recorded, strict=True):
            assert_kept(*pair, place)
    elif isinstance(recorded, float):
        assert today == pytest.approx(recorded, rel=1e-3, abs=1e-5), place
    else:
        assert today == recorded, place


def test_every_record_lists_and_reads(old, expected):
    listed = {
        f"/v1/{name}/{item['id']}"
        for name in LISTS
        for item in old.get(f"/v1/{name}").json()["items"]
    }
    assert listed >= expected["records"].keys()
    for path, record in expected["records"].items():
        assert_kept(old.get(path).json(), record, path)
        for link in list((record.get("result") or {}).get("figures", {}).values())[:1]:
            assert old.get(link).content.startswith(b"\x89PNG")


def test_datasets_download_with_their_values(old, folder):
    old.app.state.services.store.artifacts.sweep_due()
    files = list(folder.glob("downloads/*.npz"))
    assert files
    for file in files:
        today, recorded = download(old, file.stem), dict(np.load(file))
        for name in recorded.keys() - {"dataset", "definition"}:
            np.testing.assert_array_equal(today[name], recorded[name])
        table = old.get(f"/v1/datasets/{file.stem}/download?format=csv").content.decode("utf-8-sig")
        assert (
            table.splitlines()[1:] == file.with_suffix(".csv").read_text("utf-8").splitlines()[1:]
        )


def test_models_and_problems_give_their_answers(old, expected):
    for each in expected["answers"]:
        assert_kept(answer(old, each["path"], **each["body"]), each["answer"], str(each["body"]))


def test_downloads_upload_to_a_new_service(folder, expected, tmp_path):
    new, moved = open_service(Settings(data_dir=tmp_path)), {}
    for file in folder.glob("downloads/*.safetensors"):
        moved[file.stem] = upload(new, "/v1/models", file.name, file.read_bytes())["id"]
    for each in expected["answers"]:
        if model := each["body"].get("model"):
            today = answer(new, each["path"], **each["body"] | {"model": moved[model]})
            assert_kept(today, each["answer"], model)
    for file in folder.glob("downloads/*.npz"):
        recorded = np.load(io.BytesIO(content := file.read_bytes()))
        name = "spectra" if "spectra" in recorded else "amplitude"
        copies = [upload(new, "/v1/datasets", file.name, content)]
        if name == "spectra":  # An array is uploaded only as NPZ.
            table = file.with_suffix(".csv").read_bytes()
            copies.append(upload(new, "/v1/datasets", "a.csv", table, problem=copies[0]["problem"]))
        for copy in copies:
            np.testing.assert_allclose(download(new, copy["id"])[name], recorded[name], rtol=1e-6)


def test_waiting_jobs_resume(old, expected, monkeypatch):
    waiting, store = expected["waiting"], old.app.state.services.store
    read, paths = store.files.read, []
    monkeypatch.setattr(store.files, "read", lambda path: paths.append(path) or read(path))
    store.leases.recover("lost")
    for state in ("queued", "running"):
        job = work(old, waiting[state])
        assert job["state"] == "succeeded", job["error"]
        # The optimiser magnifies the round-off of another processor.
        recorded_mae = waiting["scores"]["surrogate_mae"]
        assert job["result"]["scores"]["surrogate_mae"] == pytest.approx(recorded_mae, rel=0.2)
    assert sum(path.endswith(".checkpoint") for path in paths) == 1
