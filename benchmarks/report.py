"""Timing, and the rows of a results table."""

import statistics
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Input = TypeVar("Input")


class Row(NamedTuple):
    what: str
    measured: str


def median_ms(function: Callable[[Input], object], inputs: Iterable[Input]) -> float:
    """Time each input once. The first is a warm-up, and does not count."""
    times_ms = []
    for each in inputs:
        started = time.perf_counter()
        function(each)
        times_ms.append(1000 * (time.perf_counter() - started))
    return statistics.median(times_ms[1:])


def mare(predicted: ArrayLike, true: ArrayLike) -> float:
    return float(np.abs(np.divide(predicted, true) - 1).mean())
