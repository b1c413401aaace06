"""Run the commands and environment of docker-compose.yml as plain processes. No image is built."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.harness.processes import Process, free_port, wait_until
from tests.harness.servers import postgres_server, program
from tests.harness.service import connect, environment, submit, wait_for_job

ROOT = Path(__file__).parents[1]
SECRETS = {
    name: f"secret{name[:5]}"
    for name in ("LIGHTLOOM_API_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")
}


def compose_config(secrets):
    has_plugin = (
        shutil.which("docker")
        and not subprocess.run(["docker", "compose"], capture_output=True).returncode
    )
    command = ["docker", "compose"] if has_plugin else [program("docker-compose")]
    inherited = {name: value for name, value in os.environ.items() if name not in SECRETS}
    return subprocess.run(
        [*command, "--env-file", os.devnull, "config", "--format", "json"],
        cwd=ROOT,
        env=inherited | secrets,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    result = compose_config({name: value for name, value in SECRETS.items() if name != missing})
    assert result.returncode
    assert missing in result.stderr


def test_the_services_work_together(tmp_path):
    text = compose_config(SECRETS).stdout
    database = json.loads(text)["services"]["postgres"]["environment"]
    with ExitStack() as stack:
        postgres = postgres_server(database["POSTGRES_USER"], database["POSTGRES_PASSWORD"])
        postgres = stack.enter_context(postgres)
        postgres.new_database(database["POSTGRES_DB"])
        # Only the addresses change: every host is this one, on a free port.
        ports = {"5432": postgres.port, "6379": free_port(), "8000": free_port()}
        text = re.sub(r"\b(5432|6379|8000)\b", lambda match: str(ports[match[0]]), text)
        text = re.sub(r"@(postgres|redis):", "@127.0.0.1:", text).replace("0.0.0.0", "127.0.0.1")
        services = json.loads(text)["services"]
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

        def variables(name):
            return environment(tmp_path) | path | services[name]["environment"]

        def start(name, port=0, *more):
            command = [*services[name]["command"], *more]
            return stack.enter_context(
                Process(command, tmp_path / f"{name}.log", port, env=variables(name))
            )

        def is_healthy(name):
            _, *check = services[name]["healthcheck"]["test"]
            return not subprocess.run(
                check, env=variables(name), cwd=tmp_path, capture_output=True
            ).returncode

        program("redis-server")
        start("redis", ports["6379"], "--bind", "127.0.0.1")
        assert not is_healthy("worker")
        start("worker")
        client = stack.enter_context(connect(start("api", ports["8000"])))
        for name in services:
            wait_until(lambda name=name: is_healthy(name))

        assert client.get("/v1/jobs").status_code == 401
        client.headers["Authorization"] = f"Bearer {SECRETS['LIGHTLOOM_API_KEY']}"
        job = wait_for_job(client, submit(client, kind="generate", problem="absorber", samples=5))
        table = client.get(f"/v1/datasets/{job['result']['dataset']}/download?format=csv").text
        assert len(table.splitlines()) == 6
    assert not any("secret" in log.read_text() for log in tmp_path.glob("*.log"))
