import numpy as np
import pytest

from lightloom.design.coverage import Coverage, empty_corners
from lightloom.design.region import Region
from lightloom.importing.links import find_links
from lightloom.learning.building import build_model
from lightloom.learning.generation import sample_designs
from lightloom.learning.parents import seen_rows
from lightloom.learning.splits import split_rows, split_samples
from lightloom.models.files import read_shipped
from lightloom.problems.builtin import ABSORBER
from lightloom.problems.datasets import Samples
from lightloom.problems.errors import InvalidInputError


def uniform(count, parameters, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, parameters))


def grid(*levels):
    return np.stack(np.meshgrid(*levels), -1).reshape(-1, len(levels))


def test_an_uneven_grid_covers_its_box_with_or_without_more_runs():
    runs = grid(np.linspace(-1, 1, 41), [-1, -0.8, -0.3, 1])
    for more in (0, 1, 10, 100):
        coverage = Coverage(np.concatenate([runs, uniform(more, 2)]))
        assert coverage.covers(uniform(500, 2, seed=1)).all()
        assert coverage.on_grid.sum() == len(runs)


@pytest.mark.parametrize("parameters", [1, 2, 5, 8])
def test_scattered_runs_cover_their_clusters_and_not_the_gap(parameters):
    runs, probes = uniform(200, parameters), 0.9 * uniform(500, parameters, seed=1)
    for points in (runs, probes):
        points[:, 0] = np.sign(points[:, 0]) * 0.8 + 0.2 * points[:, -1] * (parameters == 1)
        points[:, 0] += 0.17 * uniform(len(points), 1, seed=2)[:, 0] * (parameters > 1)
    coverage = Coverage(runs)
    assert coverage.covers(0.98 * probes if parameters == 1 else probes).mean() > 0.9
    probes[:, 0] *= 0.3
    assert not coverage.covers(probes).any()
    assert coverage.covers(coverage.pull(probes)).all()


def test_a_limit_between_two_parameters_is_found_and_none_is_made_up():
    designs, box = sample_designs(ABSORBER, range(400), seed=0), Region(ABSORBER.parameters)
    corners = empty_corners(ABSORBER.parameters, designs)
    assert {name for rule in corners for name in rule.weights} == {"p", "w"}
    region = Region(ABSORBER.parameters, corners)
    assert region.allows(box.scale(designs)).all()
    assert not region.allows(box.scale(np.array([330, 150, 200, 100, 100])))


def test_products_and_curves_are_links_and_other_rules_are_refused():
    p, fill = grid([300, 350, 400, 450], [0.3, 0.4, 0.6]).T
    table = np.stack([p, fill, p * fill, np.tanh(p / 200), ((p - 370) / 3).round(3)], 1)
    free, links = find_links(("p", "fill", "w", "s", "dx"), ("",) * 5, table)
    assert [each.name for each in free] == ["p", "fill"]
    found = [link.value({"p": 350, "fill": 0.5}) for link in links]
    np.testing.assert_allclose(found, [175, np.tanh(1.75), -20 / 3], rtol=1e-3)
    with pytest.raises(InvalidInputError, match="depends on p and fill"):
        find_links(("p", "fill", "x"), ("",) * 3, np.stack([p, fill, np.sin(p * fill)], 1))


def test_rows_that_a_parent_has_seen_are_not_held_out():
    samples = Samples(ABSORBER, sample_designs(ABSORBER, range(60), seed=0), np.zeros((60, 101)))
    splits = split_samples(samples, 0, is_seen=np.arange(60) < 50).rows
    assert len(splits[0]) == 5
    assert splits[0].min() >= 50
    assert sorted(np.concatenate(splits)) == list(range(60))


def test_new_rows_are_held_out_of_a_grid_whose_values_a_parent_has_seen():
    designs = grid(np.linspace(330, 410, 9), [50, 80, 110], [200], [100], [100, 120])
    samples = Samples(ABSORBER, designs, np.zeros((len(designs), 101)))
    is_seen = ~np.isin(np.arange(len(designs)), split_rows(len(designs), 0)[0])
    assert split_samples(samples, 0).held_out_values
    splits = split_samples(samples, 0, is_seen)
    assert (is_seen[splits.rows[0]].any(), splits.held_out_values) == (False, {})


def test_no_row_that_a_grandparent_trained_on_is_held_out():
    card, weights = read_shipped("absorber")
    parent, learnt = None, set[int]()
    for count in (400, 500, 600):
        samples = Samples(ABSORBER, sample_designs(ABSORBER, range(count), 0), np.zeros((count, 1)))
        card = card.model_copy(update={"samples": count, "parent": parent and parent.card.id})
        is_seen = seen_rows(card, samples, parent) if parent else None
        held_out, *others = split_samples(samples, card.dataset_seed, is_seen).rows
        assert learnt.isdisjoint(held_out)
        learnt.update(*others)
        parent = build_model(card, weights)
