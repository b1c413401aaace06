"""The paper's training options and its study, on a problem that is unlike `absorber`."""

import numpy as np
import pytest

from lightloom.problems.builtin import PROBLEMS
from lightloom.problems.problems import SpectralProblem
from tests.helpers import answer, make, new_dataset, refusal, run_job

MIRROR = SpectralProblem(
    id="mirror",
    parameters=[
        {"name": "width", "unit": "nm", "low": 80, "high": 220},
        {"name": "depth", "unit": "nm", "low": 40, "high": 260},
    ],
    axis=np.linspace(2.4, 1.6, 17).tolist(),
    axis_unit="eV",
    quantity="reflectance",
    simulator={
        "period_nm": 300,
        "width_nm": "width",
        "layers": [{"shape": "ridge", "material": {"n": 2.4}, "thickness_nm": "depth"}],
        "substrate": {"n": 1.45},
        "polarization": "TE",
        "mesh_level": 0,
    },
)
SMALL = {"members": 0, "mixture_widths": [32, 32], "surrogate_widths": [32, 32]}


@pytest.fixture(scope="module")
def dataset(client):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(PROBLEMS, "mirror", MIRROR)
        yield new_dataset(client, "mirror", 200, seed=2)


def train(client, dataset, epochs=3, **network):
    job = run_job(
        client, kind="train", dataset=dataset, network=SMALL | network, recipe={"epochs": epochs}
    )
    assert job["state"] == "succeeded", job["error"]
    return job, client.get(f"/v1/models/{job['result']['model']}").json()


def test_every_design_feature_works_for_another_problem(client, dataset):
    model = train(client, dataset, epochs=60, components=3)[1]["id"]
    design = {"width": 150, "depth": 120}
    target = answer(client, "/v1/spectra", design=design, model=model)["spectrum"]
    bands = [{"start": 1.9, "end": 2.0, "max": max(target[8:11]) + 0.01}]

    def best(**request):
        return answer(client, "/v1/designs", model=model, top_k=1, **request)["candidates"][0]

    assert best(spectrum=target, grid=10)["design"] == design
    assert best(bands=bands, bounds={"width": [150, 150]})["met"]
    low, high = best(spectrum=target, measurement={"noise": 0.002})["fit"]["interval"]["depth"]
    assert low < 120 < high
    errors = {"depth": {"absolute": 0.1}}
    assert (
        answer(client, "/v1/yield", model=model, design=design, bands=bands, errors=errors)["share"]
        == 1
    )
    assert client.post("/v1/layouts", json={"model": model, "design": design}).is_success


@pytest.mark.parametrize(
    "options",
    [{"growth": "TL1", "loss": "paper", "dropout": 0.1}, {"growth": "TL2", "autoencoder": True}],
)
def test_a_mixture_grows_from_one_component(client, dataset, options):
    job, card = train(client, dataset, epochs=1, components=3, **options)
    assert [name for name in job["losses"] if "mixture" in name] == [
        "mixture_1",
        "mixture_2",
        "mixture_3",
    ]
    assert ("autoencoder" in job["losses"]) == ("autoencoder" in options)
    found = answer(client, "/v1/designs", spectrum=[0.1] * 17, model=card["id"], refine="none")
    assert 1 <= len(found["candidates"]) <= 3 == card["architecture"]["components"]


def test_train_can_choose_k_by_validation_loss(client, dataset):
    job, card = train(client, dataset, components=4, choose_components=True)
    losses = [min(job["losses"][f"mixture_{k}"]["validation"]) for k in (1, 2, 3, 4)]
    assert card["architecture"]["components"] == 1 + np.argmin(losses)


def test_fine_tuning_grows_a_stored_model(client, dataset):
    parent = train(client, dataset, components=2)[1]["id"]
    request = {"kind": "finetune", "model": parent, "dataset": dataset, "recipe": {"epochs": 3}}
    child = make(client, "model", components=4, growth="TL2", **request)
    counts = [
        client.get(f"/v1/models/{each}").json()["architecture"]["components"]
        for each in (parent, child)
    ]
    assert counts == [2, 4]
    assert "can only grow" in refusal(client, "/v1/jobs", components=1, **request)


@pytest.mark.parametrize("stored", [False, True])
def test_a_component_study_returns_its_table_data_and_pictures(client, dataset, stored):
    source = (
        {"dataset": dataset, "variants": ["TL1"]}
        if stored
        else {"problem": "mirror", "samples": 40}
    )
    job = run_job(
        client, kind="component-study", components=2, repeats=2, recipe={"epochs": 2}, **source
    )
    study, variants = (
        job["result"],
        source.get("variants", ["plain", "AE", "TL1", "AE+TL1", "TL2", "AE+TL2"]),
    )
    assert list(study["seconds"]) == variants
    assert [(each["variant"], each["seed"]) for each in study["sweeps"]] == [
        (v, s) for s in (0, 1) for v in variants
    ]
    sweep = study["sweeps"][0]
    assert [each["components"] for each in sweep["losses"]] == [1, 2]
    assert sweep["best_of_four_mse"][0] <= sweep["heaviest_mse"][0]
    heaviest = dict(
        zip(MIRROR.names, np.clip(sweep["example"][0]["mu"], [80, 40], [220, 260]), strict=True)
    )
    solved = answer(client, "/v1/spectra", problem="mirror", design=heaviest)["spectrum"]
    np.testing.assert_allclose(sweep["example"][0]["spectrum"], solved, atol=1e-6)
    density = study["densities"]["TL1"]["width"]
    assert 0.3 < np.trapezoid(density["total"], density["values"]) <= 1
    assert len(study["figures"]) == (5 if stored else 9)
    for link in [] if stored else study["figures"].values():
        assert client.get(link).content.startswith(b"\x89PNG")
    assert client.get(f"/v1/jobs/{job['id']}/figures/fig1.png").status_code == 404
