"""Which rows of a dataset are held out, which validate and which train. Its models share them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from lightloom.design.coverage import Coverage
from lightloom.design.region import Region
from lightloom.problems.datasets import Samples
from lightloom.problems.values import Flags

HELD_OUT_SHARE, MOST_HELD_OUT, FEWEST_HELD_OUT = 0.1, 2000, 2


@dataclass(frozen=True)
class Splits:
    """`rows` are the indices of the held-out, the validation and the training samples."""

    samples: Samples
    rows: Sequence[NDArray[np.int64]]
    held_out_values: dict[str, list[float]] = field(default_factory=dict)
    is_held_out_seen: bool = False  # By the parent.

    @property
    def held_out(self) -> Samples:
        return self.samples.take(self.rows[0])

    @property
    def validation(self) -> Samples:
        return self.samples.take(self.rows[1])

    @property
    def training(self) -> Samples:
        return self.samples.take(self.rows[2])


def split_rows(samples: int, dataset_seed: int) -> list[NDArray[np.int64]]:
    order = np.random.default_rng(dataset_seed).permutation(samples)
    held_out = int(np.clip(round(HELD_OUT_SHARE * samples), FEWEST_HELD_OUT, MOST_HELD_OUT))
    return np.split(order, [held_out, 2 * held_out])


def split_samples(samples: Samples, dataset_seed: int, is_seen: Flags | None = None) -> Splits:
    """Hold out random rows, unless those would flatter the model.

    A run left out of a grid has neighbours on every side, so there whole values of a parameter are
    held out. Rows that a parent has seen are not, if there are enough others.
    """
    usual = split_rows(len(samples), dataset_seed)
    order, values = np.concatenate(usual), _whole_values(samples, dataset_seed)
    is_seen = np.zeros(len(samples), bool) if is_seen is None else is_seen
    is_held = np.isin(order, usual[0])
    for name, own in values.items():
        is_held = np.isin(samples.designs[order, samples.problem.names.index(name)], own)
    unseen = order[~is_seen[order]]
    if is_seen[order[is_held]].any() and len(unseen) >= 2 * FEWEST_HELD_OUT:
        is_held, values = np.isin(order, unseen[: min(len(unseen) // 2, len(usual[0]))]), {}
    rows = [order[is_held][:MOST_HELD_OUT], *np.split(order[~is_held], [len(usual[1])])]
    return Splits(samples, rows, values, bool(is_seen[rows[0]].any()))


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
