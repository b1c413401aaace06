"""Lenses from a user's table. With an ideal one, every figure has a closed form."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import j0, j1

from tests.helpers import refusal
from tests.lenses.helpers import (
    WAVELENGTH_UM,
    direct_sum,
    even_rows,
    lens_of,
    read_mask,
    table_of,
    upload,
)


@pytest.fixture(scope="module")
def ideal(client):
    return {"dataset": upload(client, even_rows(power=0.81)), "pitch_nm": 250}


def amplitude_of(diameter_nm):
    return 0.9 * np.exp(2j * np.pi * (diameter_nm - 60) / 144)


def test_a_slow_lens_makes_the_airy_pattern(client, ideal):
    lens = lens_of(client, **ideal | {"pitch_nm": 400}, diameter_um=100, focal_um=500)
    unit_um = WAVELENGTH_UM * lens["focus_um"] / (np.pi * 100)
    half = brentq(lambda v: (2 * j1(v) / v) ** 2 - 0.5, 1, 2)
    assert lens["fwhm_um"] == pytest.approx(2 * half * unit_um, rel=5e-3)
    encircled = 1 - j0(6 * half) ** 2 - j1(6 * half) ** 2
    assert lens["efficiency"] == pytest.approx(0.81 * encircled, abs=4e-3)
    assert lens["strehl"] == pytest.approx(1, abs=2e-3)
    v, cut = np.array(lens["focal_cut"]["x"]) / unit_um + 1e-9, np.array(lens["focal_cut"]["y"])
    assert cut / cut.max() == pytest.approx((2 * j1(v) / v) ** 2, abs=5e-3)

    # With few zones the brightest point lies short of the focus, as Li and Wolf found.
    z_um = np.linspace(450, 500, 5001)
    defocus = 50**2 / (2 * WAVELENGTH_UM) * (1 / z_um - 1 / 500)
    assert lens["focus_um"] == pytest.approx(z_um[(np.sinc(defocus) / z_um).argmax()], abs=0.3)
    foci = lens["focus_by_wavelength"]
    assert np.multiply(foci["x"], foci["y"]) == pytest.approx(532 * lens["focus_um"], rel=4e-3)
    assert (lens["checked_by"], lens["checked_efficiency"], lens["warnings"]) == (None, None, [])
    assert "approximate" in lens["check"]["note"]


@pytest.mark.parametrize("lattice", ["rectangular", "hexagonal"])
def test_the_mask_focuses_as_the_result_says(client, ideal, lattice, tmp_path):
    rules = {"grid": 3, "min_size_nm": 63, "min_gap_nm": 49}
    place = {"diameter_um": 12, "focal_um": 10, "offset_um": [2, -1]}
    lens = lens_of(client, **ideal, **rules, **place, lattice=lattice)
    x_um, y_um, width_um, height_um, _ = read_mask(client, lens, tmp_path)
    sizes_nm = (1000 * width_um).round(2)
    assert len(x_um) == lens["elements"]
    assert np.hypot(x_um, y_um).max() <= 6 + 1e-6
    assert (x_um.mean(), y_um.mean()) == pytest.approx((0, 0), abs=1e-6)
    assert width_um == pytest.approx(height_um)
    assert (sizes_nm.min(), sizes_nm.max(), (sizes_nm % 3).max()) == (63, 201, 0)
    listed = table_of(client, lens)
    assert sorted(map(tuple, listed.T.round(3) + 0)) == sorted(
        zip(x_um.round(3) + 0, y_um.round(3) + 0, sizes_nm, strict=True)
    )

    strengths = 0.25**2 * (1 if lattice == "rectangular" else 0.75**0.5) * amplitude_of(sizes_nm)
    (x, y), z = lens["centre_um"], lens["focus_um"]
    assert (x, y) == pytest.approx((2, -1), abs=0.05)
    for cut, points in (
        (lens["focal_cut"], [(each, y, z) for each in lens["focal_cut"]["x"]]),
        (lens["axial_cut"], [(x, y, each) for each in lens["axial_cut"]["x"]]),
    ):
        exact = [abs(direct_sum(x_um, y_um, strengths, each)) ** 2 for each in points[::5]]
        assert cut["y"][::5] == pytest.approx(exact, abs=1e-3 * max(exact))


def test_a_deflector_obeys_the_grating_equation(client, ideal):
    beam = {"deflect_deg": 20, "azimuth_deg": 120, "medium_index": 1.2}
    lens = lens_of(client, **ideal, **beam, diameter_um=20, aperture="square")
    assert lens["elements"] == 81**2
    assert (lens["deflect_deg"], lens["azimuth_deg"]) == pytest.approx((20, 120), abs=0.01)
    width = 0.886 * WAVELENGTH_UM / 1.2 / 20.25 / np.cos(np.radians(20))
    assert lens["fwhm_deg"] == pytest.approx(np.degrees(width), rel=3e-3)
    x_um, y_um, sizes_nm = table_of(client, lens)
    along_um = x_um * np.cos(np.radians(120)) + y_um * np.sin(np.radians(120))
    ramp = np.exp(2j * np.pi * 1.2 * np.sin(np.radians(20)) * along_um / WAVELENGTH_UM)
    assert abs((amplitude_of(sizes_nm) / ramp).mean()) == pytest.approx(0.9, abs=2e-3)


def test_a_vortex_is_dark_on_its_axis_and_winds_the_stated_way(client, ideal):
    lens = lens_of(client, **ideal, diameter_um=10, focal_um=15, charge=2)
    cut = lens["focal_cut"]["y"]
    assert cut[len(cut) // 2] < 1e-3 * max(cut)
    x_um, y_um, sizes_nm = table_of(client, lens)
    first, second = (
        direct_sum(x_um, y_um, amplitude_of(sizes_nm), (0.8 * np.cos(t), 0.8 * np.sin(t), 15))
        for t in (0, 0.5)
    )
    assert np.angle(second / first) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_phase_map_makes_the_lens_that_it_describes(client, ideal, is_wrapped):
    x_um = np.linspace(-5, 5, 41)
    phase_deg = -360 * np.sqrt((x_um - 1) ** 2 + x_um[:, None] ** 2 + 20**2) / WAVELENGTH_UM
    place = {"diameter_um": 10, "focal_um": 20, "offset_um": [1, 0]}
    own = (phase_deg % 360 if is_wrapped else phase_deg).tolist()
    mapped, plain = (lens_of(client, **ideal, **place, **x) for x in ({"phase_map_deg": own}, {}))
    for name in ("strehl", "efficiency", "focus_um", "fwhm_um"):
        assert mapped[name] == pytest.approx(plain[name], rel=2e-3)


def test_half_a_turn_of_phase_is_warned_of_and_costs_what_theory_says(client):
    dataset = upload(client, even_rows(degrees=180))
    lens = lens_of(client, dataset=dataset, pitch_nm=250, diameter_um=50, focal_um=50)
    (warning,) = lens["warnings"]
    assert "only 180°" in warning
    # Half the sites are right, and the rest are off by up to 90°.
    assert lens["strehl"] == pytest.approx((0.5 + 1 / np.pi) ** 2, abs=0.02)


def test_a_coarse_pitch_is_warned_of_and_creates_no_power(client, ideal):
    lens = lens_of(client, **ideal | {"pitch_nm": 800}, diameter_um=40, focal_um=30)
    (warning,) = lens["warnings"]
    assert "under 342 nm" in warning
    assert lens["efficiency"] < 0.5 * 0.81
    assert lens["strehl"] < 0.5


def test_a_column_of_radii_in_micrometres_is_drawn_to_scale(client, tmp_path):
    rows = even_rows() * [1 / 2000, 1, 1]
    dataset = upload(client, rows, "radius (um),T,phase (deg)")
    lens = lens_of(client, dataset=dataset, pitch_nm=250, diameter_um=3, focal_um=3)
    widths_um = read_mask(client, lens, tmp_path)[2]
    assert sorted(widths_um) == pytest.approx(sorted(2 * table_of(client, lens)[2]), abs=3e-6)
    assert 0.06 - 1e-5 < widths_um.min() < widths_um.max() < 0.204 + 1e-5


def test_a_mask_wider_than_32_bits_of_picometres_gets_a_coarser_grid(client, tmp_path):
    dataset = upload(client, even_rows() * [1000, 1, 1])
    lens = lens_of(client, dataset=dataset, pitch_nm=250_000, diameter_um=10_000, charge=1)
    x_um, _, width_um, *_ = read_mask(client, lens, tmp_path)
    assert (x_um.min(), x_um.max()) == pytest.approx((-5000, 5000))
    assert width_um.min() >= 60 - 1e-4


def test_the_figures_are_drawn(client, ideal):
    lens = lens_of(client, **ideal, diameter_um=3, focal_um=4)
    for link in lens["figures"].values():
        assert client.get(link).content.startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"pitch_nm": None}, "Add `pitch_nm`"),
        ({"pitch_nm": 50}, "pitch_nm: Fewer than two"),
        ({"min_gap_nm": 190}, "min_gap_nm: Fewer than two"),
        ({"wavelength_nm": 633}, "wavelength_nm: The table is for 532 nm"),
        ({"diameter_um": 1e5, "focal_um": 1e5}, "diameter_um: This has 1.26e+11 elements"),
        ({"diameter_um": 0.5}, "diameter_um: The pitch is 0.25 µm"),
        ({"focal_um": 0.1}, "focal_um: The edge would bend"),
        ({"focal_um": None}, "Give `focal_um`"),
    ],
)
def test_a_bad_request_is_refused_at_once(client, ideal, changes, words):
    request = {"kind": "metalens", "wavelength_nm": 532, "diameter_um": 10, "focal_um": 10}
    assert words in refusal(client, "/v1/jobs", **request | ideal | changes)
