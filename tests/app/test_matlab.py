"""Bodies as MATLAB's `jsonencode` writes them."""

from lightloom.app.examples import DESIGN
from lightloom.jobs.contract.requests import JobRequest
from lightloom.problems.definitions import Definition
from lightloom.problems.json_input import read_json
from tests.helpers import answer, refusal

BAND = {"start": 530, "end": 550, "min": 0.7}


def test_one_item_needs_no_list_and_an_empty_list_is_unset(client):
    plain = answer(client, "/v1/designs", bands=[BAND], top_k=1, refine="surrogate")
    body = {"bands": BAND | {"max": []}, "top_k": 1.0, "spectrum": [], "bounds": [], "model": []}
    assert answer(client, "/v1/designs", **body, refine="surrogate") == plain
    assert len(answer(client, "/v1/spectra/batch", requests={"design": DESIGN})["results"]) == 1


def test_a_lone_number_is_an_angle_or_a_layout(client):
    plain = answer(client, "/v1/far-fields", geometry=[[0.8]], block=3, theta_deg=[13])
    assert answer(client, "/v1/far-fields", geometry=0.8, block=3, theta_deg=13) == plain
    assert "one row" in refusal(client, "/v1/far-fields", geometry=[0.8, 0.9])


def test_a_large_whole_number_may_have_an_exponent(client):
    job = answer(client, "/v1/jobs", kind="generate", problem="absorber", samples=1, seed=9.1e8)
    assert job["request"]["seed"] == 910_000_000
    client.post(f"/v1/jobs/{job['id']}/cancel")
    assert "top_k" in refusal(client, "/v1/designs", bands=BAND, top_k=1.5)


def test_problems_and_jobs_are_read_as_leniently():
    film = {"shape": "film", "material": {"n": 2, "k": []}, "thickness_nm": 80, "width_nm": []}
    simulator = {"substrate": {"n": 1.5}, "layers": {"repeat": 2, "layers": film}}
    problem = read_json(Definition, {"axis": 500, "parameters": [], "simulator": simulator})
    assert problem.axis == (500,)
    assert [layer.material.n for layer in problem.simulator.stack] == [2, 2]
    job = read_json(JobRequest, {"kind": "array-design", "brighten": {"theta_deg": 20}})
    assert [each.theta_deg for each in job.brighten] == [20]
