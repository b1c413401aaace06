"""Names, dates and sources in the lists, and uploads that are sent twice."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lightloom.app.uploads import MAX_FILES
from tests.helpers import run_job, work

SWEEP = (Path(__file__).parents[2] / "examples" / "sweep.csv").read_bytes()
FORM = {"quantity": "absorbance"}


def listed(client, name):
    items = client.get(f"/v1/{name.partition('-')[0]}s?limit=500").json()["items"]
    return next(each for each in items if each["id"] == name)


@pytest.fixture(scope="module")
def model_file(client):
    return client.get("/v1/models/absorber/download").content


def test_a_job_and_what_it_makes_name_each_other(client):
    request = {"kind": "generate", "problem": "absorber", "samples": 1}
    job = work(client, client.post("/v1/jobs?name=緑", json=request).json()["id"])
    dataset, summary = listed(client, job["result"]["dataset"]), listed(client, job["id"])
    assert (summary["name"], summary["made"]) == ("緑", [dataset["id"]])
    assert summary["inputs"] == {"problem": "absorber"}
    assert (dataset["name"], dataset["job"]) == ("緑", job["id"])
    assert dataset["created_at"][:16] >= job["created_at"][:16]


def test_a_job_shows_the_problem_that_it_defined(client):
    film = {"shape": "film", "material": {"n": 2}, "thickness_nm": "t"}
    problem = {
        "parameters": [{"name": "t", "low": 50, "high": 90}],
        "axis": [500, 600],
        "quantity": "reflectance",
        "simulator": {"substrate": {"n": 1.5}, "layers": [film]},
    }
    job = run_job(client, kind="generate", problem=problem, samples=1)
    assert job["inputs"] == {"problem": listed(client, job["result"]["dataset"])["problem"]}


def test_everything_stored_can_be_renamed(client, model_file):
    model = client.post("/v1/models", files={"file": ("mine.safetensors", model_file)}).json()["id"]
    dataset = client.post("/v1/datasets", files={"file": ("runs.csv", SWEEP)}, data=FORM).json()
    assert (listed(client, model)["name"], listed(client, model)["job"]) == ("mine", None)
    job = client.post("/v1/jobs", json={"kind": "train", "dataset": dataset["id"]}).json()["id"]
    client.post(f"/v1/jobs/{job}/cancel")
    for each in (model, dataset["id"], job, dataset["problem"]):
        path = f"/v1/{each.partition('-')[0]}s/{each}"
        assert client.patch(path, json={"name": "a\0"}).status_code == 422
        assert client.patch(f"{path}0", json={"name": "b"}).status_code == 404
        assert client.patch(path, json={"name": "<b>"}).status_code == 204
        assert listed(client, each)["name"] == "<b>"
    assert client.get(f"/v1/datasets/{dataset['id']}").json()["name"] == "<b>"
    assert client.patch("/v1/models/absorber", json={"name": "b"}).status_code == 409


@pytest.mark.parametrize("name", ["datasets", "models"])
def test_one_key_stores_one_upload_even_in_a_race(client, model_file, name):
    def send(content, filename="a.csv"):
        files, key = {"file": (filename, content)}, {"Idempotency-Key": name}
        return client.post(f"/v1/{name}", files=files, data=FORM, headers=key)

    content, before = SWEEP if name == "datasets" else model_file, client.get(f"/v1/{name}").json()
    assert send(b"A refusal does not use the key up.").status_code == 422
    with ThreadPoolExecutor(2) as threads:
        answers = [*threads.map(send, [content] * 2), send(content)]
    assert len({each.raise_for_status().json()["id"] for each in answers}) == 1
    assert client.get(f"/v1/{name}").json()["total"] == before["total"] + 1
    assert client.get(f"/v1/{name}/{answers[0].json()['id']}/download").is_success
    assert send(content, "another.csv").status_code == 409


def test_a_library_may_have_a_file_for_each_of_its_elements(client):
    files = [("files", (f"{index}.txt", b"x")) for index in range(MAX_FILES)]
    form = {"time_convention": "exp(-iwt)", "pitch_um": 1}
    assert "Send either Touchstone" in client.post("/v1/elements", files=files, data=form).text
