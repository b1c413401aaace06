"""Lenses whose library the solver finds."""

import numpy as np
import pytest

from lightloom.periodic.solver import solver_for
from lightloom.problems.definitions import PeriodicDefinition
from tests.helpers import refusal
from tests.lenses.helpers import WAVELENGTH_UM, lens_of, pillars, read_mask, table_of

SMALL = {"diameter_um": 8, "focal_um": 8, "check": False}
AXIS_NM = np.array([532.0])


def solver_of(problem):
    return solver_for(PeriodicDefinition.model_validate(problem).as_problem())


@pytest.fixture(scope="module")
def deflector(client):
    angle_deg = np.degrees(np.arcsin(WAVELENGTH_UM / (3 * 0.25)))
    problem = pillars(polarization="TM")
    return lens_of(client, problem=problem, diameter_um=8, deflect_deg=angle_deg)


def test_interpolated_elements_are_as_the_solver_finds_them(deflector):
    library = deflector["library"]
    observe = {"T": {"quantity": "transmittance"}, "phase": {"quantity": "transmission_phase"}}
    assert library["coverage_deg"] > 350
    assert sum(library["is_solved"]) < 40
    for row in np.flatnonzero(~np.array(library["is_solved"]))[[30, 100, -5]]:
        design = np.array([[library["sizes"]["d"][row]]])
        power, phase_deg = solver_of(pillars(observe=observe)).on(AXIS_NM, 2)(design).ravel()
        assert library["transmittance"][0][row] == pytest.approx(power, abs=0.01)
        assert library["phase_deg"][0][row] == pytest.approx(phase_deg, abs=1)


def test_the_check_solves_a_period_of_the_real_layout(client, deflector):
    (supercell,) = deflector["check"]["supercells"]
    x_um, y_um, sizes_nm = table_of(client, deflector)
    row = sizes_nm[(y_um == 0) & (x_um >= 0)][:3].tolist()
    shapes = [{"width_nm": size, "centre_nm": 250 * n} for n, size in enumerate(row)]
    problem = pillars(
        (),
        {"width_nm": None, "shapes": shapes},
        period_nm=[750, 250],
        polarization="TM",
        observe={"beam": {"quantity": "transmittance", "order": 1}},
    )
    efficiency = solver_of(problem).on(AXIS_NM)(np.zeros((1, 0))).item()
    assert supercell["solver_efficiency"] == pytest.approx(efficiency, abs=0.01)
    assert 0.3 < efficiency < supercell["approximate_efficiency"] - 0.02
    assert deflector["checked_by"] == "solver"
    assert deflector["checked_efficiency"] == pytest.approx(
        deflector["efficiency"] * efficiency / supercell["approximate_efficiency"], abs=0.01
    )


def test_a_check_that_cannot_be_afforded_is_said_so_and_the_focus_is_in_the_substrate(client):
    problem = pillars(lit_from="above", period_nm=240)
    lens = lens_of(
        client, problem=problem, diameter_um=20, focal_um=50, check_seconds=1e-3, grid=40
    )
    assert (lens["checked_by"], lens["checked_efficiency"]) == (None, None)
    assert "raise `check_seconds`" in lens["warnings"][-1]
    assert "approximate" in lens["warnings"][-1]
    assert lens["numerical_aperture"] == pytest.approx(1.46 * 10 / np.hypot(10, 50))
    assert lens["fwhm_um"] == pytest.approx(1.029 * 0.532 / 1.46 * lens["focus_um"] / 20, rel=0.02)


def test_the_lowest_height_that_makes_a_turn_is_chosen(client):
    problem = pillars([("d", 40, 220), ("h", 300, 900)], {"thickness_nm": "h"})
    library = lens_of(client, problem=problem, **SMALL, grid={"d": 20, "h": 300})["library"]
    assert library["shared"] == {"h": 600}
    assert np.ptp(np.unwrap(library["phase_deg"][0], period=360)) > 360


def test_fins_in_circular_light_turn_by_half_the_phase(client, tmp_path):
    fin = {"shape": "rectangle", "width_nm": 250, "length_nm": 95}
    problem = pillars((), fin, period_nm=325, polarization="left")
    lens = lens_of(client, problem=problem, **SMALL, grid=45)
    x_um, y_um, rotation_deg = table_of(client, lens)
    # Light along +z with E = x + iy gains exp(2iθ) from a half-wave plate at θ.
    turns = rotation_deg / 180 + np.sqrt(x_um**2 + y_um**2 + 8**2) / WAVELENGTH_UM
    assert abs(np.exp(2j * np.pi * turns).mean()) > 0.87
    assert lens["transmittance"] > 0.85
    *_, width_um, _, area_um2 = read_mask(client, lens, tmp_path)
    turn = np.radians(rotation_deg)
    assert sorted(width_um) == pytest.approx(
        sorted(0.25 * abs(np.cos(turn)) + 0.095 * abs(np.sin(turn))), abs=1e-5
    )
    assert area_um2 == pytest.approx(0.25 * 0.095, rel=1e-3)


def test_a_lens_for_two_wavelengths_serves_the_second_better_than_a_lens_for_one(client):
    request = {"problem": pillars(), "diameter_um": 20, "focal_um": 20, "check": False, "grid": 20}
    both = lens_of(client, **request, wavelength_nm=[532, 633])["wavelengths"]
    first, second = lens_of(client, **request, also_at_nm=[633])["wavelengths"]
    assert second["strehl"] is None
    assert second["focus_um"] == pytest.approx(first["focus_um"] * 532 / 633, rel=0.04)
    assert min(each["strehl_at_focal"] for each in both) > 0.3 > 2 * second["strehl_at_focal"]


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("absorber", "problem: It is not a cell"),
        (pillars((), {"width_nm": 100}), "problem: Its elements are all alike"),
        (pillars(angle_deg=10, polarization="TE"), "problem.simulator.angle_deg: "),
        (pillars([("d", 50, 220), ("p", 230, 300)], period_nm="p"), "bounds: p is neither"),
        (pillars(layer={"length_nm": 80}, polarization="unpolarized"), "simulator.polarization"),
        (pillars(lit_from="above", substrate={"n": 1, "k": 5}), "problem.simulator.substrate: "),
    ],
)
def test_a_problem_that_is_no_lens_cell_is_refused_at_once(client, problem, words):
    request = {"kind": "metalens", "problem": problem, "wavelength_nm": 532, **SMALL}
    assert words in refusal(client, "/v1/jobs", **request)
