"""The real command, run outside the checkout. CI also points these at an installed wheel."""

import subprocess

from tests.harness.service import COMMAND, connect, service, wait_for_job


def test_every_example_in_the_docs_runs(tmp_path):
    with service(tmp_path) as api, connect(api) as client:
        examples = [
            (path, example["value"])
            for path, methods in client.get("/openapi.json").json()["paths"].items()
            for content in [methods.get("post", {}).get("requestBody", {}).get("content", {})]
            for example in content.get("application/json", {}).get("examples", {}).values()
        ]
        assert len(examples) >= 11
        for path, body in examples:
            response = client.post(path, json=body)
            assert response.is_success, (path, response.text)
        for job in client.get("/v1/jobs").json()["items"]:
            assert wait_for_job(client, job["id"])["state"] == "succeeded"
        assert "<title>lightloom</title>" in client.get("/").text


def test_a_public_address_needs_an_api_key(tmp_path):
    command = [COMMAND, "serve", "--host", "0.0.0.0"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "LIGHTLOOM_API_KEY" in result.stderr
