import numpy as np
import pytest

from lightloom.periodic.contract.fields import FieldsRequest
from lightloom.problems.errors import InvalidInputError
from tests.periodic.stacks import GLASS, METAL, NO_DESIGN, film, ridge, seen, solver_of

GRATING = {"layers": [ridge(GLASS, 100, 100)], "period_nm": 300, "polarization": "TE"}
SLIDE = {"layers": [film(GLASS, 1e6)]}


@pytest.mark.parametrize(
    ("observed", "stated", "location"),
    [
        (seen("r", polarization="unpolarized"), {}, ("observe", "0", "polarization")),
        (seen("t"), SLIDE, ("observe", "0", "quantity")),
        (seen("R"), {"angle_deg": 10}, ("observe", "0", "polarization")),
        (seen("R"), GRATING | {"polarization": None}, ("observe", "0", "polarization")),
        (seen("R", order=1), {}, ("observe", "0", "order")),
        (seen("R", order=[0, 1]), GRATING, ("observe", "0", "order")),
        (seen("R"), {"unit": "deg", "polarization": "TE"}, ("observe", "0", "wavelength_nm")),
        (seen("R"), {"wavelength_nm": 500}, ("observe", "0", "wavelength_nm")),
        (seen("R"), {"substrate": METAL, "lit_from": "below"}, ("substrate",)),
    ],
)
def test_a_response_with_no_value_is_refused(observed, stated, location):
    with pytest.raises(InvalidInputError) as refusal:
        solver_of([50, 60], observed, **stated)
    assert refusal.value.location == ("simulator", *location)


@pytest.mark.parametrize(
    ("stated", "good", "bad", "location"),
    [
        ({"layers": [ridge(GLASS, 100, "x")]}, 300, 301, ("x",)),
        ({"layers": [film(GLASS, "100 / x")]}, 1, 0, ("x",)),
        ({"layers": [film({"n": "x"}, 100)]}, 1, 0, ("x",)),
        ({"period_nm": "x"}, 1e4, 1e5, ("x",)),
        ({"angle_deg": "x"}, 90, 91, ("x",)),
        (
            {"layers": [{"repeat": 2, "layers": [ridge(GLASS, "x", 100, wall_angle_deg=45)]}]},
            100,
            101,
            ("simulator", "layers", 0, "layers", 0, "width_nm"),
        ),
        ({"layers": [ridge(GLASS, 100, "x") | {"shape": "disc"}]}, 250, 301, ("x",)),
    ],
)
def test_a_design_that_cannot_exist_is_refused(stated, good, bad, location):
    solver = solver_of([500], bounds={"x": (0, 1e6)}, **GRATING | stated)
    designs = np.array([[good], [bad], [np.nan]])
    assert solver.exists(designs).tolist() == [True, False, False]
    assert np.isnan(solver.on(np.array([500.0]))(designs[1:])).all()
    with pytest.raises(InvalidInputError) as refusal:
        solver.check(designs[1])
    assert refusal.value.location == location


def test_fields_are_refused_across_an_incoherent_layer():
    with pytest.raises(InvalidInputError, match="incoherent"):
        solver_of([500], **SLIDE).fields(NO_DESIGN, FieldsRequest(at=500))
