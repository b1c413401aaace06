"""The real command, run outside the checkout. CI also points these at an installed wheel."""

import subprocess

import httpx

from benchmarks.service import COMMAND, running_service


def test_every_example_in_the_docs_runs(tmp_path):
    with running_service(tmp_path) as service, httpx.Client(base_url=service.url) as client:
        examples = [
            (path, example["value"])
            for path, methods in client.get("/openapi.json").json()["paths"].items()
            if "requestBody" in methods.get("post", {})
            for example in methods["post"]["requestBody"]["content"]["application/json"]["examples"].values()
        ]
        assert len(examples) >= 11
        for path, body in examples:
            response = client.post(path, json=body, timeout=60)
            assert response.is_success, (path, response.text)
        assert "swagger" in client.get("/", follow_redirects=True).text


def test_a_public_address_needs_an_api_key(tmp_path):
    command = [COMMAND, "serve", "--host", "0.0.0.0"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "LIGHTLOOM_API_KEY" in result.stderr
