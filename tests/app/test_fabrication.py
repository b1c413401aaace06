from statistics import NormalDist

import gdstk
import numpy as np
import pytest

from lightloom.app.examples import BANDS, DESIGN, ERRORS
from lightloom.exporting.contract import MAX_SIZE_UM
from tests.helpers import answer, refusal


def absorbance(client, index, **changes):
    return answer(client, "/v1/spectra", design=DESIGN | changes)["spectrum"][index]


@pytest.mark.parametrize(
    ("h3", "sigmas"), [(120, 0.5), (164, -0.4), (172, 0.3)], ids=["inside", "edge", "outside"]
)
def test_yield_is_the_normal_integral_when_one_error_moves_one_point(client, h3, sigmas):
    low, level, high = (absorbance(client, 100, h3=h3 + 2 * (sigmas + step)) for step in (-1, 0, 1))
    assert (low < level) == (level < high)
    band = {"start": 700, "end": 700, "max" if low < high else "min": level}
    errors = {"h3": {"relative": 2 / h3}, "h1": {"absolute": 1e-3}}
    result = answer(client, "/v1/yield", design=DESIGN | {"h3": h3}, bands=[band], errors=errors)
    expected = NormalDist().cdf(sigmas)
    assert result["interval"][0] - 0.01 < expected < result["interval"][1] + 0.01
    assert result["share"] == pytest.approx(expected, abs=0.06)
    assert result["most_important"] == "h3"
    assert (result["beyond_bounds"] > 0) == (h3 > 160)
    assert result["solved"] >= 16
    assert (
        result["spread"]["p5"][100] < absorbance(client, 100, h3=h3) < result["spread"]["p95"][100]
    )


def test_yield_agrees_with_the_solver_on_the_same_draws(client):
    request = {
        "design": DESIGN,
        "bands": [{"start": 680, "end": 700, "max": 0.12}],
        "errors": ERRORS,
        "draws": 200,
    }
    request["bands"][0]["max"] = absorbance(client, 100) + 0.002
    quick, solved = (
        answer(client, "/v1/yield", **request, engine=each) for each in ("auto", "solver")
    )
    assert 0.1 < solved["share"] < 0.9
    assert quick["share"] == pytest.approx(solved["share"], abs=0.03)
    assert solved["solved"] == 200


def test_devices_that_cannot_exist_fail(client):
    request = {
        "design": DESIGN | {"h2": 25},
        "bands": [{"start": 700, "end": 700, "max": 1}],
        "draws": 400,
    }
    result = answer(client, "/v1/yield", errors={"h2": {"absolute": 25}}, **request)
    assert result["share"] == pytest.approx(NormalDist().cdf(1), abs=0.05)
    assert "cannot exist" in result["warnings"][0]


def test_designs_can_be_ranked_by_yield(client):
    found = answer(client, "/v1/designs", bands=BANDS, errors=ERRORS, rank_by="yield", top_k=3)[
        "candidates"
    ]
    shares = [each["fabrication_yield"]["share"] for each in found]
    assert shares == sorted(shares, reverse=True)
    alone = answer(client, "/v1/yield", design=found[0]["design"], bands=BANDS, errors=ERRORS)
    assert alone["share"] == pytest.approx(shares[0], abs=0.04)


def polygons(client, tmp_path, **request):
    response = client.post("/v1/layouts", json=request)
    assert response.is_success, response.text
    (path := tmp_path / "layout.gds").write_bytes(response.content)
    library = gdstk.read_gds(path)
    assert library.unit == pytest.approx(1e-6)
    (top,) = library.top_level()
    found = top.get_polygons()
    assert {(each.layer, each.datatype) for each in found} == {(1, 0)}
    return found, [label.text for label in top.labels]


@pytest.mark.parametrize(("tone", "width_um"), [("positive", 0.108123), ("negative", 0.252378)])
def test_a_grating_reads_back_exactly(client, tmp_path, tone, width_um):
    found, notes = polygons(
        client, tmp_path, design=DESIGN | {"p": 360.501, "w": 108.123}, tone=tone
    )
    boxes = np.array(sorted(each.bounding_box() for each in found))
    assert len(boxes) == 277
    np.testing.assert_allclose(
        boxes[:, 1] - boxes[:, 0], [[width_um, 100]] * 277, atol=1e-9, rtol=0
    )
    np.testing.assert_allclose(np.diff(boxes[:, 0, 0]), 0.360501, atol=1e-9, rtol=0)
    assert any(x.startswith("220.000 nm: ridge of main/SiO2/Malitson") for x in notes)


def test_the_largest_grating_keeps_its_length(client, tmp_path):
    found, _ = polygons(client, tmp_path, design=DESIGN, size_um=MAX_SIZE_UM)
    corners = np.array([each.bounding_box() for each in found])
    np.testing.assert_allclose(corners[:, :, 1], [[-MAX_SIZE_UM / 2, MAX_SIZE_UM / 2]] * len(found))
    assert np.ptp(corners[:, 0, 0]) == pytest.approx(0.36 * (len(found) - 1), abs=1e-6)


def test_an_array_reads_back_with_columns_along_x(client, tmp_path):
    geometry = np.array([[0.45, 0.8123, 0], [1.1, 0.45, 0.6]])
    found, _ = polygons(client, tmp_path, geometry=geometry.tolist(), block=2)
    radii_um = np.zeros((4, 6))
    for low, high in np.array([each.bounding_box() for each in found]):
        place = (low + high) / 2 / 3 + [2.5, 1.5]
        np.testing.assert_allclose(place, place.round(), atol=1e-9)
        radii_um[round(place[1]), round(place[0])] = (high - low)[0] / 2
    np.testing.assert_allclose(radii_um, np.kron(geometry, np.ones((2, 2))), atol=1e-9)
    rest, _ = polygons(client, tmp_path, geometry=geometry.tolist(), block=2, tone="negative")
    assert sum(each.area() for each in found + rest) == pytest.approx(24 * 9)


@pytest.mark.parametrize(
    ("path", "request_", "expected"),
    [
        ("layouts", {}, "either `design`"),
        ("layouts", {"design": DESIGN | {"w": 400}}, "design.w"),
        ("layouts", {"design": DESIGN, "size_um": 0.1}, "size_um: Give from 1"),
        ("layouts", {"design": DESIGN, "model": "spheres-si"}, "array family"),
        ("layouts", {"geometry": [[2, 2]]}, "overlaps"),
        ("layouts", {"geometry": [[1]], "block": 9, "pitch_um": 900}, "can span"),
        ("yield", {"design": DESIGN, "bands": [], "errors": ERRORS}, "at least one band"),
        (
            "yield",
            {"design": DESIGN, "bands": BANDS, "errors": {"x": {}}},
            "errors: 'x' is not a parameter",
        ),
        (
            "yield",
            {"design": DESIGN, "bands": BANDS, "errors": {"w": {"relative": 3}}},
            "errors.w.relative",
        ),
        (
            "yield",
            {"design": DESIGN, "bands": BANDS, "errors": {"w": {"absolute": 1e20}}},
            "Check their unit",
        ),
    ],
)
def test_bad_input_names_the_field_and_the_remedy(client, path, request_, expected):
    assert expected in refusal(client, f"/v1/{path}", **request_)
