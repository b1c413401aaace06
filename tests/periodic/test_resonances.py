import numpy as np
import pytest

from tests.periodic.guided_modes import random_filter, solved_pole
from tests.periodic.stacks import AIR, GOLD, NO_DESIGN, film, ridge, seen, shares_off, solver_of


def assert_follows(solver, trace, points, level=1):
    """Between a trace's points, the curve stays within its error of the straight line."""
    rows = np.searchsorted(trace.axis, points) - 1
    lines = [np.interp(points, trace.axis, each) for each in trace.values]
    solves = np.concatenate(
        [solver.on(x, level)(NO_DESIGN[None])[0] for x in points.reshape(-1, 10)], 1
    )
    assert (shares_off(solver, lines, solves) <= trace.error[:, rows] + 1e-3).all()


@pytest.mark.parametrize("seed", range(12))
def test_no_guided_mode_hides(seed):
    solver, span = random_filter(seed)
    trace = solver.trace(NO_DESIGN, [span])
    centre, width = min(trace.resonances, key=lambda line: line.width)
    pole = solved_pole(solver, centre, width, level=2)
    assert trace.values.max() > 0.99
    assert centre == pytest.approx(pole.real, rel=1e-4)
    assert width == pytest.approx(2 * abs(pole.imag), rel=0.1)


def test_a_line_between_the_points_of_the_axis_is_noted():
    layers = [ridge({"n": 1.5038}, "depth", 205), film({"n": 1.5038}, 180)]
    stated = {"period_nm": 705, "substrate": {"n": 1.0902}, "polarization": "TE"}
    axis = np.linspace(820, 900, 81)
    solver = solver_of(axis, layers=layers, bounds={"depth": (0, 200)}, **stated)
    for depth_nm, is_noted in (15, True), (1, True), (0, False):
        design = np.array([depth_nm], dtype=float)
        solver.estimate(design[None], axis)
        assert any("too narrow" in note for note in solver.notes(design, axis)) == is_noted
    (note,) = solver.notes(np.array([15.0]), np.array([700.0, 760, 800]))
    assert note.startswith("At 700 nm, '0' includes diffracted orders")


@pytest.mark.parametrize("pairs", [3, 8, 14])
def test_a_cavity_between_mirrors_has_the_width_of_its_closed_form(pairs):
    high, low = film({"n": 2.3}, 250 / 2.3), film({"n": 1.45}, 250 / 1.45)
    above, below = ({"repeat": pairs, "layers": pair} for pair in ([high, low], [low, high]))
    layers = [above, film({"n": 2.3}, 500 / 2.3), below]
    solver = solver_of([870, 1150], seen("T"), layers=layers, substrate=AIR)
    trace = solver.trace(NO_DESIGN, [(903, 1101)])
    (centre, width), peak = min(trace.resonances, key=lambda line: line.width), trace.values.max()
    # Macleod's width of an all-dielectric filter with a high-index spacer of the first order
    expected_nm = 4000 / np.pi * 1.45 ** (2 * pairs) / 2.3 ** (2 * pairs + 1) * (2.3 - 1.45) / 2.3
    assert (centre, peak) == (pytest.approx(1000, rel=1e-4), pytest.approx(1, abs=1e-3))
    assert width == pytest.approx(expected_nm, rel=0.1)


def test_two_coupled_cavities_do_not_hide_each_other():
    high, low = film({"n": 2.3}, 250 / 2.3), film({"n": 1.45}, 250 / 1.45)
    above, below = ({"repeat": 12, "layers": pair} for pair in ([high, low], [low, high]))
    cavity = [above, film({"n": 2.3}, 500 / 2.3), below]
    solver = solver_of([900, 1100], seen("T"), layers=[*cavity, low, *cavity], substrate=AIR)
    assert solver.trace(NO_DESIGN, [(903, 1101)]).values.max() > 0.99


def test_a_thick_film_has_all_its_fringes():
    solver = solver_of([500, 600], layers=[film({"n": 2}, 5e4)], substrate=AIR)
    trace = solver.trace(NO_DESIGN, [(500.5, 540), (550, 600)])
    expected = [2e5 / m for m in range(399, 333, -1) if not 540 < 2e5 / m < 550]
    np.testing.assert_allclose([line.centre for line in trace.resonances], expected, rtol=1e-5)
    assert_follows(solver, trace, np.random.default_rng(0).uniform(550, 600, 100))


def test_the_kinks_of_a_table_neither_hide_nor_add_a_broad_line():
    def lines(ripple):
        wavelength_nm = np.linspace(700, 1000, 31)
        k = wavelength_nm / 150 + ripple * (-1) ** np.arange(31)
        metal = {"wavelength_nm": wavelength_nm.tolist(), "n": [0.2] * 31, "k": k.tolist()}
        layers = [ridge(metal, 30, 90), film({"n": 1.5}, 15)]
        solver = solver_of(
            [700, 1000], layers=layers, period_nm=300, substrate=metal, polarization="TM"
        )
        return solver.trace(NO_DESIGN, [(700, 1000)], level=0).resonances

    ((centre, width),), (kinked,) = lines(0), lines(0.008)
    assert kinked == (pytest.approx(centre, abs=width / 10), pytest.approx(width, rel=0.25))
    assert all(line.width > width / 2 for line in lines(0.03))


def test_a_surface_plasmon_is_a_resonance_in_angle():
    stated = {"superstrate": {"n": 1.515}, "substrate": {"n": 1.333}, "wavelength_nm": 700}
    solver = solver_of([50, 85], layers=[film(GOLD, 50)], unit="deg", polarization="TM", **stated)
    trace = solver.trace(NO_DESIGN, [(50, 85)])
    ((centre, width),) = trace.resonances
    assert abs(centre - trace.axis[trace.values.argmin()]) < width / 4


@pytest.mark.parametrize(
    ("span", "stated"),
    [
        ((550, 900), {"angle_deg": 20}),
        ((-5, 60), {"unit": "deg", "wavelength_nm": 700, "phi_deg": 30}),
        ((600, 900), {"layers": [ridge(GOLD, 40, 200), film({"n": 1.5}, 1e6)], "substrate": AIR}),
    ],
    ids=["kinks and anomalies", "angles", "slide"],
)
def test_a_trace_follows_the_solves(span, stated):
    grating = {"layers": [ridge(GOLD, 40, 200)], "period_nm": 500, "polarization": "TM"}
    solver = solver_of(span, seen("R"), seen("A", layer=0), **grating | stated)
    trace = solver.trace(NO_DESIGN, [span], level=0)
    assert np.median(trace.error) < 1e-3
    assert np.isfinite(trace.error).all()
    assert_follows(solver, trace, np.random.default_rng(0).uniform(*span, 40), level=0)
