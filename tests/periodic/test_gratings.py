import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lightloom.periodic.convergence import survey
from lightloom.periodic.gratings.secular import secular_roots
from lightloom.periodic.solver import solver_for
from lightloom.problems.builtin import ABSORBER
from tests.helpers import reference_cases
from tests.periodic.stacks import (
    AIR,
    ALUMINIUM,
    GLASS,
    GOLD,
    METAL,
    NO_DESIGN,
    SILICA,
    film,
    ridge,
    seen,
    shares_off,
    solved,
    solver_of,
    spectrum,
)

VISIBLE_NM = np.array(ABSORBER.axis)
BLAZED = [ridge({"n": 2, "k": 0.1}, 90, 200, centre_nm=130), ridge({"n": 1.7}, 120, 380)]


@pytest.mark.parametrize(
    "case", [x for x in reference_cases("stacks") if x["kind"] != "cells"], ids=lambda x: x["name"]
)
def test_films_and_gratings_match_the_references(case):
    problem, expected = case["problem"], list(case["expected"].values())
    for accuracy in 2.7e-3, max(1e-4, case["change_from_coarser"]):
        solver = solver_of(problem["axis"], accuracy=accuracy, **problem["simulator"])
        values, errors = solver.estimate(NO_DESIGN[None], np.array(problem["axis"], dtype=float))
        assert shares_off(solver, values[0], expected).max() <= accuracy
        assert shares_off(solver, errors[0], 0 * errors[0]).max() <= accuracy


@pytest.mark.parametrize("case", reference_cases("gratings"), ids=lambda case: case["name"])
def test_reflectance_matches_meent(case):
    def material(eps):
        index = np.sqrt([complex(*each) for each in eps])
        return {"n": index.real[point], "k": index.imag[point]}

    for point, wavelength_nm in enumerate(case["wavelengths_nm"]):
        layers = [
            film(material(x["ridge_eps"]), x["thickness_nm"])
            if x["ridge_eps"] == x["gap_eps"]
            else ridge(material(x["ridge_eps"]), x["thickness_nm"], case["width_nm"])
            for x in case["layers"]
        ]
        stated = {name: case[name] for name in ("period_nm", "polarization")}
        substrate = material(case["substrate_eps"])
        power = solved([wavelength_nm], layers=layers, substrate=substrate, accuracy=1e-4, **stated)
        assert power[0, 0] == pytest.approx(case["reflectance"][point], abs=1e-4)


def test_the_absorber_keeps_its_proven_error():
    cases, solver = reference_cases("absorbers"), solver_for(ABSORBER)
    designs = np.array([ABSORBER.ordered(case["design"]) for case in cases])
    values, errors = solver.estimate(designs, VISIBLE_NM)
    assert solver.is_proven
    assert (np.abs(values[:, 0] - [case["absorbance"] for case in cases]) <= errors[:, 0]).all()
    assert errors.max() <= solver.accuracy
    outside = solver.estimate(np.array([[300.0, 150, 100, 20, 60]]), VISIBLE_NM[::25]).uncertainty
    assert len(np.unique(outside)) > 1, "Outside its bounds, the error has to be measured."


@pytest.mark.parametrize("period_nm", [400, 415])
def test_an_exact_rayleigh_anomaly_is_accurate_and_continuous(period_nm):
    solver, axis = solver_for(ABSORBER), period_nm + np.array([0.0, 3])
    designs = np.array([[period_nm + shift, 45, 295, 200, 165] for shift in (0, 1e-6)])
    on, beside = solver.on(axis)(designs)
    np.testing.assert_allclose(on, beside, atol=0.01)
    np.testing.assert_allclose(on, solver.on(axis, 2)(designs[:1])[0], atol=3e-3)
    tilted = {"layers": BLAZED, "period_nm": period_nm, "angle_deg": 30, "polarization": "TM"}
    on, beside = solved([1.5 * period_nm, 1.5 * period_nm + 1e-7], **tilted)[0]
    assert on == pytest.approx(beside, abs=1e-3)


@pytest.mark.parametrize("polarization", ["TE", "TM"])
@pytest.mark.parametrize(
    "layers",
    [[ridge(METAL, 40, 200, centre_nm=70)], [ridge({"n": 2}, 90, 100), ridge(METAL, 20, 350)]],
)
def test_symmetry_changes_nothing(layers, polarization):
    """Normal light takes half a period, or the secular equation. The others take neither."""
    observed = [seen("R"), seen("A", layer=0), seen("t", order=1), seen("r"), seen("T", order=-1)]
    turned = {"TE": "TM", "TM": "TE"}[polarization]
    solvers = [
        solver_of([450, 640], *observed, layers=layers, period_nm=500, **light)
        for light in (
            {"polarization": polarization},
            {"polarization": polarization, "angle_deg": 1e-6},
            {"polarization": turned, "angle_deg": 1e-6, "phi_deg": 90},
            {"polarization": turned, "phi_deg": -90},
        )
    ]
    first, *others = (spectrum(each, level=2) for each in solvers)
    for other in others:
        assert shares_off(solvers[0], first, other).max() < 2e-4


@pytest.mark.parametrize("light", [{}, {"angle_deg": 89.9}, {"angle_deg": 40, "phi_deg": 25}])
def test_a_ridge_of_air_is_not_there(light):
    observed = [seen(quantity, polarization=each) for quantity in "Rt" for each in ("TE", "TM")]
    layers = [ridge({"n": 1 + 1e-15}, 80, 207.5), film({"n": 2}, 50)]
    solver = solver_of([403, 640], *observed, layers=layers, period_nm=415, **light)
    films = solved([403, 640], *observed, layers=[film(AIR, 80), layers[1]], **light)
    assert shares_off(solver, spectrum(solver, level=1), films).max() < 2e-5


@settings(max_examples=40)
@given(
    period_nm=st.sampled_from([400]) | st.floats(50, 2000),
    fills=st.tuples(st.floats(0, 1), st.floats(0, 1)),
    index=st.floats(1, 4),
    thickness_nm=st.tuples(*[st.floats(0, 800)] * 3),
    polarization=st.sampled_from(["TE", "TM", "left"]),
    angles_deg=st.tuples(st.sampled_from([0]) | st.floats(0, 85), st.sampled_from([0, 90, 33])),
)
def test_lossless_gratings_conserve_energy(
    period_nm, fills, index, thickness_nm, polarization, angles_deg
):
    top, bottom = (
        ridge({"n": index}, t, x * period_nm) for t, x in zip(thickness_nm, fills, strict=False)
    )
    light = {"polarization": polarization, "angle_deg": angles_deg[0], "phi_deg": angles_deg[1]}
    layers = [top, film(GLASS, thickness_nm[2]), bottom]
    powers = solved(
        [400, 523], seen("R"), seen("T"), layers=layers, period_nm=period_nm, level=1, **light
    )
    np.testing.assert_allclose(powers.sum(0), 1, atol=1e-4)


@pytest.mark.parametrize("polarization", ["TE", "TM"])
def test_light_retraces_its_path(polarization):
    """Reciprocity: reverse order −1 below, and as much comes out against the first beam."""
    stated = {"layers": BLAZED, "period_nm": 700, "polarization": polarization}
    leaving_deg = np.degrees(np.arcsin((np.sin(np.radians(20)) - 600 / 700) / 1.5))
    down = solved([600], seen("T", order=-1), angle_deg=20, **stated)
    up = solved([600], seen("T", order=-1), angle_deg=-leaving_deg, lit_from="below", **stated)
    assert down[0, 0] > 0.01
    np.testing.assert_allclose(down, up, atol=2e-5)


@pytest.mark.parametrize(
    "slide", [[], [film({"n": 1.5, "k": 1e-5}, 1e6)]], ids=["coherent", "slide"]
)
def test_orders_analyzers_and_layers_add_up(slide):
    layers = [*BLAZED, *slide, film(METAL, 5)]
    observed = [
        *map(seen, "RTA"),
        *(seen("R", order=m, analyzer=x) for m in range(-2, 2) for x in ("left", "right")),
        *(seen("T", analyzer=x) for x in ("TE", "TM")),
        *(seen("A", layer=x) for x in range(len(layers))),
    ]
    light = {"angle_deg": 25, "phi_deg": 40, "polarization": "right"}
    values = solved([500], *observed, layers=layers, period_nm=700, substrate=AIR, **light)[:, 0]
    sums = [each.sum() for each in np.split(values[3:], [8, 10])]
    np.testing.assert_allclose(sums, values[:3], atol=2e-5)


def test_a_grating_on_a_slide_gives_the_mean_over_the_slides_thickness():
    def solver(coherent):
        layers = [*BLAZED, film(GLASS, "t", coherent=coherent), film({"n": 2.2}, 60)]
        observed = [seen("R", order=0), seen("T", order=-1), seen("A", layer=0)]
        stated = {"period_nm": 420, "angle_deg": 35, "polarization": "TM", "substrate": {"n": 1.6}}
        return solver_of([600], *observed, layers=layers, bounds={"t": (0, 1e7)}, **stated)

    thicknesses_nm = np.random.default_rng(0).uniform(1e5, 2e5, (300, 1))
    mean = solver(coherent=True).on(np.array([600.0]))(thicknesses_nm).mean(0)
    np.testing.assert_allclose(spectrum(solver(coherent=False), [1e5], level=0), mean, atol=5e-3)


def test_all_that_enters_a_metal_substrate_counts_at_no_depth():
    stated = {"layers": [ridge(GLASS, 60, 150)], "period_nm": 300, "polarization": "TM"}
    powers = solved([500], *map(seen, "RT"), substrate=METAL, substrate_depth_um=0, **stated)
    assert powers.sum() == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("angle_deg", [0, 20])
@pytest.mark.parametrize(
    ("layers", "substrate", "period_nm"),
    [
        ([ridge(ALUMINIUM, 90, 400), film(SILICA, 120)], ALUMINIUM, 1500),
        ([ridge(ALUMINIUM, 90, 357), film(SILICA, 120)], SILICA, 360),
        ([ridge("main/Si/Green-2008", 300, 450)], SILICA, 900),
        ([ridge(GOLD, 30, 150), film(SILICA, 3)], GOLD, 400),
    ],
    ids=["wide period", "narrow slit", "high index", "thin spacer"],
)
def test_the_estimated_error_is_honest(layers, substrate, period_nm, angle_deg):
    axis = np.linspace(650, 900, 4)
    stated = {"substrate": substrate, "period_nm": period_nm, "angle_deg": angle_deg}
    solver = solver_of(axis, layers=layers, polarization="TM", **stated)
    (values,), (errors,) = solver.estimate(NO_DESIGN[None], axis)
    assert errors.max() <= 3e-3
    assert (np.abs(values - spectrum(solver, level=3)) <= np.maximum(errors, 1e-3)).all()


def test_sharp_silver_corners_are_reported_as_not_converged():
    layers = [ridge("main/Ag/Johnson", 30, 150), film("main/TiO2/Sarkar", 50)]
    solver = solver_of([460, 900], layers=layers, period_nm=300, polarization="TM")
    assert survey(solver, NO_DESIGN[None]).unconverged.tolist() == [460]


def test_a_long_axis_is_fitted_as_well_as_it_is_solved():
    axis = np.random.default_rng(0).permutation(np.linspace(600, 1000, 401))
    stated = {"layers": [ridge(GOLD, 60, 220)], "period_nm": 500, "polarization": "TM"}
    solver = solver_of(axis, seen("R"), seen("t"), seen("A", layer=0), angle_deg=30, **stated)
    values = spectrum(solver)
    solves = solver.on(axis[:20], 1)(NO_DESIGN[None])[0]
    assert shares_off(solver, values[:, :20], solves).max() < 1.5e-3


def test_a_batch_gives_the_same_spectra_as_single_solves():
    designs = np.array([[305 + 9 * i, 45 + 11 * i, 200, 100, 120] for i in range(12)], dtype=float)
    forward = solver_for(ABSORBER).on(VISIBLE_NM[::10])
    singles = np.concatenate([forward(design[None]) for design in designs])
    np.testing.assert_allclose(forward(designs), singles, atol=1e-7)


def test_probes_give_the_slopes_of_the_converged_spectrum():
    bounds = {"w": (100, 300), "t": (20, 200), "wall": (60, 90), "angle": (0, 40)}
    layers = [ridge({"n": 2}, 100, "w", wall_angle_deg="wall"), film({"n": 2.2}, "t")]
    solver = solver_of(
        [600, 800],
        layers=layers,
        bounds=bounds,
        period_nm=400,
        angle_deg="angle",
        polarization="TE",
    )
    axis, design, steps = np.array([600.0, 800]), np.array([[200.0, 90, 80, 10]]), 0.1 * np.eye(4)
    near = solver.on(axis, 1).near(design, np.vstack([np.zeros(4), 1e-3 * steps]))[0]
    ahead, behind = (solver.on(axis, 2)(design + side * steps) for side in (1, -1))
    np.testing.assert_allclose(
        (near[1:] - near[0]) * 1e3, (ahead - behind) / 2, rtol=0.05, atol=3e-6
    )


def test_amplitudes_agree_with_powers_and_phases():
    observed = [seen(x, order=-1, analyzer="TE") for x in "Tt"]
    light = {"angle_deg": 25, "phi_deg": 40, "polarization": "TM"}
    solver = solver_of([500, 600], *observed, layers=BLAZED, period_nm=700, **light)
    waves = solver.amplitudes(NO_DESIGN[None], np.array([500.0, 600]), [(0, 0), (-1, 0)], level=0)
    power, phase_deg = spectrum(solver, level=0)
    np.testing.assert_allclose(
        waves.transmitted[0, 1, 1], np.sqrt(power) * np.exp(1j * np.radians(phase_deg))
    )


def test_secular_roots_survive_neighbours_that_are_nothing_alike():
    generator = torch.Generator().manual_seed(0)
    poles, weights = torch.randn(2, 3, 50, 12, dtype=torch.complex128, generator=generator)
    roots = secular_roots(poles, weights)
    terms = weights[..., None, :] / (poles[..., None, :] - roots[..., None])
    assert (terms.sum(-1).abs() / terms.abs().sum(-1)).max() < 1e-6
    # By Vieta, a root found twice would spoil the sum.
    total = poles.sum(-1) - (weights * poles).sum(-1) / weights.sum(-1)
    torch.testing.assert_close(roots.sum(-1), total, atol=1e-6, rtol=1e-6)
