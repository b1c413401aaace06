"""Estimate the share of draws that pass, from a surrogate and a sample of solver runs.

Inside its bounds the surrogate decides, after a spot check. Beyond them it is never trusted: the
solver decides a random sample, and the surrogate only serves to reduce that sample's variance.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lightloom.design.goal import Limits
from lightloom.design.matching import Forward
from lightloom.problems.values import Flags, Floats

SPOT_CHECKS, MOST_SPOT_FAILURES = 16, 3
SAMPLED_DRAWS, WIDE_SAMPLE = 100, 500  # The solver takes every untrusted draw among the first.
Z_95 = 1.96


class Estimate(NamedTuple):
    """`spectra` are of a fair sample of the draws, each from an engine that is valid for it.

    `passes` has the best verdict on every draw.
    """

    share: float
    interval: tuple[float, float]
    spectra: Floats
    passes: Flags
    solved: int
    disagreed: int


def estimate_yield(
    surrogate: Forward, solver: Forward, limits: Limits, points: Floats, is_trusted: Flags
) -> Estimate:
    """The solver gives NaN for a device that cannot exist, which fails."""
    guesses, solved = surrogate(points), np.full(len(points), False)
    truths = np.empty_like(guesses)

    def solve(rows: Flags) -> None:
        if (new := rows & ~solved).any():
            truths[new], solved[new] = solver(points[new]), True

    def passes(spectra: Floats) -> Flags:
        return limits.worst_margin(spectra) >= 0

    def among_first(count: int) -> Flags:
        return np.arange(len(points)) < count

    spots = is_trusted & (is_trusted.cumsum() <= SPOT_CHECKS)
    solve(spots)
    if spots.any():
        guesses += (truths[spots] - guesses[spots]).mean(0)
    guessed = passes(guesses)
    if (passes(truths[spots]) != guessed[spots]).sum() > MOST_SPOT_FAILURES:
        is_trusted = np.zeros_like(is_trusted)

    # A few of the draws beyond the bounds, and more if the surrogate proves a poor guide there.
    is_few = ~is_trusted & ((~is_trusted).cumsum() <= SPOT_CHECKS // 2)
    sample = ~is_trusted & among_first(SAMPLED_DRAWS) | is_few
    solve(sample)
    if (passes(truths[sample]) != guessed[sample]).sum() > MOST_SPOT_FAILURES:
        sample |= ~is_trusted & among_first(WIDE_SAMPLE)
        solve(sample)

    differences = passes(truths[sample]).astype(float) - guessed[sample]
    share, variance = float(guessed.mean()), 0.0
    if untrusted := int((~is_trusted).sum()):
        weight, count = untrusted / len(points), len(differences)
        share += weight * differences.mean()
        # One more disagreement than was seen, since a sample that shows none has not proved it.
        variance = (
            weight**2 * (np.square(differences).sum() + 1) / count**2 * (1 - count / untrusted)
        )
    disagreed = passes(truths[solved]) != guessed[solved]
    if spots.any() and is_trusted.any():
        # The trusted draws can be wrong where their margin is within the surrogate's error.
        error = np.std(limits.worst_margin(truths[spots]) - limits.worst_margin(guesses[spots]))
        is_close = is_trusted & (np.abs(limits.worst_margin(guesses)) < error)
        variance += (is_close.mean() / 4) ** 2
    share = min(max(share, 0.0), 1.0)
    is_valid = np.minimum.accumulate(is_trusted | solved)
    spectra = np.where(solved[:, None], truths, guesses)
    return Estimate(
        share,
        interval(share, len(points), variance),
        spectra[is_valid],
        passes(spectra),
        int(solved.sum()),
        int(disagreed.sum()),
    )


def interval(share: float, draws: int, more_variance: float = 0.0) -> tuple[float, float]:
    """Return Wilson's 95 % interval, widened by a further variance."""
    centre = (share + Z_95**2 / (2 * draws)) / (1 + Z_95**2 / draws)
    variance = (share * (1 - share) / draws + (Z_95 / (2 * draws)) ** 2) / (
        1 + Z_95**2 / draws
    ) ** 2
    reach = Z_95 * math.sqrt(variance + more_variance)
    return max(min(centre - reach, share), 0.0), min(max(centre + reach, share), 1.0)


def importance(margin: Callable[[Floats], Floats], points: Floats, nominal: Floats) -> Floats:
    """Return each parameter's share in how far the margin moves when its error alone is removed."""
    without = np.where(np.eye(len(nominal), dtype=bool)[:, None], nominal, points)
    # A device that cannot exist has the worst margin that there is.
    before, after = (np.nan_to_num(margin(each), nan=-1) for each in (points, without))
    changes = np.square(after - before).mean(1)
    changes *= (points != nominal).any(0)
    return np.asarray(changes / (changes.sum() or 1))
