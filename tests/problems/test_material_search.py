import numpy as np
import pytest

from lightloom.problems import material_pages
from lightloom.problems.material_pages import search_materials
from tests.helpers import answer, refusal

INDEX = "/v1/materials/index"


@pytest.mark.parametrize(
    ("name", "wavelength_nm", "n"),
    [
        ("silicon nitride", 633, 2.04),
        ("Titanium Dioxide", 532, 2.2),
        ("glass", 550, 1.52),
        ("water", 589, 1.33),
        ("ITO", 550, 1.87),
        ("silicon", 1550, 3.48),
        ("Si", 10_000, 3.42),
        ("fused silica", 1550, 1.44),
        ("PMMA", 633, 1.49),
        ("sapphire", 633, 1.77),
        ("polystyrene", 589, 1.59),
    ],
)
def test_the_first_result_has_the_handbook_index(client, name, wavelength_nm, n):
    first = search_materials(name, wavelength_nm / 1000)[0].material
    found = answer(client, INDEX, material=first, axis=[wavelength_nm])
    assert found["n"] == pytest.approx([n], abs=0.04)


def test_an_author_narrows_a_common_name():
    assert [page.material for page in search_materials("gold McPeak", None)] == ["main/Au/McPeak"]


def test_each_recommended_page_is_in_the_database():
    pages = {page.material for page in search_materials("", None)}
    for row in material_pages._KNOWN.strip().splitlines():
        book, names, best = map(str.strip, row.split("|"))
        assert {f"{book}/{page}" for page in best.split()} <= pages
        assert search_materials(names.split(", ")[0], None)[0].material.startswith(f"{book}/")


def test_n_and_k_cover_the_range_of_the_data_by_default(client):
    gold = answer(client, INDEX, material="main/Au/Johnson", axis_unit="um")
    assert [gold["axis"][0], gold["axis"][-1]] == pytest.approx([0.1879, 1.937])
    assert np.interp(0.55, gold["axis"], gold["k"]) == pytest.approx(2.472, abs=0.01)
    constant = answer(client, INDEX, material={"n": 2, "k": 0.5}, axis={"start": 1, "stop": 2})
    assert (constant["n"][0], constant["k"][-1]) == pytest.approx((2, 0.5))


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ({"material": "gold"}, "material: There is no material"),
        ({"material": "main/Au/Johnson", "axis": [5000]}, "material: main/Au/Johnson has data"),
        ({"material": {"n": 2}, "axis": [0]}, "axis:"),
        ({"material": {"n": 2}, "axis_unit": "deg"}, "axis_unit:"),
    ],
)
def test_an_index_that_cannot_be_given_is_refused(client, body, start):
    assert refusal(client, INDEX, **body).startswith(start)
