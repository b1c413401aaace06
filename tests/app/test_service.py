import json
import re

import pytest
from fastapi.testclient import TestClient

from lightloom.app import capacity, inference, json_route
from lightloom.app.examples import DESIGN
from lightloom.app.main import create_app
from lightloom.settings import Settings
from tests.helpers import answer, refusal, run_job

JSON = {"content-type": "application/json"}


def test_the_docs_page_needs_no_other_host(client):
    page = client.get("/docs").text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(links) >= 2
    assert all(link.startswith("/") and client.get(link).is_success for link in links)


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"",
        b"[1]",
        b"\xff\xfe\x00",
        b"[" * 100_000,
        b'{"\\ud800": 1}',
        b'{"model": "\\ud800"}',
    ],
)
def test_a_malformed_body_is_refused_in_json(client, body):
    response = client.post("/v1/designs", content=body, headers=JSON)
    assert (response.status_code, response.json()["detail"][:5]) == (422, "body:")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_powershell_saves_it_is_read(client, encoding):
    body = json.dumps({"design": DESIGN, "engine": "surrogate"}).encode(encoding)
    assert client.post("/v1/spectra", content=body, headers=JSON).status_code == 200


def test_a_batch_whose_answers_would_be_too_large_is_refused(client):
    requests = [{"geometry": [[1]], "pattern_step_deg": 0.5}] * 20
    assert re.match(
        r"requests\[9\].*Split", refusal(client, "/v1/far-fields/batch", requests=requests)
    )


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/spectra", {"design": {f"w{index}": "x" for index in range(1000)}}),
        ("/v1/spectra", {f"w{index}": 1 for index in range(1000)}),
        ("/v1/jobs", {"kind": "array-design", "aperture": [["x"] * 1000] * 2}),
        ("/v1/spectra/batch", {"requests": [{}] * 1000}),
    ],
)
def test_only_the_first_of_many_like_faults_is_described(client, path, body):
    assert len(re.findall(r"\S: ", refusal(client, path, **body))) == 1


def test_a_large_body_is_read_and_refused_as_a_small_one_is(client, monkeypatch):
    monkeypatch.setattr(json_route, "LARGE_BODY_BYTES", 0)
    batch = {"requests": [{"design": DESIGN, "engine": "surrogate"}]}
    assert len(answer(client, "/v1/spectra/batch", **batch)["results"]) == 1
    assert run_job(client, kind="solve", name="spectra/batch", body=batch)["state"] == "succeeded"
    assert answer(client, "/v1/problems", **client.get("/v1/problems/spheres-pec").json())["id"]
    assert refusal(client, "/v1/spectra/batch", requests=[{}]).startswith("requests[0].design")


def test_a_missing_content_type_is_named(client):
    assert "Content-Type" in client.post("/v1/spectra", data={"a": 1}).json()["detail"]


@pytest.mark.parametrize("body", [b" " * 2000, iter([b" " * 600] * 3)], ids=["plain", "chunked"])
def test_a_large_body_is_refused(client, monkeypatch, body):
    monkeypatch.setattr(capacity, "MAX_BODY_BYTES", 1000)
    response = client.post("/v1/spectra", content=body, headers=JSON)
    assert (response.status_code, "limit" in response.json()["detail"]) == (413, True)


def test_a_batch_that_would_take_too_long_is_refused_early(client, monkeypatch):
    monkeypatch.setattr(inference, "PACE_KNOWN_SECONDS", 0)
    monkeypatch.setattr(inference, "MAX_SECONDS", 1)
    requests = [{"design": DESIGN, "accuracy": 1e-4}] * 1000
    assert "`solve` job" in refusal(client, "/v1/spectra/batch", requests=requests)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "127.0.0.1:8000", "origin": "http://127.0.0.1:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "rebound.example"}, 403),
        ({"host": "["}, 403),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_without_a_key_only_local_callers_are_served(client, headers, status):
    assert client.get("/health", headers=headers).status_code == status


@pytest.mark.parametrize(
    ("authorization", "status"),
    [("", 401), ("Bearer wrong", 401), ("sesame", 401), ("Bearer sesame", 200)],
)
def test_with_a_key_the_api_needs_it(tmp_path, authorization, status):
    client = TestClient(
        create_app(Settings(data_dir=tmp_path, api_key="sesame")), base_url="http://lab.example"
    )
    headers = {"authorization": authorization}
    assert (
        client.post("/v1/spectra", json={"design": DESIGN}, headers=headers).status_code == status
    )
    assert client.get("/health").status_code == 200
