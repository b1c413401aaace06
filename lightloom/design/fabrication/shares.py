"""Estimate the share of draws that pass, from a guess for each and the solver's word on a sample.

Where the guess is trusted it decides, after a spot check has removed its bias and measured its
error. Elsewhere it only sorts the draws into those that probably pass and those that probably fail,
and the solver decides a random sample of each.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lightloom.problems.values import Flags, Floats, Indices

SPOT_CHECKS, FEWEST_SAMPLED, MOST_SURPRISES = 16, 4, 3
SAMPLE_STEP = 100  # The solver takes every doubtful draw among the first, then among so many more.
MOST_CLOSE_SHARE = 0.15  # With more draws within its error of a limit, a guess is too rough.
NARROW_ENOUGH = 0.04  # What the sample may add to each side of the interval before it grows.
DRAWS_AT_ONCE = 250
Z_95 = 1.96

# Maps some draws, by their indices, to their room at each point of each limit: (draw, term).
Rooms = Callable[[Indices], Floats]


class Share(NamedTuple):
    """`passes` has the best verdict on every draw. A guess decided those that are trusted."""

    share: float
    interval: tuple[float, float]
    passes: Flags
    is_trusted: Flags
    disagreed: int


def margins_of(rooms: Rooms, draws: Indices, bias: Floats | float = 0.0) -> Floats:
    """Return each draw's least room."""
    parts = np.split(draws, range(DRAWS_AT_ONCE, len(draws), DRAWS_AT_ONCE))
    return np.concatenate([(rooms(part) + bias).min(-1) for part in parts])


def estimate_share(
    guess: Rooms, solve: Rooms, exists: Flags, is_trusted: Flags, sizes: tuple[int, int]
) -> Share:
    """A draw that does not exist fails. The sample is among the first `sizes[0]` to `sizes[1]`."""
    order, truths = np.arange(len(exists)), np.full(len(exists), np.nan)
    is_trusted = is_trusted & exists
    spots, bias = np.flatnonzero(is_trusted)[:SPOT_CHECKS], np.zeros(1)
    if len(spots):
        rooms = solve(spots)
        truths[spots], bias = rooms.min(-1), (rooms - guess(spots)).mean(0)
    guessed = np.full(len(exists), -np.inf)
    guessed[exists] = margins_of(guess, order[exists], bias)

    # The guess matters most near a limit, which for a high yield no random draw comes close to.
    unchecked = np.flatnonzero(is_trusted & np.isnan(truths))
    if len(nearest := unchecked[np.abs(guessed[unchecked]).argsort()[:FEWEST_SAMPLED]]):
        truths[nearest], spots = margins_of(solve, nearest), np.append(spots, nearest)

    # A trusted verdict can be wrong where its margin is within the guess's error.
    error = float(np.sqrt(np.square(truths[spots] - guessed[spots]).sum() / max(len(spots) - 1, 1)))
    close_share = (is_trusted & (np.abs(guessed) < error)).mean()
    variance = (close_share / 4) ** 2
    if (
        close_share > MOST_CLOSE_SHARE
        or ((truths >= 0) != (guessed >= 0))[spots].sum() > MOST_SURPRISES
    ):
        is_trusted, variance = np.zeros_like(is_trusted), 0.0

    passes, is_doubtful = guessed >= 0, exists & ~is_trusted
    groups = [group for group in (is_doubtful & passes, is_doubtful & ~passes) if group.any()]
    for size in (*range(*sizes, SAMPLE_STEP), sizes[1]):
        is_sampled = is_doubtful & (order < size)
        for group in groups:
            is_sampled |= group & (group.cumsum() <= FEWEST_SAMPLED)
        if len(new := np.flatnonzero(is_sampled & np.isnan(truths))):
            truths[new] = margins_of(solve, new)
        is_solved = ~np.isnan(truths)
        is_surprise = is_solved & ((truths >= 0) != passes)
        if _variance(groups, is_sampled, truths >= 0) * Z_95**2 < NARROW_ENOUGH**2:
            break

    share = (passes & is_trusted).mean()
    share += sum(group.mean() * (truths[group & is_sampled] >= 0).mean() for group in groups)
    variance += _variance(groups, is_sampled, truths >= 0)
    share = min(float(share), 1.0)
    verdicts = np.where(is_solved, truths >= 0, passes)
    bounds = interval(share, len(exists), variance)
    return Share(share, bounds, verdicts, is_trusted, int(is_surprise.sum()))


def _variance(groups: list[Flags], is_solved: Flags, passes: Flags) -> float:
    """Return the variance that comes of solving only a sample of each group."""
    total = 0.0
    for group in groups:
        count = int((group & is_solved).sum())
        # One more of each verdict than was seen, since a sample that shows none has not proved it.
        rate = ((group & is_solved & passes).sum() + 1) / (count + 2)
        total += group.mean() ** 2 * rate * (1 - rate) / count * (1 - count / group.sum())
    return total


def interval(share: float, draws: int, more_variance: float = 0.0) -> tuple[float, float]:
    """Return Wilson's 95 % interval, widened by a further variance."""
    shrinkage = 1 + Z_95**2 / draws
    centre = (share + Z_95**2 / (2 * draws)) / shrinkage
    variance = (share * (1 - share) / draws + (Z_95 / (2 * draws)) ** 2) / shrinkage**2
    reach = Z_95 * math.sqrt(variance + more_variance)
    return max(min(centre - reach, share), 0.0), min(max(centre + reach, share), 1.0)


def importance(margin: Callable[[Floats], Floats], designs: Floats, nominal: Floats) -> Floats:
    """Return each parameter's share in how far the margin moves when its error alone is removed."""
    before, changes = margin(designs), np.zeros(len(nominal))
    for column in np.flatnonzero((designs != nominal).any(0)):
        exact = np.where(np.arange(len(nominal)) == column, nominal, designs)
        changes[column] = np.square(margin(exact) - before).mean()
    return np.asarray(changes / (changes.sum() or 1))
