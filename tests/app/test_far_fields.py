import numpy as np
import pytest

from benchmarks.layouts import ordered_layouts
from lightloom.physics.array import solver
from tests.helpers import answer, mare, reference_cases, refusal

RANDOM = np.random.default_rng(8).uniform(0.45, 1.1, (200, 10, 10))
BLOCKS = RANDOM[0]
ELEMENTS = np.kron(BLOCKS, np.ones((5, 5)))


def far_field(client, geometry, **fields):
    return answer(client, "/v1/far-fields", geometry=np.asarray(geometry).tolist(), **fields)


def batch(client, layouts, **fields):
    requests = [{"geometry": each.tolist(), "block": 50 // len(each), **fields} for each in layouts]
    return answer(client, "/v1/far-fields/batch", requests=requests)["results"]


def amplitudes(results):
    return [result["amplitude_um"] for result in results]


@pytest.mark.parametrize("case", reference_cases("arrays")[:7])
def test_overrides_reach_the_solver(client, case):
    names = ("angle_deg", "polarization", "phi_deg", "pitch_um", "wavelength_um")
    result = far_field(client, case["radii_um"], **{name: case[name] for name in names})
    assert (result["engine"], result["elements"]) == ("solver", list(np.shape(case["radii_um"])))
    assert mare(result["amplitude_um"], case["far_field_um"]) < 1e-4


def test_random_layouts_go_to_the_surrogate_and_it_is_accurate(client):
    results = batch(client, RANDOM)
    assert np.mean([result["engine"] == "surrogate" for result in results]) >= 0.98
    assert (
        mare(amplitudes(results[:32]), amplitudes(batch(client, RANDOM[:32], engine="solver")))
        < 0.01
    )


@pytest.mark.parametrize("kind", ordered_layouts(1, seed=0))
def test_the_default_engine_is_accurate_on_ordered_layouts(client, kind):
    layouts = ordered_layouts(6, seed=5)[kind]
    solved = amplitudes(batch(client, layouts, engine="solver"))
    for default, true in zip(amplitudes(batch(client, layouts)), solved, strict=True):
        assert mare(default, true) < 0.03


def test_every_spelling_of_a_layout_gives_one_answer(client):
    expected = far_field(client, BLOCKS, block=5)
    assert (expected["engine"], expected["elements"]) == ("surrogate", [50, 50])
    assert far_field(client, ELEMENTS) == expected
    assert far_field(client, [ELEMENTS], angle_deg=13, polarization="te") == expected


def test_the_beams_are_specular_and_forward(client):
    result = far_field(client, [[0.8]], block=50)
    amplitude_um = np.array(result["amplitude_um"])
    assert result["theta_deg"] == list(range(181))
    assert (amplitude_um[:90].argmax(), 90 + amplitude_um[90:].argmax()) == (13, 167)
    some = far_field(client, [[0.8]], block=50, theta_deg=[167, 13])["amplitude_um"]
    np.testing.assert_allclose(some, amplitude_um[[167, 13]], rtol=1e-5)


def test_a_forced_surrogate_warns_on_an_ordered_layout(client):
    result = far_field(client, [[1.1]], block=50, engine="surrogate")
    assert result["engine"] == "surrogate"
    assert "unlike the random" in result["warnings"][0]


@pytest.mark.parametrize(
    ("geometry", "fields", "expected"),
    [
        (ELEMENTS, {"angle_deg": 20}, "angle_deg: The surrogate only knows"),
        (ELEMENTS[:45], {}, "50 × 50 elements, not 45 × 50"),
        (ELEMENTS + 0.01 * np.eye(50), {}, "blocks of 5 × 5"),
        (ELEMENTS - 0.1, {}, "radius of 0.45 to 1.1"),
    ],
)
def test_the_surrogate_never_extrapolates(client, geometry, fields, expected):
    assert far_field(client, geometry, **fields)["engine"] == "solver"
    body = {"geometry": geometry.tolist(), "engine": "surrogate", **fields}
    assert expected in refusal(client, "/v1/far-fields", **body)


@pytest.mark.parametrize(
    ("radius_um", "fields", "count"),
    [(1.1, {}, 0), (1.1, {"wavelength_um": 5}, 1), (0.5, {"pitch_um": 1.05}, 1)],
)
def test_omitted_mie_terms_are_warned_of_where_they_matter(client, radius_um, fields, count):
    warnings = far_field(client, [[radius_um]], block=4, **fields)["warnings"]
    assert ["Mie terms" in warning for warning in warnings] == [True] * count


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"geometry": [[1, 1], [1]]}, "geometry: The grid is ragged: entry 1"),
        ({"geometry": [[[1, 1]], [[1]]]}, "ragged"),
        ({"geometry": [[[1]], [[1]]]}, "Give one for each of: radius"),
        ({"geometry": [[1, float("nan")]]}, "geometry[0][1]"),
        ({"geometry": [[1, -1]]}, "geometry[0][1]: Input should be greater than or equal to 0"),
        ({"geometry": []}, "geometry"),
        ({"geometry": [[1, 1], [1, 2.1]]}, "row 1, column 1 overlaps"),
        ({"geometry": [[2.2, 0], [0, 2.2]]}, "overlaps"),
        ({"geometry": [[4, 0, 4]]}, "overlaps"),
        ({"geometry": [[1.6]], "block": 2}, "overlaps"),
        ({"geometry": [[800, 900]]}, "in µm"),
        ({"geometry": [[1]], "block": 257}, "the limit is 65,536"),
        ({"geometry": [[1]], "angle_deg": 90}, "angle_deg"),
        ({"geometry": [[1]], "wavelength_um": 0}, "wavelength_um"),
    ],
)
def test_bad_input_names_the_field_and_the_remedy(client, fields, expected):
    assert expected in refusal(client, "/v1/far-fields", **fields)


def test_a_stalled_solve_is_refused_by_its_index(client, monkeypatch):
    monkeypatch.setattr(solver, "MAX_SECONDS", 0)
    easy = {"geometry": BLOCKS.tolist(), "block": 5}
    detail = refusal(client, "/v1/far-fields/batch", requests=[easy, easy | {"wavelength_um": 7}])
    assert detail.startswith("requests[1]: The solver stalled")
