"""What is previewed is what is saved, and every download can be uploaded again."""

import json

import numpy as np
import pytest

from tests.helpers import answer, download, new_dataset
from tests.importing.helpers import post
from tests.importing.test_layouts import lines

FILM = {
    "parameters": [{"name": "t", "unit": "nm", "low": 50, "high": 150}],
    "axis": {"start": 0, "stop": 60, "points": 7},
    "axis_unit": "deg",
    "simulator": {
        "wavelength_nm": 600,
        "polarization": "TE",
        "substrate": {"n": 1.5},
        "layers": [{"shape": "film", "material": {"n": 2.1}, "thickness_nm": "t"}],
        "observe": {"R, s = 1": {"quantity": "reflectance"}, "r": {"quantity": "reflection_phase"}},
    },
}


@pytest.fixture(scope="module")
def films(client):
    dataset = new_dataset(client, answer(client, "/v1/problems", **FILM)["id"], samples=6)
    return client.get(f"/v1/datasets/{dataset}").json()


def file_of(client, dataset, kind):
    return {f"a.{kind}": client.get(f"/v1/datasets/{dataset}/download?format={kind}").content}


def problem_of(client, dataset):
    return client.get(f"/v1/problems/{dataset['problem']}").json()


def sweep(**columns):
    first = next(iter(columns.values()))
    rows = np.column_stack([*columns.values(), np.outer(first, [0.01, 0.02])])
    return {"a.csv": lines([(*columns, "R 400 nm", "R 500 nm"), *rows])}


@pytest.mark.parametrize("kind", ["npz", "csv"])
@pytest.mark.parametrize("names_problem", [False, True])
def test_a_download_with_named_responses_comes_back(client, films, kind, names_problem):
    files = file_of(client, films["id"], kind)
    form = {"problem": films["problem"]} if names_problem else {}
    shown, again = (post(client, route, files, **form) for route in ("files/preview", "datasets"))
    rows = download(client, again["id"])["spectra"]
    np.testing.assert_allclose(rows, download(client, films["id"])["spectra"], 1e-6)
    np.testing.assert_allclose([x["values"] for x in shown["curves"]], rows.reshape(-1, 7), 1e-6)
    assert [(each["name"], each["quantity"]) for each in shown["curves"][:2]] == [
        ("R, s = 1", "reflectance"),
        ("r", "reflection_phase"),
    ]
    assert problem_of(client, again)["quantities"] == ["reflectance", "reflection_phase"]
    assert (again["problem"] == films["problem"]) == (kind == "npz" or names_problem)


def test_a_correction_to_a_download_is_saved_as_it_is_previewed(client):
    first = post(client, "datasets", sweep(w=[1, 2, 3, 4]))
    files, form = (
        file_of(client, first["id"], "npz"),
        {"transmittance": 0, "quantity": "absorbance"},
    )
    shown, again = (post(client, route, files, **form) for route in ("files/preview", "datasets"))
    assert shown["curves"][0]["values"] == pytest.approx([0.99, 0.98])
    assert download(client, again["id"])["spectra"][0] == pytest.approx([0.99, 0.98])


@pytest.mark.parametrize("kind", ["npz", "csv"])
def test_layouts_with_their_far_fields_come_back(client, kind):
    dataset = new_dataset(client, "spheres-si", samples=2)
    again = post(client, "datasets", file_of(client, dataset, kind), problem="spheres-si")
    for name in ("geometry", "amplitude"):
        old, new = (download(client, each)[name] for each in (dataset, again["id"]))
        np.testing.assert_allclose(new, old, 1e-3)


def test_the_preview_shows_a_link_which_can_be_overruled(client):
    files = sweep(w=[1, 2, 3, 4, 4], gap=[9, 8, 7, 6, 6])
    shown, stored = (post(client, route, files) for route in ("files/preview", "datasets"))
    assert shown["links"] == [{"name": "gap", "text": "gap = − w + 10"}]
    assert [shown[key] for key in ("count", "dropped", "warnings")] == [
        stored[key] for key in ("samples", "dropped", "warnings")
    ]
    assert post(client, "files/preview", files, free="gap")["links"] == []
    problem = problem_of(client, post(client, "datasets", files, free="gap"))
    assert [each["name"] for each in problem["parameters"]] == ["w", "gap"]


def test_bounds_allow_for_the_spacing_of_scattered_runs_only(client):
    angles = np.random.default_rng(1).uniform(0, 45, 200)
    files = sweep(angle=angles, h=np.resize([20, 35, 90], 200))
    parameters = problem_of(client, post(client, "datasets", files))["parameters"]
    assert [(each["low"], each["high"]) for each in parameters] == [(0, 45), (20, 90)]


def test_a_file_is_a_target_for_a_problem_with_an_angle_and_a_phase(client):
    solved = answer(client, "/v1/spectra", problem=FILM, design={"t": 93})
    rows = zip(solved["axis"], *solved["spectrum"].values(), strict=True)
    files = {"a.csv": lines([("theta (deg)", "R", "Reflection phase (deg)"), *rows])}
    request = json.dumps({"problem": FILM, "top_k": 1})
    target = post(client, "files/target", files, request=request)["request"]
    assert target["spectrum"].keys() == solved["spectrum"].keys()
    phase = post(client, "files/target", files, request=request, response="r")["request"]
    assert phase["spectrum"] == {"r": pytest.approx(solved["spectrum"]["r"])}
    proposal = post(client, "designs/file", files, request=request)
    assert proposal["candidates"][0]["design"]["t"] == pytest.approx(93, abs=0.01)
    assert answer(client, "/v1/designs", **target)["candidates"] == proposal["candidates"]

    table = client.post("/v1/designs?format=csv", json=target).content
    shown = post(client, "files/preview", {"a.csv": table})
    assert (shown["parameters"], shown["questions"]) == (["t"], [])
    assert [each["name"] for each in shown["curves"]] == list(solved["spectrum"])


def test_candidates_for_bands_come_back_without_their_scores(client):
    request = {"bands": [{"start": 500, "end": 520, "min": 0.5}], "refine": "surrogate", "top_k": 2}
    table = client.post("/v1/designs?format=csv", json=request).content
    shown = post(client, "files/preview", {"a.csv": table})
    assert {*shown["parameters"], *shown["fixed"]} == {"p", "w", "h1", "h2", "h3"}


def test_a_long_table_of_n_and_k_is_taken(client):
    rows = np.c_[np.linspace(300, 1700, 28_001), np.full((28_001, 2), [1.5, 0.1])]
    assert (
        len(post(client, "materials", {"a.csv": lines([("nm", "n", "k"), *rows])})["n"]) == 28_001
    )
