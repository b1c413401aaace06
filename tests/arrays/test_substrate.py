import math

import numpy as np
import pytest
import torch

from lightloom.arrays.dipoles.radiation import incident_field, incident_index
from lightloom.arrays.dipoles.substrate import Ground, reflected_kernel
from tests.arrays.arrays import far_field, radiated_um2, random_radii, setup_with, solve
from tests.helpers import mare

K_PER_UM = 2 * math.pi / 11


def over(n, k=0.0, height_um=1.1, lit_from="above", **changes):
    substrate = {"material": {"n": n, "k": k}, "height_um": height_um, "lit_from": lit_from}
    return setup_with(substrate=substrate, **changes)


def test_the_kernel_over_silicon_has_the_known_values():
    offsets = K_PER_UM * np.array([0.0, 3.0])
    kernel = K_PER_UM**3 * reflected_kernel(Ground(11.3 + 0j, 1.1 * K_PER_UM), offsets, np.zeros(1))
    known = {
        (0, 0, 0): 0.00575528 - 0.00079826j,
        (2, 2, 0): 0.01632480 + 0.01031375j,
        (0, 4, 0): -0.00197385 + 0.00814827j,
        (0, 2, 1): 0.00190223 + 0.00270115j,
    }
    np.testing.assert_allclose([kernel[at] for at in known], list(known.values()), atol=2e-8)


@pytest.mark.parametrize("height", [0.02, 0.6, 9.0])
@pytest.mark.parametrize(("x", "y"), [(0, 0), (1.7, 0), (-3.4, 5.1), (80, -60)])
def test_a_mirror_reflects_the_field_of_the_image(x, y, height):
    offset = np.array([x, y, 2 * height])
    n, u = offset / np.linalg.norm(offset), 1 / np.linalg.norm(offset)
    wave = np.exp(1j / u) * u / (4 * math.pi)
    direct = wave * ((1 + 1j * u - u**2) * np.eye(3) + (-1 - 3j * u + 3 * u**2) * np.outer(n, n))
    crossed = wave * (1 + 1j * u) * np.cross(n, np.eye(3)).T
    image = np.block([[direct, -crossed], [crossed, direct]]) * [-1, -1, 1, 1, 1, -1]
    kernel = reflected_kernel(Ground(1e24j, height), np.array([x]), np.array([y]))[..., 0]
    np.testing.assert_allclose(kernel, image, atol=1e-5 * np.abs(image).max())


@pytest.mark.parametrize("eps", [2.25, 11.3])
@pytest.mark.parametrize("polarization", ["TE", "TM"])
@pytest.mark.parametrize(("side", "angle_deg"), [("above", 13), ("below", 13), ("below", 50)])
def test_the_power_on_both_sides_is_what_the_wave_loses(eps, polarization, side, angle_deg):
    setup = over(math.sqrt(eps), lit_from=side, polarization=polarization, angle_deg=angle_deg)
    solved = solve(setup, random_radii(3, 3))
    moments = solved.multipoles_um3[0]
    removed = K_PER_UM * float((incident_field(setup, 3).conj() * moments).sum().imag)
    assert radiated_um2(setup, moments) == pytest.approx(removed, rel=3e-4)
    scattering_um2 = float(solved.cross_sections_um2()[0])
    assert scattering_um2 * incident_index(setup) == pytest.approx(removed, rel=3e-4)


@pytest.mark.parametrize("polarization", ["TE", "TM"])
def test_a_substrate_of_vacuum_is_no_substrate(polarization):
    changes, radii_um = {"polarization": polarization, "phi_deg": 140}, random_radii(7, 5)
    assert (
        mare(far_field(over(1, **changes), radii_um), far_field(setup_with(**changes), radii_um))
        < 2e-4
    )


def test_source_and_observer_can_change_places():
    radii_um = random_radii(2, 6)[[0, 1, 1, 0]]  # Even in y, so that TE stays TE.
    there = far_field(over(2, angle_deg=20, phi_deg=0, theta_deg=[150]), radii_um)
    back = far_field(over(2, lit_from="below", angle_deg=30, phi_deg=0, theta_deg=[20]), radii_um)
    assert there == pytest.approx(back, rel=2e-4)


def test_a_metal_sends_nothing_down_and_absorbs_a_little():
    setup = over(28.6, 92.4)
    solved = solve(setup, random_radii(3, 3))
    assert not far_field(setup, random_radii(3, 3))[0, 91:].any()
    radiated = radiated_um2(setup, solved.multipoles_um3[0])
    assert 0.9 < radiated / float(solved.cross_sections_um2()[0]) < 1
    assert torch.isfinite(solved.multipoles_um3).all()


@pytest.mark.parametrize("side", ["above", "below"])
def test_a_little_loss_changes_the_far_field_a_little(side):
    radii_um = random_radii(3, 3)
    for k, more in ((0, 1e-8), (0.000999, 0.001001)):
        one, other = (far_field(over(3.4, each, lit_from=side), radii_um) for each in (k, more))
        np.testing.assert_allclose(one, other, atol=2e-3 * one.max())


def test_light_fades_with_depth_by_beer_and_lambert():
    radii_um, angles = random_radii(3, 3), {"theta_deg": [20, 120, 180]}
    surface, deep = (
        far_field(over(3.4, 0.002, substrate_depth_um=depth_um, **angles), radii_um)[0]
        for depth_um in (0, 400)
    )
    paths_um = np.array([0, 800, 400])
    np.testing.assert_allclose(deep / surface, np.exp(-K_PER_UM * 0.002 * paths_um), rtol=1e-4)


def test_source_and_observer_can_change_places_across_a_lossy_substrate():
    radii_um = random_radii(2, 6)[[0, 1, 1, 0]]
    there = far_field(over(2, 0.003, angle_deg=20, phi_deg=0, theta_deg=[150]), radii_um)
    back = over(2, 0.003, lit_from="below", angle_deg=30, phi_deg=0, theta_deg=[20])
    assert there == pytest.approx(far_field(back, radii_um), rel=2e-4)
