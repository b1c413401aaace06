import time

import pytest
import torch
from torch import nn

from lightloom.compute.monitor import Monitor
from lightloom.models.array import dipole_loss
from lightloom.models.recipes import Recipe, SpectralArchitecture
from lightloom.models.spectral import PAPER_GUARD, MixtureNetwork, SpectralNetworks, mixture_loss
from lightloom.models.training import fit, mean_over
from lightloom.problems.errors import NotConvergedError


def recipe(**changes):
    return Recipe(
        **{"epochs": 30, "batch_size": 16, "learning_rate": 0.05, "patience": 30} | changes
    )


def fit_line(recipe, seed=0, validation_slope=3, **options):
    torch.manual_seed(0)
    network, x = nn.Linear(1, 1), torch.linspace(-1, 1, 64)[:, None]

    def loss(x, y):
        return (network(x) - y).square().mean()

    validation = [x, validation_slope * x]
    epochs = fit(network, loss, [x, 3 * x], validation, recipe, seed=seed, **options).epochs
    return epochs, mean_over(loss, validation)


@pytest.mark.parametrize("optimizer", ["soap", "adam"])
def test_training_finds_a_known_law(optimizer):
    assert fit_line(recipe(optimizer=optimizer, epochs=100))[1] < 1e-4


def test_the_seed_decides_the_run():
    assert fit_line(recipe(), seed=1) == fit_line(recipe(), seed=1) != fit_line(recipe(), seed=2)


def test_early_stopping_keeps_the_best_weights():
    epochs, final = fit_line(recipe(patience=3, schedule="constant"), validation_slope=1)
    losses = [epoch.validation_loss for epoch in epochs]
    assert final == min(losses)
    assert len(losses) == losses.index(final) + 1 + 3


def test_a_time_budget_ends_the_run():
    epochs, _ = fit_line(
        recipe(epochs=1000, seconds=0.1), monitor=Monitor(lambda _: time.sleep(0.01))
    )
    assert len(epochs) <= 3


def test_progress_rises_to_one_and_can_cancel():
    shares = []
    fit_line(recipe(), monitor=Monitor(shares.append))
    assert shares == sorted(shares)
    assert shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        fit_line(recipe(), monitor=Monitor(lambda _: 1 / 0))


def test_a_diverging_loss_is_an_error():
    with pytest.raises(NotConvergedError, match="learning rate"):
        fit_line(recipe(learning_rate=1e30))


def test_rows_without_dipoles_have_no_say_in_the_dipole_loss():
    predicted, true = torch.randn(2, 3, 6, 2, 4, dtype=torch.complex64)
    true[2] = 0
    assert dipole_loss(predicted, true) == dipole_loss(predicted[:2], true[:2]) > 0
    assert dipole_loss(predicted[2:], true[2:]) == 0


def mixture(components, points):
    torch.manual_seed(0)
    architecture = SpectralArchitecture(components=components, mixture_widths=(32, 32))
    return MixtureNetwork(architecture, points, parameters=1)


def test_a_mixture_finds_both_square_roots():
    network, x = mixture(components=2, points=1), torch.linspace(-1, 1, 512)[:, None]
    rows = [x.square(), x]
    settings = recipe(epochs=60, batch_size=64, learning_rate=0.01)
    fit(network, lambda y, x: mixture_loss(network(y), x), rows, rows, settings, seed=0)
    logits, mu, _ = network.components(torch.tensor([0.49]))
    assert sorted(mu.flatten().tolist()) == pytest.approx([-0.7, 0.7], abs=0.03)
    assert logits.softmax(-1).tolist() == pytest.approx([0.5, 0.5], abs=0.1)


@pytest.mark.parametrize("components", [1, 2, 10])
def test_the_mixture_loss_stays_finite_on_few_and_repeated_rows(components):
    network = mixture(components, points=101)
    rows = [torch.rand(25, 101).repeat(2, 1), torch.rand(25, 1).repeat(2, 1)]
    settings = recipe(learning_rate=0.01, epochs=15)
    epochs = fit(
        network, lambda y, x: mixture_loss(network(y), x), rows, rows, settings, seed=0
    ).epochs
    assert epochs[-1].training_loss < epochs[0].training_loss


def test_the_papers_guard_caps_the_loss_of_a_far_sample():
    density, far = mixture(3, points=1)(torch.zeros(1, 1)), torch.tensor([[100.0]])
    assert mixture_loss(density, far, guard=PAPER_GUARD).item() == pytest.approx(11.5129, abs=1e-3)
    assert mixture_loss(density, far).item() > 1000


def test_a_grown_component_copies_its_twin_and_then_parts_from_it():
    network, x = mixture(components=1, points=1), torch.linspace(-1, 1, 512)[:, None]
    rows, probe = [x.square(), x], torch.tensor([0.49])
    settings = recipe(epochs=80, batch_size=64, learning_rate=0.01, patience=80)
    fit(
        network,
        lambda y, x: mixture_loss(network(y), x),
        rows,
        rows,
        recipe(epochs=5, learning_rate=0.01),
        seed=0,
    )
    grown = network.grown(rows[0], "TL2")
    (_, mu, sigma), (logits, new_mu, new_sigma) = network.components(probe), grown.components(probe)
    assert logits.tolist() == [0, 0]
    torch.testing.assert_close(new_sigma, sigma.expand(2, 1))
    torch.testing.assert_close(new_mu[0], mu[0])
    assert 0 < (new_mu[1] - mu[0]).abs() < sigma
    fit(grown, lambda y, x: mixture_loss(grown(y), x), rows, rows, settings, seed=0)
    assert sorted(grown.components(probe)[1].flatten().tolist()) == pytest.approx(
        [-0.7, 0.7], abs=0.05
    )


@pytest.mark.parametrize(
    ("autoencoder", "part", "widths"),
    [
        (False, "mixture.trunk", [101, 150, 240, 300, 300, 150]),
        (True, "mixture.trunk", [10, 100, 200, 300, 300, 150]),
        (True, "autoencoder", [101, 128, 256, 512, 256, 10, 256, 512, 256, 128, 101]),
    ],
)
def test_layer_sizes_are_those_of_the_paper(autoencoder, part, widths):
    networks = SpectralNetworks(SpectralArchitecture(autoencoder=autoencoder), 101, 5, powers=101)
    layers = [
        each for each in networks.get_submodule(part).modules() if isinstance(each, nn.Linear)
    ]
    assert [layers[0].in_features, *(each.out_features for each in layers)] == widths
    assert isinstance(networks.mixture.trunk[8], nn.Dropout)  # After the second layer of 300.
