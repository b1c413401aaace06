"""The networks of a spectral problem, joined to it so that they take and give physical values."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from lightloom.design.coverage import Coverage, empty_corners
from lightloom.design.evaluators import Estimate, Forward
from lightloom.design.goal import Interpolation
from lightloom.design.region import Region
from lightloom.design.sampling import covering_points
from lightloom.models.cards import ModelCard
from lightloom.models.ensemble import Ensemble
from lightloom.models.recipes import SpectralArchitecture
from lightloom.models.spectral import SpectralNetworks
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.units import to_wavelength_nm
from lightloom.problems.values import Floats, Indices

SCREENED_DESIGNS = 4096
MOST_SKETCH_POINTS, DOUBTED_POINTS = 128, 40
VALUES_AT_ONCE = 2048  # Of the ensemble, so that its layers stay in a core's cache.
SPREADS_PER_SPAN = 4
FARTHEST_SPREADS = 1e6  # A target from further off could overflow single precision.
SECONDS_PER_ENSEMBLE_VALUE, SURROGATE_SECONDS = 1e-5, 1e-4


class _Surrogate(Forward):
    def __init__(self, model: "SpectralModel", axis: Floats) -> None:
        self._model = model
        self._at_axis = Interpolation.between(np.array(model.problem.axis), axis)

    def __call__(self, designs: Floats) -> Floats:
        flat = self._model.predict(self._model.region.scale(designs))
        return self._at_axis(self._model.by_response(flat))


class SpectralModel:
    """A mixture network and a fast surrogate. Points are designs scaled by `region`.

    With an ensemble, those two have learnt a sketch of it, and it has the last word.
    A spectrum runs through each response in turn.
    """

    def __init__(
        self, card: ModelCard, problem: SpectralProblem, architecture: SpectralArchitecture
    ) -> None:
        self.card, self.problem, self.architecture = card, problem, architecture
        count, points = len(problem.parameters), len(problem.axis)
        self.is_fraction, responses = problem.quantity != "other", max(len(problem.responses), 1)
        shown = min(points, MOST_SKETCH_POINTS) if architecture.members else points
        picks = np.linspace(0, points - 1, shown).round().astype(int)
        self.sketched = (picks + points * np.arange(responses)[:, None]).ravel()
        self._unsketch = Interpolation.between(problem.places[self.sketched], problem.places)
        self.network = SpectralNetworks(
            architecture, len(self.sketched), count, is_fraction=self.is_fraction
        )
        if architecture.members:
            features = 2 * count + 2
            ensemble = Ensemble(architecture, features, responses, is_fraction=self.is_fraction)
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
    def ensemble(self) -> nn.Module | None:
        return self.network.get_submodule("ensemble") if self.architecture.members else None

    @property
    def runs(self) -> Floats:
        """The designs that an ensemble has learnt from."""
        if self.ensemble is None:
            return np.empty((0, len(self.problem.parameters)))
        return self.network.get_buffer("runs").numpy(force=True)

    @cached_property
    def open_region(self) -> Region:
        """The designs that are worth simulating."""
        problem = self.problem
        corners = [] if problem.simulator else empty_corners(problem.parameters, self.runs)
        return Region(problem.parameters, [*problem.constraints, *corners])

    @cached_property
    def region(self) -> Region:
        """The designs that may be proposed. With no solver, that is only where the data is."""
        region = self.open_region
        if self.problem.simulator:
            return region
        low, high = np.clip([self.runs.min(0), self.runs.max(0)], region.low, region.high)
        return region.narrowed(low, high, region.grid).within(Coverage(region.scale(self.runs)))

    @property
    def span(self) -> float:
        """A large change of the response, which tolerances are shares of."""
        return 1.0 if self.is_fraction else SPREADS_PER_SPAN * self.card.scaling.spread

    @property
    def has_ensemble(self) -> bool:
        return bool(self.architecture.members)

    @property
    def spans(self) -> Floats:
        return np.full(len(self.problem.observed), self.span)

    @property
    def warnings(self) -> list[str]:
        return self.card.warnings

    def by_response(self, flat: Floats) -> Floats:
        return flat.reshape(len(flat), len(self.problem.responses) or 1, len(self.problem.axis))

    def on(self, axis: Floats) -> Forward:
        return _Surrogate(self, axis)

    def estimate(self, designs: Floats, axis: Floats | None = None) -> Any:
        if axis is None:
            return self._estimate(designs)
        values, doubt = self._estimate(self.region.scale(designs))
        scores = self.card.scores
        if doubt is None:
            doubt = np.full_like(values, scores["surrogate_mse"] ** 0.5)
        doubt = np.maximum(doubt, scores.get("surrogate_mae", 0))
        at_axis = Interpolation.between(np.array(self.problem.axis), axis)
        return Estimate(at_axis(self.by_response(values)), at_axis(self.by_response(doubt)))

    def seconds(self, design: Floats, axis: Floats) -> float:
        return SECONDS_PER_ENSEMBLE_VALUE * len(axis) if self.has_ensemble else SURROGATE_SECONDS

    def rms_uncertainty(self, designs: Floats) -> Floats:
        return self.doubt(self.region.scale(designs))

    @cached_property
    def screened(self) -> tuple[Floats, Floats]:
        return self.screen[0], self.by_response(self.screen[1])

    def features(self, sketches: Tensor) -> Tensor:
        """Return what the mixture network reads."""
        features: Tensor = self.network.autoencoder[0](self.standardise(sketches))
        return features

    def standardise(self, spectra: Tensor) -> Tensor:
        return (spectra - self.card.scaling.mean) / self.card.scaling.spread

    def sketches(self, points: Tensor) -> Tensor:
        return self._physical(self.network.surrogate(points))

    def member_values(self, points: Tensor, columns: Tensor) -> Tensor:
        """Map points, and each one's index on the axis, to (members, rows, responses).

        Maxwell's equations have no scale, so each size over the wavelength is an input too.
        """
        if self.ensemble is None:
            raise TypeError(f"{self.card.id} has no ensemble")
        waves, offsets, middles, widths = (each.to(points.device) for each in self._feature_tables)
        own = waves[columns]
        ratios = ((points + offsets) * own[:, :1] - middles) / widths
        return self._physical(self.ensemble(2 * torch.cat([points, ratios, own[:, 1:]], 1)))

    def members(self, points: Tensor, picks: Indices | None = None) -> Tensor:
        """Map points (rows, parameters) to each member's spectra: (members, rows, values)."""
        columns = torch.arange(len(self.problem.axis), device=points.device)
        columns = columns if picks is None else columns[picks[picks < len(columns)]]
        spectra = [
            self.member_values(part.repeat_interleave(len(columns), 0), columns.repeat(len(part)))
            for part in points.split(max(VALUES_AT_ONCE // len(columns), 1))
        ]
        values: Tensor = torch.cat(spectra, 1).unflatten(1, (len(points), -1))
        return values.mT.flatten(2)

    @torch.inference_mode()
    def predict(self, points: Floats) -> Floats:
        """Map points (..., parameters) to spectra, fast enough to search on."""
        sketches = self.sketches(torch.from_numpy(points.astype(np.float32)))
        return self._unsketch(sketches.numpy().astype(np.float64))

    @torch.inference_mode()
    def _estimate(self, points: Floats) -> tuple[Floats, Floats | None]:
        """Map points (rows, parameters) to the best spectra, and any standard uncertainty."""
        if self.ensemble is None or not len(points):
            return self.predict(points), None
        members = self.members(torch.from_numpy(points.astype(np.float32))).double()
        # The members agree more than they are right, by a factor that held-out rows have shown.
        doubt = members.std(0) * self.card.scores.get("error_over_spread", 1)
        mean = members.mean(0).clamp(0, 1) if self.is_fraction else members.mean(0)
        return mean.numpy(), doubt.numpy()

    @torch.inference_mode()
    def doubt(self, points: Floats) -> Floats:
        """Return the RMS of each point's uncertainty, from every few points of the sketch."""
        picks = self.sketched[:: 1 + len(self.sketched) // DOUBTED_POINTS]
        variance = self.members(torch.from_numpy(points.astype(np.float32)), picks).double().var(0)
        return np.asarray(variance.mean(1).sqrt() * self.card.scores.get("error_over_spread", 1))

    @torch.inference_mode()
    def components(self, spectra: Floats) -> tuple[Floats, Floats, Floats]:
        """Return Π, (targets, K), and μ and σ, (targets, K, parameters), heaviest first."""
        mean, reach = self.card.scaling.mean, FARTHEST_SPREADS * self.card.scaling.spread
        sketches = spectra.reshape(len(spectra), -1)[:, self.sketched].clip(
            mean - reach, mean + reach
        )
        inputs = self.features(torch.from_numpy(sketches).float())
        outputs = self.network.mixture.components(inputs)
        logits, mu, sigma = (each.numpy().astype(np.float64) for each in outputs)
        heaviest_first = np.arange(len(logits))[:, None], (-logits).argsort(1)
        odds = np.exp(logits - logits.max(1, keepdims=True))[heaviest_first]
        return odds / odds.sum(1, keepdims=True), mu[heaviest_first], sigma[heaviest_first]

    @cached_property
    def screen(self) -> tuple[Floats, Floats]:
        """Points that cover the region, and their spectra."""
        points = covering_points(self.region, SCREENED_DESIGNS, seed=1)
        return points, self.predict(points)

    def _physical(self, outputs: Tensor) -> Tensor:
        scaling = self.card.scaling
        return outputs if self.is_fraction else scaling.mean + scaling.spread * outputs

    @cached_property
    def _feature_tables(self) -> list[Tensor]:
        """Each point's wavenumber and two scaled places, and what scales each ratio to ±1."""
        wavelength_nm = to_wavelength_nm(np.array(self.problem.axis), self.problem.axis_unit)
        wavenumber = wavelength_nm.min() / wavelength_nm
        places = [2 * (x - x.min()) / (np.ptp(x) or 1) - 1 for x in (wavelength_nm, wavenumber)]
        box = Region(self.problem.parameters)
        offsets = box.centre / box.half_width
        ends = np.array([(offsets + x) * k for x in (-1, 1) for k in (wavenumber.min(), 1)])
        tables = np.stack([wavenumber, *places], 1), offsets, ends.mean(0), np.ptp(ends, axis=0) / 2
        with torch.inference_mode(False):
            return [torch.tensor(each, dtype=torch.float32) for each in tables]
