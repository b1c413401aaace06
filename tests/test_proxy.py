"""The service behind a real nginx, with the configuration that docs/deployment.md gives."""

import re
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
import uvicorn

from tests.harness.processes import free_port
from tests.harness.servers import certificate, nginx
from tests.harness.service import service

DOCS = (Path(__file__).parents[1] / "docs" / "deployment.md").read_text("utf-8")


def test_the_documented_proxy_serves_everything_under_its_path(tmp_path, monkeypatch):
    monkeypatch.setenv("WEB_CONCURRENCY", "2")  # Hosting platforms set it for any web server.
    port, (issued, key) = free_port(), certificate(tmp_path)
    with service(tmp_path, 0, api_key="sesame", root_path="/lightloom/") as api:
        server = re.search(r"```nginx\n(.*?)```", DOCS, re.DOTALL)[1]
        for documented, own in {
            "listen 443": f"listen 127.0.0.1:{port}",
            ":8000": f":{api.port}",
            "/etc/ssl/lab.crt": str(issued),
            "/etc/ssl/lab.key": str(key),
        }.items():
            server = server.replace(documented, own)
        trust, root = ssl.create_default_context(cafile=issued), f"https://localhost:{port}"
        with (
            nginx(server, port),
            httpx.Client(base_url=f"{root}/lightloom", verify=trust, timeout=60) as client,
        ):
            assert client.get("/v1/jobs").status_code == 401
            for page in (client.get("/"), client.get("/docs")):
                links = re.findall(r"""(?:src=|href=|url: )["']([^"'#]+)""", page.text)
                assert len(links) >= 2
                assert [each for each in links if client.get(page.url.join(each)).is_error] == []
            assert client.get("/openapi.json").json()["servers"] == [{"url": "/lightloom"}]
            client.headers["Authorization"] = "Bearer sesame"
            assert client.get("/v1/jobs/").headers["location"] == f"{root}/lightloom/v1/jobs"
            # Larger than nginx's usual limit, and than that of a route which takes no upload.
            response = client.post("/v1/models", files={"file": ("a", bytes(65 * 2**20))})
            assert "not a whole lightloom model" in response.json()["detail"]


@pytest.mark.parametrize("name", ["Forwarded", "X-Forwarded-For", "X-Real-IP", "Via"])
def test_without_a_key_a_forwarded_request_is_refused(client, name):
    response = client.get("/v1/jobs", headers={name: "192.0.2.1"})
    assert (response.status_code, "LIGHTLOOM_API_KEY" in response.text) == (403, True)


def test_without_a_key_even_a_proxy_that_adds_no_header_is_refused(client):
    port, listener = free_port(), socket.create_server(("127.0.0.1", 0))
    passing = f"proxy_pass http://127.0.0.1:{listener.getsockname()[1]}; proxy_http_version 1.0;"
    server = uvicorn.Server(uvicorn.Config(client.app, lifespan="off", log_config=None))
    with ThreadPoolExecutor(1) as thread:
        thread.submit(server.run, [listener])
        try:
            with nginx(f"server {{ listen 127.0.0.1:{port}; location / {{ {passing} }} }}", port):
                response = httpx.get(f"http://127.0.0.1:{port}/v1/jobs", timeout=60)
        finally:
            server.should_exit = True
    assert (response.status_code, response.json()["code"]) == (403, "forbidden")
