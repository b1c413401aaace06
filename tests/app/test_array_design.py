import gdstk
import numpy as np
import pytest

from tests.arrays.arrays import best_hologram_um
from tests.helpers import answer, refusal, run_job

SMALL = {"kind": "array-design", "elements": [12, 12], "starts": 2, "steps": 25}


def design(client, **request):
    job = run_job(client, **SMALL | request)
    assert job["state"] == "succeeded", job["error"]
    return job["result"]


def solve(client, geometry, **fields):
    return answer(client, "/v1/far-fields", geometry=geometry, engine="solver", **fields)


def test_a_steered_beam_beats_the_best_hologram(client):
    result = design(client, brighten=[{"theta_deg": 40, "phi_deg": 120}])
    (beam,) = result["directions"]
    checked = solve(client, result["geometry"], theta_deg=[40], phi_deg=120)["amplitude_um"]
    assert beam["amplitude_um"] == pytest.approx(checked[0], rel=1e-4)
    assert beam["amplitude_um"] > best_hologram_um(40, 120, side=12)
    assert result["gain"] == pytest.approx(
        (checked[0] / beam["uniform_amplitude_um"]) ** 2, rel=0.01
    )
    assert result["far_field"]["pattern"]["amplitude_um"]


def test_the_cut_of_a_wide_design_shows_its_beam(client):
    result = design(client, elements=[1, 400], brighten=[{"theta_deg": 30.5}], steps=2)
    cut = dict(zip(*map(result["far_field"].get, ("theta_deg", "amplitude_um")), strict=True))
    assert cut[30.5] == pytest.approx(result["directions"][0]["amplitude_um"], rel=1e-3)
    assert result["warnings"] == []


def test_a_design_keeps_to_its_process_and_its_mask_opens(client, tmp_path):
    aperture = np.hypot(*np.indices((6, 6)) - 2.5) < 3
    process = {"bounds": {"half_length": [0.52, 1.0]}, "grid": 0.05, "aperture": aperture.tolist()}
    result = design(client, problem="crosses-al", block=2, **process)
    sizes = np.array(result["geometry"])
    assert ((sizes > 0) == aperture).all()
    assert set(sizes[aperture]) <= set(np.arange(11, 21) / 20)
    checked = solve(client, result["geometry"], problem="crosses-al", block=2)
    assert checked["amplitude_um"] == result["far_field"]["amplitude_um"]
    (tmp_path / "mask.gds").write_bytes(client.get(result["gds"]).content)
    shapes = gdstk.read_gds(tmp_path / "mask.gds").top_level()[0].get_polygons()
    areas_um2 = 4 * (4 * sizes[aperture] * 0.3 - 0.3**2).sum()
    assert sum(shape.area() for shape in shapes) == pytest.approx(areas_um2, rel=1e-5)


def test_downloads_that_are_drawn_wait_in_a_lane(client, monkeypatch):
    mask = design(client, elements=[20, 20], steps=1)["gds"]
    study = run_job(client, kind="similarity-study", problems=["spheres-pec"], samples=4)
    links = [mask, study["result"]["figures"]["fig6"], "/v1/models/absorber/download"]
    assert [client.get(link).status_code for link in links] == [200] * 3
    monkeypatch.setattr(client.app.state.services.lanes.for_work_of(1), "_room", 0)
    assert [client.get(link).status_code for link in links] == [429] * 3


def test_a_direction_goes_dark_beside_a_bright_one(client):
    goal = {"brighten": [{"theta_deg": 45}], "darken": [{"theta_deg": 70}], "steps": 60}
    bright, dark = design(client, **goal)["directions"]
    assert dark["amplitude_um"] < 0.03 * bright["amplitude_um"]


@pytest.mark.parametrize(("field", "scale"), [("target_um", 1), ("target_shape", 1e-3)])
def test_a_reachable_cut_is_matched(client, field, scale):
    sizes = np.random.default_rng(1).uniform(0.5, 1.05, (6, 6)).tolist()
    target = np.array(solve(client, sizes, block=2)["amplitude_um"])
    result = design(client, block=2, steps=80, **{field: (scale * target).tolist()})
    assert result["target_error"] < 0.08
    assert result["gain"] > 2


@pytest.mark.parametrize(
    "changes", [{"multipole_order": 2}, {"substrate": {"material": {"n": 1.5}, "height_um": 1.1}}]
)
def test_a_beam_is_steered_with_multipoles_or_a_substrate(client, changes):
    assert design(client, brighten=[{"theta_deg": 130}], steps=5, **changes)["gain"] > 4


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"block": 5}, "block: It does not divide 12 × 12"),
        ({"bounds": {"radius": [0.5, 2]}}, "bounds: The element of radius 2"),
        ({"bounds": {"radius": [0, 1]}}, "use `aperture`"),
        ({"bounds": {"r": [0.5, 1]}}, "not a parameter"),
        ({"grid": 2}, "grid.radius: No multiple"),
        ({"target_um": [1, 2]}, "Give one for each of the 181"),
        ({"target_um": [1] * 181, "darken": [{"theta_deg": 3}]}, "Give one goal"),
        ({"aperture": [[True]]}, "12 × 12 entries"),
        ({"problem": "absorber"}, "spectral family"),
    ],
)
def test_bad_settings_are_refused_at_once(client, fields, expected):
    assert expected in refusal(client, "/v1/jobs", **SMALL | fields)
