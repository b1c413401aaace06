"""Compare and number values, whatever their float noise."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightloom.problems.values import Flags, Floats, Indices

LARGEST = 1e30  # Of any value that the domain takes. Solvers write larger ones for a failure.


def is_number(values: NDArray[Any]) -> Flags:
    return np.asarray((values > -LARGEST) & (values < LARGEST))


def rounded(values: Floats, digits: int = 12) -> Floats:
    """Round to significant digits, which removes the noise of 449.99999999999994."""
    with np.errstate(all="ignore"):
        shift = digits - 1 - np.floor(np.log10(np.abs(values)))
        up, down = 10 ** np.maximum(shift, 0), 10 ** np.maximum(-shift, 0)
        result = np.round(values * up / down) * down / up
    return np.where(np.isfinite(result), result, values)


def number_alike(columns: Iterable[NDArray[Any]], rows: int) -> Indices:
    """Number the distinct rows in order of first appearance, whatever their float noise."""
    import pandas as pd

    numbers = np.zeros(rows, np.intp)
    for column in columns:
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        if levels.dtype.kind == "f":
            codes = pd.factorize(rounded(levels), use_na_sentinel=False)[0][codes]
        numbers *= len(levels)
        numbers += codes
        del codes
        numbers = pd.factorize(numbers)[0]
    return numbers


def first_rows(numbers: Indices) -> Indices:
    """Return where each of the numbers from `number_alike` first appears."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def is_monotonic(values: Floats) -> bool:
    """Say whether the values only rise or only fall. Gaps do not count."""
    return not (values[1:] <= values[:-1]).any() or not (values[1:] >= values[:-1]).any()


def without_counted_header(matrix: Floats, fewest: int = 2) -> Floats:
    """With no names, pandas heads its columns 0, 1, 2, …, and that reads as a row."""
    is_count = len(matrix[0]) >= fewest and np.array_equal(matrix[0], range(len(matrix[0])))
    return matrix[1:] if is_count else matrix
