"""Errors against dataset sizes: a smooth fit, and its inverse."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.polynomial import Polynomial

from lightloom.studies.contract.transfer import Estimate

MOST_SAMPLES = 1e9
SEARCH_POINTS = 2001


class CurveFit:
    """A cubic of ln error against ln size, or a lower degree if there are under four sizes.

    Beyond the sizes a polynomial can turn round, so there it goes on as a power law.
    """

    def __init__(self, sizes: Sequence[int], errors: Sequence[float]) -> None:
        self._knots = np.log(sorted(sizes))
        degree = min(len(sizes) - 1, 3)
        self.coefficients = np.polynomial.polynomial.polyfit(np.log(sizes), np.log(errors), degree)
        self._curve = Polynomial(self.coefficients)

    def error_at(self, size: float) -> Estimate:
        x, end = math.log(size), float(np.clip(math.log(size), *self._knots[[0, -1]]))
        if math.isclose(x, end):
            return Estimate(value=math.exp(self._curve(x)), extrapolated=False)
        slope = self._end_slope(is_upper=x > end)
        value = None if slope is None else math.exp(self._curve(end) + slope * (x - end))
        return Estimate(value=value, extrapolated=True)

    def size_for(self, error: float) -> Estimate:
        """Return the smallest size at which the error is reached."""
        x, goal = np.linspace(self._knots[0], self._knots[-1], SEARCH_POINTS), math.log(error)
        is_reached = self._curve(x) <= goal
        if is_reached.any() and not is_reached[0]:
            return Estimate(value=math.exp(x[is_reached.argmax()]), extrapolated=False)
        end, slope = x[0] if is_reached[0] else x[-1], self._end_slope(is_upper=not is_reached[0])
        if slope is None or slope >= 0:  # Only a falling curve can be followed.
            return Estimate(value=math.exp(end) if is_reached[0] else None, extrapolated=True)
        needed = max(end + (goal - self._curve(end)) / slope, 0)
        return Estimate(
            value=math.exp(needed) if needed < math.log(MOST_SAMPLES) else None, extrapolated=True
        )

    def _end_slope(self, *, is_upper: bool) -> float | None:
        if len(x := self._knots[-2:] if is_upper else self._knots[:2]) < 2:
            return None
        return float(np.diff(self._curve(x))[0] / np.diff(x)[0])


def error_ratio(transfer: CurveFit, scratch: CurveFit, size: float) -> Estimate:
    """Return the paper's r_e."""
    return _ratio(transfer.error_at(size), scratch.error_at(size))


def data_reduction(transfer: CurveFit, scratch: CurveFit, error: float) -> Estimate:
    """Return the paper's r_D."""
    share = _ratio(transfer.size_for(error), scratch.size_for(error))
    return share if share.value is None else share.model_copy(update={"value": 1 - share.value})


def confidence_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Return Student's 95 % interval of the mean."""
    from scipy.special import stdtrit

    if (count := len(values)) < 2:
        return None
    reach = stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(count)
    return float(np.mean(values) - reach), float(np.mean(values) + reach)


def _ratio(top: Estimate, bottom: Estimate) -> Estimate:
    value = top.value / bottom.value if top.value and bottom.value else None
    return Estimate(value=value, extrapolated=top.extrapolated or bottom.extrapolated)
