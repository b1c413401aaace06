"""Models of sweeps whose responses are known functions of the design."""

import numpy as np
import pytest

from lightloom.design.evaluators import Estimate
from lightloom.learning.architectures import choose_architecture
from lightloom.learning.building import build_model
from lightloom.learning.channels import Channels
from lightloom.learning.curves import interpolated, residuals
from lightloom.learning.splits import split_samples
from lightloom.learning.training import parent_scores, train
from lightloom.models.cards import ModelCard, Scaling
from lightloom.models.files import read_shipped
from lightloom.models.recipes import RecipeChanges
from lightloom.problems.datasets import Samples
from lightloom.problems.problems import SpectralProblem

SMALL = {"members": 2, "member_widths": [24, 24], "surrogate_widths": [32, 32]}
SMALL |= {"mixture_widths": [32], "components": 2}
QUICK = RecipeChanges(steps=300, batch_size=256)


def problem_with(quantities, axis=(500, 550, 600, 650, 700), axis_unit="nm"):
    return SpectralProblem(
        id="sweep",
        parameters=[
            {"name": "d", "unit": "nm", "low": 100, "high": 300},
            {"name": "n", "unit": "", "low": 1.4, "high": 1.6},
        ],
        axis=axis,
        axis_unit=axis_unit,
        quantity="other",
        responses=tuple(quantities),
        quantities=tuple(quantities.values()),
    )


def random_designs(count, seed):
    return np.random.default_rng(seed).uniform([100, 1.4], [300, 1.6], (count, 2))


def card_and_splits(problem, law, count=80):
    designs = random_designs(count, 0)
    samples = Samples(problem, designs, law(designs, np.array(problem.axis)).astype(np.float32))
    samples.check()
    facts = {"id": "model", "seed": 0, "dataset": "", "dataset_seed": 0, "samples": count}
    architecture = choose_architecture(problem, count, None, SMALL)
    return ModelCard(problem=problem, architecture=architecture, **facts), split_samples(samples, 0)


def pillar(designs, axis_nm):
    """A phase that wraps twice over the designs, an area in m², and a power."""
    d, n = designs.T[..., None]
    turns = 3 * n * d / axis_nm
    return np.stack([(360 * turns + 180) % 360 - 180, 1e-14 * turns, 0.9 - 0.2 * turns], 1)


PILLAR = {"phase": "transmission_phase", "area": "other", "T": "transmittance"}


@pytest.fixture(scope="module")
def model():
    return train(*card_and_splits(problem_with(PILLAR), pillar), recipe=QUICK)


def test_channels_give_back_their_values():
    responses, values = problem_with(PILLAR).observed, pillar(random_designs(5, 0), np.array([500]))
    channels = Channels(responses, [Scaling(), Scaling(mean=2e-14, spread=1e-14), Scaling()])
    assert np.abs(channels.encode(values)).max() <= 1
    np.testing.assert_allclose(channels.decode(channels.encode(values)), values, rtol=1e-12)


def test_a_phase_is_learnt_across_its_wrap_and_between_points(model):
    designs, axis = random_designs(300, 1), np.array([690.0, 525, 600, 575])
    true, (values, uncertainty) = pillar(designs, axis), model.estimate(designs, axis)
    is_at_wrap = np.abs(true[:, 0]) > 170
    assert is_at_wrap.sum() > 20
    for guess in (values, model.on(axis)(designs)):
        errors = np.abs(residuals(model.responses, guess, true))
        assert errors[:, 0][is_at_wrap].mean() < 25
        assert (errors.mean((0, 2)) < [25, 4e-16, 0.01]).all()
    assert uncertainty[:, 0][is_at_wrap].mean() < 2 * uncertainty[:, 0].mean()
    # The overall score is in spans, since the units differ.
    own = [model.card.response_scores[name]["surrogate_mae"] for name in PILLAR]
    assert model.card.scores["surrogate_mae"] == pytest.approx(np.mean(own / model.spans))


def test_the_uncertainty_between_points_covers_the_curves_bend():
    responses, designs = problem_with(PILLAR).observed, random_designs(50, 0)
    known, wanted = np.array([500.0, 530, 600, 650, 700]), np.array([690.0, 515, 600, 575])
    exact = pillar(designs, known)
    values, uncertainty = interpolated(responses, Estimate(exact, 0 * exact), known, wanted)
    errors = np.abs(residuals(responses, values, pillar(designs, wanted)))
    assert not uncertainty[..., 2].any()
    np.testing.assert_allclose(uncertainty[..., [0, 1, 3]], errors[..., [0, 1, 3]], rtol=0.2)


def test_the_mixture_reads_both_ends_of_a_phase_as_one(model):
    targets = pillar(np.array([[200, 1.5]] * 2), model.axis)
    targets[:, 0, 2] = 179.99, -179.99
    _, mu, _ = model.components(targets)
    np.testing.assert_allclose(mu[0], mu[1], atol=1e-3)
    assert model.box.physical(mu[0, 0])[0] == pytest.approx(200, abs=25)


def test_a_parent_of_other_responses_is_read_by_name(model):
    problem = problem_with({"T": "transmittance", "phase": "transmission_phase"}, [520, 610])
    card, splits = card_and_splits(problem, lambda *each: pillar(*each)[:, [2, 0]])
    assert parent_scores(card, splits, model)["surrogate_mae"] < 0.02


@pytest.mark.parametrize(("axis", "unit"), [([-30, 0, 30, 60], "deg"), ([633], "nm")])
def test_an_axis_of_angles_or_of_one_point_is_learnt(axis, unit):
    def law(designs, axis):
        return (designs[:, :1] * designs[:, 1:] / 700 + 0.1 * np.sin(np.radians(axis)) + 0.1)[
            :, None
        ]

    card, splits = card_and_splits(problem_with({"R": "reflectance"}, axis, unit), law)
    scores = train(card, splits, recipe=QUICK, only_to_score=True).card.scores
    assert scores["surrogate_mae"] < scores["nearest_neighbour_mae"] / 2


def test_members_that_agree_near_zero_do_not_vouch_for_a_polariser():
    def leak(designs, axis_nm):
        return (4e-5 + 0.5 * np.exp(-(designs[:, :1] - 100) / 8) * axis_nm / 700)[:, None]

    card, splits = card_and_splits(problem_with({"TE": "transmittance"}), leak)
    model, designs = train(card, splits, recipe=QUICK, only_to_score=True), random_designs(500, 1)
    values, uncertainty = model.estimate(designs, model.axis)
    assert (values < 1e-5).any()
    assert (values + 2 * uncertainty > 1e-5).all()
    assert (np.abs(values - leak(designs, model.axis)) < 2 * uncertainty).mean() > 0.9


def test_a_model_with_no_ensemble_states_its_held_out_error():
    model = build_model(*read_shipped("absorber"))
    designs, axis = np.array([[350.0, 100, 200, 100, 100]]), np.array([550, 401.5])
    values, uncertainty = model.estimate(designs, axis)
    own = model.on(model.axis)(designs)[0, 0]
    np.testing.assert_allclose(values, [[[own[50], own[:2].mean()]]])
    np.testing.assert_allclose(uncertainty[..., 0] ** 2, model.card.scores["surrogate_mse"])
