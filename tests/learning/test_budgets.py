import pytest

from lightloom.learning import trainer
from tests.helpers import SMALL, new_dataset, run_job


@pytest.fixture(scope="module")
def dataset(client):
    return new_dataset(client, samples=12, seed=4)


def test_a_budget_that_bought_too_little_does_not_blame_the_data(client, dataset):
    job = run_job(client, kind="train", dataset=dataset, network=SMALL, recipe={"seconds": 1e-6})
    (warning,) = job["result"]["warnings"]
    assert "surrogate 1 of 300, mixture 1 of 200" in warning
    assert "more `seconds`" in warning


def test_a_budget_that_was_not_needed_is_not_mentioned(client, dataset):
    recipe = {"seconds": 600, "epochs": 2}
    job = run_job(client, kind="train", dataset=dataset, network=SMALL, recipe=recipe)
    assert not any("seconds" in each for each in job["result"]["warnings"])


def test_fine_tuning_and_its_comparison_get_equal_time(client, monkeypatch, pytestconfig):
    fit, seconds = trainer.fit, []
    monkeypatch.setattr(
        trainer,
        "fit",
        lambda *each, **named: (
            seconds.append((named["name"], each[-1].seconds)) or fit(*each, **named)
        ),
    )
    sweep = (pytestconfig.rootpath / "examples" / "sweep.csv").read_bytes()
    form = {"quantity": "absorbance"}
    dataset = client.post("/v1/datasets", files={"file": ("a.csv", sweep)}, data=form).json()["id"]
    job = run_job(
        client, kind="finetune", model="absorber", dataset=dataset, recipe={"seconds": 0.06}
    )
    names, shares = zip(*seconds, strict=True)
    assert names == ("parent", "ensemble", "ensemble_on_all", "surrogate", "mixture", "ensemble")
    assert shares == pytest.approx([0.01] * 6)
    assert "scratch_ensemble" in job["losses"]
