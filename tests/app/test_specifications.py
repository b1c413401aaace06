import codecs
import csv
from itertools import product

import numpy as np
import pytest

from lightloom.problems.builtin import ABSORBER
from tests.design.targets import cut_bands, measure
from tests.design.targets import solve as solve_all
from tests.helpers import answer, reference_cases, refusal

CASE = reference_cases("absorbers")[4]
AXIS, TARGET = np.array(ABSORBER.axis), np.array(CASE["absorbance"])
TRUTH = np.array(list(CASE["design"].values()))
BANDS = [band.model_dump() for band in cut_bands(TRUTH, np.random.default_rng(0))]
WIDTHS = np.array([each.high - each.low for each in ABSORBER.parameters])


def candidates(client, **request):
    request = {
        name: np.asarray(value).tolist() if isinstance(value, np.ndarray) else value
        for name, value in request.items()
    }
    return answer(client, "/v1/designs", **request)["candidates"]


def values(candidate):
    return np.array(list(candidate["design"].values()))


def solve(design, axis_nm):
    return solve_all([design], axis_nm)[0]


def test_bands_are_met_by_different_designs_in_order_of_their_true_margins(client):
    found = candidates(client, bands=BANDS)
    worst = [min(band["margin"] for band in each["bands"]) for each in found]
    assert worst == sorted(worst, reverse=True)
    assert worst[0] > 0.025  # The design that the bands were cut from has 0.03.
    points = np.array([values(each) for each in found]) / WIDTHS
    assert (np.abs(points[:, None] - points).max(-1) <= 0.1).sum() == len(found) > 2
    for each in found:
        assert (each["mse"], each["pi"], each["met"]) == (
            None,
            None,
            min(b["margin"] for b in each["bands"]) >= 0,
        )
        for band in each["bands"]:
            spectrum = solve(values(each), np.arange(band["start"], band["end"] + 0.5))
            room = spectrum - band["min"] if band["max"] is None else band["max"] - spectrum
            assert band["margin"] == pytest.approx(room.min(), abs=2e-3)


def test_a_band_is_checked_at_its_edges_and_between_samples(client):
    fixed = {name: [value, value] for name, value in CASE["design"].items()}
    fine_nm = np.arange(400, 700.5)
    fine = solve(TRUTH, fine_nm)
    bulges = fine[:-1].reshape(-1, 3)[:, 1:].max(1) - np.maximum(fine[:-1:3], fine[3::3])
    dips = np.minimum(fine[:-1:3], fine[3::3]) - fine[:-1].reshape(-1, 3)[:, 1:].min(1)
    step = np.maximum(bulges, dips).argmax()
    ends, low = fine[[3 * step, 3 * step + 3]], fine_nm[3 * step]
    limits = {"min": ends.min() - 1e-6, "max": ends.max() + 1e-6}  # Both samples obey them.
    bands = [
        {"start": low, "end": low + 3, **limits},
        {"start": 500.4, "end": 500.4, "max": 1},
    ]
    (only,) = candidates(client, bands=bands, bounds=fixed)
    assert [band["met"] for band in only["bands"]] == [False, True]
    assert only["bands"][1]["margin"] == pytest.approx(1 - solve(TRUTH, [500.4])[0], abs=2e-3)


@pytest.mark.parametrize(
    ("unit", "convert"),
    [("nm", lambda nm: nm), ("um", lambda nm: nm / 1000), ("THz", lambda nm: 299792.458 / nm)],
)
def test_a_partial_uneven_descending_axis_in_any_unit(client, unit, convert):
    axis_nm = np.sort(np.random.default_rng(1).uniform(450, 640, 40))[::-1]
    target = solve(TRUTH, axis_nm)
    best = candidates(client, spectrum=target, axis=convert(axis_nm), axis_unit=unit, top_k=1)[0]
    assert best["mse"] == pytest.approx(
        np.square(solve(values(best), axis_nm) - target).mean(), abs=1e-7
    )
    assert best["mse"] < 1e-6


def test_a_dense_axis_that_reaches_past_the_model_is_trimmed(client):
    axis_nm = np.linspace(350, 750, 1601)
    result = answer(
        client,
        "/v1/designs",
        spectrum=np.interp(axis_nm, AXIS, TARGET).tolist(),
        axis=axis_nm.tolist(),
    )
    assert "400 points are outside" in result["warnings"][0]
    np.testing.assert_allclose(values(result["candidates"][0]), TRUTH, atol=1)


def test_a_point_without_weight_does_not_count(client):
    spoilt, weights = TARGET.copy(), np.ones(101)
    spoilt[40:60], weights[40:60] = 1, 0
    best = candidates(client, spectrum=spoilt, weights=weights)[0]
    assert best["met"]
    assert best["mse"] < 1e-6


def test_bands_hold_even_where_the_curve_pulls_the_other_way(client):
    band = {"start": 598, "end": 610, "max": 0.97 * TARGET[66:71].max()}
    best = candidates(client, spectrum=TARGET, bands=[band])[0]
    assert 0 <= best["bands"][0]["margin"] < 0.03
    assert best["mse"] < 0.005


@pytest.mark.parametrize("refine", ["none", "surrogate", "solver"])
@pytest.mark.parametrize(
    "process",
    [
        {"bounds": {"h2": [60, 60], "p": [320, 380]}, "grid": 5},
        {"bounds": {"p": [305, 380], "w": [180, 190]}},  # One edge is all that is left.
        {"bounds": {"p": [369, 370.1], "w": [113, 114.5], "h1": [262, 263.5]}},
        {"bounds": {"w": [150, 190]}, "grid": {"w": 0.3, "h1": 7}},
        {"bounds": {"w": [172, 190], "p": [305, 378]}, "grid": {"p": 4}},
    ],
)
def test_every_design_obeys_the_process(client, refine, process):
    found = candidates(client, spectrum=TARGET, refine=refine, **process)
    assert found or refine == "none"
    grid = process.get("grid", {})
    for each in found:
        design = each["design"]
        assert design["p"] - design["w"] >= 200
        assert all(low <= design[name] <= high for name, (low, high) in process["bounds"].items())
        for name, step in (grid if isinstance(grid, dict) else dict.fromkeys(design, grid)).items():
            assert design[name] / step == pytest.approx(round(design[name] / step), abs=1e-9)
        again = answer(client, "/v1/spectra", design=design, engine=each["checked_by"])
        np.testing.assert_allclose(each["spectrum"], again["spectrum"], atol=2e-5)


def test_the_grid_search_beats_every_way_of_rounding(client):
    best = candidates(client, spectrum=TARGET, grid=10)[0]
    corners = 10.0 * np.array(
        list(product(*zip(np.floor(TRUTH / 10), np.ceil(TRUTH / 10), strict=True)))
    )
    errors = np.square(solve_all(corners) - TARGET).mean(1)
    assert best["mse"] <= errors.min() * 1.0001


def test_a_fit_covers_the_truth_only_when_it_doubts_the_constants(client):
    spectrum, misses = measure(TRUTH, np.random.default_rng(3)), {}
    for name, doubts in {"all": {}, "noise": {"index": 0, "loss": 0, "scale": 0}}.items():
        best = candidates(client, spectrum=spectrum, measurement=doubts, top_k=1)[0]
        misses[name] = np.abs(
            (values(best) - TRUTH) / list(best["fit"]["uncertainty"].values())
        ).max()
        if name == "all":
            assert best["fit"]["noise"] == pytest.approx(0.01, rel=0.3)
            assert best["fit"]["reduced_chi2"] == pytest.approx(1, abs=0.5)
    assert misses["all"] < 3 < misses["noise"]


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ({"spectrum": [0.95] * 101}, "No geometry fits"),
        (
            {"spectrum": [0, 1] * 5, "axis": AXIS[::11].tolist(), "measurement": {}},
            "No geometry fits",
        ),
        ({"spectrum": TARGET[90:].tolist(), "axis": AXIS[90:].tolist()}, "equally well"),
    ],
)
def test_a_fit_warns_when_none_or_several_explain_the_data(client, curve, expected):
    result = answer(client, "/v1/designs", top_k=2, **{"measurement": {"noise": 0.01}} | curve)
    assert any(expected in warning for warning in result["warnings"])


def test_a_band_may_end_at_the_rounded_end_of_the_axis(client):
    bands = [{"start": 3, "end": 3.099605, "max": 0.9}]
    assert candidates(client, bands=bands, axis_unit="eV", refine="surrogate")[0]["met"]


def test_candidates_download_as_csv_with_units(client):
    request = {"bands": BANDS, "refine": "surrogate", "top_k": 2}
    rows = list(
        csv.DictReader(client.post("/v1/designs?format=csv", json=request).text.splitlines())
    )
    for row, candidate in zip(rows, candidates(client, **request), strict=True):
        assert float(row["w (nm)"]) == candidate["design"]["w"]
        assert float(row["absorbance at 700 nm"]) == candidate["spectrum"][-1]


def band(start, end, **limits):
    return {"start": start, "end": end, **limits}


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({}, "no target"),
        (
            {"bands": [band(500, 560, min=0.9), band(550, 600, max=0.2)]},
            "bands[0] needs at least 0.9 and bands[1]",
        ),
        ({"bands": [band(500, 560, min=0.9, max=0.2)]}, "bands[0]: `min` (0.9) is above"),
        ({"bands": [band(500, 560, min=90)]}, "percent"),
        ({"bands": [band(500, 560)]}, "a `min`, a `max` or both"),
        ({"bands": [band(0.5, 0.56, min=0.9)]}, "bands[0]: It runs from 0.5 to 0.56"),
        ({"bands": BANDS, "refine": "none"}, "needs a whole spectrum"),
        (
            {"bands": BANDS, "bounds": {"p": [305, 330], "w": [150, 190]}},
            "p − w ≥ 200 cannot hold with p from 305 to 330",
        ),
        ({"bands": BANDS, "bounds": {"p": [380, 320]}}, "bounds.p: 380 is above 320"),
        ({"bands": BANDS, "bounds": {"p": [500, 600]}}, "bounds.p: The problem allows"),
        ({"bands": BANDS, "bounds": {"q": [1, 2]}}, "bounds: 'q' is not a parameter"),
        ({"bands": BANDS, "bounds": {"h2": [61, 64]}, "grid": 5}, "grid.h2: No multiple of 5"),
        ({"bands": BANDS, "grid": {"h1": 1e12}}, "grid.h1: No multiple"),
        ({"bands": [band(400, 700, min=0, max=1)] * 9}, "overlap many times"),
        ({"spectrum": [0.5], "axis_unit": "eV"}, "in order from 3.099605 to 1.771203 eV"),
        ({"bands": BANDS, "grid": 0}, "grid: Give a number of at least"),
        ({"bands": BANDS, "rank_by": "yield"}, "fabrication `errors`"),
        ({"spectrum": [0.5, 0.6], "axis": [500]}, "`axis` has 1 values"),
        ({"spectrum": [0.5], "axis": [0.5]}, "Check `axis_unit`"),
        (
            {"spectrum": TARGET.tolist(), "measurement": {}, "polarization": "TE"},
            "E across the ridges",
        ),
    ],
)
def test_contradictions_are_named(client, request_, expected):
    assert expected in refusal(client, "/v1/designs", **request_)


def test_a_curve_keeps_its_components_beside_bands(client):
    design = {"p": 340, "w": 80, "h1": 255, "h2": 110, "h3": 95}
    spectrum = answer(client, "/v1/spectra", design=design)["spectrum"]
    bands = [band(474, 490, min=0.65), band(590, 700, max=0.25)]
    first, second, *_ = answer(client, "/v1/designs", spectrum=spectrum, bands=bands)["candidates"]
    assert first["mse"] < second["mse"]
    assert min(first["pi"], second["pi"]) > 0.1


def test_a_parameter_keeps_its_column_whatever_its_name(client):
    layers = [{"shape": "film", "material": {"n": "pi"}, "thickness_nm": "100 * met * mse"}]
    problem = {
        "parameters": [{"name": name, "low": 1, "high": 2} for name in ("pi", "met", "mse")],
        "axis": [500],
        "simulator": {"layers": layers, "substrate": {"n": 1.5}},
    }
    proposal = answer(client, "/v1/designs", problem=problem, spectrum=[0], top_k=1)
    table = client.post("/v1/designs/csv", json={"problem": problem, "proposal": proposal}).content
    assert table.startswith(codecs.BOM_UTF8)
    (row,) = csv.DictReader(table.decode("utf-8-sig").splitlines())
    assert {name: float(row[name]) for name in ("pi", "met", "mse")} == proposal["candidates"][0][
        "design"
    ]
    assert (row["result met"], row["checked_by"]) == ("True", "solver")


def test_a_wrong_structure_cannot_hide_in_the_shifts(client):
    layers = [{"shape": "ridge", "material": {"n": 2}, "thickness_nm": "h", "width_nm": "w"}]
    upright = {
        "parameters": [
            {"name": "w", "low": 250, "high": 350},
            {"name": "h", "low": 180, "high": 260},
        ],
        "axis": {"start": 455, "stop": 895, "points": 45},
        "quantity": "reflectance",
        "simulator": {
            "period_nm": 600,
            "layers": layers,
            "substrate": {"n": 1.45},
            "polarization": "TE",
        },
    }
    truth, fits = {"w": 300, "h": 220}, {}
    for angle in (90, 80):
        made = upright | {
            "simulator": upright["simulator"] | {"layers": [layers[0] | {"wall_angle_deg": angle}]}
        }
        spectrum = answer(client, "/v1/spectra", problem=made, design=truth)["spectrum"]
        request = {
            "spectrum": spectrum,
            "measurement": {"noise": 0.009},
            "start": truth,
            "top_k": 1,
        }
        fits[angle] = answer(client, "/v1/designs", problem=upright, **request)
    right, wrong = (fits[angle]["candidates"][0] for angle in (90, 80))
    assert (right["met"], wrong["met"], wrong["fit"]["is_consistent"]) == (True, False, False)
    assert "wall angle" in fits[80]["warnings"][0]
    assert wrong["fit"]["reduced_chi2"] < 1.5  # The residual alone would not have shown it.
    for name, (low, high) in wrong["fit"]["interval"].items():
        assert low < truth[name] < high
