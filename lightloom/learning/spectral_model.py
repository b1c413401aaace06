"""The networks of a spectral problem, joined to it as an evaluator."""

from functools import cached_property
from typing import Self, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lightloom.design.coverage import Coverage, empty_corners
from lightloom.design.evaluators import Estimate, Forward
from lightloom.design.interpolation import Interpolation
from lightloom.design.region import Region
from lightloom.design.sampling import covering_points
from lightloom.learning.channels import Channels
from lightloom.learning.curves import interpolated, residuals
from lightloom.learning.ensemble import SpectralEnsemble
from lightloom.models.cards import ModelCard
from lightloom.models.recipes import SpectralArchitecture
from lightloom.models.spectral import SpectralNetworks
from lightloom.periodic.solver import solver_for
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.values import Floats, Indices

SCREENED_DESIGNS, TRIED_CORNERS = 4096, 32
MOST_SKETCH_POINTS, COMPARED_POINTS = 128, 40
FARTHEST_SPANS = 1e5  # A target from further off could overflow single precision.
SECONDS_PER_ENSEMBLE_VALUE, SURROGATE_SECONDS = 2e-5, 1e-4


class SpectralModel:
    """A surrogate, from designs to spectra, and a mixture network, from spectra to designs.

    Both work on points, which are designs scaled by `box`, and on sketches, which are a spectrum's
    channels at the indices `sketched` of the axis, one after another. If there is an ensemble,
    the two have learnt from it, and it has the last word.
    """

    def __init__(
        self, card: ModelCard, problem: SpectralProblem, architecture: SpectralArchitecture
    ) -> None:
        self.card, self.problem, self.architecture = card, problem, architecture
        self.axis, self.responses = np.array(problem.axis), problem.observed
        self.box = Region(problem.parameters)
        self.channels = Channels(self.responses, card.scalings)
        count, points = len(problem.parameters), len(self.axis)
        shown = min(points, MOST_SKETCH_POINTS) if self.has_ensemble else points
        self.sketched = np.linspace(0, points - 1, shown).round().astype(int)
        self.network = SpectralNetworks(
            architecture, self.channels.count * shown, count, powers=self.channels.powers * shown
        )
        if self.has_ensemble:
            ensemble = SpectralEnsemble(architecture, problem, self.channels)
            self.network.register_module("ensemble", ensemble)
            self.network.register_buffer("runs", torch.zeros(card.samples, count).double())

    @classmethod
    def of(cls, card: ModelCard) -> Self:
        if isinstance(card.problem, SpectralProblem) and isinstance(
            card.architecture, SpectralArchitecture
        ):
            return cls(card, card.problem, card.architecture)
        raise TypeError(f"{card.id} has an architecture of the wrong family")

    @property
    def has_ensemble(self) -> bool:
        return bool(self.architecture.members)

    @property
    def ensemble(self) -> SpectralEnsemble:
        return cast(SpectralEnsemble, self.network.get_submodule("ensemble"))

    @property
    def spans(self) -> Floats:
        """A large change of each response, which tolerances are shares of."""
        return self.channels.spans

    @property
    def score_units(self) -> Floats:
        """What an error of 1 over all responses is in each: its span, if their units differ."""
        kinds = {each.span for each in self.responses}
        return self.spans if len(kinds) > 1 else np.ones(len(self.responses))

    @property
    def warnings(self) -> list[str]:
        return self.card.warnings

    @property
    def runs(self) -> Floats:
        """The designs that an ensemble has learnt from."""
        if not self.has_ensemble:
            return np.empty((0, len(self.problem.parameters)))
        return self.network.get_buffer("runs").numpy(force=True)

    @cached_property
    def open_region(self) -> Region:
        """The designs that are worth simulating."""
        problem = self.problem
        if problem.simulator is None:
            unswept = empty_corners(problem.parameters, self.runs)
            return Region(problem.parameters, [*problem.constraints, *unswept])
        # Asking the solver would slow every step of a search, and shapes collide at the corners.
        region, exists = Region.of(problem), solver_for(problem).exists
        corners = np.unique(np.sign(covering_points(self.box, TRIED_CORNERS, seed=0)), axis=0)
        is_whole = exists(region.unscale(region.project(corners))).all()
        return region if is_whole else Region.of(problem, exists)

    @cached_property
    def region(self) -> Region:
        """The designs that may be proposed. With no solver, that is only where the data is."""
        region = self.open_region
        if self.problem.simulator:
            return region
        low, high = np.clip([self.runs.min(0), self.runs.max(0)], region.low, region.high)
        return region.narrowed(low, high, region.grid).within(Coverage(region.scale(self.runs)))

    @cached_property
    def screened(self) -> tuple[Floats, Floats]:
        """Points that cover the region, and the surrogate's values on the problem's axis."""
        points = covering_points(self.region, SCREENED_DESIGNS, seed=1)
        return points, self.on(self.axis)(self.box.physical(points))

    def on(self, axis: Floats) -> Forward:
        return _Surrogate(self, axis)

    def seconds(self, design: Floats, axis: Floats) -> float:
        return SECONDS_PER_ENSEMBLE_VALUE * len(axis) if self.has_ensemble else SURROGATE_SECONDS

    def estimate(self, designs: Floats, axis: Floats) -> Estimate:
        """Return the ensemble's values, or else the surrogate's, and their standard uncertainty."""
        # Only the problem's points around those that are wanted need computing.
        order = np.argsort(self.axis)
        first, last = np.searchsorted(self.axis[order], [axis.min(), axis.max()])
        columns = order[max(first - 2, 0) : last + 2]
        if self.has_ensemble:
            values, spread = self.mean_and_spread(designs, columns)
            # Near 0 and 1 members can agree exactly, and still be as far off as elsewhere.
            uncertainty = np.maximum(spread * self._overconfidence, self._score("surrogate_mae"))
        else:
            values = self.on(self.axis[columns])(designs)
            uncertainty = np.zeros_like(values) + self._score("surrogate_mse") ** 0.5
        return interpolated(self.responses, Estimate(values, uncertainty), self.axis[columns], axis)

    @torch.inference_mode()
    def mean_and_spread(self, designs: Floats, columns: Indices) -> tuple[Floats, Floats]:
        """Return the members' mean and standard deviation, at some indices of the axis."""
        spectra = self.ensemble.spectra(self.points(designs), torch.from_numpy(columns))
        members, powers = spectra.double().numpy(), slice(self.channels.powers)
        mean = members.mean(0)
        deviations = residuals(self.responses, *map(self.channels.decode, (members, mean)))
        mean[:, powers] = mean[:, powers].clip(0, 1)
        return self.channels.decode(mean), deviations.std(0, ddof=1)

    def rms_uncertainty(self, designs: Floats) -> Floats:
        """Return how much the members disagree on each design, from every few points."""
        columns = np.arange(0, len(self.axis), 1 + len(self.axis) // COMPARED_POINTS)
        spread = self.mean_and_spread(designs, columns)[1] * self._overconfidence
        return np.asarray(np.sqrt(np.square(spread / self.score_units[:, None]).mean((1, 2))))

    @torch.inference_mode()
    def components(self, targets: Floats) -> tuple[Floats, Floats, Floats]:
        """Return Π, (target, K), and scaled μ and σ, (target, K, parameter), heaviest first."""
        outputs = self.network.mixture.components(self.features(self.sketches(targets)))
        logits, mu, sigma = (each.numpy().astype(np.float64) for each in outputs)
        heaviest_first = np.arange(len(logits))[:, None], (-logits).argsort(1)
        odds = np.exp(logits - logits.max(1, keepdims=True))[heaviest_first]
        return odds / odds.sum(1, keepdims=True), mu[heaviest_first], sigma[heaviest_first]

    def points(self, designs: Floats) -> Tensor:
        return torch.from_numpy(self.box.scale(designs).astype(np.float32))

    def sketches(self, values: NDArray[np.floating]) -> Tensor:
        """Map values on the problem's axis, (row, response, point), to (row, sketch)."""
        channels = self.channels.encode(values[..., self.sketched].astype(np.float64))
        bounded = channels.clip(-FARTHEST_SPANS, FARTHEST_SPANS).astype(np.float32)
        return torch.from_numpy(bounded).flatten(1)

    @cached_property
    def sketch_scaling(self) -> Tensor:
        """The mean and the spread of each entry of a sketch."""
        both = np.array([self.channels.mean, self.channels.spread], np.float32)
        return torch.from_numpy(both.repeat(len(self.sketched), 1))

    def standardise(self, sketches: Tensor) -> Tensor:
        return (sketches - self.sketch_scaling[0]) / self.sketch_scaling[1]

    def features(self, sketches: Tensor) -> Tensor:
        """Return what the mixture network reads."""
        features: Tensor = self.network.autoencoder[0](self.standardise(sketches))
        return features

    @property
    def _overconfidence(self) -> Floats:
        """How much more the members agree than they are right. A few lucky rows prove no less."""
        return np.maximum(self._score("error_over_spread"), 1)

    def _score(self, name: str) -> Floats:
        """Return each response's held-out score, as (response, 1)."""
        scores = [self.card.response_scores.get(e.name, self.card.scores) for e in self.responses]
        if not all(each.get(name, -1) >= 0 for each in scores):
            raise InvalidInputError(f"Its card lacks `{name}`. Download it again.", "model")
        return np.array([[each[name]] for each in scores])


class _Surrogate(Forward):
    """Channels are interpolated before they are decoded, so a phase goes the shorter way round."""

    def __init__(self, model: SpectralModel, axis: Floats) -> None:
        self._model, self._shape = model, (model.channels.count, len(model.sketched))
        self._at_axis = Interpolation.between(model.axis[model.sketched], axis)

    @torch.inference_mode()
    def __call__(self, designs: Floats) -> Floats:
        sketches = self._model.network.surrogate(self._model.points(designs)).numpy()
        channels = sketches.astype(np.float64).reshape(len(designs), *self._shape)
        return self._model.channels.decode(self._at_axis(channels))
