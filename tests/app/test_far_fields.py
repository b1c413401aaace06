import numpy as np
import pytest

from lightloom.arrays.dipoles import gmres
from lightloom.problems.builtin import TARGET_TASKS
from tests.arrays.arrays import exact_far_field
from tests.arrays.layouts import edited_layouts, ordered_layouts
from tests.helpers import answer, mare, reference_cases, refusal, run_job

RANDOM = np.random.default_rng(8).uniform(0.45, 1.1, (200, 10, 10))
BLOCKS = RANDOM[0]
ELEMENTS = np.kron(BLOCKS, np.ones((5, 5)))
GLASS = {"material": {"n": 1.5}, "height_um": 1.2}
METAL = {"material": "main/Al/Rakic", "height_um": 1.2}


def far_field(client, geometry, **fields):
    return answer(client, "/v1/far-fields", geometry=np.asarray(geometry).tolist(), **fields)


def batch(client, layouts, **fields):
    requests = [{"geometry": each.tolist(), "block": 50 // len(each), **fields} for each in layouts]
    return answer(client, "/v1/far-fields/batch", requests=requests)["results"]


def amplitudes(results):
    return [result["amplitude_um"] for result in results]


@pytest.mark.parametrize("case", reference_cases("arrays"))
def test_overrides_reach_the_solver(client, case):
    names = ("angle_deg", "polarization", "phi_deg", "pitch_um", "wavelength_um", "multipole_order")
    result = far_field(client, case["radii_um"], **{name: case[name] for name in names})
    assert (result["engine"], result["elements"]) == ("solver", list(np.shape(case["radii_um"])))
    assert mare(result["amplitude_um"], case["far_field_um"]) < 1e-4


def test_the_surrogate_is_as_accurate_on_random_layouts_as_it_says(client):
    found, true = (batch(client, RANDOM[:32], engine=each) for each in ("surrogate", "solver"))
    assert mare(amplitudes(found), amplitudes(true)) < 1.5 * found[0]["held_out_mare"] < 0.015


def test_the_default_answer_is_accurate_on_edited_and_ordered_layouts(client):
    stroke = np.where(np.arange(10)[:, None] == 4, 1.1, BLOCKS)
    kinds = edited_layouts(1, seed=5) | ordered_layouts(1, seed=5)
    layouts = [stroke, *(layout for (layout,) in kinds.values())]
    for layout, default in zip(layouts, amplitudes(batch(client, layouts)), strict=True):
        assert mare(default, exact_far_field(layout)) < 0.003


def test_every_spelling_of_a_layout_gives_one_answer(client):
    expected = far_field(client, BLOCKS, block=5, engine="surrogate")
    assert expected["elements"] == [50, 50]
    assert far_field(client, ELEMENTS, engine="surrogate") == expected
    same = {"angle_deg": 13, "polarization": "te", "engine": "surrogate"}
    assert far_field(client, [ELEMENTS], **same) == expected


def test_a_problem_may_be_given_by_its_definition(client):
    definition = client.get("/v1/problems/spheres-si-30deg").json()
    by_id = far_field(client, BLOCKS, problem="spheres-si-30deg")
    assert far_field(client, BLOCKS, problem=definition) == by_id
    job = run_job(client, kind="array-design", problem=definition, elements=[4, 4], steps=2)
    assert client.get(job["result"]["gds"]).is_success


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
    assert "can be over 100 %" in result["warnings"][0]


@pytest.mark.parametrize(
    ("geometry", "fields", "expected"),
    [
        (ELEMENTS, {"angle_deg": 20}, "angle_deg: The surrogate only knows"),
        (ELEMENTS[:45], {}, "50 × 50 elements, not 45 × 50."),
        (ELEMENTS[::5, ::5], {}, "not 10 × 10, so it needs a `block` of 5."),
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
    [
        (1.1, {}, 0),
        (1.1, {"wavelength_um": 5, "multipole_order": 1}, 1),
        (0.5, {"pitch_um": 1.2, "multipole_order": 1}, 1),
        (0.5, {"pitch_um": 1.2}, 0),
        (0.5, {"pitch_um": 1.05}, 1),
    ],
)
def test_omitted_mie_terms_are_warned_of_where_they_matter(client, radius_um, fields, count):
    warnings = far_field(client, [[radius_um]], block=4, **fields)["warnings"]
    assert ["Mie terms" in warning for warning in warnings] == [True] * count


def test_spheres_that_nearly_touch_get_the_highest_order(client):
    assert far_field(client, [[0.5]], block=4, pitch_um=1.2)["multipole_order"] == 3
    assert far_field(client, [[0.5, 0.1]], pitch_um=1.2)["multipole_order"] == 1
    large = far_field(client, [[0.25]], block=110, pitch_um=0.6)
    assert (large["multipole_order"], "fill 83%" in large["warnings"][0]) == (1, True)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"geometry": [[1, 1], [1]]}, "geometry: The grid is ragged: entry 1"),
        ({"geometry": [[[1, 1]], [[1]]]}, "ragged"),
        ({"geometry": [[[1]], [[1]]]}, "Give one for each of: radius"),
        ({"geometry": [[1, float("nan")]]}, "geometry[0][1]"),
        ({"geometry": [[1, -1]]}, "geometry[0][1]: Give a number of at least 0"),
        ({"geometry": []}, "geometry"),
        ({"geometry": [[1, 1], [1, 2.1]]}, "row 1, column 1 overlaps"),
        ({"geometry": [[2.2, 0], [0, 2.2]]}, "overlaps"),
        ({"geometry": [[4, 0, 4]]}, "overlaps"),
        ({"geometry": [[1.6]], "block": 2}, "overlaps"),
        ({"geometry": [[800, 900]]}, "in µm"),
        ({"geometry": [[1]], "block": 257}, "as a `solve` job"),
        ({"geometry": [[1]], "block": 65, "multipole_order": 3}, "limit here is 4,096"),
        ({"geometry": [[1]], "block": 513}, "the limit is 262,144"),
        ({"geometry": [[1]], "pattern_step_deg": 0.1}, "Raise `pattern_step_deg`"),
        ({"geometry": [[1]], "multipole_order": 4}, "multipole_order"),
        ({"geometry": [[1]], "multipole_order": 2, "substrate": GLASS}, "a substrate reflects"),
        ({"geometry": [[1]], "multipole_order": 2, "model": "crosses-al"}, "only dipoles"),
        ({"geometry": [[1.3]], "substrate": GLASS}, "substrate.height_um: Give at least 1.3"),
        ({"geometry": [[1]], "substrate": METAL | {"lit_from": "below"}}, "absorbs"),
        ({"geometry": [[1]], "substrate": GLASS | {"material": "main/Si/Green-2008"}}, "1.45 µm"),
        ({"geometry": [[0.1]], "model": "crosses-al"}, "never extrapolated"),
        ({"geometry": [[1]], "model": "crosses-al", "wavelength_um": 9}, "only at 11 µm"),
        ({"geometry": [[1]], "angle_deg": 90}, "angle_deg"),
        ({"geometry": [[1]], "wavelength_um": 0}, "wavelength_um"),
    ],
)
def test_bad_input_names_the_field_and_the_remedy(client, fields, expected):
    assert expected in refusal(client, "/v1/far-fields", **fields)


def test_a_stalled_solve_is_refused_by_its_index(client, monkeypatch):
    monkeypatch.setattr(gmres, "LONGEST_CYCLE", 40)
    monkeypatch.setattr(gmres, "STALLED_RATIO", 0)
    easy = {"geometry": BLOCKS.tolist(), "block": 5}
    detail = refusal(client, "/v1/far-fields/batch", requests=[easy, easy | {"wavelength_um": 7}])
    assert detail.startswith("requests[1]: The solver stalled")


@pytest.mark.parametrize("problem", TARGET_TASKS, ids=lambda problem: problem.id)
def test_each_target_task_has_an_accurate_model(client, problem):
    found, true = (
        batch(client, RANDOM[:12], model=problem.id, engine=e) for e in ("surrogate", "solver")
    )
    assert mare(amplitudes(found), amplitudes(true)) < 0.015


def test_the_order_rises_only_where_the_dipoles_fall_short(client):
    for model in ("spheres-si", "spheres-pec"):
        assert far_field(client, [[1.1]], block=3, model=model)["multipole_order"] == 1
    short = {"geometry": BLOCKS[:5, :5], "wavelength_um": 4.5}
    default, dipoles, full = (far_field(client, **short, multipole_order=n) for n in (None, 1, 3))
    assert default["multipole_order"] > 1
    errors = [mare(each["amplitude_um"], full["amplitude_um"]) for each in (default, dipoles)]
    assert errors[0] < 0.04 < errors[1]


@pytest.mark.parametrize("fields", [{}, {"substrate": GLASS}, {"multipole_order": 2}])
def test_the_whole_pattern_holds_the_cut_and_the_scattered_power(client, fields):
    disc = BLOCKS * (np.hypot(*np.indices((10, 10)) - 4.5) < 5)
    result = far_field(client, disc, pattern_step_deg=1, **fields)
    pattern, theta = result["pattern"], np.radians(result["pattern"]["theta_deg"])
    parts = [
        pattern[name][part] for name in ("f_theta_um", "f_phi_um") for part in ("real", "imag")
    ]
    np.testing.assert_allclose(np.linalg.norm(parts, axis=0), pattern["amplitude_um"], atol=1e-4)
    cut = np.array(pattern["amplitude_um"])[:, pattern["phi_deg"].index(180)]
    np.testing.assert_allclose(cut, result["amplitude_um"], atol=1e-3)
    index = np.where(theta > np.pi / 2, 1.5 if "substrate" in fields else 1, 1)
    power = 2 * np.pi * np.trapezoid(index * np.square(parts).sum(0).mean(1) * np.sin(theta), theta)
    assert result["cross_sections_um2"]["extinction"] == pytest.approx(power, rel=3e-3)


def test_a_pattern_holds_the_cuts_on_both_sides_of_the_plane_of_incidence(client):
    pattern = np.array(far_field(client, BLOCKS, pattern_step_deg=1)["pattern"]["amplitude_um"])
    for layout, phi_deg in ((BLOCKS, 40), (BLOCKS[::-1], 320)):  # A flip in y mirrors the field.
        cut = far_field(client, layout, phi_deg=40)["amplitude_um"]
        np.testing.assert_allclose(pattern[:, phi_deg], cut, atol=1e-3)
    assert mare(pattern[:, 40], pattern[:, 320]) > 0.05


def test_the_forward_field_obeys_the_optical_theorem(client):
    result = far_field(client, BLOCKS, pattern_step_deg=10, angle_deg=20)
    forward_um = -result["pattern"]["f_phi_um"]["imag"][16][18]  # There φ̂ is −y.
    assert result["cross_sections_um2"]["extinction"] == pytest.approx(22 * forward_um, rel=2e-4)
    assert "can miss beams" in far_field(client, BLOCKS, pattern_step_deg=30)["warnings"][0]


def test_sampling_follows_the_beam_width(client):
    wide = far_field(client, [[0.5] * 150])
    assert (len(wide["theta_deg"]), "steps 2 times finer" in wide["warnings"][0]) == (181, True)
    assert not far_field(client, [[0.5] * 150], phi_deg=90)["warnings"]
    assert far_field(client, [[0.5] * 70], pattern=True)["pattern"]["theta_deg"][1] <= 1.5


def test_a_beam_between_two_degrees_is_resolved_on_request(client):
    row = {"geometry": [[0.5] * 400], "angle_deg": 13.5}
    (beam_um,) = far_field(client, **row, theta_deg=[13.5], resolve_beams=True)["amplitude_um"]
    coarse, fine = (far_field(client, **row, resolve_beams=each) for each in (False, True))
    assert max(coarse["amplitude_um"][:90]) < 0.1 * beam_um
    assert max(fine["amplitude_um"][:360]) == pytest.approx(beam_um, rel=1e-4)
    assert (fine["theta_deg"][::4], fine["warnings"]) == (coarse["theta_deg"], [])
    usual = far_field(client, BLOCKS, block=5)
    assert far_field(client, BLOCKS, block=5, resolve_beams=True) == usual


def test_a_cut_that_its_limit_cannot_resolve_still_warns(client):
    result = far_field(client, [[0.5] * 10], pitch_um=5000, resolve_beams=True)
    assert (len(result["theta_deg"]), len(result["warnings"])) == (18_001, 1)


def test_a_problem_says_at_once_that_its_cut_is_too_coarse(client):
    wide = client.get("/v1/problems/spheres-si").json() | {"blocks": [1, 30]}
    assert "can miss beams" in answer(client, "/v1/problems", **wide)["warnings"][0]


def test_a_job_solves_what_the_route_refuses(client):
    body = {"geometry": [[0.45]], "block": 260, "theta_deg": [13]}
    assert "`solve` job" in refusal(client, "/v1/far-fields", **body)
    result = run_job(client, kind="solve", name="far-fields", body=body)["result"]
    small = far_field(client, **body | {"block": 52})
    assert result["amplitude_um"][0] == pytest.approx(25 * small["amplitude_um"][0], rel=0.01)
