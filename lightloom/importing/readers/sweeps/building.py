"""Curves as they were written, to a sweep: one quantity, one axis and no failed run."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from lightloom.design.contract.designs import NOISE_ALLOWANCE
from lightloom.importing.readers import limits
from lightloom.importing.readers.curves import MASKED, NOT_FINITE, UNUSED, Curves, Findings
from lightloom.importing.readers.numerics import is_number
from lightloom.importing.readers.spelling.meanings import Meaning
from lightloom.importing.readers.sweeps.axes import ascending, common_axis, resampled
from lightloom.importing.readers.sweeps.responses import Plan, as_written, plan_responses
from lightloom.importing.readers.sweeps.runs import Runs, match_runs
from lightloom.importing.readers.sweeps.scales import TO_POWER, find_scale
from lightloom.problems.responses import Quantity
from lightloom.problems.sweeps import Sweep
from lightloom.problems.values import Flags, Floats

_NO_PARAMETER = "One of its parameters is missing or not a number."
_NO_CURVE = "It lacks a response that the other runs have."
_SHORT = "It covers only a part of the axis, as a run does that was cut short."
_UNPHYSICAL = "Its values lie far outside 0 to 1, so the run failed."
_ROUND_OFF = 1e-6


def build_sweep(curves: list[Curves], wanted: Quantity | None, findings: Findings) -> Sweep:
    """While the scale is a question, the sweep has the values as written."""
    written = defaultdict(list)
    for each in curves:
        written[each.label].append(each.values)
    limits.check_count(len(written), limits.MAX_RESPONSES, "responses")
    has_parameters = any(each.parameters for each in curves)
    plan = plan_responses(list(written), wanted, has_parameters, findings)
    scales = {
        label: find_scale(label, meaning, written[label], findings)
        for label, meaning in plan.meanings.items()
        if plan.quantity != "other"
    }
    if "scale" in findings.questions:
        unasked = Findings(findings.answers)
        plan, scales = as_written(list(plan.meanings), None, has_parameters, unasked), {}
    curves = _planned(curves, plan, findings)
    runs = match_runs(curves, findings)
    faults: dict[str, Flags] = defaultdict(lambda: np.zeros(len(runs.designs), bool))
    is_used = np.zeros(len(runs.designs), bool)
    for place, (each, numbers) in enumerate(zip(curves, runs.numbers, strict=True)):
        is_used[numbers] |= each.values.any(1)
        if each.label in scales:
            curves[place] = replace(each, values=TO_POWER[scales[each.label]](each.values))
        elif np.iscomplexobj(each.values):
            findings.warn("Complex values are read as their magnitudes.")
            curves[place] = replace(each, values=np.abs(each.values))
    curves, unit = ascending(curves, findings)
    axis = common_axis(curves, findings)
    responses = _responses(curves, runs, axis, plan, faults)

    is_finite = np.logical_and.reduce([is_number(each) for each in responses.values()])
    is_point = 2 * is_finite.sum(0) >= is_finite.any(1).sum()
    if not is_point.all():
        findings.warn(
            f"{(~is_point).sum()} points have no value in most runs, and are left out. "
            f"The first is at {axis[~is_point][0]:g}."
        )
        responses = {name: values[:, is_point] for name, values in responses.items()}
    has_failed = ~is_finite[:, is_point].all(1) | ~is_point.any()
    is_sweep = has_parameters and len(runs.designs) > 1
    kept = findings.keep(
        {
            MASKED: faults[MASKED] & has_failed,
            _NO_PARAMETER: _lacks_parameter(runs.designs),
            _SHORT: faults[_SHORT],
            _NO_CURVE: faults[_NO_CURVE],
            NOT_FINITE: has_failed,
            UNUSED: ~is_used & is_used.any(),
            _UNPHYSICAL: _is_unphysical(responses) & bool(scales and is_sweep),
        }
    )
    if not kept.all():
        responses = {name: values[kept] for name, values in responses.items()}
    if scales:
        _warn_of_range(responses, findings)
    return Sweep(
        tuple(runs.names),
        tuple(runs.units),
        runs.designs[kept],
        axis[is_point],
        unit,
        plan.quantity,
        responses,
        findings.dropped,
        findings.warnings,
    )


def _planned(curves: list[Curves], plan: Plan, findings: Findings) -> list[Curves]:
    """Keep the responses to read. A run that has none of them would vanish unseen."""
    kept = [each for each in curves if each.label in plan.meanings]
    if len(kept) < len(curves) and not (findings.answers.columns or findings.questions):
        designs = {each.designs.tobytes() for each in kept}
        if lost := {each.label for each in curves if each.designs.tobytes() not in designs}:
            findings.warn(f"Runs that have only {limits.listed(sorted(lost))} are left out.")
    return kept


def _responses(
    curves: list[Curves], runs: Runs, axis: Floats, plan: Plan, faults: dict[str, Flags]
) -> dict[str, Floats]:
    shape = len(runs.designs), len(axis)
    limits.check_count(shape[0] * shape[1] * len(plan.meanings), limits.MAX_VALUES, "values")
    signals: dict[Meaning, Floats] = defaultdict(lambda: np.full(shape, np.nan))
    is_absent: dict[Meaning, Flags] = defaultdict(lambda: np.ones(shape[0], bool))
    for each, numbers in zip(curves, runs.numbers, strict=True):
        meaning = plan.meanings[each.label]
        if each.masked is not None:
            faults[MASKED][numbers] |= each.masked
        if (values := resampled(each.values, each.axis, axis)) is None:
            faults[_SHORT][numbers] = True
        else:
            signals[meaning][numbers], is_absent[meaning][numbers] = values, False
    responses = {}
    for name, terms in plan.terms.items():
        total = signals[terms[0]] if len(terms) == 1 else np.sum([signals[t] for t in terms], 0)
        responses[name] = total if plan.whole is None else plan.whole - total
        faults[_NO_CURVE] |= np.any([is_absent[term] for term in terms], 0)
    return responses


def _lacks_parameter(designs: Floats) -> Flags:
    """A constant may be of any size, as the conductivity of a perfect conductor is."""
    is_constant = np.ptp(designs, axis=0) == 0
    return ~np.asarray((is_number(designs) | is_constant).all(1))


def _is_unphysical(responses: dict[str, Floats]) -> Flags:
    outside = [
        (each < -NOISE_ALLOWANCE) | (each > 1 + NOISE_ALLOWANCE) for each in responses.values()
    ]
    return np.asarray(np.any(outside, axis=(0, 2)))


def _warn_of_range(responses: dict[str, Floats], findings: Findings) -> None:
    for name, values in responses.items():
        if count := ((values < -_ROUND_OFF) | (values > 1 + _ROUND_OFF)).sum():
            findings.warn(
                f"`{name}` lies outside 0 to 1 at {count} of {values.size} points. "
                f"It runs from {values.min():.4g} to {values.max():.4g}."
            )
