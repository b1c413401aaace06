"""Compare and interpolate values of shape (..., response, point), whose phases wrap."""

from collections.abc import Sequence

import numpy as np

from lightloom.design.evaluators import Estimate
from lightloom.design.interpolation import Interpolation
from lightloom.problems.responses import Response
from lightloom.problems.values import Floats


def residuals(responses: Sequence[Response], values: Floats, targets: Floats) -> Floats:
    """Return how far values lie above targets."""
    parts = [
        each.residual(values[..., index, :], targets[..., index, :])
        for index, each in enumerate(responses)
    ]
    return np.stack(parts, -2)


def interpolated(
    responses: Sequence[Response], estimate: Estimate, known: Floats, wanted: Floats
) -> Estimate:
    """Carry an estimate from ascending points to others among them, along straight lines.

    A line from a to b misses a curve f by about |f″| (x − a)(b − x) / 2, which the uncertainty
    takes in. f″ is from the neighbouring points.
    """
    at_wanted = Interpolation.between(known, wanted)
    values, uncertainty = estimate
    if not at_wanted.share.any():
        return Estimate(at_wanted(values), at_wanted(uncertainty))
    steps = residuals(responses, values[..., 1:], values[..., :-1])
    unwrapped = np.concatenate([values[..., :1], steps], -1).cumsum(-1)
    lines = np.moveaxis(at_wanted(unwrapped), -2, 0)
    values = np.stack([each.confine(line) for each, line in zip(responses, lines, strict=True)], -2)
    uncertainty = at_wanted(uncertainty)
    if len(known) > 2:
        half_bends = np.abs(np.diff(steps / np.diff(known))) / (known[2:] - known[:-2])
        reach = (wanted - known[at_wanted.left]) * (known[at_wanted.right] - wanted)
        missed = Interpolation.between(known[1:-1], wanted)(half_bends) * reach
        uncertainty = np.hypot(uncertainty, missed)
    return Estimate(values, uncertainty)
