"""Design, yield and fit with no model."""

from statistics import NormalDist

import numpy as np
import pytest

from lightloom.app.examples import DESIGN
from lightloom.compute.plans import carry_out
from lightloom.design.contract.designs import DesignRequest
from lightloom.design.designs import plan_design
from tests.helpers import answer, refusal, run_job


def film(material, thickness="t"):
    return {"shape": "film", "material": material, "thickness_nm": thickness}


def between(**ranges):
    return [{"name": name, "low": low, "high": high} for name, (low, high) in ranges.items()]


def band(start, end, **limits):
    return {"start": start, "end": end, **limits}


COATING = {
    "parameters": between(n=(1.1, 2), t=(20, 200)),
    "axis": {"start": 500, "stop": 700, "points": 21},
    "quantity": "reflectance",
    "simulator": {"layers": [film({"n": "n"})], "substrate": {"n": 2.25}},
}
# A weak grating on a waveguide, whose guided mode reflects in a line 0.2 nm wide.
GUIDE = {
    "parameters": between(p=(690, 710), t=(170, 190), w=(200, 360)),
    "axis": {"start": 800, "stop": 900, "points": 101},
    "quantity": "reflectance",
    "simulator": {
        "period_nm": "p",
        "width_nm": "w",
        "layers": [film({"n": 1.5038}, 15) | {"shape": "ridge"}, film({"n": 1.5038})],
        "substrate": {"n": 1.0902},
        "polarization": "TE",
    },
}


def designs(client, problem, **request):
    return answer(client, "/v1/designs", problem=problem, **request)


def test_the_quarter_wave_coating_is_found(client):
    found = designs(client, COATING, spectrum=[0], axis=[600], tolerance=1e-4)
    best = found["candidates"][0]
    assert best["design"] == pytest.approx({"n": 1.5, "t": 100}, rel=0.01)
    assert (best["met"], best["checked_by"], best["pi"], best["mu"]) == (True, "solver", None, None)
    assert (found["stopped"], found["tolerance"]) == ("met", 1e-4)
    assert found["solves"] > 0
    assert found["units"] == {"n": "", "t": "nm"}


def test_a_grating_is_recovered_from_its_spectrum(client):
    spectrum = answer(client, "/v1/spectra", design=DESIGN)["spectrum"]
    bounds = {"p": [340, 380], "h1": [220, 220], "h3": [120, 120]}
    best, *others = designs(client, "absorber", spectrum=spectrum, bounds=bounds, top_k=2)[
        "candidates"
    ]
    assert best["design"] == pytest.approx(DESIGN, abs=0.1)
    assert all(each["mse"] > best["mse"] for each in others)


def test_a_model_s_miss_is_made_good_by_the_solver(client):
    on_axis = {"p": 412, "w": 113.3, "h1": 185.1, "h2": 62.2, "h3": 130.9}
    spectrum = answer(client, "/v1/spectra", design=on_axis)["spectrum"]
    best = answer(client, "/v1/designs", spectrum=spectrum, top_k=1, seconds=120)["candidates"][0]
    assert best["met"]
    assert best["mse"] < 1e-5


def test_a_miss_says_whether_it_converged_or_ran_out_of_time(client):
    request = {"bands": [band(500, 700, min=0.9)], "top_k": 2}
    converged = designs(client, COATING, **request, seconds=170)
    assert (converged["stopped"], converged["candidates"][0]["met"]) == ("converged", False)
    assert "one may exist" in converged["warnings"][0]
    hurried = designs(client, COATING, **request, seconds=1e-6)
    assert (hurried["stopped"], len(hurried["candidates"])) == ("time", 1)
    assert "Time ran out" in hurried["warnings"][0]


def test_a_start_is_tried_first_and_the_grid_holds(client):
    request = {"bands": [band(590, 610, max=0.002)], "grid": {"t": 7}, "top_k": 1}
    wide = COATING | {"parameters": between(n=(1.1, 2), t=(20, 400))}
    for start, thickness in (({"n": 1.4, "t": 90}, 98), ([{"n": 1.5, "t": 290}], 301)):
        (best,) = designs(client, wide, **request, start=start)["candidates"]
        assert (best["design"]["t"], best["met"]) == (thickness, True)


def test_a_phase_band_is_an_arc_through_180_degrees(client):
    observe = {"R": {"quantity": "reflectance"}, "phase": {"quantity": "reflection_phase"}}
    problem = COATING | {"simulator": COATING["simulator"] | {"observe": observe}}
    bands = [
        band(600, 600, min=175, max=-175, response="phase"),
        band(600, 600, max=0.05, response="R"),
    ]
    found = designs(client, problem, bands=bands, top_k=1)
    best = found["candidates"][0]
    assert best["met"]
    assert abs(best["spectrum"]["phase"][10]) >= 175
    assert best["bands"][0]["margin"] == pytest.approx(
        abs(best["spectrum"]["phase"][10]) - 175, abs=0.01
    )
    assert found["quantities"] == {"R": "reflectance", "phase": "reflection_phase"}
    curve = designs(
        client, problem, spectrum={"phase": [-179.0, 181]}, axis=[600, 600.001], top_k=1
    )
    assert curve["candidates"][0]["mse"] < 1e-3
    assert curve["tolerance"] == pytest.approx(3.6)


def test_a_narrow_line_cannot_hide_in_a_band(client):
    request = {"bands": [band(820, 880, max=0.4)], "bounds": {"w": [200, 210]}, "top_k": 2}
    for each in designs(client, GUIDE, **request, seconds=2)["candidates"]:
        assert not each["met"]
        assert each["bands"][0]["margin"] == pytest.approx(-0.6, abs=0.01)


def test_a_narrow_line_cannot_hide_from_a_yield(client):
    request = {"problem": GUIDE, "design": {"p": 705, "w": 350, "t": 180}, "draws": 200}
    bands, errors = [band(850, 865, max=0.5)], {"t": {"absolute": 1}}
    result = answer(client, "/v1/yield", **request, bands=bands, errors=errors)
    assert result["share"] == result["interval"][0] == 0


def test_a_resonance_is_placed_with_its_width(client):
    (best,) = designs(
        client, GUIDE, resonances=[{"centre": 850, "width": [0.1, 0.13]}], top_k=1, seconds=120
    )["candidates"]
    assert best["met"]
    axis = {"start": 849.5, "stop": 850.5, "points": 801}
    line = answer(client, "/v1/spectra", problem=GUIDE, design=best["design"], axis=axis)
    above_half = np.array(line["axis"])[np.array(line["spectrum"]) > 0.5]
    assert above_half.mean() == pytest.approx(850, abs=0.03)
    assert np.ptp(above_half) == pytest.approx(best["resonances"][0]["width"], rel=0.2)


@pytest.mark.parametrize("problem", ["film", "absorber"])
def test_yield_with_no_model_is_the_normal_integral(client, problem):
    source, design, name = (
        (COATING, {"n": 1.5, "t": 60}, "t") if problem == "film" else (problem, DESIGN, "h3")
    )
    low, level = (
        answer(client, "/v1/spectra", problem=source, design=design | {name: design[name] + x})[
            "spectrum"
        ][-1]
        for x in (0, 1)
    )
    bands = [band(700, 700, **{"max" if low < level else "min": level})]
    result = answer(
        client,
        "/v1/yield",
        problem=source,
        design=design,
        bands=bands,
        errors={name: {"absolute": 2}},
    )
    assert result["share"] == pytest.approx(NormalDist().cdf(0.5), abs=0.015)
    assert np.ptp(result["interval"]) < 0.04
    assert result["most_important"] == name


def test_designs_that_cannot_exist_are_never_proposed(client):
    problem = COATING | {
        "parameters": between(a=(0, 100), b=(0, 100)),
        "simulator": {"layers": [film({"n": 1.5}, "a * b / 50 - 60")], "substrate": {"n": 2.25}},
    }
    found = designs(client, problem, bands=[band(500, 700, min=0.14)])["candidates"]
    assert found[0]["met"]
    assert all(each["design"]["a"] * each["design"]["b"] >= 3000 for each in found)


def test_a_structure_with_no_parameters_is_judged_as_it_is(client):
    glass = {"axis": [500, 600], "quantity": "reflectance", "simulator": {"substrate": {"n": 1.5}}}
    bands = [band(500, 600, max=0.05), band(500, 600, max=0.03)]
    (only,) = designs(client, glass, bands=bands)["candidates"]
    direct = answer(client, "/v1/spectra", problem=glass, bands=bands)
    assert direct["spectrum"] == pytest.approx([0.04, 0.04])
    for verdicts in (only["bands"], direct["bands"]):
        assert [each["met"] for each in verdicts] == [True, False]
        assert [each["margin"] for each in verdicts] == pytest.approx([0.01, -0.01])


def test_a_job_shows_its_best_design_so_far_and_runs_a_yield(client):
    bands = [band(550, 650, max=0.01)]
    job = run_job(client, kind="solve", name="designs", body={"problem": COATING, "bands": bands})
    best = job["result"]["candidates"][0]
    shown, request = [], DesignRequest(problem=COATING, bands=bands)
    carry_out([plan_design(client.app.state.services.catalog(), request, show=shown.append)])
    assert shown[-1].candidates[0].design == pytest.approx(best["design"])
    body = {
        "problem": COATING,
        "design": best["design"],
        "bands": bands,
        "errors": {"t": {"absolute": 1}},
    }
    assert run_job(client, kind="solve", name="yield", body=body)["result"]["share"] > 0.99


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"refine": "none"}, "refine: `none` needs a `model`"),
        ({"start": {"n": 1.5}}, "start: 't' is missing"),
        ({"start": [{"n": 1.5, "t": 1, "x": 1}]}, "start[0]: 'x' is not a parameter"),
        ({"resonances": [{"centre": 85}]}, "resonances[0]: It is at 85"),
        ({"resonances": [{"centre": 600, "width": [2, 1]}]}, "[least, most]"),
        ({"seconds": 1000}, "job"),
        (
            {"problem": COATING | {"constraints": [{"weights": {"t": 1}, "minimum": 500}]}},
            "problem: No design that can exist was found with t ≥ 500",
        ),
        ({"model": "absorber"}, "not both"),
        ({"axis_unit": "deg"}, "cannot be given in nm"),
        ({"problem": COATING | {"parameters": []}}, "problem.simulator.layers[0].material.n: 'n'"),
    ],
)
def test_bad_input_names_the_field(client, request_, expected):
    request = {"problem": COATING, "bands": [band(550, 650, max=0.01)]} | request_
    assert expected in refusal(client, "/v1/designs", **request)


def test_a_resonance_that_is_not_there_is_never_met(client):
    thin = COATING | {
        "axis": [0.596, 0.604],
        "axis_unit": "um",
        "parameters": between(n=(1.4, 1.5), t=(10, 20)),
    }
    found = designs(client, thin, resonances=[{"centre": 0.6}], top_k=1, seconds=0.1)
    assert [(each["met"], each["resonances"]) for each in found["candidates"]] == [(False, [None])]


def test_a_phase_cannot_turn_through_a_gap_between_two_points(client):
    simulator = {"layers": [film({"n": 1.5}, 5000)], "substrate": {"n": 1.5}}
    problem = {"axis": [500, 600], "quantity": "transmission_phase", "simulator": simulator}
    bands = [band(500, 600, min=-179.9, max=179.9)]
    (verdict,) = answer(client, "/v1/spectra", problem=problem, bands=bands)["bands"]
    assert (verdict["met"], verdict["margin"]) == (False, pytest.approx(-0.1))


def test_a_yield_sees_a_line_that_only_the_errors_bring_into_the_axis(client):
    """The cavity's line is at 550 nm, and moves up as the spacer thickens."""
    mirror = [film({"n": 2.3}, 550 / 4 / 2.3), film({"n": 1.45}, 550 / 4 / 1.45)]
    layers = [
        {"repeat": 8, "layers": mirror},
        film({"n": 2.3}, "550 / 2 / 2.3 + t"),
        {"repeat": 8, "layers": mirror[::-1]},
    ]
    problem = {
        "parameters": between(t=(-9, 9)),
        "axis": [551, 565, 580],
        "quantity": "transmittance",
        "simulator": {"layers": layers, "substrate": {"n": 1.45}},
    }
    bands, errors = [band(551, 580, max=0.3)], {"t": {"absolute": 1.5}}
    request = {"problem": problem, "design": {"t": 0}, "bands": bands, "errors": errors}
    share = answer(client, "/v1/yield", **request, draws=100)["share"]
    wide = {"start": 545, "stop": 556, "points": 3}
    (line,) = answer(
        client, "/v1/spectra", problem=problem, design={"t": 1}, axis=wide, resonances=True
    )["resonances"]
    thickest_nm = (1 - line["width"]) / (line["centre"] - 550)
    draws = 1.5 * np.random.default_rng(0).standard_normal(100)
    assert share == pytest.approx((draws < thickest_nm).mean(), abs=0.02)


def test_a_batch_of_many_problems_gives_each_its_own_spectrum(client):
    indices = np.linspace(1.1, 4, 150)
    bare = {"axis": [500], "quantity": "reflectance"}
    requests = [
        {"problem": bare | {"simulator": {"substrate": {"n": n}}}, "axis": [550]} for n in indices
    ]
    results = answer(client, "/v1/spectra/batch", requests=requests)["results"]
    np.testing.assert_allclose(
        [each["spectrum"][0] for each in results], ((indices - 1) / (indices + 1)) ** 2
    )


def test_fields_are_at_a_place_in_the_unit_of_the_request(client):
    request = {"problem": COATING, "design": {"n": 1.5, "t": 100}}
    in_nm = answer(client, "/v1/spectra", **request, fields={"at": 550})["fields"]
    in_um = answer(client, "/v1/spectra", **request, fields={"at": 0.55}, axis_unit="um")["fields"]
    np.testing.assert_allclose(in_um["electric"], in_nm["electric"])


def test_a_closer_look_keeps_a_film_s_fringes(client):
    simulator = {"layers": [film({"n": 1.5}, 80_000)], "substrate": {"n": 1}}
    problem = {"axis": [500, 700], "quantity": "reflectance", "simulator": simulator}
    closer = answer(client, "/v1/spectra", problem=problem, axis=[500, 240_000 / 479.5])["spectrum"]
    assert closer == pytest.approx([0, (1.25 / 3.25) ** 2], abs=1e-6)
