import numpy as np
import pytest

from lightloom.problems.permittivity import Shift
from tests.periodic.stacks import (
    AIR,
    GLASS,
    METAL,
    NO_DESIGN,
    film,
    ridge,
    seen,
    solved,
    solver_of,
    spectrum,
)

VISIBLE_NM = np.linspace(400, 700, 31)


def airy_reflection(indices, thicknesses_nm, wavelength_nm, angle_deg, polarization):
    """The tangential E that is reflected, by Airy's recursion from the substrate up."""
    sine = indices[0] * np.sin(np.radians(angle_deg))
    kz = [np.sqrt(n**2 - sine**2 + 0j) for n in indices]
    q = kz if polarization == "TE" else [n**2 / own for n, own in zip(indices, kz, strict=True)]
    r = (q[-2] - q[-1]) / (q[-2] + q[-1])
    for j in reversed(range(len(thicknesses_nm))):
        r = r * np.exp(4j * np.pi * kz[j + 1] * thicknesses_nm[j] / wavelength_nm)
        top = (q[j] - q[j + 1]) / (q[j] + q[j + 1])
        r = (top + r) / (1 + top * r)
    return r


@pytest.mark.parametrize("polarization", ["TE", "TM"])
@pytest.mark.parametrize("count", [1, 7, 70])
def test_films_match_airy(count, polarization):
    random = np.random.default_rng(count)
    indices = random.uniform(1, 3, count) + 1j * random.choice([0, 0, 0.02, 4], count) / count
    thicknesses_nm = random.uniform(0, 200, count)
    layers = [
        film({"n": n.real, "k": n.imag}, t) for n, t in zip(indices, thicknesses_nm, strict=True)
    ]
    light = {"superstrate": {"n": 1.7}, "angle_deg": 50, "polarization": polarization}
    power, phase_deg = solved(VISIBLE_NM, seen("R"), seen("r"), layers=layers, **light)
    expected = airy_reflection([1.7, *indices, 1.5], thicknesses_nm, VISIBLE_NM, 50, polarization)
    np.testing.assert_allclose(
        np.sqrt(power) * np.exp(1j * np.radians(phase_deg)), expected, atol=1e-9
    )


def test_bare_glass_follows_fresnel_and_brewster():
    angles_deg = [0, np.degrees(np.arctan(1.5)), 90]
    observed = [seen("R", polarization=each) for each in ("TM", "TE", "unpolarized", "left")]
    tm, te, unpolarized, left = solved(angles_deg, *observed, unit="deg", wavelength_nm=500)
    np.testing.assert_allclose([tm, te], [[0.04, 0, 1], [0.04, (1.25 / 3.25) ** 2, 1]], atol=2e-5)
    np.testing.assert_allclose([unpolarized, left], [(tm + te) / 2] * 2, atol=1e-12)
    assert solved([500], seen("r"))[0, 0] == 180


@pytest.mark.parametrize("lit_from", ["above", "below"])
def test_reflection_reverses_helicity_and_transmission_keeps_it(lit_from):
    observed = [seen(side, analyzer=hand) for side in "RT" for hand in ("left", "right")]
    powers = solved([500], *observed, polarization="left", lit_from=lit_from)
    np.testing.assert_allclose(powers[:, 0], [0, 0.04, 0.96, 0], atol=1e-12)


def test_a_longer_path_has_a_larger_phase():
    assert solved([1000], seen("t"), layers=[film(AIR, 100)], substrate=AIR)[0, 0] == pytest.approx(
        36
    )


@pytest.mark.parametrize(
    ("material", "thickness_nm", "expected"),
    [
        (METAL, 20, (0.12186, 0.85185, 0.02630)),
        (METAL, 1e5, (0.1, 0.9, 0)),
        ({"n": 2}, 125, (0, 0.04, 0.96)),  # Half a wave thick.
        (METAL, 0, (0, 0.04, 0.96)),
    ],
)
@pytest.mark.parametrize("polarization", ["TE", "TM"])
def test_a_film_and_a_ridge_with_no_gap_are_alike(material, thickness_nm, expected, polarization):
    for layer in film(material, thickness_nm, coherent=True), ridge(material, thickness_nm, 300):
        powers = solved(
            [500], *map(seen, "ART"), layers=[layer], period_nm=300, polarization=polarization
        )
        np.testing.assert_allclose(powers[:, 0], expected, atol=6e-6)


def test_transmittance_is_what_is_left_at_the_depth_of_the_substrate():
    extinction = np.array([0, 1e-5, 9.9e-4, 1.01e-3])
    solver = solver_of([1000], seen("T"), substrate={"n": 3.5, "k": "k"}, bounds={"k": (0, 1)})
    left = solver.estimate(extinction[:, None], np.array([1000.0])).values[:, 0, 0]
    np.testing.assert_allclose(left, 56 / 81 * np.exp(-4 * np.pi * extinction * 500), rtol=1e-5)
    assert solved([500], seen("T"), substrate=METAL, substrate_depth_um=0)[0, 0] == pytest.approx(
        0.1
    )


def test_a_thick_slide_has_no_fringes_and_says_why():
    solver = solver_of(VISIBLE_NM, seen("T"), layers=[film(GLASS, 1e6)], substrate=AIR)
    np.testing.assert_allclose(spectrum(solver), 0.96 / 1.04)
    assert "incoherent" in solver.notes(NO_DESIGN, VISIBLE_NM)[0]
    plates = [film(GLASS, 1e6), film(AIR, 1e6), film(GLASS, 1e6)]
    np.testing.assert_allclose(solved([500], seen("T"), layers=plates, substrate=AIR), 0.96 / 1.12)


@pytest.mark.parametrize("lit_from", ["above", "below"])
def test_an_incoherent_layer_gives_the_mean_over_its_fringes(lit_from):
    def solver(coherent):
        slide = film({"n": 1.5, "k": 1e-6}, "t", coherent=coherent)
        layers = [film({"n": 2, "k": 0.2}, 70), slide, film(METAL, 8)]
        observed = [seen("R", analyzer="right"), seen("T"), *(seen("A", layer=x) for x in range(3))]
        light = {"angle_deg": 50, "polarization": "left", "lit_from": lit_from}
        return solver_of([500], *observed, layers=layers, bounds={"t": (0, 1e7)}, **light)

    fringe_nm = 250 / np.sqrt(
        1.5**2 - np.sin(np.radians(50)) ** 2 * (1 if lit_from == "above" else 2.25)
    )
    thicknesses_nm = 1e6 + fringe_nm * np.linspace(-0.5, 0.5, 32, endpoint=False)[:, None]
    mean = solver(coherent=True).on(np.array([500.0]))(thicknesses_nm).mean(0)
    np.testing.assert_allclose(spectrum(solver(coherent=False), [1e6]), mean, atol=2e-5)


@pytest.mark.parametrize("slide", [[], [film(GLASS, 1e6)]], ids=["coherent", "on a slide"])
def test_slopes_match_differences(slide):
    layers = [film({"n": "n"}, "a"), film(METAL, "0.1 * b"), *slide, film({"n": 2.3}, "a + b")]
    observed = [seen("R"), seen("T", polarization="TE"), seen("A", polarization="unpolarized")]
    solver = solver_of(
        VISIBLE_NM,
        *observed,
        *[seen("t"), seen("r", polarization="left")] * (not slide),
        bounds={"a": (0, 200), "b": (0, 200), "n": (1, 2)},
        layers=layers,
        angle_deg=35,
        polarization="TM",
    )
    forward, designs = solver.on(VISIBLE_NM), np.array([[80, 120, 1.4], [10, 30, 1.9], [-1, 0, 1]])
    moves = np.vstack([np.zeros(3), np.diag([1e-5, 1e-5, 1e-7])])
    near = forward.near(designs, moves)
    moved = np.stack([forward(designs + move) for move in moves], 1)
    assert np.isnan(near[2]).all()
    np.testing.assert_allclose(
        np.diff(near[:2], axis=1), np.diff(moved[:2], axis=1), rtol=1e-3, atol=1e-11
    )


def test_a_shifted_material_is_that_material():
    solver = solver_of(VISIBLE_NM, layers=[film({"n": 2}, 100)])
    shifted = solver.with_shifts({solver.materials[-1]: Shift(index=0.1)})
    np.testing.assert_allclose(
        spectrum(shifted), solved(VISIBLE_NM, layers=[film({"n": 2.1}, 100)])
    )
