import numpy as np
import pytest

from lightloom.periodic.contract.fields import FieldsRequest
from tests.periodic.stacks import NO_DESIGN, film, ridge, seen, solver_of, spectrum

LOSSY = {"n": 2, "k": 0.4}


def fields_of(solver, **request):
    fields = solver.fields(NO_DESIGN, FieldsRequest(at=solver.problem.axis[0], **request))
    return fields, np.array(fields.vertical_nm)


@pytest.mark.parametrize("polarization", ["TE", "TM"])
def test_bare_glass_has_a_standing_wave(polarization):
    fields, z_nm = fields_of(solver_of([500], polarization=polarization), points=20)
    wave = 0.4 * np.cos(4 * np.pi * z_nm / 500)
    np.testing.assert_allclose(
        np.transpose(fields.electric)[3], np.where(z_nm > 0, 1.04 - wave, 0.64)
    )
    np.testing.assert_allclose(
        np.transpose(fields.magnetic)[3], np.where(z_nm > 0, 1.04 + wave, 1.44)
    )
    assert fields.outline == [[(-250, 0), (250, 0)]]


@pytest.mark.parametrize(
    ("layer", "light"),
    [
        (film(LOSSY, 200), {"angle_deg": 50, "polarization": "unpolarized"}),
        (ridge(LOSSY, 200, 200), {"polarization": "TM"}),
        (ridge(LOSSY, 200, 200, wall_angle_deg=80), {"polarization": "TE", "angle_deg": 20}),
        (
            ridge(LOSSY, 200, 200, centre_nm=150),
            {"polarization": "left", "angle_deg": 30, "phi_deg": 50, "lit_from": "below"},
        ),
    ],
)
def test_the_absorbed_power_adds_up_to_the_absorbance(layer, light):
    solver = solver_of(
        [600], seen("A"), layers=[layer, film({"n": 1.8}, 70)], period_nm=400, **light
    )
    fields, z_nm = fields_of(solver, points=300)
    total = np.trapezoid(np.mean(fields.absorbed_per_nm, 1), z_nm)
    assert total == pytest.approx(spectrum(solver)[0, 0], rel=0.02)


def test_a_faint_ridge_leaves_the_fields_of_the_films():
    light = {"polarization": "right", "angle_deg": 40, "phi_deg": 30, "period_nm": 1500}
    faint = ridge({"n": 2.000001}, 150, 100, background={"n": 2})
    films, grating = (
        fields_of(solver_of([600], layers=[layer], **light), plane="yz", points=30)[0]
        for layer in (film({"n": 2}, 150), faint)
    )
    np.testing.assert_allclose(films.electric, grating.electric, rtol=2e-3)
    np.testing.assert_allclose(films.magnetic, grating.magnetic, rtol=2e-3)


def test_the_outline_follows_the_walls():
    layers = [ridge(LOSSY, 100, 200, wall_angle_deg=45)]
    solver = solver_of([600], layers=layers, period_nm=400, polarization="TE")
    lines = np.array(fields_of(solver, points=2)[0].outline)
    for wall in [(-50, 100), (-150, 0)], [(50, 100), (150, 0)], [(-50, 100), (50, 100)]:
        assert np.abs(lines - wall).max((1, 2)).min() < 0.3
    from_above = fields_of(solver, plane="xy", points=2)[0]
    assert from_above.position_nm == 50
    np.testing.assert_allclose(from_above.outline, [[(x, -200), (x, 200)] for x in (-100, 100)])
