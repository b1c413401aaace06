"""Design to spectrum."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lightloom.compute.plans import Plan, Progress
from lightloom.design.axes import (
    describe_axis,
    describe_resonance,
    locate,
    range_text,
    unconverged_warnings,
)
from lightloom.design.contract.bands import BandResult
from lightloom.design.contract.spectra import SpectrumAnswer, SpectrumRequest
from lightloom.design.evaluators import (
    Estimate,
    Evaluators,
    Lookup,
    Solver,
    check_design,
    memory_bytes_of,
    trace_seconds,
)
from lightloom.design.goal import Goal
from lightloom.design.limits import Limit, describe_bands, read_bands
from lightloom.design.search.objectives import along_curves, by_model
from lightloom.problems.definitions import check_light, points_of
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.units import convert_axis
from lightloom.problems.values import Floats

BATCH_SECONDS, MOST_AT_ONCE = 0.5, 512
NOT_COVERED = "No run of the sweep lies near this design, so the spectrum may be far off."


class _Item(NamedTuple):
    """One checked request. Its evaluators are only the one that answers it."""

    request: SpectrumRequest
    evaluators: Evaluators
    design: Floats
    axis: Floats
    limits: tuple[Limit, ...]


def plan_spectrum(lookup: Lookup, request: SpectrumRequest) -> Plan[SpectrumAnswer]:
    """Check one request, and plan its answer."""
    found = lookup.evaluators(request)
    with located("design"):
        design = _read_design(found.problem, request)
    axis = np.array(found.problem.axis)
    if found.solver and request.engine != "surrogate":
        solver = found.solver
        if request.axis:
            solver, axis = _on_own_axis(lookup, solver, request)
        if request.accuracy:
            solver = solver.with_accuracy(request.accuracy)
        check_design(solver, design, "design")
        evaluators = Evaluators(solver.problem, solver, None)
    else:
        evaluators = Evaluators(found.problem, None, found.model)
        axis = _check_for_model(evaluators, request)
    problem = evaluators.problem
    convert_axis(axis[:0], problem.axis_unit, request.axis_unit or problem.axis_unit)
    limits = read_bands(problem, evaluators.spans, request.bands, request.axis_unit)

    traces = bool(limits) + request.resonances + bool(request.fields)
    seconds = evaluators.best.seconds(design, axis)
    if evaluators.solver and traces:
        seconds += traces * trace_seconds(evaluators.solver, design, axis)
    memory_bytes = memory_bytes_of(evaluators.solver, design, seconds)
    source = request.model, found.problem.id, evaluators.solver is None
    return Plan(
        _answer_all,
        seconds,
        _Item(request, evaluators, design, axis, limits),
        group=(*source, request.accuracy, axis.tobytes(), problem.axis_unit),
        most_at_once=int(np.clip(BATCH_SECONDS / seconds, 1, MOST_AT_ONCE)),
        numbers=3 * len(axis) * len(problem.observed),
        memory_bytes=memory_bytes,
    )


def _read_design(problem: SpectralProblem, request: SpectrumRequest) -> Floats:
    design = np.array(problem.ordered(request.design))
    for link in problem.links:
        if not math.isfinite(link.value(dict(zip(problem.names, design, strict=True)))):
            raise InvalidInputError(f"{link}, and has no value here. Change the design.")
    return design


def _on_own_axis(lookup: Lookup, solver: Solver, request: SpectrumRequest) -> tuple[Solver, Floats]:
    """Return the solver of the same structure on a request's `axis`, which may be of angles."""
    problem, own_nm = solver.problem, solver.problem.wavelengths_nm()
    with located("axis"):
        problem = problem.changed(
            id="",
            axis=points_of(request.axis or ()),
            axis_unit=request.axis_unit or problem.axis_unit,
        )
    check_light(problem)
    if setup := problem.simulator:  # A closer look must not make a film incoherent.
        setup = setup.with_coherence(lambda x: x.is_coherent(own_nm), problem.wavelengths_nm())
        problem = problem.changed(simulator=setup)
    return lookup.solver(problem), np.array(problem.axis)


def _check_for_model(evaluators: Evaluators, request: SpectrumRequest) -> Floats:
    """Return the points to answer on, or refuse what only a solver can do."""
    problem = evaluators.problem
    if request.engine == "solver":
        raise InvalidInputError(f"{problem.id} has no solver. Use a model's surrogate.", "engine")
    for field in ("resonances", "fields"):
        if getattr(request, field):
            raise InvalidInputError("Only the solver can give these.", field)
    if violations := problem.violations(request.design):
        raise InvalidInputError(
            f"The surrogate does not extrapolate, and {'; '.join(violations)}. Change the design"
            f"{', or use the solver' * bool(problem.simulator)}.",
            "design",
        )
    if not request.axis:
        return np.array(problem.axis)
    axis, is_covered = locate(problem, np.array(points_of(request.axis)), request.axis_unit)
    if not is_covered.all():
        raise InvalidInputError(
            f"The model covers {range_text(problem, request.axis_unit)}. Keep inside that.", "axis"
        )
    return axis


def _answer_all(items: Sequence[_Item], _: Progress) -> list[SpectrumAnswer]:
    evaluators, axis = items[0].evaluators, items[0].axis
    problem, designs = evaluators.problem, np.array([item.design for item in items])
    spectra, answers = evaluators.best.estimate(designs, axis), []
    for index, (item, whole) in enumerate(zip(items, problem.whole_designs(designs), strict=True)):
        own = Estimate(spectra.values[index], spectra.uncertainty[index])
        with located(index):
            details = (
                _by_solver(evaluators.solver, item, own)
                if evaluators.solver
                else _by_model(item, own)
            )
        answers.append(
            SpectrumAnswer(
                design=whole,
                spectrum=problem.by_response(own.values),
                violations=problem.violations(whole),
                **describe_axis(problem, axis, item.request.axis_unit),
                **details,
            )
        )
    return answers


def _by_model(item: _Item, spectrum: Estimate) -> dict[str, Any]:
    problem, model, region = item.evaluators.problem, item.evaluators.model, item.evaluators.region
    is_covered = problem.simulator or region.contains(region.scale(item.design))
    details: dict[str, Any] = {"engine": "surrogate", "warnings": [NOT_COVERED] * (not is_covered)}
    if model and model.has_ensemble:
        details["uncertainty"] = problem.by_response(spectrum.uncertainty)
    if item.limits:
        goal, only = Goal(limits=item.limits), np.zeros(1, dtype=np.intp)
        rooms, doubts, _, _ = by_model(item.evaluators.best, goal, item.design[None], only)
        details["bands"] = _bands(item, rooms[0], doubts[0])
    return details


def _by_solver(solver: Solver, item: _Item, spectrum: Estimate) -> dict[str, Any]:
    problem, request, axis, unit = solver.problem, item.request, item.axis, item.request.axis_unit
    is_unconverged = (spectrum.uncertainty > solver.accuracy * item.evaluators.spans[:, None]).any(
        0
    )
    warnings = unconverged_warnings(problem, axis[is_unconverged], unit, solver.accuracy)
    details: dict[str, Any] = {
        "engine": "solver",
        "estimated_error": problem.largest_share(spectrum.uncertainty).item(),
        "warnings": warnings + solver.notes(item.design, axis),
    }
    if item.limits:
        details["bands"] = _bands(item, *along_curves(solver, item.design, item.limits))
    if request.resonances:
        trace = solver.trace(item.design, [(axis.min(), axis.max())])
        found = [describe_resonance(problem, each, unit) for each in trace.resonances]
        details["resonances"] = sorted(found, key=lambda each: each.centre)
    if request.fields:
        with located("fields"):
            at = convert_axis(
                np.array(request.fields.at), unit or problem.axis_unit, problem.axis_unit
            )
            fields = solver.fields(item.design, request.fields.changed(at=at.item()))
        details["fields"] = fields.model_copy(update={"at": request.fields.at})
    return details


def _bands(item: _Item, rooms: Floats, doubts: Floats) -> list[BandResult]:
    goal = Goal(limits=item.limits)
    margins = goal.margins(rooms), goal.margins(rooms - doubts)
    return describe_bands(item.request.bands, item.limits, *margins)
