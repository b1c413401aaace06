"""Design to spectrum."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import Plan, Progress
from lightloom.design.contract.spectra import DEFAULT_ACCURACY, SpectrumAnswer, SpectrumRequest
from lightloom.learning.spectral_model import SpectralModel
from lightloom.periodic.simulators import SpectrumSimulator, simulator_for
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.units import AxisUnit, convert_axis
from lightloom.problems.values import Floats

SECONDS_PER_ENSEMBLE_VALUE = 2e-5
NOT_COVERED = "No run of the sweep lies near this design, so the spectrum may be far off."


class _Item(NamedTuple):
    request: SpectrumRequest
    problem: SpectralProblem
    design: list[float]
    whole_design: dict[str, float]


def describe_axis(problem: SpectralProblem, unit: AxisUnit | None) -> dict[str, Any]:
    """Return the fields that say what a problem's spectra are."""
    unit = unit or problem.axis_unit
    return {
        "axis": convert_axis(np.array(problem.axis), problem.axis_unit, unit).tolist(),
        "axis_unit": unit,
        "quantity": problem.quantity,
        "polarization": problem.simulator.polarization if problem.simulator else None,
    }


def plan_spectrum(catalog: Catalog, request: SpectrumRequest) -> Plan[SpectrumAnswer]:
    """Check one request, and choose how to answer it."""
    request = request.changed(accuracy=request.accuracy or DEFAULT_ACCURACY)
    model, problem = catalog.spectral_source(request.model, request.problem)
    with located("design"):
        design = problem.ordered(request.design)
        (whole,) = problem.whole_designs(np.array([design]))
        for link in problem.links:
            if not math.isfinite(whole[link.name]):  # A ratio, with 0 below the line.
                raise InvalidInputError(f"{link}, and has no value here. Change the design.")
    item = _Item(request, problem, design, whole)
    violations, numbers = problem.violations(request.design), 3 * len(problem.places)

    if model and (
        request.engine == "surrogate" or (request.engine == "auto" and not problem.simulator)
    ):
        if violations:
            raise InvalidInputError(
                f"The surrogate does not extrapolate, and {'; '.join(violations)}. "
                f"Change the design{', or use the solver `engine`' * bool(problem.simulator)}.",
                "design",
            )
        seconds = SECONDS_PER_ENSEMBLE_VALUE * len(problem.axis) if model.ensemble else 1e-4
        return Plan(
            partial(_predict, model), seconds, item, model, most_at_once=128, numbers=numbers
        )

    simulator = simulator_for(problem)
    with located("design"):
        seconds = simulator.seconds(item.design)
    is_proven = problem.id == "absorber"
    if violations or not is_proven or request.accuracy < DEFAULT_ACCURACY:
        seconds *= 5 * max(DEFAULT_ACCURACY / request.accuracy, 1) ** 0.5
        return Plan(
            partial(_refine, simulator), seconds, item, (simulator, "refine"), numbers=numbers
        )
    return Plan(
        partial(_solve, simulator), seconds, item, simulator, most_at_once=64, numbers=numbers
    )


def _predict(model: SpectralModel, items: Sequence[_Item], _: Progress) -> list[SpectrumAnswer]:
    points = model.region.scale(np.array([item.design for item in items]))
    (spectra, doubts), problem = model.estimate(points), model.problem
    is_covered = model.region.contains(points) | bool(problem.simulator)
    return [
        _answer(
            item,
            spectra[row],
            engine="surrogate",
            uncertainty=None if doubts is None else problem.by_response(doubts[row]),
            warnings=[] if is_covered[row] else [NOT_COVERED],
        )
        for row, item in enumerate(items)
    ]


def _solve(
    simulator: SpectrumSimulator, items: Sequence[_Item], _: Progress
) -> list[SpectrumAnswer]:
    spectra = simulator(np.array([item.design for item in items]))
    return [_answer(*pair, engine="solver") for pair in zip(items, spectra, strict=True)]


def _refine(
    simulator: SpectrumSimulator, items: Sequence[_Item], progress: Progress
) -> list[SpectrumAnswer]:
    (item,) = items
    spectrum, converged = simulator.refine(item.design, item.request.accuracy, lambda: progress(0))
    points, request = np.array(item.problem.axis)[~converged], item.request
    warnings = unconverged_warnings(item.problem, points, request.axis_unit, request.accuracy)
    return [_answer(item, spectrum, engine="solver", warnings=warnings)]


def unconverged_warnings(
    problem: SpectralProblem,
    points: Floats,
    unit: AxisUnit | None,
    accuracy: float = DEFAULT_ACCURACY,
) -> list[str]:
    unit = unit or problem.axis_unit
    named = ", ".join(f"{x:g}" for x in np.unique(convert_axis(points, problem.axis_unit, unit)))
    return [
        f"The finest meshes still disagree beyond the accuracy of {accuracy:g} at {named} {unit}. "
        "The values there may be further off, and never count as met."
    ] * bool(len(points))


def _answer(item: _Item, spectrum: Floats, **fields: Any) -> SpectrumAnswer:
    fields |= describe_axis(item.problem, item.request.axis_unit)
    values = item.problem.by_response(spectrum)
    return SpectrumAnswer(design=item.whole_design, spectrum=values, **fields)
