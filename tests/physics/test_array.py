import math

import numpy as np
import pytest
import torch
from scipy.special import spherical_jn, spherical_yn

from lightloom.domain.builtin import SPHERES_SI
from lightloom.domain.errors import NotConvergedError
from lightloom.physics.array import solver
from lightloom.physics.array.radiation import Cut, incident_field
from lightloom.physics.array.spheres import mie_coefficients, polarizability_um3
from tests.helpers import mare, reference_cases

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]


def setup_with(**changes):
    return SPHERES_SI.simulator.model_copy(update=changes)


def random_radii(*shape):
    return np.random.default_rng(3).uniform(0.45, 1.1, shape)


def dipoles(setup, radii_um, device="cpu"):
    sizes = torch.tensor(np.array(radii_um, ndmin=3)[:, None], device=device)
    return solver.solve_dipoles_um3(setup, polarizability_um3(setup, sizes))


def far_field(setup, radii_um, device="cpu"):
    solved = dipoles(setup, radii_um, device)
    return Cut(setup, *solved.shape[-2:], device)(solved).cpu().numpy()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "case", [c for c in reference_cases("arrays") if c["multipole_order"] == 1]
)
def test_far_field_matches_treams(case, device):
    names = ("angle_deg", "polarization", "phi_deg", "pitch_um", "wavelength_um")
    setup = setup_with(**{name: case[name] for name in names})
    assert mare(far_field(setup, case["radii_um"], device)[0], case["far_field_um"]) < 1e-4


@pytest.mark.parametrize("index", [1.05, math.sqrt(11.3), 0.2 + 3j])
def test_mie_coefficients_match_the_bessel_functions(index):
    x = np.geomspace(0.02, 30, 40)
    ours = mie_coefficients(torch.from_numpy(x), index, orders=3).numpy()
    for n in (1, 2, 3):

        def riccati(f, z, n=n):
            return np.array([z * f(n, z), f(n, z) + z * f(n, z, derivative=True)])

        outer, inner = riccati(spherical_jn, x), riccati(spherical_jn, index * x)
        outgoing = outer + 1j * riccati(spherical_yn, x)
        for kind, m in enumerate((index, 1 / index)):
            top, bottom = (m * inner[0] * f[1] - inner[1] * f[0] for f in (outer, outgoing))
            np.testing.assert_allclose(ours[n - 1, kind], top / bottom, rtol=1e-6)


@pytest.mark.parametrize(
    ("radii_um", "known_um2"), [([[1.0]], 0.72353), (random_radii(5, 8), None)]
)
@pytest.mark.parametrize("polarization", ["TE", "TM"])
def test_lossless_spheres_scatter_all_that_they_remove(radii_um, known_um2, polarization):
    setup = setup_with(polarization=polarization)
    solved = dipoles(setup, radii_um)[0]
    work = incident_field(setup, solved.shape[-1]).conj() * solved
    extinction_um2 = 2 * math.pi / setup.wavelength_um * float(work.sum().imag)

    cosines, weights = np.polynomial.legendre.leggauss(40)
    theta_deg = tuple(np.degrees(np.arccos(cosines)))
    cuts = [
        Cut(setup_with(theta_deg=theta_deg, phi_deg=phi), *solved.shape[-2:])(solved).numpy()
        for phi in range(0, 360, 5)
    ]
    scattering_um2 = 2 * math.pi * np.square(cuts).mean(0) @ weights
    assert scattering_um2 == pytest.approx(extinction_um2, rel=2e-4)
    assert extinction_um2 == pytest.approx(known_um2 or scattering_um2, rel=2e-4)


def test_normal_incidence_needs_no_small_angle():
    exact, near = (far_field(setup_with(angle_deg=a), random_radii(12, 12)) for a in (0, 1e-6))
    assert mare(exact, near) < 1e-4


def test_a_layout_does_not_depend_on_its_batch():
    radii_um = random_radii(5, 30, 30)
    radii_um[2] = 1.1  # Needs more iterations than the rest.
    together = far_field(setup_with(), radii_um)
    for layout, expected in zip(radii_um, together, strict=True):
        assert mare(far_field(setup_with(), layout)[0], expected) < 5e-6


def test_empty_sites_are_not_there():
    radii_um = random_radii(3, 4)
    assert (
        mare(far_field(setup_with(), np.pad(radii_um, 2)), far_field(setup_with(), radii_um)) < 1e-4
    )
    assert not far_field(setup_with(), np.zeros((3, 3))).any()


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 37), (2, 3), (37, 20)])
def test_transposing_the_array_turns_the_pattern(rows, columns):
    radii_um = random_radii(rows, columns)
    along_x = far_field(setup_with(angle_deg=0, polarization="TE", phi_deg=0), radii_um)
    along_y = far_field(setup_with(angle_deg=0, polarization="TM", phi_deg=90), radii_um.T)
    np.testing.assert_allclose(along_x, along_y, atol=1e-4 * along_x.max())


def test_resonant_spheres_converge_in_long_cycles():
    setup, radii_um = setup_with(wavelength_um=7.0), random_radii(16, 16)
    mirrored = far_field(setup, radii_um[::-1].copy())
    assert mare(far_field(setup, radii_um), mirrored) < 1e-3


def test_a_stalled_solve_is_an_error_that_names_the_layout(monkeypatch):
    monkeypatch.setattr(solver, "MAX_SECONDS", 0)
    radii_um = random_radii(2, 50, 50)
    radii_um[0] = 0
    with pytest.raises(NotConvergedError, match="stalled") as raised:
        dipoles(setup_with(wavelength_um=7.0), radii_um)
    assert raised.value.location == (1,)
