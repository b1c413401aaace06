"""What happens when stored files, or the whole data folder, come to harm."""

import errno
import shutil
from pathlib import Path

import pytest

from lightloom.app.examples import DESIGN
from lightloom.jobs import shards
from lightloom.settings import Settings
from tests.helpers import answer, new_dataset, open_service, refusal, run_job

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "data"


def zero(file):
    with file.open("r+b") as stream:
        stream.seek(file.stat().st_size // 2)
        stream.write(bytes(256))


def truncate(file):
    file.write_bytes(file.read_bytes()[:-100])


HARMS = pytest.mark.parametrize("harm", [zero, truncate, Path.unlink])


def last_file(client, folder, artifact_id):
    stored = client.app.state.services.store.artifacts.get(artifact_id.split("-")[0], artifact_id)
    return folder / "files" / stored.files[-1].partition("#")[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(RELEASED, tmp_path_factory.mktemp("damage") / "data")


@pytest.fixture(scope="module")
def own(folder):
    """A service with what release 0.1.0 stored, which has no checksums of its own."""
    return open_service(Settings(data_dir=folder))


@pytest.fixture(scope="module")
def old_ids(own):
    lists = {kind: own.get(f"/v1/{kind}s").json()["items"] for kind in ("model", "dataset")}
    return {
        kind: [each["id"] for each in items if each["created_at"]] for kind, items in lists.items()
    }


@HARMS
def test_a_damaged_model_is_refused_by_its_name(own, folder, old_ids, harm):
    content = own.get("/v1/models/absorber/download").content
    new = own.post("/v1/models", files={"file": ("a", content)}).json()["id"]
    for model in (new, old_ids["model"].pop()):
        harm(last_file(own, folder, model))
        assert model in refusal(own, "/v1/spectra", 409, design=DESIGN, model=model)
        assert own.delete(f"/v1/models/{model}?force=true").status_code in (204, 409)
    assert own.get(f"/v1/models/{new}").status_code == 404


@HARMS
def test_a_damaged_shard_is_refused_by_its_datasets_name(own, folder, old_ids, monkeypatch, harm):
    monkeypatch.setattr(shards, "SHARD_ROWS", 5)
    new = new_dataset(own, samples=10)
    for dataset in (new, old_ids["dataset"].pop()):
        harm(last_file(own, folder, dataset))
        response = own.get(f"/v1/datasets/{dataset}/download")
        assert (response.status_code, dataset in response.json()["detail"]) == (409, True)
    job = run_job(own, kind="train", dataset=new)
    assert (job["state"], job["error"].startswith(f"{new} cannot be used")) == ("failed", True)


def test_a_model_that_was_cut_short_before_the_upgrade_is_refused(tmp_path, own, folder, old_ids):
    shutil.copytree(RELEASED, tmp_path / "data")
    model = old_ids["model"][0]
    truncate(tmp_path / "data" / last_file(own, folder, model).relative_to(folder))
    upgraded = open_service(Settings(data_dir=tmp_path / "data"))
    assert model in refusal(upgraded, "/v1/spectra", 409, design=DESIGN, model=model)


@pytest.mark.parametrize("part", ["", "files"])
def test_a_removed_folder_shows_in_health_and_stores_nothing(tmp_path, part):
    client = open_service(Settings(data_dir=tmp_path / "data"))
    content = client.get("/v1/models/absorber/download").content
    assert client.get("/health").json()["status"] == "ok"
    shutil.rmtree(tmp_path / "data" / part)
    assert client.post("/v1/models", files={"file": ("a", content)}).status_code == 503
    client.app.state.services.check_stores()
    assert client.get("/health").json()["status"] == "degraded"
    assert not (tmp_path / "data" / part).exists()
    assert answer(client, "/v1/spectra", design=DESIGN, engine="surrogate")["spectrum"]


def test_a_deletion_succeeds_though_its_files_must_wait(own, folder, monkeypatch):
    def refuse(_):
        raise OSError(errno.EROFS, "Read-only file system")

    file = last_file(own, folder, dataset := new_dataset(own, samples=1))
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", refuse)
        assert own.delete(f"/v1/datasets/{dataset}").status_code == 204
    assert file.exists()
    own.app.state.services.do_chores()
    assert not file.exists()


@pytest.mark.parametrize("name", ["a?b", "a#b;c", "a%20b", "a[1]*", "a::b", "光 a"])
def test_a_data_folder_may_have_any_name(tmp_path, name):
    client = open_service(Settings(data_dir=tmp_path / name))
    assert client.delete(f"/v1/datasets/{new_dataset(client, samples=1)}").status_code == 204
    assert [each.name for each in tmp_path.iterdir()] == [name]
    assert not list((tmp_path / name / "files").iterdir())
