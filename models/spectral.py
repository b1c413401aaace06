"""The networks of a spectral problem. Both work on designs scaled to ±1."""

import copy
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Independent, MixtureSameFamily, Normal

from lightloom.models.recipes import Growth, SpectralArchitecture

MIN_SIGMA = 1e-3  # Stops a component collapsing onto one sample.
PAPER_GUARD = 1e-5
SPREADS_PER_SPAN = 4  # The standard deviations in a large change of a response.
ENCODER_WIDTHS, LATENT_WIDTH, DECODER_WIDTHS = (128, 256, 512, 256), 10, (256, 512, 256, 128)
TWIN_NUDGE = 0.5  # Of the twin's typical σ.


class MixtureNetwork(nn.Module):
    """Turn the features of a spectrum into a Gaussian mixture over the designs that produce it."""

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

    @property
    def count(self) -> int:
        """K, the number of components."""
        return self.logits.out_features

    @torch.no_grad()
    def grown(self, features: Tensor, growth: Growth | None) -> Self:
        """Return the network with a copy of one component added, and all Π equal.

        TL1 copies any component, and TL2 the one with the largest mean Π over the features.
        An exact copy would get the same gradients as its twin for ever, so its mean is nudged.
        """
        logits, _, sigma = self.components(features)
        heaviest = logits.softmax(-1).mean(0).argmax()
        twin = int(heaviest if growth == "TL2" else torch.randint(self.count, ()))
        grown, picks = copy.deepcopy(self), [*range(self.count), twin]
        for head in (grown.logits, grown.means, grown.log_sigmas):
            head.weight, head.bias = (
                nn.Parameter(each.unflatten(0, (self.count, -1))[picks].flatten(0, 1))
                for each in (head.weight, head.bias)
            )
            head.out_features = len(head.bias)
        grown.logits.weight.zero_()
        grown.logits.bias.zero_()
        new_mean = grown.means.bias.view(len(picks), -1)[-1]
        new_mean += TWIN_NUDGE * sigma[:, twin].median(0).values * torch.randn_like(new_mean).sign()
        return grown

    def components(self, spectra: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Map (..., points) to the logits of Π, (..., K), and to μ and σ, (..., K, parameters)."""
        features, shape = self.trunk(spectra), (self.count, -1)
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
    """Turn a design into the values of its spectrum, the first of which are `powers`."""

    def __init__(
        self, architecture: SpectralArchitecture, values: int, parameters: int, *, powers: int
    ) -> None:
        super().__init__()
        widths, self._amplitudes = architecture.surrogate_widths, 3 * powers
        self.trunk = nn.Sequential(*_hidden_layers(parameters, widths, gain=1.6))
        self.amplitudes = nn.Linear(widths[-1], values + 2 * powers)
        # The phase of b + ic starts by winding along the axis, as it does past resonances.
        phase = torch.linspace(0, 6 * math.pi, powers)
        start = torch.cat([torch.ones(powers), phase.cos(), phase.sin()])
        with torch.no_grad():
            self.amplitudes.weight[: len(start)] *= 0.3
            self.amplitudes.bias[: len(start)] = start

    def forward(self, designs: Tensor) -> Tensor:
        """Map (..., parameters) to (..., values)."""
        return output_channels(self.amplitudes(self.trunk(2 * designs)), self._amplitudes)


def output_channels(outputs: Tensor, amplitudes: int) -> Tensor:
    """Map a last layer's first `amplitudes` to powers, and the rest to shares of a span."""
    if amplitudes == outputs.shape[-1]:  # The usual case, in a search's inner loop.
        return power_fraction(outputs)
    others = outputs[..., amplitudes:] / SPREADS_PER_SPAN
    return torch.cat([power_fraction(outputs[..., :amplitudes]), others], -1)


def power_fraction(amplitudes: Tensor) -> Tensor:
    """Map thirds a, b and c of the last axis to a² / (a² + b² + c²), the power in one channel.

    A resonance is then a zero of b + ic, and a sharp peak needs only smooth outputs: a third of a
    plain network's error.
    """
    own, *others = amplitudes.square().chunk(3, dim=-1)
    return own / (own + others[0] + others[1] + 1e-3)


class SpectralNetworks(nn.Module):
    """The inverse network and the forward surrogate of one model."""

    def __init__(
        self, architecture: SpectralArchitecture, values: int, parameters: int, *, powers: int
    ) -> None:
        super().__init__()
        features = LATENT_WIDTH if architecture.autoencoder else values
        self.mixture = MixtureNetwork(architecture, features, parameters)
        self.surrogate = Surrogate(architecture, values, parameters, powers=powers)
        # An encoder and a decoder. Without an autoencoder, both are empty and pass the spectrum on.
        self.autoencoder = nn.Sequential(nn.Sequential(), nn.Sequential())
        if architecture.autoencoder:
            self.autoencoder[0] = _perceptron(values, ENCODER_WIDTHS, features)
            self.autoencoder[1] = _perceptron(features, DECODER_WIDTHS, values)


def spectrum_loss(predicted: Tensor, true: Tensor) -> Tensor:
    """Return the mean of each spectrum's RMS error, which a few sharp ones cannot dominate."""
    return ((predicted - true).square().mean(-1) + 1e-12).sqrt().mean()


def mixture_loss(mixture: MixtureSameFamily, designs: Tensor, *, guard: float = 0.0) -> Tensor:
    """Return the mean negative log-likelihood.

    The paper adds `PAPER_GUARD` inside the logarithm. That removes the gradient of every poorly
    fitted sample, and log-sum-exp needs no guard, so by default training leaves it out.
    """
    log_density: Tensor = mixture.log_prob(designs)
    return -torch.logaddexp(log_density, log_density.new_tensor(guard).log()).mean()


def _perceptron(inputs: int, widths: Sequence[int], outputs: int) -> nn.Module:
    return nn.Sequential(*_hidden_layers(inputs, widths, gain=1.0), nn.Linear(widths[-1], outputs))


def _hidden_layers(inputs: int, widths: Sequence[int], gain: float) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for before, after in pairwise([inputs, *widths]):
        linear = nn.Linear(before, after)
        nn.init.normal_(linear.weight, std=gain / before**0.5)
        layers += [linear, nn.SiLU()]
    return layers
