"""Which rows of a dataset are held out, which validate and which train. Its models share them."""

import numpy as np
from numpy.typing import NDArray

from lightloom.domain.datasets import Samples
from lightloom.search.coverage import Coverage
from lightloom.search.region import Region

HELD_OUT_SHARE, MOST_HELD_OUT, FEWEST_HELD_OUT = 0.1, 2000, 2

Splits = list[NDArray[np.int64]]


def split_rows(samples: int, dataset_seed: int) -> Splits:
    order = np.random.default_rng(dataset_seed).permutation(samples)
    held_out = int(np.clip(round(HELD_OUT_SHARE * samples), FEWEST_HELD_OUT, MOST_HELD_OUT))
    return np.split(order, [held_out, 2 * held_out])


def split_samples(samples: Samples, dataset_seed: int) -> tuple[Splits, dict[str, list[float]]]:
    """On a grid, hold out whole values of a parameter, and return them too.

    A run left out of a grid has neighbours on every side, which would flatter the model.
    """
    splits, problem = split_rows(len(samples), dataset_seed), samples.problem
    if problem.family == "array" or len(problem.parameters) == 1:
        return splits, {}
    levels = [np.unique(column) for column in samples.designs.T]
    counts = np.array([len(each) for each in levels])
    # The parameter with the most values, of those whose values repeat.
    index = int(np.where(counts <= len(samples) / 2, counts, 0).argmax())
    if not 3 <= counts[index] <= len(samples) / 2:
        return splits, {}
    if not Coverage(Region(problem.parameters).scale(samples.designs)).is_grid:
        return splits, {}
    inner, random = levels[index][1:-1], np.random.default_rng(dataset_seed)
    values = np.sort(random.permutation(inner)[: max(round(HELD_OUT_SHARE * counts[index]), 1)])
    order = np.concatenate(splits)
    is_held = np.isin(samples.designs[order, index], values)
    if is_held.mean() > 0.5:
        return splits, {}
    rest = np.split(order[~is_held], [len(splits[1])])
    return [order[is_held][:MOST_HELD_OUT], *rest], {problem.names[index]: values.tolist()}
