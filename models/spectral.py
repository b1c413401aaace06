"""The networks of a spectral problem. Both work on designs scaled to ±1."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Independent, MixtureSameFamily, Normal

from lightloom.domain.recipes import SpectralArchitecture

MIN_SIGMA = 1e-3  # Stops a component collapsing onto one sample.
PAPER_GUARD = 1e-5


class MixtureNetwork(nn.Module):
    """Turn a standardised spectrum into a Gaussian mixture over the designs that produce it."""

    def __init__(self, architecture: SpectralArchitecture, points: int, parameters: int) -> None:
        super().__init__()
        widths, components = architecture.mixture_widths, architecture.components
        layers = _hidden_layers(points, widths, gain=1.0)
        last_widest = max(range(len(widths)), key=lambda index: (widths[index], index))
        layers.insert(2 * last_widest + 2, nn.Dropout(architecture.dropout))
        self.trunk = nn.Sequential(*layers)
        self.logits = nn.Linear(widths[-1], components)
        self.means = nn.Linear(widths[-1], components * parameters)
        self.log_sigmas = nn.Linear(widths[-1], components * parameters)

    def components(self, spectra: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Map (..., points) to the logits of Π, (..., K), and to μ and σ, (..., K, parameters)."""
        features, shape = self.trunk(spectra), (self.logits.out_features, -1)
        sigma = nn.functional.softplus(self.log_sigmas(features)) + MIN_SIGMA
        mu = self.means(features)
        return self.logits(features), mu.unflatten(-1, shape), sigma.unflatten(-1, shape)

    def forward(self, spectra: Tensor) -> MixtureSameFamily:
        """Map (..., points) to a distribution with batch shape (...) and event (parameters,)."""
        logits, mu, sigma = self.components(spectra)
        gaussians = Independent(Normal(mu, sigma, validate_args=False), 1, validate_args=False)
        weights = Categorical(logits=logits, validate_args=False)
        return MixtureSameFamily(weights, gaussians, validate_args=False)


class Surrogate(nn.Module):
    """Turn a design into its spectrum.

    Each value is a² / (a² + b² + c²), the share of power in one channel. A resonance is then a
    zero of b + ic, and a sharp peak needs only smooth outputs: a third of a plain network's error.
    """

    def __init__(self, architecture: SpectralArchitecture, points: int, parameters: int) -> None:
        super().__init__()
        widths = architecture.surrogate_widths
        self.trunk = nn.Sequential(*_hidden_layers(parameters, widths, gain=1.6))
        self.amplitudes = nn.Linear(widths[-1], 3 * points)
        # The phase of b + ic starts by winding along the axis, as it does past resonances.
        phase = torch.linspace(0, 6 * math.pi, points)
        with torch.no_grad():
            self.amplitudes.weight *= 0.3
            self.amplitudes.bias[:] = torch.cat([torch.ones(points), phase.cos(), phase.sin()])

    def forward(self, designs: Tensor) -> Tensor:
        """Map (..., parameters) to power fractions, (..., points)."""
        own, *others = self.amplitudes(self.trunk(2 * designs)).square().chunk(3, dim=-1)
        fractions: Tensor = own / (own + others[0] + others[1] + 1e-3)
        return fractions


class SpectralNetworks(nn.Module):
    """The inverse network and the forward surrogate of one model."""

    def __init__(self, architecture: SpectralArchitecture, points: int, parameters: int) -> None:
        super().__init__()
        self.mixture = MixtureNetwork(architecture, points, parameters)
        self.surrogate = Surrogate(architecture, points, parameters)


def spectrum_loss(predicted: Tensor, true: Tensor) -> Tensor:
    """Return the mean of each spectrum's RMS error, which a few sharp ones cannot dominate."""
    return ((predicted - true).square().mean(-1) + 1e-12).sqrt().mean()


def mixture_loss(mixture: MixtureSameFamily, designs: Tensor, *, guard: float = 0.0) -> Tensor:
    """Return the mean negative log-likelihood.

    The paper adds `PAPER_GUARD` inside the logarithm. That removes the gradient of every poorly
    fitted sample, and log-sum-exp needs no guard, so training leaves it out.
    """
    log_density: Tensor = mixture.log_prob(designs)
    return -torch.logaddexp(log_density, log_density.new_tensor(guard).log()).mean()


def _hidden_layers(inputs: int, widths: Sequence[int], gain: float) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for before, after in pairwise([inputs, *widths]):
        linear = nn.Linear(before, after)
        nn.init.normal_(linear.weight, std=gain / before**0.5)
        layers += [linear, nn.SiLU()]
    return layers
