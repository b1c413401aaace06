import pytest
from fastapi.testclient import TestClient
from hypothesis import settings

from lightloom.app.main import create_app
from lightloom.settings import Settings

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def client():
    with TestClient(create_app(Settings()), base_url="http://localhost") as client:
        yield client
