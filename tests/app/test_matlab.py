"""Bodies as MATLAB's `jsonencode` writes them."""

from lightloom.app.examples import DESIGN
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
