import numpy as np
import pytest

from lightloom.app.examples import DESIGN, GOLD_GRATING
from tests.helpers import SMALL, answer, make, new_dataset, refusal

FILM = {
    "parameters": [{"name": "t", "low": 10, "high": 150}],
    "axis": [500],
    "quantity": "reflectance",
    "simulator": {"period_nm": 300, "width_nm": 100, "substrate": {"n": 1.5}, "polarization": "TE"},
}


def changed(definition, **changes):
    return definition | {"simulator": definition["simulator"] | changes}


def film_of(material):
    return changed(FILM, layers=[{"shape": "film", "material": material, "thickness_nm": "t"}])


def define(client, definition):
    return answer(client, "/v1/problems", **definition)


def spectrum(client, definition, design):
    return answer(client, "/v1/spectra", problem=define(client, definition)["id"], design=design)


def test_the_absorber_can_be_copied_and_changed(client):
    copy = client.get("/v1/problems/absorber").json() | {
        "axis": {"start": 400, "stop": 700, "points": 5}
    }
    by_light = {
        light: spectrum(client, changed(copy, polarization=light), DESIGN)["spectrum"]
        for light in ("TM", "te", "Unpolarised")
    }
    own = answer(client, "/v1/spectra", design=DESIGN)["spectrum"][::25]
    np.testing.assert_allclose(by_light["TM"], own, atol=3e-3)
    np.testing.assert_allclose(by_light["Unpolarised"], np.add(by_light["TM"], by_light["te"]) / 2)
    assert np.abs(np.subtract(by_light["te"], own)).max() > 0.1


def test_a_listed_problem_can_be_sent_back(client):
    listed = client.get("/v1/problems").json()["items"]
    for each in (listed[0], next(each for each in listed if each["family"] == "array")):
        assert define(client, each)["simulator"] == each["simulator"]


def test_an_uploaded_table_gives_the_closed_form_of_a_film(client):
    text = "wavelength (um);n;k\n0,6;1,2;7\n0,4;0,8;5\n"
    table = client.post("/v1/materials", files={"file": ("mine.csv", text)}).json()
    assert spectrum(client, film_of(table), {"t": 20})["spectrum"] == pytest.approx(
        [0.85185], abs=1e-5
    )
    assert "mine.csv has data for 0.4–0.6 µm" in refusal(
        client, "/v1/problems", **film_of(table) | {"axis": [700]}
    )


def test_a_problem_is_named_by_its_content_and_can_be_deleted(client):
    first, again = (define(client, film_of({"n": 2.1}))["id"] for _ in range(2))
    assert first == again
    assert first in [each["id"] for each in client.get("/v1/problems?limit=500").json()["items"]]
    assert client.delete(f"/v1/problems/{first}").status_code == 204
    assert client.get(f"/v1/problems/{first}").status_code == 404


def test_materials_are_found_by_common_names_and_credited(client):
    found = client.get("/v1/materials", params={"search": "Gold johnson"}).json()["items"][0]
    assert found["material"] == "main/Au/Johnson"
    assert "Phys. Rev. B 6, 4370" in found["credit"]
    infrared = client.get("/v1/materials", params={"search": "Si", "wavelength_um": 11}).json()
    assert infrared["items"][0]["material"].startswith("main/Si/")
    assert all(each["range_um"][1] >= 11 for each in infrared["items"])


def test_a_ridge_is_kept_within_its_period(client):
    parameters = [{"name": "p", "low": 200, "high": 400}, {"name": "w", "low": 100, "high": 300}]
    layers = [{"shape": "ridge", "material": {"n": 2}, "thickness_nm": 50}]
    definition = changed(FILM, period_nm="p", width_nm="w", layers=layers) | {
        "parameters": parameters
    }
    assert define(client, definition)["constraints"] == [
        {"weights": {"p": 1, "w": -1}, "minimum": 0}
    ]


def test_wavelengths_that_do_not_converge_are_named_and_never_met(client):
    layers = [
        {"shape": "ridge", "material": "main/Ag/Johnson", "thickness_nm": "t"},
        {"shape": "film", "material": "main/TiO2/Sarkar", "thickness_nm": 60},
    ]
    silver = changed(FILM, layers=layers, width_nm=150, polarization="TM") | {
        "axis": [460, 800, 850]
    }
    problem = define(client, silver | {"parameters": [{"name": "t", "low": 30, "high": 50}]})
    assert problem["convergence"]["unconverged"] == [460]
    assert "at 460 nm" in problem["warnings"][0]
    dataset = new_dataset(client, problem["id"], samples=12)
    model = make(
        client, "model", kind="train", dataset=dataset, network=SMALL, recipe={"epochs": 2}
    )
    bands = [{"start": 460, "end": 460, "min": 0}, {"start": 800, "end": 850, "min": 0}]
    found = answer(client, "/v1/designs", model=model, bands=bands, top_k=1)
    (best,) = found["candidates"]
    assert [band["met"] for band in best["bands"]] == [False, True]
    assert (best["checked_by"], best["met"]) == ("solver", False)
    assert "at 460 nm" in found["warnings"][-1]
    rough = answer(client, "/v1/designs", model=model, bands=bands, top_k=1, refine="surrogate")
    assert any("at 460 nm" in warning for warning in rough["warnings"])
    body = {"model": model, "design": best["design"], "errors": {"t": {"absolute": 1}}}
    assert "no yield" in refusal(client, "/v1/yield", **body, bands=bands)
    curve = {"spectrum": best["spectrum"], "model": model, "top_k": 1}
    for weights, is_met in (([1, 1, 1], False), ([0, 1, 1], True)):
        assert (
            answer(client, "/v1/designs", **curve, weights=weights)["candidates"][0]["met"]
            is is_met
        )


def test_an_array_can_be_copied_and_changed(client):
    copy = changed(client.get("/v1/problems/spheres-si").json(), angle_deg=30)
    ours, theirs = (
        answer(client, "/v1/far-fields", problem=name, geometry=[[0.5, 1]])["amplitude_um"]
        for name in (define(client, copy)["id"], "spheres-si-30deg")
    )
    assert ours == theirs
    assert define(client, changed(copy, wavelength_um=5.5))["simulator"]["multipole_order"] == 2
    assert "overlaps" in refusal(client, "/v1/problems", **changed(copy, pitch_um=2))


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        (changed(GOLD_GRATING, period_nm="period"), "'period' is not a parameter"),
        (changed(GOLD_GRATING, period_nm=400), "parameters[0]: No length, angle or index uses it"),
        (changed(GOLD_GRATING, substrate="gold"), "GET /v1/materials"),
        (changed(GOLD_GRATING, substrate={"n": 1, "k": -2}), "simulator.substrate.k"),
        (GOLD_GRATING | {"axis": {"start": 5000, "stop": 6000}}, "has data for"),
        (GOLD_GRATING | {"axis": {"start": 600}}, "stop"),
        (GOLD_GRATING | {"constraints": [{"weights": {"w": 1}, "maximum": 10}]}, "leave no room"),
        (GOLD_GRATING | {"constraints": [{"weights": {"w": 0}, "minimum": 1}]}, "not 0"),
        (
            film_of({"n": 2}) | {"parameters": [{"name": "t", "low": -9, "high": -5}]},
            "thickness of",
        ),
        (
            film_of({"n": 2}) | {"parameters": [{"name": "t", "unit": "um", "low": 1, "high": 2}]},
            "in nm",
        ),
    ],
)
def test_a_bad_definition_is_refused_with_its_cause(client, definition, expected):
    assert expected in refusal(client, "/v1/problems", **definition)


@pytest.fixture(scope="module")
def ridges(client):
    """A ridge that may fill its period, of two tables with no name, on an axis in no order."""
    ridge, below = ({"wavelength_nm": [400, 900], "n": [n, n], "k": [0, 0]} for n in (2.2, 1.5))
    layers = [{"shape": "ridge", "material": ridge, "thickness_nm": "t"}]
    definition = changed(FILM, width_nm="w", layers=layers, substrate=below) | {
        "parameters": [*FILM["parameters"], {"name": "w", "low": 100, "high": 300}],
        "axis": [650, 500, 800, 550, 750, 600, 700],
    }
    dataset = new_dataset(client, define(client, definition)["id"], seed=1)
    return make(client, "model", kind="train", dataset=dataset, network=SMALL, recipe={"epochs": 9})


def test_a_measured_ridge_may_fill_its_period_and_each_material_has_its_shift(client, ridges):
    body = {"model": ridges, "bounds": {"w": [299.99, 300], "t": [70, 90]}}
    film = answer(client, "/v1/spectra", model=ridges, design={"w": 300, "t": 80})["spectrum"]
    best = answer(client, "/v1/designs", **body, spectrum=film, measurement={})["candidates"][0]
    assert best["design"]["t"] == pytest.approx(80, abs=0.5)
    assert list(best["fit"]["shifts"]) == ["scale", "index of table", "index of table (2)"]


def test_one_point_is_not_a_whole_spectrum_of_an_axis_in_no_order(client, ridges):
    body = {"model": ridges, "spectrum": [0.1], "axis": [650], "refine": "none"}
    assert "needs a whole spectrum" in refusal(client, "/v1/designs", **body)
