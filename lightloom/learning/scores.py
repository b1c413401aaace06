"""Score a spectral model on held-out rows, beside the baseline of copying the nearest run."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lightloom.learning.curves import residuals
from lightloom.learning.spectral_model import SpectralModel
from lightloom.learning.spectral_training import sketch_rows
from lightloom.models.spectral import PAPER_GUARD, mixture_loss
from lightloom.models.training import mean_over
from lightloom.problems.datasets import Samples
from lightloom.problems.values import Floats

ROWS_AT_ONCE = 64


class Scores(NamedTuple):
    """Over all responses, in the model's `score_units`, and for each one if there are several."""

    overall: dict[str, float]
    by_response: dict[str, dict[str, float]]


def spectral_scores(model: SpectralModel, held_out: Samples, training: Samples) -> Scores:
    if model.has_ensemble:
        parts = np.array_split(held_out.designs, 1 + len(held_out) // ROWS_AT_ONCE)
        columns = np.arange(len(model.axis))
        values, spread = np.concatenate([model.mean_and_spread(x, columns) for x in parts], 1)
        return prediction_scores(model, values, held_out, training, spread)
    scores = prediction_scores(model, model.on(model.axis)(held_out.designs), held_out, training)
    for name, guard in (("mixture_nll", 0), ("mixture_nll_guarded", PAPER_GUARD)):
        nll = partial(mixture_nll, model, guard=guard)
        scores.overall[name] = mean_over(nll, sketch_rows(model, held_out))
    return scores


def prediction_scores(
    model: SpectralModel,
    predicted: Floats,
    held_out: Samples,
    training: Samples,
    spread: Floats | None = None,
) -> Scores:
    """Score predicted values, and the `spread` of any members that gave them."""
    nearest: list[int] = []  # Kept as tensors, they would stop the heap being reused.
    known = model.points(training.designs)
    for points in model.points(held_out.designs).split(ROWS_AT_ONCE):
        nearest += torch.cdist(points, known).argmin(1).tolist()
    true, copied = (x.astype(np.float64) for x in (held_out.responses, training.responses[nearest]))
    errors = [residuals(model.responses, guess, true) for guess in (predicted, copied)]
    # Shape (2 or 3, row, response, point).
    deviations = np.array(errors if spread is None else [*errors, spread])
    names = model.problem.responses if len(model.responses) > 1 else ()
    return Scores(
        _summary(deviations / model.score_units[:, None]),
        {name: _summary(deviations[:, :, index]) for index, name in enumerate(names)},
    )


def mixture_nll(model: SpectralModel, points: Tensor, sketches: Tensor, guard: float) -> Tensor:
    return mixture_loss(model.network.mixture(model.features(sketches)), points, guard=guard)


def _summary(deviations: Floats) -> dict[str, float]:
    scores = {}
    for name, errors in zip(("surrogate", "nearest_neighbour"), deviations, strict=False):
        scores[f"{name}_mae"] = float(np.abs(errors).mean())
        scores[f"{name}_mse"] = float(np.square(errors).mean())
    if len(deviations) > 2:
        variance = float(np.square(deviations[2]).mean())
        scores["error_over_spread"] = (scores["surrogate_mse"] / (variance or 1)) ** 0.5
    return scores
