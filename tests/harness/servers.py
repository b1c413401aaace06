"""Throwaway PostgreSQL, PgBouncer, Redis and nginx servers on the loopback address."""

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
_OWNER: dict[str, Any] = {"user": "nobody"} if os.geteuid() == 0 else {}  # Some refuse root.


class MissingProgramError(Exception):
    """A program is not installed."""


def program(name: str) -> str:
    # Debian keeps server programs off the path.
    folders = [
        os.environ["PATH"],
        "/usr/sbin",
        *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))),
    ]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise MissingProgramError(f"{name} is not installed")


def certificate(folder: Path) -> tuple[Path, Path]:
    """Return a new self-signed certificate for `localhost`, and its key."""
    issued, key = folder / "server.crt", folder / "server.key"
    command = [program("openssl"), "req", "-x509", "-nodes", "-subj", "/CN=localhost"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-addext", "subjectAltName=DNS:localhost", "-out", str(issued), "-keyout", str(key)]
    subprocess.run(command, check=True, capture_output=True)
    return issued, key


class Postgres(Process):
    certificate: Path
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
    certificate: Path

    @property
    def url(self) -> str:
        return f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"


@contextmanager
def postgres_server(user: str = Postgres.user, password: str = PASSWORD) -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        (folder / "password").write_text(password)
        issued, key = certificate(folder)
        _hand_over(folder, key)
        create = [program("initdb"), "-N", "-D", "data", "-U", user, "-A", "scram-sha-256"]
        subprocess.run(
            [*create, "--pwfile=password"], cwd=folder, check=True, capture_output=True, **_OWNER
        )
        command = [
            program("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            name,
        ]
        command += ["--ssl=on", f"--ssl-cert-file={issued}", f"--ssl-key-file={key}"]
        server = Postgres(command, folder / "log", port, **_OWNER)
        server.user, server.password, server.certificate = user, password, issued
        with server:
            yield server


@contextmanager
def pgbouncer(postgres: Postgres) -> Iterator[Process]:
    """A pooler that gives each transaction the next of its sessions."""
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        (folder / "users").write_text(f'"{postgres.user}" "{postgres.password}"\n')
        (folder / "pool.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n"
            "server_reset_query_always = 1\n"
        )
        _hand_over(folder)
        with Process([program("pgbouncer"), "pool.ini"], folder / "log", port, **_OWNER) as server:
            yield server


@contextmanager
def redis_server(*, tls: bool = False) -> Iterator[Redis]:
    """It saves nothing, so a restart loses every message."""
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--save", ""]
    command += ["--requirepass", PASSWORD, "--port", "0" if tls else str(port)]
    with tempfile.TemporaryDirectory() as folder:
        issued, key = certificate(Path(folder))
        if tls:
            command += ["--tls-port", str(port), "--tls-auth-clients", "no"]
            command += ["--tls-cert-file", str(issued), "--tls-key-file", str(key)]
        with Redis(command, Path(folder) / "log", port) as server:
            server.certificate = issued
            yield server


@contextmanager
def nginx(server_block: str, port: int) -> Iterator[Process]:
    with tempfile.TemporaryDirectory() as name:
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (configuration := Path(name) / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; events {}\n"
            f"http {{ access_log off; {paths}\n{server_block}\n}}"
        )
        command = [program("nginx"), "-p", name, "-e", "stderr", "-c", str(configuration)]
        with Process(command, Path(name) / "log", port) as server:
            yield server


def _hand_over(*paths: Path) -> None:
    for path in paths if _OWNER else ():
        shutil.chown(path, **_OWNER)
