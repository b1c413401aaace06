"""What a design should do: follow a curve, keep within limits, and have some resonances.

A goal turns a design's values into *deviations*, one flat list that is linear in those values: the
curve's errors, then the room to each limit at each of its points, then two numbers for each
resonance. Each is a share of its response's span. The difference between two evaluators' deviations
can therefore be added to one of them, to correct it. *Residuals* are the smooth terms that a
descent squares and sums, and the *score* is the order in which designs are ranked.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lightloom.design.limits import Limit
from lightloom.design.search.descent import SETTLED_GAIN
from lightloom.problems.responses import Response
from lightloom.problems.values import Flags, Floats, Indices

# Alone, limits pull for as much margin as they can get. Beside more, they only have to hold.
SOFTNESS_ALONE, SOFTNESS_BESIDE, WEIGHT_BESIDE = 0.012, 1.5e-3, 40
SOLVER_FLOOR_MSE = 1e-9  # Far below the solver's own error.
# Inside all limits the cost falls exponentially with the margin, so a step must promise a larger
# share of it. Even this one is a gain of only 6e-4 in the margin.
SETTLED_GAIN_INSIDE = 0.1
WORTHWHILE_MSE_RATIO, WORTHWHILE_MARGIN = 0.97, 3e-3
WORST_POINT_TOLERANCES = 5
CENTRE_WIDTHS = 0.1  # How near to its place a resonance must be.
ABSENT = 100.0  # The distance of a resonance that a design does not have, in `scale`s.
FEWEST_BAND_POINTS = 3
MEDIAN_SQUARE = 0.455  # Of a standard normal variable.


@dataclass(frozen=True)
class Curve:
    """Several targets on the same points, of some of a problem's responses."""

    axis: Floats  # (point,)
    rows: list[int]  # Which of the problem's responses they are.
    responses: list[Response]
    spans: Floats  # (response,)
    targets: Floats  # (target, response, point)
    weights: Floats  # (point,), with a mean of 1
    tolerance: float  # The RMS error that counts as met.

    def errors(self, values: Floats, targets: Indices) -> Floats:
        """Map values (design, ..., response, point), and each design's target, to errors."""
        wanted = self.targets[targets] if values.ndim == 3 else self.targets[targets, None]
        errors = [
            response.residual(values[..., row, : len(self.axis)], wanted[..., index, :]) / span
            for index, (row, response, span) in enumerate(
                zip(self.rows, self.responses, self.spans, strict=True)
            )
        ]
        return _joined(errors)

    @cached_property
    def term_weights(self) -> Floats:
        return np.tile(self.weights, len(self.rows))

    def mse(self, errors: Floats) -> Floats:
        return np.asarray(np.square(errors) @ self.term_weights / len(self.term_weights))

    def roughness(self, errors: Floats) -> Floats:
        """Return terms whose mean square is the noise's variance, with no part of a smooth misfit.

        They are second differences along the axis, which have six times that variance.
        """
        by_response = (errors * np.sqrt(self.term_weights)).reshape(len(self.rows), -1)
        return np.asarray(np.diff(by_response[:, self.axis.argsort()], 2).ravel() / np.sqrt(6))

    def noise(self, errors: Floats) -> float:
        """Return the noise in one design's errors, by a median that no displaced peak moves."""
        squares = np.square(self.roughness(errors))
        return float(np.sqrt(np.median(squares) / MEDIAN_SQUARE)) if len(squares) else 0.0

    def thinned(self, count: int) -> Self:
        picks = self.axis.argsort()[_evenly(len(self.axis), count)]
        weights = self.weights[picks] / self.weights[picks].mean()
        return replace(
            self, axis=self.axis[picks], targets=self.targets[..., picks], weights=weights
        )


@dataclass(frozen=True)
class Pole:
    """A wanted resonance. Its deviations are its distance in `scale`s, and ln(width / `width`)."""

    centre: float
    scale: float  # A distance that is about as hard to make up as a factor of e in the width.
    width: float  # The geometric mean of the least and the most.
    log_reach: float  # ln(most / `width`), which is infinite if any width will do.

    def deviations(self, found: Floats) -> Floats:
        """Map resonances (..., 2), as centre and width, to their deviations (..., 2)."""
        distance, log_ratio = found[..., 0] - self.centre, np.log(found[..., 1] / self.width)
        return np.stack([distance / self.scale, log_ratio], -1)

    def found(self, deviations: Floats) -> tuple[float, float]:
        return self.centre + self.scale * deviations[0], self.width * math.exp(deviations[1])

    def residuals(self, deviations: Floats) -> Floats:
        """The width is free in most of its range, so that the centre is not traded for it."""
        free = np.array([0, 0.8 * self.log_reach])
        return np.asarray(deviations - deviations.clip(-free, free))

    def miss(self, deviations: Floats) -> Floats:
        """Return how many times further off it is than it may be."""
        allowed = CENTRE_WIDTHS * self.width * np.exp(deviations[..., 1]) / self.scale
        distance = np.abs(deviations[..., 0])
        miss = np.maximum(distance / allowed, np.abs(deviations[..., 1]) / self.log_reach)
        return np.where(distance >= ABSENT, ABSENT / np.finfo(float).eps, miss)


@dataclass(frozen=True)
class Goal:
    """It reads values on `axis`: the curve's points, and then those of the limits."""

    curve: Curve | None = None
    limits: tuple[Limit, ...] = ()
    poles: tuple[Pole, ...] = ()
    floor_mse: float = SOLVER_FLOOR_MSE  # A smaller error is not worth a solve.

    @cached_property
    def axis(self) -> Floats:
        return np.concatenate([self.curve.axis if self.curve else [], self._limit_axis])

    def thinned(self, count: int) -> Self:
        """Return the goal on about that many points, of which each band keeps a few."""
        if (share := count / max(len(self.axis), 1)) >= 1:
            return self
        curve = self.curve and self.curve.thinned(math.ceil(share * len(self.curve.axis)))
        limits = []
        for limit in self.limits:
            kept = max(round(share * len(limit.axis)), FEWEST_BAND_POINTS)
            limits.append(replace(limit, axis=limit.axis[_evenly(len(limit.axis), kept)]))
        return replace(self, curve=curve, limits=tuple(limits))

    def deviations(self, values: Floats, targets: Indices) -> Floats:
        """Return those of the curve and the limits, from values (design, ..., response, point)."""
        errors = [self.curve.errors(values, targets)] if self.curve else []
        return _joined([*errors, self.rooms(values)] if self.limits else errors)

    def rooms(self, values: Floats) -> Floats:
        """Return the room to each limit, at each of its points."""
        each = zip(self.limits, self.columns, strict=True)
        return _joined([limit.room(values[..., limit.row, columns]) for limit, columns in each])

    @cached_property
    def columns(self) -> list[Indices]:
        """Where each limit's points are on `axis`."""
        first = len(self.curve.axis) if self.curve else 0
        return [first + self._limit_axis.searchsorted(limit.axis) for limit in self.limits]

    def parts(self, deviations: Floats) -> tuple[Floats, Floats, list[Floats]]:
        """Return the curve's errors, the rooms, and each pole's two."""
        errors = len(self.curve.term_weights) if self.curve else 0
        end = deviations.shape[-1] - 2 * len(self.poles)
        poles = [deviations[..., end + 2 * i : end + 2 * i + 2] for i in range(len(self.poles))]
        return deviations[..., :errors], deviations[..., errors:end], poles

    def margins(self, deviations: Floats) -> Floats:
        """Return each limit's least room: (..., limit)."""
        firsts = np.cumsum([0, *(len(limit.axis) for limit in self.limits[:-1])])
        return np.asarray(np.minimum.reduceat(self.parts(deviations)[1], firsts, axis=-1))

    def residuals(self, deviations: Floats) -> Floats:
        """Return smooth terms whose sum of squares is least where the score is best."""
        errors, rooms, poles = self.parts(deviations)
        terms = [errors * np.sqrt(self.curve.term_weights)] if self.curve else []
        if self.limits:
            is_alone = not (self.curve or self.poles)
            softness = SOFTNESS_ALONE if is_alone else SOFTNESS_BESIDE
            # Beside more, the pull starts a little inside, so that the limit itself holds.
            depth = rooms / (softness * self._headrooms) - (0 if is_alone else 2)
            weight = softness * (1 if is_alone else WEIGHT_BESIDE**0.5)
            # ln(1 + exp(−depth)): straight beyond the limit, and fading inside it.
            terms.append(weight * (np.log1p(np.exp(-np.abs(depth))) - np.minimum(depth, 0)))
        terms += [pole.residuals(own) for pole, own in zip(self.poles, poles, strict=True)]
        return _joined(terms)

    def score(self, deviations: Floats) -> Floats:
        """Lower is better: what must hold comes first, then the curve, or else the margin."""
        errors, rooms, poles = self.parts(deviations)
        score = -rooms.min(-1) if self.limits else np.zeros(deviations.shape[:-1])
        if self.curve:
            score = self.curve.mse(errors) + np.where(score > 0, 1 + 100 * score, 0)
        for pole, own in zip(self.poles, poles, strict=True):
            score = score + np.where((miss := pole.miss(own)) > 1, 1 + np.log1p(miss), 0)
        return np.where(np.isnan(deviations.sum(-1)), np.inf, score)

    def is_worth_a_step(self, cost: Floats, gain: Floats) -> Flags:
        """Say where a descent should go on, by its squared residuals and the promised gain."""
        if self.curve or self.poles:
            terms = len(self.curve.term_weights) if self.curve else 1
            return (gain > SETTLED_GAIN * cost) & (cost > SOLVER_FLOOR_MSE / 100 * terms)
        is_inside = cost < (SOFTNESS_ALONE * math.log(2)) ** 2
        return gain > np.where(is_inside, SETTLED_GAIN_INSIDE, SETTLED_GAIN) * cost

    def is_worth_solving(self, score: Floats, promised: Floats) -> Flags:
        """Say where a promised score is enough of a gain to pay for another solve."""
        if self.curve:
            return (promised < WORTHWHILE_MSE_RATIO * score) & (score > self.floor_mse)
        return (promised < score - WORTHWHILE_MARGIN) | ((promised < 0) & (score > 0))

    def is_met(self, deviations: Floats, doubts: Floats) -> Flags:
        """Say which designs meet it, even if each deviation is worse by its doubt."""
        (errors, rooms, poles), (error_doubts, room_doubts, _) = map(
            self.parts, (deviations, doubts)
        )
        is_met = (rooms >= room_doubts).all(-1)
        if self.curve:  # A doubt is two standard deviations.
            rms = np.sqrt(self.curve.mse(errors) + self.curve.mse(error_doubts / 2))
            worst = (np.abs(errors) + error_doubts).max(-1)
            is_met &= np.maximum(rms, worst / WORST_POINT_TOLERANCES) <= self.curve.tolerance
        for pole, own in zip(self.poles, poles, strict=True):
            is_met &= pole.miss(own) <= 1
        return np.asarray(is_met)

    @cached_property
    def _limit_axis(self) -> Floats:
        return np.unique(np.concatenate([[], *(limit.axis for limit in self.limits)]))

    @cached_property
    def _headrooms(self) -> Floats:
        return np.concatenate([np.full(len(x.axis), x.headroom) for x in self.limits])


def _evenly(size: int, count: int) -> Indices:
    return np.unique(np.linspace(0, size - 1, count).round().astype(np.intp))


def _joined(terms: list[Floats]) -> Floats:
    return np.concatenate(terms, axis=-1) if len(terms) > 1 else terms[0]
