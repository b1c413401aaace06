import os
import secrets

import fsspec
import pytest
from fastapi.testclient import TestClient
from hypothesis import settings
from moto.server import ThreadedMotoServer

from lightloom.app.main import create_app
from lightloom.settings import Settings
from tests.harness.servers import MissingProgramError, postgres_server

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.register_profile("long", settings.get_profile("quick"), max_examples=1000)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    app = create_app(Settings(data_dir=tmp_path_factory.mktemp("shared")))
    with TestClient(app, base_url="http://localhost") as client:
        yield client


def pytest_collection_modifyitems(items):
    """The files that start whole services go first, so that both test processes end together."""
    longest = ("test_processes.py", "test_serve.py", "test_compose.py")
    items.sort(key=lambda item: item.path.name not in longest)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """A missing program skips a test. CI installs them all, so there a skip is a failure."""
    if call.excinfo and call.excinfo.errisinstance(MissingProgramError) and not os.getenv("CI"):
        reason = str(call.excinfo.value)
        call.excinfo = pytest.CallInfo.from_call(lambda: pytest.skip(reason), call.when).excinfo
    return (yield)


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture
def s3_url(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "test")
    fsspec.filesystem("s3").mkdir("bucket")
    yield "s3://bucket/lightloom"
    server.stop()


@pytest.fixture(params=["sqlite", "postgresql"])
def any_database(request, tmp_path):
    """Settings for a new, empty database of each kind."""
    if request.param == "sqlite":
        return Settings(data_dir=tmp_path)
    url = request.getfixturevalue("postgres").new_database(f"test_{secrets.token_hex(4)}")
    return Settings(data_dir=tmp_path, database_url=url)
