"""Put curves on one ascending axis, in one of lightloom's units."""

from collections import Counter
from dataclasses import replace

import numpy as np

from lightloom.importing.readers.curves import Curves, Findings
from lightloom.importing.readers.limits import listed
from lightloom.importing.readers.numerics import LARGEST, rounded
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import UNITS, AxisUnit, convert_axis, unit_name
from lightloom.problems.values import Floats, Indices

# Where no axis is the usual one, a run that spans less than this of the usual range is dropped.
_LEAST_SPAN = 0.9
_SLACK = 1e-6


def stated_unit(spelling: str, findings: Findings) -> tuple[AxisUnit, float]:
    """Return the axis's unit and its factor. While that is a question, nm stands in."""
    stated, answer = unit_name(spelling), findings.answers.axis_unit
    if answer and stated and stated != answer:
        findings.warn(f"The file's axis says {spelling}, but is read as {answer}, as answered.")
    if not answer and not stated:
        said = f"is in {listed([spelling])}, which is not known" if spelling else "has no unit"
        findings.ask_unit(f"The axis {said}.")
    return UNITS[answer or stated or "nm"][:2]


def ascending(curves: list[Curves], findings: Findings) -> tuple[list[Curves], AxisUnit]:
    """Sort each axis, and leave out its points that are missing, repeated or no wavelength."""
    unit = stated_unit(curves[0].axis_unit, findings)[0]
    sorted_axes: dict[tuple[bytes, str], tuple[Floats, Indices | slice]] = {}
    result = []
    for each in curves:
        if (key := (each.axis.tobytes(), each.axis_unit)) not in sorted_axes:
            own_unit, factor = stated_unit(each.axis_unit, findings)
            # An axis with no unit yet may prove to be an angle.
            least = -LARGEST if unit == "deg" or "axis_unit" in findings.questions else 1 / LARGEST
            if (each.axis <= least).any():
                findings.warn(
                    "Points at or below 0 on the axis have no wavelength, and are left out."
                )
            usable = np.flatnonzero((each.axis > least) & (each.axis < LARGEST))
            converted = convert_axis(each.axis[usable] * factor, own_unit, unit)
            axis, places = np.unique(rounded(converted), return_index=True)
            if len(axis) < len(usable):
                findings.warn("Some points of the axis come twice. The first of each is kept.")
            is_as_written = np.array_equal(usable[places], np.arange(len(each.axis)))
            sorted_axes[key] = axis, slice(None) if is_as_written else usable[places]
        axis, order = sorted_axes[key]
        result.append(replace(each, axis=axis, values=each.values[:, order]))
    return result, unit


def common_axis(curves: list[Curves], findings: Findings) -> Floats:
    """Return the axis that most runs have, or else the part of the finest that they all cover."""
    axes = {each.axis.tobytes(): each.axis for each in curves if len(each.axis)}
    if not axes:
        raise InvalidInputError("No point of the axis is above 0. Check `axis_column`.")
    runs: Counter[bytes] = Counter()
    for each in curves:
        runs[each.axis.tobytes()] += len(each.values) * bool(len(each.axis))
    usual = max(axes, key=lambda key: (runs[key], len(axes[key])))
    axis = axes[usual]
    if 2 * runs[usual] <= runs.total():
        starts, stops = np.array([(each[0], each[-1]) for each in axes.values()]).T
        start, stop = np.median(starts), np.median(stops)
        spans = np.minimum(stops, stop) - np.maximum(starts, start)
        is_long = spans >= min(_LEAST_SPAN * (stop - start), spans.max())
        start, stop = starts[is_long].max(), stops[is_long].min()
        inside = (each[(start <= each) & (each <= stop)] for each in (axis, *axes.values()))
        axis = max(inside, key=len)
        if len(axis) < 2:
            raise InvalidInputError("Its runs share no range of the axis. Send them one by one.")
    if any(_spans(each, axis) and not np.array_equal(each, axis) for each in axes.values()):
        findings.warn(
            f"The runs have different axes, and are interpolated linearly onto {len(axis)} points "
            f"from {axis[0]:g} to {axis[-1]:g}."
        )
    return axis


def _spans(own: Floats, axis: Floats) -> bool:
    slack = _SLACK * np.abs(axis)
    return len(own) > 0 and own[0] <= axis[0] + slack[0] and own[-1] >= axis[-1] - slack[-1]


def resampled(values: Floats, own: Floats, axis: Floats) -> Floats | None:
    """Return (runs, points) on `axis`, or None if their own axis does not span it."""
    if own is axis or np.array_equal(own, axis):
        return values
    return np.array([np.interp(axis, own, row) for row in values]) if _spans(own, axis) else None
