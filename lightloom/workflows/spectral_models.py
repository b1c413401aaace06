"""The networks of a spectral problem, joined to it so that they take and give physical values."""

from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from lightloom.domain.cards import ModelCard
from lightloom.domain.problems import SpectralProblem
from lightloom.domain.recipes import SpectralArchitecture
from lightloom.domain.values import Floats
from lightloom.models.spectral import SpectralNetworks
from lightloom.search.region import Region
from lightloom.search.sampling import sobol_designs

SCREENED_DESIGNS = 4096


class SpectralModel:
    """A mixture network and a surrogate. Points are designs scaled by `region`."""

    def __init__(
        self, card: ModelCard, problem: SpectralProblem, architecture: SpectralArchitecture
    ) -> None:
        self.card, self.problem, self.architecture = card, problem, architecture
        self.region = Region(problem.parameters, problem.constraints)
        self.network = SpectralNetworks(architecture, len(problem.axis), len(problem.parameters))

    @classmethod
    def of(cls, card: ModelCard) -> Self:
        if isinstance(card.problem, SpectralProblem) and isinstance(
            card.architecture, SpectralArchitecture
        ):
            return cls(card, card.problem, card.architecture)
        raise TypeError(f"{card.id} has an architecture of the wrong family")

    def features(self, spectra: Tensor) -> Tensor:
        """Return what the mixture network reads."""
        features: Tensor = self.network.autoencoder[0](self.standardise(spectra))
        return features

    def standardise(self, spectra: Tensor) -> Tensor:
        return (spectra - self.card.scaling.mean) / self.card.scaling.spread

    @torch.inference_mode()
    def predict(self, points: Floats) -> Floats:
        """Map points (..., parameters) to spectra, as power fractions."""
        spectra: Tensor = self.network.surrogate(torch.from_numpy(points.astype(np.float32)))
        return spectra.numpy().astype(np.float64)

    @torch.inference_mode()
    def components(self, spectra: Floats) -> tuple[Floats, Floats, Floats]:
        """Return Π, (targets, K), and μ and σ, (targets, K, parameters), heaviest first."""
        inputs = self.features(torch.from_numpy(spectra).float())
        outputs = self.network.mixture.components(inputs)
        logits, mu, sigma = (each.numpy().astype(np.float64) for each in outputs)
        heaviest_first = np.arange(len(logits))[:, None], (-logits).argsort(1)
        odds = np.exp(logits - logits.max(1, keepdims=True))[heaviest_first]
        return odds / odds.sum(1, keepdims=True), mu[heaviest_first], sigma[heaviest_first]

    @cached_property
    def screen(self) -> tuple[Floats, Floats]:
        """Points that cover the region, and their spectra."""
        points = self.region.scale(sobol_designs(self.region, range(SCREENED_DESIGNS), seed=1))
        return points, self.predict(points)
