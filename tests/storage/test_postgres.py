"""Whatever URL psql takes works, and a server that stops answering holds nothing up for long."""

import os
import secrets
import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from lightloom.problems.errors import UnavailableError
from lightloom.settings import Settings
from lightloom.storage import postgres as backend
from lightloom.storage.store import Store
from tests.harness.processes import free_port
from tests.harness.servers import pgbouncer


@pytest.fixture(scope="module")
def url(postgres):
    return postgres.new_database("urls")


def stores_a_job(tmp_path, url):
    store = Store(Settings(data_dir=tmp_path, database_url=url))
    # More than the five runs after which psycopg would prepare a statement.
    ids = [store.jobs.add({"kind": "generate"}, [], [], None) for _ in range(7)]
    states = {store.jobs.get(each).state for each in ids}
    store.database.close()
    return states == {"queued"}


@pytest.mark.parametrize(
    "spelling",
    [
        "postgres://{login}@127.0.0.1:{port}/urls?channel_binding=prefer&connect_timeout=9",
        "postgresql+pg8000://{login}@127.0.0.1:{port}/urls?application_name=me@lab",
        "postgresql://{login}@/urls?host={sockets}&port={port}",
        "postgresql://{login}@127.0.0.1:{closed},127.0.0.1:{port}/urls",
        "host=127.0.0.1 port={port} dbname=urls user={user} password={password}",
    ],
)
def test_a_url_means_what_it_does_to_psql(postgres, url, tmp_path, spelling):
    facts = {"user": postgres.user, "password": postgres.password, "port": postgres.port}
    facts |= {"login": "{user}:{password}".format(**facts), "sockets": postgres.log.parent}
    assert stores_a_job(tmp_path, spelling.format(**facts, closed=free_port()))


def test_verify_ca_checks_the_issuer_and_verify_full_the_name(postgres, url, tmp_path):
    trusting = f"{url}?sslrootcert={postgres.certificate}&sslmode="
    assert stores_a_job(tmp_path, trusting + "verify-ca&channel_binding=require")
    with pytest.raises(UnavailableError, match="does not match host name"):
        stores_a_job(tmp_path, trusting + "verify-full")


def test_it_works_through_a_pooler(postgres, url, tmp_path):
    with pgbouncer(postgres) as pooler:
        assert stores_a_job(tmp_path, url.replace(f":{postgres.port}/", f":{pooler.port}/"))


def test_another_programs_migrations_are_left_alone(postgres, tmp_path):
    url = postgres.new_database(f"shared_{secrets.token_hex(4)}")
    with psycopg.connect(url, autocommit=True) as other:
        other.execute("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
        assert stores_a_job(tmp_path, url)
        assert other.execute("SELECT * FROM alembic_version").fetchall() == [("theirs",)]


def test_only_one_caller_waits_for_a_frozen_server(postgres, url, tmp_path, monkeypatch):
    store = Store(Settings(data_dir=tmp_path, database_url=url))
    pids = [postgres.child.pid, *postgres.children()]

    def failure(_=None):
        with pytest.raises(UnavailableError) as raised:
            store.workers.count()
        return str(raised.value)

    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        monkeypatch.setattr(backend, "READ_SECONDS", 0.1)
        assert "gave no answer" in failure()
        monkeypatch.undo()
        with ThreadPoolExecutor(3) as threads:
            failures = list(threads.map(failure, range(3)))
        assert any("has stopped answering" in each for each in failures)
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)
    assert store.workers.count() == (0, 0)
