"""Networks joined to their problem, so that they take and give physical values."""

from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from lightloom.domain.cards import ModelCard
from lightloom.domain.problems import ArrayProblem, SpectralProblem
from lightloom.domain.recipes import ArrayArchitecture, SpectralArchitecture
from lightloom.domain.values import Floats
from lightloom.models.array import PhysicsNetwork
from lightloom.models.files import Weights
from lightloom.models.spectral import SpectralNetworks
from lightloom.physics.array.radiation import incident_field, incident_phase
from lightloom.physics.array.spheres import polarizability_um3
from lightloom.search.region import Region
from lightloom.search.sampling import sobol_designs
from lightloom.workflows.simulators import cut_for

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


class ArrayModel:
    """The physics network, between the elements' polarizabilities and the radiation sum."""

    def __init__(
        self, card: ModelCard, problem: ArrayProblem, architecture: ArrayArchitecture
    ) -> None:
        self.card, self.problem = card, problem
        self.network = PhysicsNetwork(architecture, problem.blocks, problem.block)
        setup, columns = problem.simulator, problem.elements[1]
        self._incident = incident_field(setup, columns).unflatten(-1, (-1, problem.block))
        self._phase = incident_phase(setup, columns).unflatten(-1, (-1, problem.block))

    def scale(self, sizes_um: Floats) -> Floats:
        """Return layouts, (..., C, N, M), scaled so that their bounds are ±1."""
        points = Region(self.problem.parameters).scale(np.moveaxis(sizes_um, -3, -1))
        return np.moveaxis(points, -1, -3)

    def polarizability_um3(self, sizes_um: Floats) -> Tensor:
        alpha_um3 = polarizability_um3(self.problem.simulator, torch.from_numpy(sizes_um))
        return alpha_um3.to(torch.complex64)

    def dipoles_um3(self, alpha_um3: Tensor) -> Tensor:
        """Map the blocks' polarizabilities to dipoles summed over each block's rows."""
        device = alpha_um3.device
        # A quarter of a cell's volume is a typical polarizability.
        correction = self.network(alpha_um3 * (4 / self.problem.simulator.pitch_um**3))
        field = torch.addcmul(self._incident.to(device), self._phase.to(device), correction)
        return (self.problem.block * alpha_um3[..., None] * field).flatten(-2)

    def radiate(self, dipoles_um3: Tensor) -> Tensor:
        cut = cut_for(self.problem.simulator, self.problem.elements, str(dipoles_um3.device))
        return cut(dipoles_um3)

    @torch.inference_mode()
    def predict(self, sizes_um: Floats) -> Floats:
        """Map the blocks' sizes, (layouts, C, N, M), to |F| in µm."""
        return self.radiate(self.dipoles_um3(self.polarizability_um3(sizes_um))).double().numpy()


Model = SpectralModel | ArrayModel


def build_model(card: ModelCard, weights: Weights | None = None) -> Model:
    """Return the model that a card describes, with the given weights or with random ones."""
    model: Model
    if isinstance(card.problem, ArrayProblem) and isinstance(card.architecture, ArrayArchitecture):
        model = ArrayModel(card, card.problem, card.architecture)
    else:
        model = SpectralModel.of(card)
    if weights is not None:
        model.network.load_state_dict(weights)
    model.network.eval()
    return model
