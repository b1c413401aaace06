import numpy as np
import pytest

from lightloom.problems.builtin import ABSORBER
from tests.helpers import answer, reference_cases, refusal

CASES = reference_cases("absorbers")[2:]  # The first two lie on a bound or an anomaly.
TARGET = CASES[0]["absorbance"]


def designs(client, spectrum=TARGET, **fields):
    return answer(client, "/v1/designs", spectrum=list(spectrum), **fields)


@pytest.mark.parametrize(
    ("refine", "limit"), [("none", 6e-4), ("surrogate", 2e-5), ("solver", 5e-7)]
)
def test_the_first_design_reproduces_the_target(client, refine, limit):
    errors = []
    for case in CASES:
        design = designs(client, case["absorbance"], refine=refine)["candidates"][0]["design"]
        spectrum = answer(client, "/v1/spectra", design=design, accuracy=1e-3)["spectrum"]
        errors.append(np.square(np.subtract(spectrum, case["absorbance"])).mean())
    assert np.median(errors) < limit


@pytest.mark.parametrize("refine", ["none", "surrogate", "solver"])
@pytest.mark.parametrize(
    "target", [TARGET, [1] * 101, [0, 1] * 50 + [0]], ids=["real", "ones", "zigzag"]
)
def test_candidates_are_feasible_distinct_ordered_and_true_to_their_design(client, refine, target):
    candidates = designs(client, target, refine=refine, top_k=6)["candidates"]
    ranks = [-each["pi"] if refine == "none" else each["mse"] for each in candidates]
    assert ranks == sorted(ranks)
    assert len(candidates) <= 6
    widths = [parameter.high - parameter.low for parameter in ABSORBER.parameters]
    points = (
        np.array([list(each["design"].values()) for each in candidates]).reshape(-1, 5) / widths
    )
    assert (np.abs(points[:, None] - points).max(-1) <= 0.01).sum() == len(points)
    for each in candidates:
        assert not ABSORBER.violations(each["design"])
        assert each["checked_by"] == ("solver" if refine == "solver" else "surrogate")
        again = answer(client, "/v1/spectra", design=each["design"], engine=each["checked_by"])
        np.testing.assert_allclose(each["spectrum"], again["spectrum"], atol=2e-5)
        error = np.subtract(each["spectrum"], target)
        assert each["mse"] == pytest.approx(np.square(error).mean())
        assert each["max_error"] == pytest.approx(np.abs(error).max())
        assert each["met"] == (each["mse"] <= 0.02**2 and each["max_error"] <= 0.1)


def test_the_default_is_checked_by_the_solver_and_states_its_axis(client):
    result = designs(client)
    assert (result["axis"][0], result["axis"][-1], result["axis_unit"]) == (400, 700, "nm")
    assert (result["quantity"], result["polarization"]) == ("absorbance", "TM")
    assert result["candidates"][0]["checked_by"] == "solver"
    assert result["candidates"][0]["met"]
    assert not result["warnings"]


def test_without_refinement_a_design_is_its_clipped_mean_and_breaches_are_counted(client):
    edge = {"p": 380, "w": 180, "h1": 200, "h2": 100, "h3": 120}
    total_filtered = 0
    for w in (180, 186, 190):
        target = answer(client, "/v1/spectra", design=edge | {"w": w})["spectrum"]
        result = designs(client, target, refine="none", top_k=10)
        total_filtered += result["filtered"]
        assert len(result["candidates"]) + result["filtered"] <= 10
        assert sum(each["pi"] for each in result["candidates"]) <= 1 + 1e-9
        for each in result["candidates"]:
            assert each["design"]["p"] - each["design"]["w"] >= 200
            for bound in ABSORBER.parameters:
                clipped = np.clip(each["mu"][bound.name], bound.low, bound.high)
                assert each["design"][bound.name] == pytest.approx(clipped)
                assert each["sigma"][bound.name] > 0
    assert total_filtered > 0


def test_an_impossible_target_gets_the_nearest_designs(client):
    result = designs(client, [1] * 101)
    assert len(result["candidates"]) > 1
    assert not any(each["met"] for each in result["candidates"])
    assert "not met" in result["warnings"][0]
    best_known = min(np.square(np.subtract(case["absorbance"], 1)).mean() for case in CASES)
    assert result["candidates"][0]["mse"] < best_known


def test_a_noisy_measurement_outside_zero_to_one_is_fitted(client):
    noisy = TARGET + np.random.default_rng(1).normal(0, 0.015, 101)
    noisy[np.argmax(TARGET)] = 1.03
    best = designs(client, noisy)["candidates"][0]
    assert best["met"]
    assert best["design"] == pytest.approx(CASES[0]["design"], abs=3)


def test_a_batch_matches_single_requests(client):
    requests = [
        {"spectrum": case["absorbance"], "refine": refine, "top_k": 1}
        for case, refine in zip(CASES, ["solver", "none", "surrogate", "none"] * 2, strict=True)
    ]
    results = answer(client, "/v1/designs/batch", requests=requests)["results"]
    for request, result in zip(requests, results, strict=True):
        (single,) = designs(client, **request)["candidates"]
        assert result["candidates"][0]["design"] == pytest.approx(single["design"], abs=0.1)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"spectrum": TARGET[:100]}, "spectrum: There are 100 values. Give 101"),
        ({"spectrum": [*TARGET[:100], float("nan")]}, "spectrum[100]: This is NaN"),
        ({"spectrum": [*TARGET[:100], None]}, "spectrum[100]: This is not a number"),
        ({"spectrum": [100 * value for value in TARGET]}, "divide them by 100"),
        ({"spectrum": [-3.0] * 101}, "in dB"),
        ({"top_k": 0}, "top_k"),
        ({"refine": "more"}, "refine: There is no such choice. Use 'none'"),
        ({"topk": 2}, "topk: There is no such field"),
        ({"model": "spheres-si"}, "/v1/far-fields"),
    ],
)
def test_bad_input_names_the_field_and_the_remedy(client, fields, expected):
    assert expected in refusal(client, "/v1/designs", **{"spectrum": TARGET} | fields)


def test_an_unknown_model_is_not_found(client):
    assert "/v1/models" in refusal(client, "/v1/designs", 404, spectrum=TARGET, model="../nope")


@pytest.mark.parametrize("bad", [[0.5], [50.0] * 101])
def test_one_bad_item_refuses_the_batch_by_its_index(client, bad):
    requests = [{"spectrum": TARGET}, {"spectrum": bad}]
    assert refusal(client, "/v1/designs/batch", requests=requests).startswith(
        "requests[1].spectrum"
    )
