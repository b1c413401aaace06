import gdstk
import numpy as np
import pytest

from tests.helpers import refusal

GLASS, AIR = {"n": 1.5}, {"n": 1}


def problem(*layers, period_nm=500, **fields):
    stack = [{"material": {"n": 2}, "thickness_nm": 100} | layer for layer in layers]
    simulator = {"period_nm": period_nm, "layers": stack, "substrate": GLASS, "polarization": "TE"}
    return {"axis": [900], "simulator": simulator | fields}


@pytest.fixture
def mask(client, tmp_path):
    def draw(definition, **request):
        response = client.post("/v1/layouts", json={"problem": definition, "size_um": 2} | request)
        assert response.status_code == 200, response.text
        (path := tmp_path / "mask.gds").write_bytes(response.content)
        (top,) = gdstk.read_gds(path).top_level()
        return top

    return draw


def area_nm2(top, layer=1):
    return 1e6 * sum(each.area() for each in top.get_polygons(layer=layer, datatype=0))


def test_each_level_of_a_grating_has_its_own_layer(mask):
    steps = [(100, 150), (200, 100), (200, 100), (300, 50)]
    ridges = [{"shape": "ridge", "width_nm": width, "centre_nm": x} for width, x in steps]
    top = mask(problem(*ridges, {"shape": "film"}))
    boxes = np.array([top.get_polygons(layer=x, datatype=0)[0].bounding_box() for x in (1, 2, 3)])
    np.testing.assert_allclose(boxes[:, 1, 0] - boxes[:, 0, 0], [0.1, 0.2, 0.3], atol=1e-9)
    assert np.ptp(boxes[:, 1, 0]) < 1e-9
    notes = [label.text for label in top.labels if label.text.startswith("100.000 nm")]
    assert [note[-3:] for note in notes[:4]] == ["1/0", "2/0", "2/0", "3/0"]
    assert "film" in notes[4]


@pytest.mark.parametrize(
    ("layer", "expected_nm2"),
    [
        ({"shape": "disc", "width_nm": 300, "length_nm": 200}, np.pi * 150 * 100),
        ({"shape": "ring", "width_nm": 300, "arm_nm": 50}, np.pi * (150**2 - 100**2)),
        ({"shape": "cross", "width_nm": 400, "arm_nm": 100, "centre_nm": [900, -40]}, 70_000),
        ({"shape": "rectangle", "width_nm": 300, "corner_radius_nm": 50}, 80_000 + np.pi * 2500),
        ({"shape": "rectangle", "width_nm": 600, "length_nm": 60, "rotation_deg": 40}, 36_000),
        (
            {
                "shape": "rectangle",
                "shapes": [{"width_nm": 300}, {"width_nm": 100, "centre_nm": 150, "material": AIR}],
            },
            85_000,
        ),
    ],
)
def test_both_tones_of_a_cell_fill_the_array(mask, layer, expected_nm2):
    shapes, rest = (area_nm2(mask(problem(layer), tone=x)) for x in ("positive", "negative"))
    assert shapes == pytest.approx(16 * expected_nm2, rel=1e-3)
    assert shapes + rest == pytest.approx(2000**2, rel=1e-5)


def test_a_hexagonal_array_is_centred_with_six_equal_neighbours(mask):
    top = mask(problem({"shape": "disc", "width_nm": 200}, lattice="hexagonal"))
    centres = np.array([each.points.mean(0) for each in top.get_polygons()]) @ [1, 1j]
    assert (len(centres), abs(centres.mean())) == (16, pytest.approx(0, abs=1e-5))
    apart = np.sort(abs(centres - centres[abs(centres).argmin()]))
    np.testing.assert_allclose(apart[1:7], 0.5, atol=1e-5)


def test_a_turned_fin_follows_its_parameter(mask):
    fin = {"shape": "rectangle", "width_nm": 300, "length_nm": 20, "rotation_deg": "a"}
    definition = problem(fin) | {"parameters": [{"name": "a", "low": 0, "high": 90}]}
    x, y = mask(definition, design={"a": 30}).get_polygons()[0].points.T
    assert np.polyfit(x, y, 1)[0] == pytest.approx(np.tan(np.pi / 6), abs=0.01)


@pytest.mark.parametrize(
    ("layer", "fields", "expected"),
    [
        ({"shape": "film"}, {}, "problem: Films have no pattern"),
        ({"shape": "disc", "width_nm": 200}, {"size_um": 0.4}, "periods of 0.5 by 0.5 µm"),
        ({"shape": "disc", "width_nm": 200}, {"block": 2}, "has no `pitch_um` or `block`"),
    ],
)
def test_what_cannot_be_drawn_is_refused(client, layer, fields, expected):
    assert expected in refusal(client, "/v1/layouts", problem=problem(layer), **fields)
