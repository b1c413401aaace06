from csv import DictReader

import numpy as np
import pytest

from lightloom.learning import ensemble_training
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.parameters import Constraint
from tests.helpers import answer, download, refusal, run_job

AXIS_NM = np.linspace(500, 900, 21)
QUICK = {
    "network": {"members": 2, "member_widths": [32] * 3, "surrogate_widths": [48] * 2}
    | {"mixture_widths": [32], "components": 3},
    "recipe": {"steps": 200},
}


@pytest.fixture(scope="module", autouse=True)
def _few_made_rows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ensemble_training, "SKETCH_ROWS", 1024)
        yield


def peak(w, h, axis_nm=AXIS_NM):
    """A resonance that moves with w and grows with h."""
    return (
        np.asarray(h)[..., None]
        / 100
        / (1 + ((axis_nm - 400 - 2 * np.asarray(w)[..., None]) / 90) ** 2)
    )


def csv(columns, spectra, axis=AXIS_NM):
    header = [*columns, *(f"{name} {x:g} nm".strip() for name in spectra for x in axis)]
    rows = np.column_stack([*columns.values(), *spectra.values()])
    return "\n".join([",".join(header), *(",".join(f"{x:.9g}" for x in row) for row in rows)])


def upload(client, content, status=201, filename="sweep.csv", **form):
    response = client.post("/v1/datasets", files={"file": (filename, content)}, data=form)
    assert response.status_code == status, response.text
    return response.json()


def problem_of(client, dataset):
    return client.get(f"/v1/problems/{dataset['problem']}").json()


def train(client, dataset, **request):
    job = run_job(client, **{"kind": "train", "dataset": dataset["id"]} | request)
    assert job["state"] == "succeeded", job["error"]
    return job["result"]


def l_shaped(count=150):
    """The runs leave out the corner where both w and h are large."""
    w, h = np.random.default_rng(0).uniform([60, 20], [240, 95], (3 * count, 2)).T
    kept = np.flatnonzero((w < 150) | (h < 50))[:count]
    return w[kept], h[kept]


def csv_lines(client, path, body):
    return client.post(f"{path}?format=csv", json=body).content.decode("utf-8-sig").splitlines()


@pytest.fixture(scope="module")
def sweep(client):
    w, h = l_shaped()
    columns = {"w (nm)": w, "t (nm)": 0 * w + 30, "h (nm)": h, "gap (nm)": 400 - w, "area": w * w}
    return upload(
        client, csv(columns, {"TE": peak(w, h), "TM": peak(w, h) / 2}), quantity="absorbance"
    )


@pytest.fixture(scope="module")
def model(client, sweep):
    return train(client, sweep, **QUICK)["model"]


def test_the_problem_is_derived_from_the_file(client, sweep):
    problem = problem_of(client, sweep)
    assert [each["name"] for each in problem["parameters"]] == ["w", "h"]
    assert (problem["responses"], problem["simulator"]) == (["TE", "TM"], None)
    assert [each["name"] for each in problem["links"]] == ["t", "gap", "area"]
    assert [each[13:26] for each in sweep["warnings"][-2:]] == ["gap = − w + 4", "area follows "]


def test_the_card_sets_the_error_beside_the_nearest_neighbours(client, model):
    scores = client.get(f"/v1/models/{model}").json()["scores"]
    assert scores["surrogate_mae"] < 0.85 * scores["nearest_neighbour_mae"]


def test_a_design_is_found_and_keeps_its_links(client, model):
    target = {"TE": peak(110, 70).tolist(), "TM": (peak(110, 70) / 2).tolist()}
    best = answer(client, "/v1/designs", model=model, spectrum=target)["candidates"][0]
    design = best["design"]
    assert (best["checked_by"], best["met"]) == ("surrogate", True)
    assert (design["w"], design["h"]) == pytest.approx((110, 70), abs=2)
    assert (design["t"], design["gap"]) == pytest.approx((30, 400 - design["w"]))
    assert design["area"] == pytest.approx(design["w"] ** 2, rel=1e-3)
    again = answer(client, "/v1/spectra", model=model, design=design)
    for name in ("spectrum", "uncertainty"):
        np.testing.assert_allclose(again[name]["TM"], best[name]["TM"], atol=1e-5)
    assert 0 < np.mean(best["uncertainty"]["TE"]) < 0.03
    assert (
        "TM: absorbance at 900 nm"
        in client.post("/v1/designs?format=csv", json={"model": model, "spectrum": target}).text
    )


@pytest.mark.parametrize("refine", ["none", "surrogate"])
def test_no_design_comes_from_where_the_sweep_never_went(client, model, refine):
    target = {"TE": peak(215, 85).tolist(), "TM": (peak(215, 85) / 2).tolist()}
    found = answer(client, "/v1/designs", model=model, spectrum=target, refine=refine)
    assert found["candidates"] or refine == "none"
    for each in found["candidates"]:
        assert each["design"]["w"] < 172 or each["design"]["h"] < 60
        assert not each["met"]
    inside_hull = {"w": 180, "h": 66}
    assert "No run" in answer(client, "/v1/spectra", model=model, design=inside_hull)["warnings"][0]


def test_a_batch_may_name_its_responses_in_any_order_or_leave_some_out(client, model):
    curves = {"TE": peak(110, 70).tolist(), "TM": (peak(110, 70) / 2).tolist()}
    requests = [
        {"model": model, "spectrum": {name: curves[name] for name in names}}
        for names in (["TE", "TM"], ["TM", "TE"], ["TM"])
    ]
    results = answer(client, "/v1/designs/batch", requests=requests)["results"]
    assert results == [answer(client, "/v1/designs", **each) for each in requests]


@pytest.mark.parametrize("grid", [None, {"h": 1}])
def test_bounds_that_barely_touch_the_sweep_still_give_designs(client, model, grid):
    bounds = {"w": [165.3, 195], "h": [60, 79]}
    body = {"model": model, "spectrum": {"TE": peak(215, 90).tolist()}, "bounds": bounds}
    (first, *_) = answer(client, "/v1/designs", **body, grid=grid)["candidates"]
    assert not answer(client, "/v1/spectra", model=model, design=first["design"])["warnings"]


def test_bands_and_yield_name_their_response(client, model):
    bands = [{"start": 600, "end": 640, "min": 0.6, "response": "TE"}]
    bands.append({"start": 600, "end": 640, "max": 0.4, "response": "TM"})
    best = answer(client, "/v1/designs", model=model, bands=bands, grid=1)["candidates"][0]
    true = peak(best["design"]["w"], best["design"]["h"], np.linspace(600, 640, 9))
    assert best["met"]
    assert 0.6 < true.min() < true.max() < 0.8
    errors = {"h": {"absolute": 6}}
    found = answer(
        client, "/v1/yield", model=model, design=best["design"], bands=bands, errors=errors
    )
    heights = best["design"]["h"] + 6 * np.random.default_rng(0).normal(size=5000)
    made = peak(best["design"]["w"], heights, np.linspace(600, 640, 9))
    assert found["share"] == pytest.approx(
        ((made.min(1) > 0.6) & (made.max(1) < 0.8)).mean(), abs=0.08
    )
    assert (found["solved"], set(found["spread"]["p50"])) == (0, {"TE", "TM"})
    body = {"model": model, "design": best["design"], "bands": bands, "errors": errors}
    assert refusal(client, "/v1/yield", **body, engine="solver").startswith("engine: ")


@pytest.mark.parametrize(("limit", "room"), [("min", -1e-3), ("max", 1e-3)])
def test_a_yield_beyond_the_sweep_allows_for_either_verdict(client, model, limit, room):
    body = {"model": model, "design": {"w": 200, "h": 80}}
    level = answer(client, "/v1/spectra", **body)["spectrum"]["TE"][14] + room
    bands = [{"start": AXIS_NM[14], "end": AXIS_NM[14], limit: level, "response": "TE"}]
    found = answer(client, "/v1/yield", **body, bands=bands, errors={"w": {"absolute": 1e-3}})
    assert (found["share"], found["interval"]) == (1, [0, 1])


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("designs", {"spectrum": [0.5] * 21}, "spectrum: Name 'TE' or 'TM'"),
        ("designs", {"bands": [{"start": 600, "end": 610, "min": 0.5}]}, "bands[0].response"),
        ("designs", {"spectrum": {"TE": [0.5] * 21}, "refine": "solver"}, "has no solver"),
        ("designs", {"spectrum": {"TE": [0.5] * 21}, "bounds": {"gap": [1, 2]}}, "not free"),
        (
            "designs",
            {"spectrum": {"TE": [0.5] * 21}, "bounds": {"w": [200, 230], "h": [80, 90]}},
            "No run",
        ),
        ("spectra", {"design": {"w": 100, "h": 40, "t": 35}}, "t = 30, so it must be 30"),
        ("spectra", {"design": {"w": 300, "h": 40}}, "does not extrapolate"),
        ("spectra", {"design": {"w": 100, "h": 40}, "engine": "solver"}, "has no solver"),
        ("layouts", {"design": {"w": 100, "h": 40}}, "no geometry"),
    ],
)
def test_what_the_sweep_cannot_answer_is_refused(client, model, path, body, expected):
    assert expected in refusal(client, f"/v1/{path}", model=model, **body)


def test_suggestions_extend_a_dataset(client, sweep, model):
    body = {"model": model, "count": 12, "spectrum": {"TE": peak(90, 40).tolist()}}
    header, *lines = client.post("/v1/suggestions?format=csv", json=body).text.splitlines()
    table = np.loadtxt(lines, delimiter=",", usecols=range(5))
    assert len(np.unique(table, axis=0)) == 12
    assert np.abs(table[:, :2] - [90, 40]).max() < 25
    spectra = {"TM": peak(*table.T[:2]) / 2, "TE": peak(*table.T[:2])}
    filled = map(",".join, zip([header, *lines], csv({}, spectra).splitlines(), strict=True))
    more = upload(client, "\n".join(filled), extends=sweep["id"])
    assert (more["samples"], more["problem"], more["extends"]) == (
        162,
        sweep["problem"],
        sweep["id"],
    )
    np.testing.assert_allclose(
        download(client, more["id"])["spectra"][150:, :21], spectra["TE"], 1e-6
    )

    spectra = {name: peak([260], [30]) for name in ("TE", "TM")}
    wider = upload(client, csv({"w (um)": [0.26], "h": [30]}, spectra), extends=sweep["id"])
    assert problem_of(client, wider)["parameters"][0]["high"] == 260


@pytest.mark.parametrize("grid", [None, 10])
def test_suggestions_are_as_many_as_asked_when_the_best_is_a_corner(client, model, grid):
    bands = [{"start": 720, "end": 780, "max": 0.01, "response": "TM"}]
    found = answer(client, "/v1/suggestions", model=model, bands=bands, grid=grid)
    assert len({(each["design"]["w"], each["design"]["h"]) for each in found["designs"]}) == 20


def test_a_table_of_suggestions_has_their_warnings_even_with_no_design(client, sweep, model):
    def table(w, h, **fields):
        body = {"model": model, "bounds": {"w": w, "h": [h, h]}, **fields}
        rows = DictReader(csv_lines(client, "/v1/suggestions", body))
        return sorted((row["w (nm)"], row["warnings"][:18]) for row in rows)

    assert table([100, 110], 40, grid=10) == [(w, "Only 2 new designs") for w in ("100.0", "110.0")]
    w, h = download(client, sweep["id"])["designs"][0]
    assert table([w, w], h) == [("", "Only 0 new designs")]


def test_a_table_of_suggestions_with_no_warning_holds_only_the_parameters(client):
    header, *rows = csv_lines(client, "/v1/suggestions", {"count": 3})
    assert header == "p (nm),w (nm),h1 (nm),h2 (nm),h3 (nm)"
    assert np.loadtxt(rows, delimiter=",").shape == (3, 5)


def test_a_spectrum_states_the_whole_design_and_takes_any_that_was_suggested(client, model):
    found = answer(client, "/v1/spectra", model=model, design={"h": 40, "w": 100})
    assert found["design"] == pytest.approx({"w": 100, "h": 40, "t": 30, "gap": 300, "area": 1e4})
    suggested = answer(client, "/v1/suggestions", model=model, count=100, grid=0.1)["designs"]
    requests = [{"model": model, "design": each["design"]} for each in suggested]
    results = answer(client, "/v1/spectra/batch", requests=requests)["results"]
    assert [each["design"] for each in results] == [each["design"] for each in suggested] != []


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_a_linked_ratio_is_never_divided_by_zero(client):
    w, h = l_shaped(20)
    text = csv({"w": w, "h": h, "ratio": w / h}, {"": peak(w, h)})
    dataset = upload(client, text, quantity="absorbance", bounds='{"h": [0, 90]}')
    model = train(client, dataset, **QUICK | {"recipe": {"steps": 2}})["model"]
    assert "ratio follows" in refusal(client, "/v1/spectra", model=model, design={"w": 99, "h": 0})
    found = answer(client, "/v1/suggestions", model=model, bounds={"h": [0, 10]}, grid=10)
    assert {each["design"]["h"] for each in found["designs"]} == {10}


def test_a_band_on_a_narrow_axis_holds_only_its_own_points(client):
    w, h = l_shaped(20)
    axis_nm = 1000 + 5e-4 * np.arange(21)
    _, *rows = csv({"w": w, "h": h}, {"": peak(w, h)}).splitlines()
    text = "\n".join(["w,h," + ",".join(f"{x:.4f} nm" for x in axis_nm), *rows])
    dataset = upload(client, text, quantity="absorbance")
    model = train(client, dataset, **QUICK | {"recipe": {"steps": 20}})["model"]
    band = {"start": axis_nm[4], "end": axis_nm[4], "min": 0}
    best = answer(client, "/v1/designs", model=model, bands=[band])["candidates"][0]
    assert best["bands"][0]["margin"] == pytest.approx(best["spectrum"][4])


def test_a_design_on_a_constraint_obeys_it_despite_round_off():
    rule = Constraint(weights={"h1": 1, "h2": -1, "h3": -1}, minimum=0)
    problem = ABSORBER.model_copy(update={"constraints": (rule,)})
    design = {"p": 360, "w": 100, "h1": 200.1, "h2": 100.2, "h3": 99.9}
    assert problem.violations(design) == []
    assert problem.violations(design | {"h1": 200.0999}) == [f"{rule} does not hold"]


def test_suggestions_with_no_target_go_where_the_runs_are_few(client, model):
    designs = [each["design"] for each in answer(client, "/v1/suggestions", model=model)["designs"]]
    assert all(each["w"] > 150 and each["h"] > 50 for each in designs[:2])


def test_a_model_is_fine_tuned_to_other_parameters_and_another_axis(client, model, monkeypatch):
    monkeypatch.setattr(ensemble_training, "EPOCH_VALUES", ensemble_training.EPOCH_VALUES // 4)
    w, h, d = np.random.default_rng(1).uniform([70, 25, 0], [140, 90, 1], (14, 3)).T
    axis_nm = np.linspace(520, 800, 15)
    text = csv(
        {"d": d, "h (um)": h / 1000, "w (nm)": w}, {"": peak(w + 4 * d, h, axis_nm)}, axis_nm
    )
    dataset = upload(client, text, quantity="absorbance")
    brief = {name: {"steps": 3} for name in ("ensemble_on_all", "surrogate", "mixture")}
    result = train(
        client, dataset, kind="finetune", model=model, recipe={"steps": 60}, recipes=brief
    )
    assert result["parent_scores"]["surrogate_mae"] < 0.025
    assert result["scores"]["surrogate_mae"] < result["scratch_scores"]["surrogate_mae"]


def test_a_grid_holds_out_whole_values_of_any_quantity(client):
    w, h = (each.ravel() for each in np.meshgrid(np.geomspace(80, 220, 9), [20, 50, 90]))
    form = {"quantity": "other", "constraints": '[{"weights": {"w": 1, "h": 1}, "maximum": 250}]'}
    dataset = upload(client, csv({"w": w, "h": h}, {"": 3e-14 * peak(w, h)}), **form)
    model = train(client, dataset, **QUICK)["model"]
    ((value,),) = client.get(f"/v1/models/{model}").json()["held_out_values"].values()
    assert np.isclose(w[1:8], value).any()
    found = answer(client, "/v1/designs", model=model, spectrum=(3e-14 * peak(120, 70)).tolist())
    assert found["candidates"][0]["met"]
    assert found["candidates"][0]["design"] == pytest.approx({"w": 120, "h": 70}, abs=4)
    beyond = answer(client, "/v1/designs", model=model, spectrum=(3e-14 * peak(210, 85)).tolist())
    assert all(sum(each["design"].values()) <= 250 for each in beyond["candidates"])
    absurd = answer(client, "/v1/designs", model=model, spectrum=[1e30] * 21)
    assert not absurd["candidates"][0]["met"]


def test_runs_of_a_known_problem_are_converted_and_checked(client, spectra):
    rows = download(client, spectra)
    designs = rows["designs"] / 1000
    designs[3, 0] = 0.5
    columns = {
        f"{name.upper()} (um)": x for name, x in zip(rows["parameters"], designs.T, strict=True)
    }
    text = csv(dict(reversed(columns.items())), {"": rows["spectra"]}, rows["axis"])
    dataset = upload(client, text, problem="absorber")
    assert (dataset["problem"], dataset["dropped"][0]["runs"]) == ("absorber", [3])
    np.testing.assert_allclose(
        download(client, dataset["id"])["designs"][:3], rows["designs"][:3], 1e-8
    )


@pytest.mark.parametrize(
    ("w", "form", "expected"),
    [
        ([80, 90, 100], {}, "runs, and this has 3"),
        ([80, 90, 100, 1e40], {}, "runs, and this has 3"),
        ([80, 90, 100, 110], {"quantity": None}, "quantity"),
        ([80, 90, 100, 110], {"bounds": '{"x": [1, 2]}'}, "bounds: 'x' is not a parameter"),
        ([80, 90, 100, 110], {"bounds": '{"w": [1, 2]}'}, "No run obeys"),
        ([80, 90, 100, 110], {"bounds": "w=1"}, "bounds"),
        ([80, 90, 100, 110], {"problem": "absorber"}, "It lacks 'p'"),
        ([80, 90, 100, 110], {"problem": "spheres-si"}, "other family"),
    ],
)
def test_a_refused_sweep_leaves_nothing(client, w, form, expected):
    before = [client.get(f"/v1/{kind}").json()["total"] for kind in ("problems", "datasets")]
    form = {name: value for name, value in ({"quantity": "absorbance"} | form).items() if value}
    assert (
        expected
        in upload(client, csv({"w": w}, {"": peak(w, [50] * len(w))}), 422, **form)["detail"]
    )
    assert [
        client.get(f"/v1/{kind}").json()["total"] for kind in ("problems", "datasets")
    ] == before


def test_an_extension_keeps_narrowed_bounds_and_drops_repeats(client):
    w, h = l_shaped(30)
    form = {"quantity": "absorbance", "bounds": '{"w": [100, 200]}'}
    form["constraints"] = '[{"weights": {"gap": 1}, "minimum": 220}]'
    columns = {"Run ID": range(30), "w (nm)": w, "h": h, "gap": 400 - w}
    first = upload(client, csv(columns, {"": peak(w, h)}), **form)
    assert problem_of(client, first)["constraints"] == [{"weights": {"w": -1}, "minimum": -180}]
    again = upload(client, csv({"w (um)": w / 1000, "h": h}, {"": peak(w, h)}), extends=first["id"])
    assert (again["problem"], again["samples"], again["dropped"][0]["count"]) == (
        first["problem"],
        30,
        30,
    )
    coarse = csv({"w": [120], "h": [33]}, {"": peak([120], [33], AXIS_NM[::10])}, AXIS_NM[::10])
    assert "over twice" in upload(client, coarse, 422, extends=first["id"])["detail"]


@pytest.mark.parametrize("kind", ["npz", "csv"])
def test_a_download_comes_back_with_its_links_and_new_bounds(client, sweep, kind):
    content = client.get(f"/v1/datasets/{sweep['id']}/download?format={kind}").content
    form = {"quantity": "absorbance", "bounds": '{"h": [30, 80]}'}
    problem = problem_of(client, upload(client, content, filename=f"a.{kind}", **form))
    assert (problem["responses"], problem["parameters"][1]["low"]) == (["TE", "TM"], 30)
    assert [each["name"] for each in problem["links"]] == ["t", "gap", "area"]
