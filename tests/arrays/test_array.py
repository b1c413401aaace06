import math
from functools import partial

import numpy as np
import pytest
import torch
from scipy.special import spherical_jn, spherical_yn

from lightloom.arrays.dipoles import gmres, solver
from lightloom.arrays.dipoles.coupling import vacuum_kernel
from lightloom.arrays.dipoles.radiation import Radiation, incident_field
from lightloom.arrays.dipoles.solver import Effort, Scattering
from lightloom.arrays.elements.library import damped, damping_per_um3
from lightloom.arrays.elements.polarizability import polarizability_um3
from lightloom.arrays.elements.spheres import mie_coefficients
from lightloom.problems.errors import NotConvergedError
from tests.arrays.arrays import far_field, radiated_um2, random_radii, setup_with, solve
from tests.helpers import mare, reference_cases

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
GLASS = {"material": {"n": 1.5}, "height_um": 1.2}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("case", reference_cases("arrays"))
def test_far_field_matches_treams(case, device):
    names = ("angle_deg", "polarization", "phi_deg", "pitch_um", "wavelength_um", "multipole_order")
    setup = setup_with(**{name: case[name] for name in names})
    assert mare(far_field(setup, case["radii_um"], device)[0], case["far_field_um"]) < 1e-4


def test_the_sum_over_plane_waves_gives_the_fields_of_dipoles():
    offset = np.array([1.3, -0.7, 0])
    n, u = offset / np.linalg.norm(offset), 1 / np.linalg.norm(offset)
    wave = np.exp(1j / u) * u / (4 * math.pi)
    direct = wave * ((1 + 1j * u - u**2) * np.eye(3) + (-1 - 3j * u + 3 * u**2) * np.outer(n, n))
    crossed = wave * (1 + 1j * u) * np.cross(n, np.eye(3)).T
    kernel = vacuum_kernel(*torch.tensor(offset[:2]), 1, tuple(range(6)))
    np.testing.assert_allclose(
        kernel, np.block([[direct, -crossed], [crossed, direct]]), atol=1e-13
    )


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
@pytest.mark.parametrize("order", [1, 2, 3])
def test_lossless_spheres_scatter_all_that_they_remove(radii_um, known_um2, polarization, order):
    setup = setup_with(polarization=polarization, multipole_order=order)
    solved = solve(setup, radii_um)
    moments = solved.multipoles_um3[0]
    work = incident_field(setup, moments.shape[-1]).conj() * moments
    extinction_um2 = 2 * math.pi / setup.wavelength_um * float(work.sum().imag)
    scattering_um2, absorption_um2 = map(float, solved.cross_sections_um2())
    assert radiated_um2(setup, moments) == pytest.approx(extinction_um2, rel=2e-4)
    assert scattering_um2 == pytest.approx(extinction_um2, rel=2e-4)
    assert absorption_um2 < 1e-5 * scattering_um2
    if known_um2 and order == 1:
        assert extinction_um2 == pytest.approx(known_um2, rel=2e-4)


def test_a_lossy_sphere_has_the_cross_sections_of_mie_theory():
    setup = setup_with(
        elements={"kind": "spheres", "material": {"n": 3, "k": 0.4}}, multipole_order=3
    )
    k = 2 * math.pi / setup.wavelength_um
    terms = mie_coefficients(torch.tensor(1.4 * k), 3 + 0.4j, orders=3).numpy()
    weights = 2 * math.pi / k**2 * np.array([3, 5, 7])
    scattering, absorption = map(float, solve(setup, [[1.4]]).cross_sections_um2())
    assert scattering == pytest.approx(weights @ np.square(np.abs(terms)).sum(1), rel=1e-5)
    assert scattering + absorption == pytest.approx(weights @ terms.real.sum(1), rel=1e-5)


def test_multipoles_stay_accurate_far_below_the_wavelength():
    setup, radii_um = setup_with(wavelength_um=3000.0, multipole_order=3), random_radii(6, 6)
    alpha = polarizability_um3(setup, torch.tensor(radii_um)[None, None])
    exact = Scattering(setup, alpha, Effort(residual=1e-11)).multipoles_um3[0, :3]
    assert (solve(setup, radii_um).multipoles_um3[0, :3] - exact).norm() < 1e-4 * exact.norm()


def random_tensors(rows, columns, *, mirrored=False):
    """Lossless, and neither reciprocal nor symmetric in any way but a mirror in z."""
    real, imag = np.random.default_rng(5).normal(size=(2, rows, columns, 6, 6))
    static = (real + 1j * imag) + (real + 1j * imag).conj().mT + 4 * np.eye(6)
    if mirrored:
        parity = np.array([1, 1, -1, -1, -1, 1])
        static *= parity[:, None] == parity
    return torch.tensor(damped(static, damping_per_um3(11))).permute(2, 3, 0, 1)[None]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("effort", [Effort(1e-10), Effort(1e-10, may_factorise=True)])
def test_general_tensors_match_a_dense_solve(mirrored, effort, monkeypatch):
    monkeypatch.setattr(solver, "SECONDS_BEFORE_DIRECT", 0)
    setup, alpha, k = setup_with(), random_tensors(3, 4, mirrored=mirrored), 2 * math.pi / 11
    y, x = (3 * k * torch.tensor(each.ravel()).double() for each in np.indices((3, 4)))
    green = k**3 * vacuum_kernel(x[:, None] - x, y[:, None] - y, 1, tuple(range(6)))
    blocks = torch.block_diag(*alpha[0].flatten(2).unbind(2))
    drive = incident_field(setup, 4).expand(6, 3, 4).flatten(1).T.flatten()
    matrix = torch.eye(72) - blocks @ green.permute(2, 0, 3, 1).reshape(72, 72)
    expected = torch.linalg.solve(matrix, blocks @ drive).view(3, 4, 6).permute(2, 0, 1)
    solved = Scattering(setup, alpha, effort)
    torch.testing.assert_close(solved.multipoles_um3[0], expected, rtol=0, atol=1e-7)
    assert solved.cross_sections_um2()[1] < 1e-10


@pytest.mark.parametrize(
    "changes",
    [{}, {"multipole_order": 3}, {"substrate": GLASS}, {"elements": {"kind": "crosses"}}, None],
)
def test_adjoint_gradients_match_finite_differences(changes):
    setup, sizes = setup_with(**changes or {}), torch.tensor(random_radii(1, 1, 4, 5))
    beam = Radiation(setup, (4, 5), np.array([40.0]), np.array([120.0]), dtype=torch.complex128)

    def brightness(sizes):
        alpha = (
            random_tensors(4, 5) * sizes if changes is None else polarizability_um3(setup, sizes)
        )
        return beam(Scattering(setup, alpha, Effort(1e-13)).multipoles_um3).square().sum()

    (slope,) = torch.autograd.grad(brightness(sizes.requires_grad_()), sizes)
    for step in 1e-5 * torch.tensor(np.random.default_rng(0).normal(size=(2, *sizes.shape))):
        rise = (brightness(sizes.detach() + step) - brightness(sizes.detach() - step)) / 2
        assert float((slope * step).sum()) == pytest.approx(float(rise), rel=1e-6)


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


def test_a_stalled_solve_is_an_error_that_names_the_layout():
    radii_um = random_radii(2, 50, 50)
    radii_um[0] = 0
    with pytest.raises(NotConvergedError, match="stalled") as raised:
        solve(setup_with(wavelength_um=7.0), radii_um, effort=Effort(seconds=0))
    assert raised.value.location == (1,)


def test_a_direct_solve_takes_over_from_a_stalled_one(monkeypatch):
    monkeypatch.setattr(solver, "SECONDS_BEFORE_DIRECT", 0)
    monkeypatch.setattr(solver, "PANEL_COLUMNS", 4)
    setup, radii_um = setup_with(wavelength_um=7.0), random_radii(12, 9)
    iterated, steps = solve(setup, radii_um).multipoles_um3, []
    monkeypatch.setattr(solver, "gmres", partial(counted_gmres, steps))
    direct = solve(setup, radii_um, effort=Effort(may_factorise=True)).multipoles_um3
    assert (direct - iterated).norm() < 1e-3 * iterated.norm()
    assert len(steps) < 12


def counted_gmres(steps, operator, *others, **options):
    return gmres.gmres(lambda field: steps.append(1) or operator(field), *others, **options)
