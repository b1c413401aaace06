import numpy as np
import pytest

from tests.helpers import answer, reference_cases, refusal

CASE = reference_cases("absorbers")[2]
DESIGN = CASE["design"]


@pytest.mark.parametrize(
    ("fields", "engine", "within"),
    [
        ({}, "solver", 3e-3),
        ({"problem": "absorber"}, "solver", 3e-3),
        ({"accuracy": 1e-4}, "solver", 1e-4),
        ({"engine": "surrogate"}, "surrogate", 0.03),
    ],
)
def test_spectrum_matches_the_reference(client, fields, engine, within):
    result = answer(client, "/v1/spectra", design=DESIGN, **fields)
    assert (result["engine"], result["warnings"]) == (engine, [])
    np.testing.assert_allclose(result["spectrum"], CASE["absorbance"], atol=within)


@pytest.mark.parametrize(("unit", "first"), [("um", 0.4), ("THz", 749.4811), ("eV", 3.099605)])
def test_the_axis_comes_in_the_unit_asked_for(client, unit, first):
    result = answer(client, "/v1/spectra", design=DESIGN, axis_unit=unit)
    assert (result["axis"][0], result["axis_unit"]) == (pytest.approx(first), unit)


@pytest.mark.parametrize(
    "change", [{"p": 1500}, {"w": 0}, {"w": 340}, {"h2": 0}, {"w": 160, "p": 320}]
)
def test_only_the_solver_goes_outside_the_bounds(client, change):
    default, fine = (
        answer(client, "/v1/spectra", design=DESIGN | change, accuracy=accuracy)["spectrum"]
        for accuracy in (3e-3, 1e-4)
    )
    np.testing.assert_allclose(default, fine, atol=3e-3)
    detail = refusal(client, "/v1/spectra", design=DESIGN | change, engine="surrogate")
    assert "does not extrapolate" in detail


def test_a_batch_keeps_its_order_across_engines(client):
    requests = [
        {"design": DESIGN | {"h1": h1}, "engine": engine}
        for h1, engine in [(160, "solver"), (200, "surrogate"), (400, "auto"), (280, "auto")]
    ]
    results = answer(client, "/v1/spectra/batch", requests=requests)["results"]
    for request, result in zip(requests, results, strict=True):
        single = answer(client, "/v1/spectra", **request)
        np.testing.assert_allclose(result["spectrum"], single["spectrum"], atol=1e-6)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"design": DESIGN | {"h1": -5}}, "design.h1: The solver cannot take a thickness of -5"),
        ({"design": DESIGN | {"w": 400}}, "design.w: The solver cannot take a ridge width"),
        ({"design": DESIGN | {"p": 1e300}}, "design.p"),
        ({"design": DESIGN | {"p": 3.6e-7, "w": 1e-7}}, "from 1 to"),
        ({"design": DESIGN | {"h3": float("inf")}}, "design.h3: This is NaN or infinite"),
        ({"design": DESIGN | {"h3": True}}, "design.h3: This is not a number"),
        ({"design": DESIGN | {"h4": 1}}, "'h4' is not a parameter"),
        ({"design": {"p": 360}}, "'w' is missing"),
        ({"accuracy": 0}, "accuracy"),
        ({"model": "absorber", "problem": "absorber"}, "not both"),
        ({"problem": "absorber", "engine": "surrogate"}, "needs a `model`"),
    ],
)
def test_bad_input_names_the_field_and_the_remedy(client, fields, expected):
    assert expected in refusal(client, "/v1/spectra", **{"design": DESIGN} | fields)
