"""Throwaway PostgreSQL and Redis servers on the loopback address."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.harness.processes import Process, free_port, wait_until

PASSWORD = "never-in-a-log"


class MissingProgramError(Exception):
    """A program is not installed."""


def program(name: str) -> str:
    # Debian keeps PostgreSQL's server programs off the path.
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise MissingProgramError(f"{name} is not installed")


class Postgres(Process):
    user, password = "lightloom", PASSWORD

    def start(self) -> None:
        super().start()
        check = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        wait_until(lambda: subprocess.run(check).returncode == 0)

    def kill(self) -> None:
        self.child.send_signal(signal.SIGQUIT)  # A crash of the server and all its children.
        self.child.wait()

    stop = kill

    def new_database(self, name: str) -> str:
        """Return the URL of a new database."""
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-U", self.user]
        environment = os.environ | {"PGPASSWORD": self.password}
        subprocess.run([program("createdb"), *address, name], env=environment, check=True)
        return f"postgresql://{self.user}:{self.password}@127.0.0.1:{self.port}/{name}"


class Redis(Process):
    @property
    def url(self) -> str:
        return f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"


@contextmanager
def postgres_server(user: str = Postgres.user, password: str = PASSWORD) -> Iterator[Postgres]:
    owner: dict[str, Any] = {"user": "nobody"} if os.geteuid() == 0 else {}  # It refuses root.
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        (folder / "password").write_text(password)
        if owner:
            shutil.chown(folder, **owner)
        create = [program("initdb"), "-N", "-D", "data", "-U", user, "-A", "scram-sha-256"]
        subprocess.run(
            [*create, "--pwfile=password"], cwd=folder, check=True, capture_output=True, **owner
        )
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        server = Postgres(command, folder / "log", port, **owner)
        server.user, server.password = user, password
        with server:
            yield server


@contextmanager
def redis_server() -> Iterator[Redis]:
    """It saves nothing, so a restart loses every message."""
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory() as folder,
        Redis([*command, "--requirepass", PASSWORD], Path(folder) / "log", port) as server,
    ):
        yield server
