import pytest

from lightloom.learning import ensemble_training, parents


@pytest.fixture(scope="package", autouse=True)
def _few_made_rows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ensemble_training, "SKETCH_ROWS", 512)
        patch.setattr(parents, "PARENT_ROWS", 512)
        yield
