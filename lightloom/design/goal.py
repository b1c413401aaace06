"""What a spectrum should be: close to a curve, inside bands, or both.

A goal reads spectra at its own probe points, as arrays of shape (rows, ..., probes).
"""

from dataclasses import dataclass

import numpy as np

from lightloom.design.interpolation import Interpolation
from lightloom.problems.values import Flags, Floats, Indices

# Alone, bands pull for as much margin as they can get. Beside a curve, they only have to hold.
SOFTNESS_ALONE, SOFTNESS_BESIDE_CURVE, WEIGHT_BESIDE_CURVE = 0.012, 1.5e-3, 40
SOLVER_FLOOR_MSE = 1e-9  # Far below the solver's own error.
WORTHWHILE_MSE_RATIO, WORTHWHILE_MARGIN = 0.97, 3e-3


@dataclass(frozen=True)
class Curve:
    """Several targets on the same points. The weights have a mean of 1."""

    at_points: Interpolation
    targets: Floats
    weights: Floats

    def errors(self, spectra: Floats, rows: Indices) -> Floats:
        targets = self.targets[rows]
        return self.at_points(spectra) - (targets[:, None] if spectra.ndim > 2 else targets)

    def mse(self, spectra: Floats, rows: Indices) -> Floats:
        return np.asarray(np.square(self.errors(spectra, rows)) @ self.weights / len(self.weights))


@dataclass(frozen=True)
class Limits:
    """Terms sign × (spectrum[probe] − level) ≥ 0. Each band's terms begin at its `first`."""

    probes: Indices
    signs: Floats
    levels: Floats
    first: Indices

    def room(self, spectra: Floats) -> Floats:
        return self.signs * (spectra[..., self.probes] - self.levels)

    def margins(self, spectra: Floats) -> Floats:
        """Return each band's least room."""
        return np.asarray(np.minimum.reduceat(self.room(spectra), self.first, axis=-1))

    def worst_margin(self, spectra: Floats) -> Floats:
        return np.asarray(self.room(spectra).min(-1))


@dataclass(frozen=True)
class Goal:
    """`rows` says which of the curve's targets each spectrum is for. Errors count in `span`s."""

    curve: Curve | None
    limits: Limits | None
    span: float = 1.0

    def residuals(self, spectra: Floats, rows: Indices) -> Floats:
        """Return smooth terms whose sum of squares is least where the score is best."""
        terms = []
        if self.curve:
            terms.append(self.curve.errors(spectra, rows))
            terms[0] *= np.sqrt(self.curve.weights) / self.span
        if self.limits:
            softness = SOFTNESS_BESIDE_CURVE if self.curve else SOFTNESS_ALONE
            # Beside a curve, the pull starts a little inside, so that the limit itself holds.
            room = self.limits.room(spectra) / (softness * self.span) - (2 if self.curve else 0)
            weight = softness * (WEIGHT_BESIDE_CURVE**0.5 if self.curve else 1)
            terms.append(weight * (np.log1p(np.exp(-np.abs(room))) - np.minimum(room, 0)))
        return np.concatenate(terms, axis=-1) if len(terms) > 1 else terms[0]

    def score(self, spectra: Floats, rows: Indices) -> Floats:
        """Lower is better: the bands come first, then the curve, or else the margin."""
        shortfall = -self.limits.worst_margin(spectra) / self.span if self.limits else np.zeros(())
        if not self.curve:
            return shortfall
        penalty = np.where(shortfall > 0, 1 + 100 * shortfall, 0)
        return self.curve.mse(spectra, rows) / self.span**2 + penalty

    def is_worth_solving(self, score: Floats, promised: Floats) -> Flags:
        """Say where a promised score is enough of a gain to pay for another solve."""
        if self.curve:
            return (promised < WORTHWHILE_MSE_RATIO * score) & (score > SOLVER_FLOOR_MSE)
        return (promised < score - WORTHWHILE_MARGIN) | ((promised < 0) & (score > 0))
