"""Small made-up files in the forms in which data is shared, through the service."""

from pathlib import Path

import numpy as np
import pytest

from tests.helpers import download
from tests.importing.helpers import post

CASES = Path(__file__).with_name("cases")
R, T, A = ({"quantity": name} for name in ("reflectance", "transmittance", "absorbance"))


def files(*names):
    return {name: (CASES / name).read_bytes() for name in names}


def stored(client, name, **form):
    dataset = post(client, "datasets", files(name), **form)
    return client.get(f"/v1/problems/{dataset['problem']}").json(), download(client, dataset["id"])


@pytest.mark.parametrize(
    ("name", "form", "curves", "values"),
    [
        ("s_magnitudes.csv", R, 1, [0.25, 0.16, 0.09]),
        ("cst_floquet_modes.s4p", R, 2, [0.25, 0.25]),
        ("cst_floquet_modes.s4p", T, 2, [0.26, 0.26]),
        ("percent_cells.xlsx", {}, 1, [0.4, 0.5, 0.6]),
        ("ansys_v2_reference_comments.ts", T, 1, [0.36, 0.36]),
        ("ftir_no_header.dpt", T | {"axis_unit": "cm⁻¹"}, 1, [0.7, 0.42, 0.85, 0.91]),
        ("jcamp_ftir.jdx", {}, 1, [0.9, 0.88, 0.85, 0.6, 0.4, 0.62, 0.86, 0.89, 0.91]),
        ("avantes_wave_heading.txt", {}, 1, [0.2, 0.4, 0.6]),
        ("db_and_phase.csv", {}, 1, [0.399, 0.498, 0.399]),
        ("absorption_by_layer.csv", R, 1, [0.3, 0.2, 0.1]),
        ("angle_scan.csv", {}, 1, [0.86, 0.84, 0.31, 0.02, 0.42, 0.71]),
        (
            "one_row_target_db.csv",
            R | {"scale": "dB", "axis_start": 5, "axis_stop": 11, "axis_unit": "GHz"},
            1,
            [0.891, 0.759, 0.251, 0.01, 0.224, 0.724, 0.871],
        ),
    ],
)
def test_a_spectrum(client, name, form, curves, values):
    shown = post(client, "files/preview", files(name), **form)
    assert (shown["questions"], len(shown["curves"])) == ([], curves)
    np.testing.assert_allclose(shown["curves"][0]["values"], values, atol=5e-4)


@pytest.mark.parametrize(
    ("name", "form", "unit", "ends"),
    [
        ("ftir_no_header.dpt", T | {"axis_unit": "cm-1"}, "THz", [29.979, 119.917]),
        ("jcamp_ftir.jdx", {}, "THz", [29.979, 53.963]),
        ("angle_scan.csv", {}, "deg", [60, 80]),
    ],
)
def test_an_axis(client, name, form, unit, ends):
    (curve,) = post(client, "files/preview", files(name), **form)["curves"]
    assert curve["axis_unit"] == unit
    assert [curve["axis"][0], curve["axis"][-1]] == pytest.approx(ends, abs=1e-3)


def test_an_expression_is_not_taken_for_its_first_term(client):
    rows = stored(client, "comsol_expressions.csv", **A)[1]
    np.testing.assert_allclose(rows["spectra"][0], [0.85, 0.8, 0.75], 1e-6)


def test_orders_that_differ_by_a_sign_are_responses(client):
    problem, rows = stored(client, "orders.csv", **T)
    assert problem["responses"] == ["T(-1)", "T(0)", "T(+1)"]
    np.testing.assert_allclose(rows["spectra"][0, ::3], [0.5, 0.3, 0.05], 1e-6)


def test_an_inner_diameter_is_no_numbering(client):
    problem = stored(client, "inner_diameter.csv", axis_unit="nm", **A)[0]
    assert [each["name"] for each in problem["parameters"]] == ["ID", "OD"]


def test_parameters_and_spectra_in_two_files(client):
    form = R | {"axis_start": 400, "axis_stop": 700, "axis_unit": "nm"}
    rows = stored(client, "two_file_dataset.zip", **form)[1]
    assert (rows["designs"].shape, rows["designs"][1].tolist()) == ((5, 2), [90, 230])
    np.testing.assert_allclose(rows["spectra"][1], [0.15, 0.3, 0.35, 0.42], 1e-6)


def test_a_library_of_pillars_at_one_wavelength(client):
    shown = post(client, "files/preview", files("pillar_library.csv"))
    assert [each["field"] for each in shown["prompts"]] == ["axis_start", "axis_unit"]
    problem, rows = stored(client, "pillar_library.csv", axis_start=532, axis_unit="nm")
    assert (problem["axis"], problem["quantities"]) == (
        [532],
        ["transmittance", "transmission_phase"],
    )
    assert len(rows["designs"]) == 15
    np.testing.assert_allclose(rows["spectra"][0], [0.98, np.degrees(-2)], 1e-6)


@pytest.mark.parametrize(
    ("names", "form", "first_nm", "n", "k"),
    [
        (["woollam_permittivity.mat"], {}, 413.28, [2.2, 2.1, 2], [0, 0, 0]),
        (["nk_matlab.mat"], {"axis_unit": "nm"}, 400, [2.1, 2, 1.9], [0.1, 0.05, 0]),
        (["permittivity_table.csv"], {}, 400, [2.2, 2.1, 2], [0, 0, 0]),
        (
            ["separate_film_k.txt", "separate_film_n.txt"],
            {"axis_unit": "m"},
            400,
            [0.17, 0.12, 0.14],
            [2.4, 3.5, 4.6],
        ),
    ],
)
def test_optical_constants(client, names, form, first_nm, n, k):
    table = post(client, "materials", files(*names), **form)
    assert table["wavelength_nm"][0] == pytest.approx(first_nm, abs=0.01)
    np.testing.assert_allclose([table["n"], table["k"]], [n, k])


def test_k_alone_is_never_taken_for_n(client):
    ((name, content),) = files("separate_film_k.txt").items()
    assert "only k" in post(client, "materials", {name: content}, 422, axis_unit="m")
    assert post(client, "materials", {"a.txt": content}, 422, axis_unit="m").startswith("holds:")
