"""Which rows of a dataset are held out, which validate and which train. Its models share them."""

import numpy as np
from numpy.typing import NDArray

from lightloom.design.coverage import Coverage
from lightloom.design.region import Region
from lightloom.problems.datasets import Samples
from lightloom.problems.values import Flags

HELD_OUT_SHARE, MOST_HELD_OUT, FEWEST_HELD_OUT = 0.1, 2000, 2

Splits = list[NDArray[np.int64]]


def split_rows(samples: int, dataset_seed: int) -> Splits:
    order = np.random.default_rng(dataset_seed).permutation(samples)
    held_out = int(np.clip(round(HELD_OUT_SHARE * samples), FEWEST_HELD_OUT, MOST_HELD_OUT))
    return np.split(order, [held_out, 2 * held_out])


def split_samples(
    samples: Samples, dataset_seed: int, is_seen: Flags | None = None
) -> tuple[Splits, dict[str, list[float]]]:
    """Return the splits, and any values of a grid's parameter whose runs are all held out.

    A run left out of a grid has neighbours on every side, which would flatter the model.
    So would a row that a parent has seen.
    """
    splits = split_rows(len(samples), dataset_seed)
    order, held = np.concatenate(splits), _whole_values(samples, dataset_seed)
    is_held = np.isin(order, splits[0])
    for name, values in held.items():
        is_held = np.isin(samples.designs[order, samples.problem.names.index(name)], values)
    if (
        is_seen is not None
        and is_seen[order[is_held]].any()
        and (new := (~is_seen).sum() // 2) >= FEWEST_HELD_OUT
    ):
        is_held, held = np.isin(order, order[~is_seen[order]][: min(new, len(splits[0]))]), {}
    return [order[is_held][:MOST_HELD_OUT], *np.split(order[~is_held], [len(splits[1])])], held


def _whole_values(samples: Samples, seed: int) -> dict[str, list[float]]:
    """Choose some inner values of the grid's parameter that has the most."""
    if samples.problem.family == "array" or len(samples.problem.parameters) == 1:
        return {}
    grid = samples.designs[
        Coverage(Region(samples.problem.parameters).scale(samples.designs)).on_grid
    ]
    levels = [np.unique(column) for column in grid.T]
    index = int(np.argmax([len(each) for each in levels]))
    inner, count = levels[index][1:-1], max(round(HELD_OUT_SHARE * len(levels[index])), 1)
    values = np.sort(np.random.default_rng(seed).permutation(inner)[:count])
    is_usable = 0 < np.isin(samples.designs[:, index], values).mean() <= 0.5
    return {samples.problem.names[index]: values.tolist()} if is_usable else {}
