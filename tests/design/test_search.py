import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightloom.design.evaluators import Forward
from lightloom.design.goal import Curve, Goal
from lightloom.design.region import Region
from lightloom.design.sampling import sobol_designs
from lightloom.design.search.descent import descend, distinct
from lightloom.design.search.local import LocalSearch
from lightloom.design.search.objectives import Guide
from lightloom.design.search.trials import Trials
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.parameters import Constraint, Parameter
from lightloom.problems.responses import Response

REGION = Region(ABSORBER.parameters, ABSORBER.constraints)
SQUARE = [Parameter(name=name, unit="", low=-1, high=1) for name in "xy"]


@given(st.lists(st.floats(-50, 50), min_size=5, max_size=5))
def test_projection_gives_a_feasible_design(point):
    p, w, *_ = design = REGION.unscale(REGION.project(np.array(point)))
    assert p - w >= 200
    assert not ABSORBER.violations(dict(zip(ABSORBER.names, design, strict=True)))


def test_samples_are_feasible_and_do_not_depend_on_how_the_rows_are_divided():
    whole = sobol_designs(REGION, range(9000), seed=4)
    parts = [
        sobol_designs(REGION, range(a, b), seed=4) for a, b in ((0, 7), (7, 5000), (5000, 9000))
    ]
    np.testing.assert_array_equal(whole, np.concatenate(parts))
    assert (whole[:, 0] - whole[:, 1] >= 200).all()
    assert len(np.unique(whole[:, 0])) == 9000
    assert whole[:, 2].mean() == pytest.approx(222.5, abs=0.2)


def test_constraints_that_leave_no_room_are_refused():
    region = Region(SQUARE, [Constraint(weights={"x": 1}, minimum=2)])
    with pytest.raises(InvalidInputError, match="no room"):
        sobol_designs(region, range(1), seed=0)


def test_descent_slides_along_a_constraint_to_the_optimum():
    region = Region(SQUARE, [Constraint(weights={"x": 1, "y": -1}, minimum=0)])
    starts = np.random.default_rng(0).uniform(-1, 1, (20, 2))
    # (x + 1/2)² + 9 (y − 1/2)² is least on x = y at 0.4.
    points = descend(
        lambda x, moves, _: (x[:, None] + moves - [-0.5, 0.5]) * [1, 3], starts, region, steps=20
    ).points
    np.testing.assert_allclose(points, 0.4, atol=2e-2)


class Sines(Forward):
    def __init__(self, gain=1.0, offset=0.0):
        self.gain, self.offset = gain, offset

    def __call__(self, designs):
        values = np.sin(designs @ np.array([[1, 0.3, 0.5], [0.2, 1, -0.7]]))
        return self.gain * values[:, None] + self.offset


def test_corrections_remove_the_bias_of_a_guide():
    truth, region = np.array([[0.3, -0.4]]), Region(SQUARE)
    responses = [Response("", "other")]
    goal = Goal(Curve(np.arange(3.0), [0], responses, np.ones(1), Sines()(truth), np.ones(3), 0.02))
    check = Guide(goal, region, Sines()).check
    search = LocalSearch(Guide(goal, region, Sines(1.03, 0.02)))
    corrected = search.correct(check, check(Trials.of(truth + 0.05)))
    np.testing.assert_allclose(corrected.points, truth, atol=1e-4)
    np.testing.assert_array_equal(corrected.deviations, check(corrected.trials).deviations)


def test_descent_leaves_the_edge_of_what_can_exist():
    def residuals(points, moves, _):
        moved = points[:, None] + moves
        return np.where(moved[..., :1] > 0.5, np.nan, moved - [0.1, 0.2])

    points = descend(residuals, np.array([[0.5, 0.0]]), Region(SQUARE), steps=9).points
    np.testing.assert_allclose(points, [[0.1, 0.2]], atol=1e-3)


def test_near_points_are_kept_once():
    assert distinct(np.array([[0, 0], [0.01, 0.02], [0, 0.03]]), separation=0.02) == [0, 2]
