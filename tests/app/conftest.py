import pytest

from tests.helpers import new_dataset


@pytest.fixture(scope="session")
def spectra(client):
    return new_dataset(client, samples=40, seed=1)


@pytest.fixture(scope="session")
def arrays(client):
    return new_dataset(client, "spheres-si", samples=30, seed=1)
