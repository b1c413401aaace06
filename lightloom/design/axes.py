"""Places on a problem's axis, in the unit of a request."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lightloom.design.contract.bands import FoundResonance
from lightloom.design.evaluators import Forward, Resonance
from lightloom.design.interpolation import Interpolation
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.units import AxisUnit, convert_axis
from lightloom.problems.values import Flags, Floats

SAME_PLACE = 1e-6  # Of the axis's values: what rounding in another unit can do to a point.
FINE_STEPS, FEWEST_FINE_POINTS = 3, 301  # In each step of the problem's axis, and in all.
MOST_NAMED_POINTS = 12


def locate(problem: SpectralProblem, axis: Floats, unit: AxisUnit | None) -> tuple[Floats, Flags]:
    """Return the nearest points within the problem's axis and in its unit, and which it covers."""
    with np.errstate(divide="ignore"):
        own = convert_axis(axis, unit or problem.axis_unit, problem.axis_unit)
    nearest = own.clip(min(problem.axis), max(problem.axis))
    return nearest, np.abs(own - nearest) <= SAME_PLACE * np.abs(nearest)


def range_text(problem: SpectralProblem, unit: AxisUnit | None) -> str:
    """Describe the problem's axis, from its first point to its last."""
    axis = convert_axis(np.array(problem.axis), problem.axis_unit, unit or problem.axis_unit)
    return f"{axis[0]:.7g} to {axis[-1]:.7g} {unit or problem.axis_unit}"


def fine_axis(problem: SpectralProblem) -> Floats:
    """Return the problem's axis in ascending order, with each step divided."""
    own = np.sort(problem.axis)
    steps = max(FINE_STEPS, (FEWEST_FINE_POINTS - 1) // max(len(own) - 1, 1))
    places = np.arange(steps * (len(own) - 1) + 1) / steps
    return np.asarray(np.interp(places, np.arange(len(own)), own))


def on_fewest_points(
    on: Callable[[Floats], Forward], problem: SpectralProblem, axis: Floats
) -> Forward:
    """Return `on(axis)`. A spectrometer's thousands of points are read off the fine axis."""
    if len(axis) <= FINE_STEPS * len(problem.axis) or len(axis) <= len(fine := fine_axis(problem)):
        return on(axis)
    if any(response.is_phase for response in problem.observed):
        return on(axis)  # A phase can wrap between two points.
    return _Interpolated(on(fine), Interpolation.between(fine, axis))


class _Interpolated(Forward):
    def __init__(self, forward: Forward, interpolation: Interpolation) -> None:
        self._forward, self._interpolation = forward, interpolation

    def __call__(self, designs: Floats) -> Floats:
        return self._interpolation(self._forward(designs))

    def near(self, designs: Floats, moves: Floats) -> Floats:
        return self._interpolation(self._forward.near(designs, moves))


def describe_axis(problem: SpectralProblem, axis: Floats, unit: AxisUnit | None) -> dict[str, Any]:
    """Return the fields that say what an answer's spectra are."""
    unit, responses = unit or problem.axis_unit, problem.observed
    lights = {response.light.polarization for response in responses if response.light}
    return {
        "axis": convert_axis(axis, problem.axis_unit, unit).tolist(),
        "axis_unit": unit,
        "units": problem.units,
        "quantity": problem.quantity,
        "quantities": {x.name: x.quantity for x in responses} if problem.responses else None,
        "polarization": lights.pop() if len(lights) == 1 else None,
    }


def converted(resonance: Resonance, unit: AxisUnit, new_unit: AxisUnit) -> Resonance:
    """Return a resonance in another unit, in which it has the same Q."""
    if unit == new_unit:
        return resonance
    centre = convert_axis(np.array(resonance.centre), unit, new_unit).item()
    return Resonance(centre, resonance.width * centre / resonance.centre)


def describe_resonance(
    problem: SpectralProblem, resonance: Resonance, unit: AxisUnit | None
) -> FoundResonance:
    centre, width = converted(resonance, problem.axis_unit, unit or problem.axis_unit)
    return FoundResonance(centre=centre, width=width, q=abs(centre) / width)


def unconverged_warnings(
    problem: SpectralProblem, points: Floats, unit: AxisUnit | None, accuracy: float
) -> list[str]:
    if not len(points):
        return []
    unit = unit or problem.axis_unit
    named = [f"{x:g}" for x in np.unique(convert_axis(points, problem.axis_unit, unit))]
    places = ", ".join(named)
    if len(named) > MOST_NAMED_POINTS:
        places = f"{len(named)} points from {named[0]} to {named[-1]}"
    return [
        f"The finest meshes still disagree beyond the accuracy of {accuracy:g} at {places} {unit}. "
        "The values there may be further off, and never count as met."
    ]
