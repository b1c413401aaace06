import json
from pathlib import Path

import numpy as np
import pytest

from lightloom.periodic.contract.fields import FieldsRequest
from lightloom.periodic.solver import solver_for
from lightloom.problems.definitions import PeriodicDefinition
from lightloom.problems.errors import InvalidInputError
from tests.periodic.cells import NO_DESIGN, POWERS, solver

REFERENCE = Path(__file__).parents[1] / "reference" / "stacks.json"
CASES = {x["name"]: x for x in json.loads(REFERENCE.read_text())["cases"] if x["kind"] == "cells"}
AXIS, BAND = np.array([700.0, 900.0]), np.linspace(640, 900, 9)
PHASES = {"r": {"quantity": "reflection_phase"}, "t": {"quantity": "transmission_phase"}}
METAL = {"n": 0.2, "k": 5}


def layer(shape, width_nm, **fields):
    return {
        "shape": shape,
        "width_nm": width_nm,
        "material": {"n": 2.2},
        "thickness_nm": 150,
    } | fields


def values(*layers, level=0, axis=AXIS, period_nm=500, **fields):
    return solver(axis.tolist(), layers, period_nm=period_nm, **fields).on(axis, level)(NO_DESIGN)[
        0
    ]


@pytest.mark.parametrize("name", CASES)
def test_cells_agree_with_an_independent_solver(name):
    own = solver_for(PeriodicDefinition.model_validate(CASES[name]["problem"]).as_problem())
    # More points, so that the reduced basis is what is tested.
    stated = np.array(own.problem.axis)
    axis = np.append(stated, np.linspace(stated[0], stated[-1], 3))
    found = own.on(axis, 1 if name in ("metal crosses", "metal discs, tilted") else 2)(NO_DESIGN)[
        0, :, : len(stated)
    ]
    for row, (response, expected) in zip(found, CASES[name]["expected"].items(), strict=True):
        error = np.abs((row - expected + 180) % 360 - 180)
        assert error.max() < (2 if "phase" in response else 1e-2), response


@pytest.mark.parametrize(
    ("layers", "fields"),
    [
        ([layer("ring", 400, arm_nm=90)], {"lattice": "hexagonal", "angle_deg": 30, "phi_deg": 20}),
        ([layer("cross", 400, arm_nm=120, rotation_deg=20)], {"polarization": "left"}),
        ([layer("rectangle", 300, corner_radius_nm=50, wall_angle_deg=80)], {"angle_deg": 10}),
        ([layer("disc", 300), layer("ridge", 150, centre_nm=75)], {"lit_from": "below"}),
    ],
)
def test_a_lossless_cell_conserves_energy(layers, fields):
    np.testing.assert_allclose(values(*layers, axis=BAND, **fields).sum(0), 1, atol=2e-3)


def test_diffracted_light_comes_back_whole_from_an_incoherent_slide():
    slide = {"shape": "film", "material": {"n": 1.5}, "thickness_nm": 1e6, "coherent": False}
    powers = values(layer("disc", 300), slide, level=1, axis=AXIS[:1], substrate={"n": 1})
    np.testing.assert_allclose(powers.sum(0), 1, atol=1e-2)


@pytest.mark.parametrize("light", [{}, {"angle_deg": 25, "phi_deg": 40, "polarization": "TE"}])
def test_a_rectangle_as_long_as_its_cell_is_a_ridge(light):
    light |= {"observe": POWERS | PHASES}
    cell = values(
        layer("rectangle", 200, length_nm=500, centre_nm=40), level=1, axis=AXIS[:1], **light
    )
    ridge = values(layer("ridge", 200, centre_nm=40), level=4, axis=AXIS[:1], **light)
    np.testing.assert_allclose(cell[:2], ridge[:2], atol=3e-3)
    np.testing.assert_allclose(cell[2:], ridge[2:], atol=1)


def test_reflection_is_reciprocal_in_a_cell_with_no_symmetry():
    shapes = [{"width_nm": 320}, {"width_nm": 120, "centre_nm": [50, 30], "material": {"n": 1}}]
    lossy = layer("disc", 100, shapes=shapes, material={"n": 2.5, "k": 0.3})
    back = {"quantity": "reflection_phase", "phi_deg": 215}
    there, back = values(
        lossy, axis=AXIS[:1], angle_deg=30, phi_deg=35, observe={"there": PHASES["r"], "back": back}
    )
    np.testing.assert_allclose(there, back, atol=0.02)


def test_turning_the_cell_with_the_light_changes_nothing():
    fin = layer("disc", 380, length_nm=160)
    upright = values(fin, lattice="hexagonal", phi_deg=20)
    turned = values(fin | {"rotation_deg": 60}, lattice="hexagonal", phi_deg=80)
    np.testing.assert_allclose(turned, upright, atol=1e-6)


def test_a_supercell_of_equal_pillars_is_one_pillar():
    row = layer("disc", 250, shapes=[{"centre_nm": x} for x in (0, 500)])
    np.testing.assert_allclose(
        values(row, period_nm=[1000, 500]), values(layer("disc", 250)), atol=5e-3
    )


def test_a_hexagonal_lattice_is_a_rectangular_one_with_two_shapes():
    height_nm = 500 * np.sqrt(3)
    pair = layer("disc", 250, shapes=[{}, {"centre_nm": [250, height_nm / 2]}])
    hexagonal = values(layer("disc", 250), lattice="hexagonal", angle_deg=15)
    np.testing.assert_allclose(
        values(pair, period_nm=[500, height_nm], angle_deg=15), hexagonal, atol=2e-3
    )


def test_the_second_polarization_of_a_fourfold_cell_has_the_right_orders_and_fields():
    observe = {"t": {"quantity": "transmission_phase", "order": [1, 0], "analyzer": "TE"}}
    phases, fields = [], []
    for length_nm in (300, 300.05):  # The second is not fourfold.
        disc = layer("disc", 300, length_nm=length_nm, centre_nm=[70, -30])
        own = solver([700], [disc], period_nm=500, polarization="TE", observe=observe)
        phases.append(own.on(AXIS[:1], 1)(NO_DESIGN))
        fields.append(own.fields(NO_DESIGN[0], FieldsRequest(at=700, plane="xz")))
    np.testing.assert_allclose(*phases, atol=0.1)
    for name in ("electric", "magnetic"):
        first, second = (np.array(getattr(each, name)) for each in fields)
        assert np.abs(first - second).mean() < 1e-3 * first.mean()


@pytest.mark.parametrize(
    ("material", "light"), [(METAL, {}), ({"n": 3}, {"angle_deg": 35, "lit_from": "below"})]
)
def test_the_reduced_basis_agrees_with_the_whole_mesh(material, light):
    disc = layer("disc", 260, material=material, thickness_nm=60)
    own = solver(BAND.tolist(), [disc], period_nm=500, **light)
    reduced, whole = (own.on(axis, 1)(NO_DESIGN) for axis in (BAND, BAND[::8]))
    assert 0 < np.abs(reduced[..., ::8] - whole).max() < 5e-4


def test_an_axis_of_angles_passes_through_the_normal():
    angles = np.linspace(-20, 20, 9)
    simulator = {
        "period_nm": 400,
        "substrate": {"n": 1.5},
        "polarization": "TM",
        "wavelength_nm": 900,
        "layers": [layer("disc", 250)],
        "observe": POWERS,
    }
    problem = PeriodicDefinition.model_validate(
        {"axis": angles.tolist(), "axis_unit": "deg", "simulator": simulator}
    )
    found = solver_for(problem.as_problem()).on(angles, 1)(NO_DESIGN)[0]
    normal = values(layer("disc", 250), level=1, axis=AXIS[1:], period_nm=400)
    np.testing.assert_allclose(found, found[:, ::-1], atol=1e-4)
    np.testing.assert_allclose(found[:, 4:5], normal, atol=1e-4)


@pytest.mark.parametrize("polarization", ["TM", "TE"])
def test_slopes_hold_where_a_square_becomes_a_rectangle(polarization):
    size = [{"name": "w", "low": 200, "high": 300}]
    own = solver(
        BAND.tolist(),
        [layer("rectangle", "w", length_nm=250)],
        size,
        period_nm=400,
        polarization=polarization,
    )
    forward = own.on(BAND, 1)
    here, beside = forward.near(np.array([[250.0]]), np.array([[0], [0.02]]))[0]
    less, more = forward(np.array([[248.0], [252.0]]))
    slope = (more - less) / 4
    np.testing.assert_allclose((beside - here) / 0.02, slope, atol=0.05 * np.abs(slope).max())


@pytest.mark.parametrize(("width_nm", "thickness_nm"), [(0, 100), (0.1, 100), (200, 0)])
def test_a_disc_that_vanishes_leaves_a_bare_face(width_nm, thickness_nm):
    disc = layer("disc", width_nm, thickness_nm=thickness_nm)
    np.testing.assert_allclose(values(disc, level=1, axis=BAND)[0], 0.04, atol=1e-4)


def test_what_cannot_be_meshed_is_refused_with_its_layers():
    bars = [
        layer("disc", 480, length_nm=40, centre_nm=[0, 0]),
        layer("disc", 40, length_nm=480, centre_nm=[150, 150]),
    ]
    with pytest.raises(InvalidInputError, match="the disc of layer 0 with the disc of layer 1"):
        solver([700], [*bars], period_nm=500).check(NO_DESIGN[0])
