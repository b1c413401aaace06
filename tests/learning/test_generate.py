import numpy as np
import pytest

from lightloom.catalog.lookup import Catalog
from lightloom.jobs import generate
from lightloom.jobs.kinds import REQUEST, plan_job
from lightloom.learning.generation import sample_designs
from lightloom.periodic.solver import solver_for
from lightloom.problems.builtin import DISC_ABSORBER
from lightloom.problems.definitions import PeriodicDefinition
from tests.helpers import SMALL, answer, download, new_dataset, refusal, run_job

FILM = {
    "parameters": [{"name": "n", "low": 1.3, "high": 2.4}, {"name": "t", "low": 50, "high": 400}],
    "axis": [0, 30, 60],
    "axis_unit": "deg",
    "simulator": {
        "wavelength_nm": 633,
        "polarization": "TE",
        "substrate": {"n": 1.5},
        "layers": [{"shape": "film", "material": {"n": "n"}, "thickness_nm": "t"}],
        "observe": {"R": {"quantity": "reflectance"}, "phase": {"quantity": "transmission_phase"}},
    },
}
# The ridge's width, w² / 100, is beyond the period for a w above 200.
GRATING = {
    "parameters": [{"name": "w", "unit": "nm", "low": 100, "high": 300}],
    "axis": [700, 800],
    "quantity": "reflectance",
    "simulator": {
        "period_nm": 400,
        "polarization": "TM",
        "substrate": "main/Ag/Johnson",
        "layers": [
            {
                "shape": "ridge",
                "material": "main/Ag/Johnson",
                "width_nm": "w * w / 100",
                "thickness_nm": 60,
            }
        ],
    },
}


def test_a_definition_of_mixed_responses_over_angles_is_generated_and_learnt(client):
    dataset = new_dataset(client, FILM, 30)
    rows = download(client, dataset)
    design = dict(zip("nt", rows["designs"][7], strict=True))
    solved = answer(client, "/v1/spectra", problem=FILM, design=design)["spectrum"]
    np.testing.assert_allclose(rows["spectra"][7], solved["R"] + solved["phase"], rtol=1e-6)
    request = {"dataset": dataset, "recipe": {"epochs": 2}}
    first = run_job(client, kind="train", network=SMALL | {"autoencoder": True}, **request)
    tuned = run_job(client, kind="finetune", model=first["result"]["model"], **request)["result"]
    assert list(tuned["response_scores"]) == ["R", "phase"]
    assert tuned["parent_scores"] == pytest.approx(first["result"]["scores"])


def test_only_designs_that_exist_are_sampled_however_the_rows_are_divided():
    problem = PeriodicDefinition(**GRATING).as_problem()
    designs = sample_designs(problem, range(200), seed=3)
    assert solver_for(problem).exists(designs).all()
    assert np.histogram(designs, 4, (100, 200))[0] == pytest.approx([50] * 4, abs=12)
    np.testing.assert_array_equal(sample_designs(problem, range(150, 170), 3), designs[150:170])


def test_a_model_proposes_only_designs_that_exist(client):
    dataset = new_dataset(client, GRATING, 10, mesh_level=0)
    job = run_job(client, kind="train", dataset=dataset, network=SMALL, recipe={"epochs": 1})
    assert "mesh level 0" in job["result"]["warnings"][0]
    model = Catalog(client.app.state.services.store).spectral_model(job["result"]["model"])
    assert model.box.physical(model.screened[0]).max() <= 200


def test_the_mesh_is_surveyed_unless_the_request_settles_it(client, monkeypatch):
    monkeypatch.setattr(generate, "FEW_SAMPLES", 0)
    coarse, surveyed, accurate = (
        download(client, new_dataset(client, GRATING, 4, seed=1, **mesh))["spectra"]
        for mesh in ({"mesh_level": 0}, {}, {"accuracy": 1e-4})
    )
    assert 0 < np.abs(surveyed - accurate).max() < 3e-3
    assert np.abs(surveyed - accurate).max() <= np.abs(coarse - accurate).max()


def test_points_that_do_not_converge_are_named(client, monkeypatch):
    solver = type(solver_for(PeriodicDefinition(**FILM).as_problem()))
    estimate = solver.estimate
    monkeypatch.setattr(
        solver, "estimate", lambda *each: (estimate(*each).values, np.array([[[0, 0.1, 0]]]))
    )
    (warning,) = run_job(client, kind="generate", problem=FILM, samples=2)["result"]["warnings"]
    assert "at 30 deg" in warning


def test_costly_cells_spread_over_many_shards(client):
    problem = DISC_ABSORBER.model_dump(mode="json")
    request = {"kind": "generate", "problem": problem, "samples": 200, "accuracy": 2e-3}
    (shards,) = plan_job(Catalog(client.app.state.services.store), REQUEST.validate_python(request))
    assert len(shards) > 2


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"problem": {"axis": [500], "simulator": {"substrate": {"n": 2}}}}, "no parameters"),
        ({"problem": GRATING | {"parameters": [{"name": "w", "low": 300, "high": 400}]}}, "width"),
        (
            {
                "problem": FILM | {"axis": {"start": 0, "stop": 80, "points": 10_000}},
                "samples": 10**6,
            },
            "samples: Ask for at most 204,000",
        ),
        ({"problem": "spheres-si", "accuracy": 0.01}, "accuracy: An array has no mesh"),
        ({"problem": "absorber", "accuracy": 0.01, "mesh_level": 0}, "either"),
    ],
)
def test_what_cannot_be_generated_is_refused_at_once(client, fields, expected):
    assert expected in refusal(client, "/v1/jobs", kind="generate", **{"samples": 5} | fields)
