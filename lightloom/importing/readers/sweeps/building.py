"""Curves as they were written, to a sweep: known quantities, one axis and no failed run."""

from collections import defaultdict
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightloom.design.contract.designs import NOISE_ALLOWANCE
from lightloom.importing.contract.files import Wanted
from lightloom.importing.readers import limits
from lightloom.importing.readers.curves import MASKED, NOT_FINITE, UNUSED, Curves, Findings
from lightloom.importing.readers.numerics import is_number, rounded
from lightloom.importing.readers.spelling.headings import is_index
from lightloom.importing.readers.spelling.meanings import read_meaning
from lightloom.importing.readers.sweeps.axes import ascending, common_axis, resampled
from lightloom.importing.readers.sweeps.powers import POWERS, Recipe
from lightloom.importing.readers.sweeps.responses import PHASES, as_written, plan_responses
from lightloom.importing.readers.sweeps.runs import match_runs
from lightloom.importing.readers.sweeps.scales import TO_POWER, Conversion, find_scale, to_phasor
from lightloom.problems.responses import Quantity
from lightloom.problems.sweeps import Sweep
from lightloom.problems.values import Flags, Floats, Indices

_NO_PARAMETER = "One of its parameters is missing or not a number."
_SHORT = "It covers only a part of the axis, as a run does that was cut short."
_UNPHYSICAL = "Its values lie far outside 0 to 1, so the run failed."
_ROUND_OFF, _SAME = 1e-6, 0.01
_Conversions = dict[tuple[str, Quantity], Conversion]  # From a label's values to a term.


def build_sweep(curves: list[Curves], wanted: Wanted | None, findings: Findings) -> Sweep:
    has_parameters = any(not is_index(name) for each in curves for name, _ in each.parameters)
    plan, conversions = _plan(curves, wanted, has_parameters, findings)
    curves = _planned(curves, {label for label, _ in conversions}, findings)
    runs = match_runs(curves, findings)
    curves, unit = ascending(curves, findings)
    axis = common_axis(curves, findings)
    is_used, is_masked, is_short = np.zeros((3, len(runs.designs)), bool)
    placed = defaultdict(list)
    for each, numbers in zip(curves, runs.numbers, strict=True):
        placed[each.condition].append((each, numbers))
        is_used[numbers] |= each.values.any(1)
        is_masked[numbers] |= False if each.masked is None else each.masked
    size = len(runs.designs) * len(axis) * len(conversions) * len(placed)
    limits.check_count(size, limits.MAX_VALUES, "values")
    responses, quantities, lacking = {}, {}, {}
    for (condition, own), (name, recipe) in product(placed.items(), plan.items()):
        name = f"{name} {condition}".strip() or recipe.quantity
        responses[name], lacks = _response(recipe, own, conversions, axis, is_short, findings)
        lacking[f"It lacks {limits.listed([name])}, which other runs have."] = lacks
        quantities[name] = recipe.quantity
    powers = [name for name in responses if quantities[name] in POWERS]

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
            MASKED: is_masked & has_failed,
            _NO_PARAMETER: _lacks_parameter(runs.designs),
            _SHORT: is_short,
            **lacking,
            NOT_FINITE: has_failed,
            UNUSED: ~is_used & is_used.any(),
            _UNPHYSICAL: _is_unphysical([responses[name] for name in powers]) & is_sweep,
        }
    )
    if not kept.all():
        responses = {name: values[kept] for name, values in responses.items()}
    _warn_of_range({name: responses[name] for name in powers}, findings)
    return Sweep(
        tuple(runs.names),
        tuple(runs.units),
        runs.designs[kept],
        axis[is_point],
        unit,
        quantities,
        responses,
        findings.dropped,
        findings.notes(),
    )


def _plan(
    curves: list[Curves], wanted: Wanted | None, has_parameters: bool, findings: Findings
) -> tuple[dict[str, Recipe], _Conversions]:
    """While the scale is a question, the values stay as written."""
    written = defaultdict(list)
    for each in curves:
        written[each.label].append(each.values)
    limits.check_count(len(written), limits.MAX_RESPONSES, "responses")
    labels = {label: any(map(np.iscomplexobj, parts)) for label, parts in written.items()}
    plan = plan_responses(labels, wanted, has_parameters, findings)
    conversions = _conversions(plan, written, findings)
    if "scale" not in findings.questions:
        return plan, conversions
    said = {label: own for each in plan.values() for label, own in each.terms.items()}
    plan = as_written(said, None, has_parameters, Findings(findings.answers))
    return plan, _conversions(plan, written, findings)


def _conversions(
    plan: dict[str, Recipe], written: dict[str, list[NDArray[Any]]], findings: Findings
) -> _Conversions:
    conversions = {}
    for recipe in plan.values():
        for label, meaning in recipe.terms.items():
            if recipe.quantity in POWERS:
                convert = TO_POWER[find_scale(label, meaning, written[label], findings)]
            elif recipe.quantity != "other":
                convert = to_phasor(label, meaning, findings)
            elif any(map(np.iscomplexobj, written[label])):
                findings.warn("Complex values are read as their magnitudes.")
                convert = np.abs
            else:
                convert = np.real
            conversions[label, recipe.quantity] = convert
    return conversions


def _planned(curves: list[Curves], labels: set[str], findings: Findings) -> list[Curves]:
    """Keep the responses to read. A run that has none of them would vanish unseen."""
    kept = [each for each in curves if each.label in labels]
    others = [each for each in curves if each.label not in labels]
    for label in dict.fromkeys(each.label for each in others):
        is_clear = (meaning := read_meaning(label)).is_sure and meaning.is_optical
        why = "unless `quantity` or `columns` asks for them" if is_clear else "as not understood"
        findings.leave_out([label], why)
    designs = {each.designs.tobytes() for each in kept if others}
    if lost := {each.label for each in others if each.designs.tobytes() not in designs}:
        findings.warn(f"Runs that have only {limits.listed(sorted(lost))} are left out.")
    return kept


def _response(
    recipe: Recipe,
    curves: list[tuple[Curves, Indices]],
    conversions: _Conversions,
    axis: Floats,
    is_short: Flags,
    findings: Findings,
) -> tuple[Floats, Flags]:
    """Return (runs, points), and which runs lack it. Each of the `curves` comes with its runs."""
    is_phase, shape = recipe.quantity in PHASES, (len(is_short), len(axis))
    signals = {
        own: np.full(shape, np.nan, complex if is_phase else float) for own in recipe.terms.values()
    }
    is_absent = {own: np.ones(shape[0], bool) for own in signals}
    for each, runs in curves:
        if not (meaning := recipe.terms.get(each.label)):
            continue
        values = resampled(conversions[each.label, recipe.quantity](each.values), each.axis, axis)
        if values is None:
            is_short[runs] = True
        elif is_absent[meaning][runs].all():
            signals[meaning][runs], is_absent[meaning][runs] = values, False
        else:
            findings.leave_out([each.label], "as another column says the same")
            if (np.abs(signals[meaning][runs] - values) > _SAME).any():
                twins = [label for label, own in recipe.terms.items() if own == meaning]
                doubt = f"{limits.listed(twins)} mean the same, but differ. Which is to be read?"
                findings.ask("columns", doubt, twins)
    total = reduce(np.add, signals.values())
    total = rounded(np.angle(total, deg=True)) if is_phase else total
    lacks = np.any([*is_absent.values()], 0)
    return total if recipe.whole is None else recipe.whole - total, lacks


def _lacks_parameter(designs: Floats) -> Flags:
    """A constant may be of any size, as the conductivity of a perfect conductor is."""
    is_constant = np.ptp(designs, axis=0) == 0
    return ~np.asarray((is_number(designs) | is_constant).all(1))


def _is_unphysical(powers: list[Floats]) -> Flags:
    outside = [((x < -NOISE_ALLOWANCE) | (x > 1 + NOISE_ALLOWANCE)).any(1) for x in powers]
    return np.asarray(np.any(outside, axis=0))


def _warn_of_range(responses: dict[str, Floats], findings: Findings) -> None:
    for name, values in responses.items():
        if count := ((values < -_ROUND_OFF) | (values > 1 + _ROUND_OFF)).sum():
            findings.warn(
                f"`{name}` lies outside 0 to 1 at {count} of {values.size} points. "
                f"It runs from {values.min():.4g} to {values.max():.4g}."
            )
