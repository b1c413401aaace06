import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lightloom.periodic.released.secular import secular_roots
from lightloom.periodic.released.solver import Dimensions, GratingSolver
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.materials import ConstantMaterial
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.permittivity import permittivity
from lightloom.problems.structures import Layer
from tests.helpers import reference_cases

VISIBLE_NM = np.array(ABSORBER.axis)
GLASS, METAL = ConstantMaterial(n=1.5), ConstantMaterial(n=1, k=6)
ALUMINIUM, SILICA = "main/Al/Rakic", "main/SiO2/Malitson"
ABSORBER_SOLVER = GratingSolver(ABSORBER.simulator, VISIBLE_NM)


def solver_for(layers, substrate, wavelength_nm, polarization="TM"):
    grating = PeriodicSetup(
        period_nm="p",
        width_nm="w",
        layers=[Layer(shape=s, material=m, thickness_nm="t") for s, m in layers],
        substrate=substrate,
        polarization=polarization,
    )
    return GratingSolver(grating, np.array(wavelength_nm, dtype=float))


def absorber(p, w, h1, h2, h3):
    return Dimensions(p, w, (20, h1, h2, h3))


def film_reflectance(indices, thicknesses_nm, wavelength_nm):
    """Airy's recursion, from air through films to a substrate."""
    indices = [1, *indices]
    r = (indices[-2] - indices[-1]) / (indices[-2] + indices[-1])
    for j in reversed(range(len(thicknesses_nm))):
        r = r * np.exp(4j * np.pi * indices[j + 1] * thicknesses_nm[j] / wavelength_nm)
        top = (indices[j] - indices[j + 1]) / (indices[j] + indices[j + 1])
        r = (top + r) / (1 + top * r)
    return np.abs(r) ** 2


@pytest.mark.parametrize("case", reference_cases("gratings"), ids=lambda case: case["name"])
def test_reflectance_matches_meent(case):
    def material(eps):
        index = np.sqrt(complex(*eps))
        return ConstantMaterial(n=index.real, k=index.imag)

    thickness_nm = tuple(layer["thickness_nm"] for layer in case["layers"])
    for i, wavelength_nm in enumerate(case["wavelengths_nm"]):
        layers = [
            (
                "film" if each["ridge_eps"] == each["gap_eps"] else "ridge",
                material(each["ridge_eps"][i]),
            )
            for each in case["layers"]
        ]
        substrate = material(case["substrate_eps"][i])
        solver = solver_for(layers, substrate, [wavelength_nm], case["polarization"])
        result = solver.refine(Dimensions(case["period_nm"], case["width_nm"], thickness_nm), 1e-4)
        assert result.fractions[0, 1] == pytest.approx(case["reflectance"][i], abs=1e-4)


def test_default_mesh_meets_the_default_accuracy_on_the_reference_absorbers():
    cases = reference_cases("absorbers")
    spectra = ABSORBER_SOLVER.solve([absorber(**case["design"]) for case in cases], level=0)
    np.testing.assert_allclose(spectra[..., 0], [case["absorbance"] for case in cases], atol=3e-3)


@pytest.mark.parametrize("period_nm", [400, 403, 415])
def test_a_wavelength_equal_to_the_period_is_accurate_and_continuous(period_nm):
    on, beside = (absorber(period_nm + shift, 45, 295, 200, 165) for shift in (0, 1e-6))
    spectra = ABSORBER_SOLVER.solve([on, beside], level=0)
    np.testing.assert_allclose(spectra[0], spectra[1], atol=0.01)
    np.testing.assert_allclose(spectra[0], ABSORBER_SOLVER.refine(on, 1e-4).fractions, atol=3e-3)


@pytest.mark.parametrize(
    ("film", "thickness_nm", "substrate", "expected"),
    [
        (METAL, 20, GLASS, (0.12186, 0.85185, 0.02630)),
        (METAL, 1e3, GLASS, (0.1, 0.9, 0)),
        (METAL, 1e5, GLASS, (0.1, 0.9, 0)),
        *[
            (ConstantMaterial(n=2), 100, ConstantMaterial(n=1.5, k=k), (0, 0.104940, 0.895060))
            for k in (0, 1e-30, 3e-8)
        ],
        (ConstantMaterial(n=2), 125, GLASS, (0, 0.04, 0.96)),  # Half a wave thick.
        (METAL, 0, GLASS, (0, 0.04, 0.96)),
    ],
)
@pytest.mark.parametrize("polarization", ["TE", "TM"])
@pytest.mark.parametrize("shape", ["film", "ridge"])
def test_flat_films(film, thickness_nm, substrate, expected, polarization, shape):
    solver = solver_for([(shape, film)], substrate, [500], polarization)
    fractions = solver.solve([Dimensions(300, 300, (thickness_nm,))], level=0)
    np.testing.assert_allclose(fractions[0, 0], expected, atol=6e-6)


def test_no_ridge_and_no_gap_are_films():
    al, silica = (np.sqrt(permittivity(name, VISIBLE_NM)) for name in (ALUMINIUM, SILICA))
    bare, full = ABSORBER_SOLVER.solve([absorber(360, w, 220, 9, 120) for w in (0, 360)], level=0)
    expected = film_reflectance([al, silica, al, silica, al], [20, 220, 9, 120], VISIBLE_NM)
    np.testing.assert_allclose(full[:, 1], expected, atol=1e-6)
    np.testing.assert_allclose(
        bare[:, 1], film_reflectance([silica, al], [120], VISIBLE_NM), atol=1e-6
    )


@pytest.mark.parametrize("polarization", ["TE", "TM"])
@pytest.mark.parametrize("width_nm", [100, 207.5])
def test_a_ridge_of_air_is_not_there(polarization, width_nm):
    layers = [("ridge", ConstantMaterial(n=1 + 1e-15))]
    solver = solver_for(layers, GLASS, VISIBLE_NM[1::20], polarization)
    fractions = solver.solve([Dimensions(415, width_nm, (80,))], level=1)
    np.testing.assert_allclose(fractions[0, :, 1], 0.04, atol=1e-6)


@given(
    period_nm=st.sampled_from([415]) | st.floats(50, 3000),
    fill=st.floats(0, 1),
    index=st.floats(1, 4),
    thickness_nm=st.tuples(*[st.floats(0, 800)] * 3),
    polarization=st.sampled_from(["TE", "TM"]),
)
def test_lossless_gratings_conserve_energy(period_nm, fill, index, thickness_nm, polarization):
    ridge = ("ridge", ConstantMaterial(n=index))
    solver = solver_for([ridge, ("film", GLASS), ridge], GLASS, [400, 523, 700], polarization)
    fractions = solver.solve([Dimensions(period_nm, fill * period_nm, thickness_nm)], level=0)
    np.testing.assert_allclose(fractions[0, :, 1:].sum(-1), 1, atol=2e-5)


@pytest.mark.parametrize(
    ("layers", "substrate", "design"),
    [
        ([("ridge", ALUMINIUM), ("film", SILICA)], ALUMINIUM, Dimensions(1500, 400, (90, 120))),
        ([("ridge", ALUMINIUM), ("film", SILICA)], SILICA, Dimensions(360, 357, (90, 120))),
        ([("ridge", "main/Si/Green-2008")], SILICA, Dimensions(900, 450, (300,))),
        (
            [("ridge", "main/Au/Johnson"), ("film", SILICA)],
            "main/Au/Johnson",
            Dimensions(400, 150, (30, 3)),
        ),
    ],
    ids=["wide period", "narrow slit", "high index", "thin spacer"],
)
def test_the_accuracy_holds_outside_the_built_in_bounds(layers, substrate, design):
    solver = solver_for(layers, substrate, np.linspace(600, 900, 13))
    result = solver.refine(design, 3e-3)
    assert result.converged.all()
    np.testing.assert_allclose(result.fractions, solver.solve([design], level=3)[0], atol=3e-3)


def test_sharp_silver_corners_are_reported_as_not_converged():
    layers = [("ridge", "main/Ag/Johnson"), ("film", "main/TiO2/Sarkar")]
    result = solver_for(layers, SILICA, [460, 900]).refine(Dimensions(300, 150, (30, 50)), 3e-3)
    assert result.converged.tolist() == [False, True]


def test_a_batch_gives_the_same_spectra_as_single_solves():
    designs = [absorber(305 + 9 * i, 45 + 11 * i, 200, 100, 120) for i in range(12)]
    singles = [ABSORBER_SOLVER.solve([design], level=0)[0] for design in designs]
    np.testing.assert_allclose(ABSORBER_SOLVER.solve(designs, level=0), singles, atol=1e-7)


def test_secular_roots_survive_neighbours_that_are_nothing_alike():
    generator = torch.Generator().manual_seed(0)
    poles, weights = torch.randn(2, 3, 50, 12, dtype=torch.complex128, generator=generator)
    roots = secular_roots(poles, weights)
    terms = weights[..., None, :] / (poles[..., None, :] - roots[..., None])
    assert (terms.sum(-1).abs() / terms.abs().sum(-1)).max() < 1e-6
    # By Vieta, a root found twice would spoil the sum.
    total = poles.sum(-1) - (weights * poles).sum(-1) / weights.sum(-1)
    torch.testing.assert_close(roots.sum(-1), total, atol=1e-6, rtol=1e-6)
