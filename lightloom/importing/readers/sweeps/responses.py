"""Choose the responses to read, and say how each follows from the file's labelled values."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import get_args

from lightloom.importing.contract.files import Wanted
from lightloom.importing.readers.curves import NOT_CHOSEN, Findings
from lightloom.importing.readers.limits import listed
from lightloom.importing.readers.spelling.headings import find_named, unknown_name
from lightloom.importing.readers.spelling.meanings import (
    PHASE_OF,
    Meaning,
    bare_label,
    read_meaning,
)
from lightloom.importing.readers.spelling.numbers import folded
from lightloom.importing.readers.sweeps.powers import (
    Labelled,
    Recipe,
    find_powers,
    power_recipes,
)
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.responses import Quantity

PHASES = tuple(PHASE_OF.values())


def plan_responses(
    labels: dict[str, bool], wanted: Wanted | None, has_parameters: bool, findings: Findings
) -> dict[str, Recipe]:
    """Return each response by its name. `labels` say whether their values are complex."""
    answers = findings.answers
    said = {label: read_meaning(label) for label in _chosen([*labels], findings)}
    # Unless told, read all of lightloom's own table, and all of a sweep that names a phase.
    is_own = all(each.name is not None for each in said.values())
    has_phase = has_parameters and any(x.part == "phase" and not x.port for x in said.values())
    asked = wanted or answers.quantity or ("all" if is_own or has_phase else None)
    if "other" in (answers.quantity, answers.holds, wanted):
        return as_written(said, wanted, has_parameters, findings)
    said = _of_one_port(said, findings)
    powers = {} if asked in PHASES else find_powers(said, has_parameters, findings)
    recipes = power_recipes(powers, asked, has_parameters, findings) if powers else []
    if not powers or asked == "all" or answers.columns or answers.holds in PHASES:
        phases = _find_phases(said, labels, asked, answers.holds)
        recipes += _phase_recipes(phases, asked, {each.quantity for each in recipes}, findings)
    if not recipes:
        return as_written(said, wanted, has_parameters, findings)
    used = {label for each in recipes for label in each.terms}
    for label, own in said.items():
        is_confirmed = own.quantity == answers.quantity if own.quantity else len(said) == 1
        if label not in used and asked == "all" and (answers.columns or own.name is not None):
            recipes.append(Recipe(own.name or label, "other", {label: own}))
        elif label in used and not (
            own.is_sure or is_confirmed or answers.holds or answers.columns
        ):
            doubt = f"Not all of {listed([label])} is understood. Which columns are to be read?"
            findings.ask("columns", doubt, said)
    return _named(recipes)


def _named(recipes: list[Recipe]) -> dict[str, Recipe]:
    """A response goes by what tells it apart, and by its quantity if that is not enough."""
    names = [each.name for each in recipes]
    return {
        f"{each.name} {each.quantity}".strip() if names.count(each.name) > 1 else each.name: each
        for each in recipes
    }


def _chosen(labels: list[str], findings: Findings) -> list[str]:
    """A column number has already left only its own column in a table."""
    names, numbers = findings.answers.columns, ",".join(findings.answers.columns).split(",")
    if not names or (all(map(str.isdecimal, numbers)) and len(labels) <= len(numbers)):
        return labels
    chosen = []
    for name in names:
        spellings = name, re.sub(r" (?=\([-+]?\d)", "", name), bare_label(name)
        if not (places := next(filter(None, (find_named([x], labels) for x in spellings)), [])):
            raise unknown_name(name, labels, "columns")
        chosen += [labels[place] for place in places]
    findings.leave_out((label for label in labels if label not in chosen), NOT_CHOSEN)
    return chosen


def _of_one_port(said: Labelled, findings: Findings) -> Labelled:
    ports = list(dict.fromkeys(each.port for each in said.values() if each.port))
    if not ports:
        return said
    port = folded(findings.answers.port or ("1" if "1" in ports else ports[0]))
    if port not in ports:
        raise unknown_name(port, ports, "port")
    if len(ports) > 1 and not findings.answers.port:
        findings.warn(f"Port {port} is taken as lit. Set `port` for another of {listed(ports)}.")
    return {label: each for label, each in said.items() if each.port in ("", port)}


def _find_phases(
    said: Labelled, is_complex: dict[str, bool], asked: Wanted | None, holds: Quantity | None
) -> Labelled:
    """Prefer phases that are written out. If one is asked for, any other values may give it."""
    phases = {label: each for label, each in said.items() if each.part == "phase"}
    is_asked = asked in PHASES or holds in PHASES
    if phases or not (is_asked or asked == "all"):
        return phases
    waves = {k: v for k, v in said.items() if is_asked or v.quantity in PHASE_OF}
    parts = {k: v for k, v in waves.items() if is_complex[k] or v.part in ("re", "im")}
    return parts or {k: replace(v, part="phase") for k, v in waves.items() if not v.quantity}


def _phase_recipes(
    phases: Labelled, asked: Wanted | None, sides: set[Quantity], findings: Findings
) -> list[Recipe]:
    """A real and an imaginary part make one phase. Of the modes of a port, only the lit one has."""
    holds = findings.answers.holds
    waves: dict[tuple[Quantity, Meaning], Labelled] = defaultdict(dict)
    beside = PHASE_OF.get(min(sides)) if len(sides) == 1 else None
    for label, each in phases.items():
        told = (holds, each.quantity, PHASE_OF.get(each.quantity), asked, beside)
        if not (quantity := next((phase for x in told for phase in PHASES if phase == x), None)):
            findings.ask("holds", f"Of which wave is {listed([label])} the phase?", PHASES)
        mode = each.polarization.removeprefix("mode ") if each.port else ""
        is_copolar = not mode.isdecimal() or each.leaves.endswith(f":{mode}")
        if is_copolar and (asked not in PHASES or quantity == asked):
            waves[quantity or PHASES[-1], replace(each, part="")][label] = each
    waves = {k: v for k, v in waves.items() if {x.part for x in v.values()} not in ({"re"}, {"im"})}
    kinds = [(quantity, wave.polarization) for quantity, wave in waves]
    recipes = []
    for (quantity, wave), terms in waves.items():
        is_only = kinds.count((quantity, wave.polarization)) == 1
        name = wave.name or (wave.polarization if is_only else min(terms))
        recipes.append(Recipe(name, quantity, terms))
    return recipes


def as_written(
    said: Labelled, wanted: Wanted | None, has_parameters: bool, findings: Findings
) -> dict[str, Recipe]:
    answers, labels = findings.answers, list(said)
    are_apart = all(each.polarization or each.name is not None for each in said.values())
    if len(labels) > 1 and has_parameters and not are_apart and not answers.columns:
        findings.ask("columns", f"Which of {listed(labels)} are the responses to read?", labels)
        labels = [max(labels, key=lambda label: "absor" in label.lower())]
    what = listed(filter(None, labels)) or "its values"
    if "other" in (answers.quantity, answers.holds, wanted):
        if wanted not in (None, "other", "all"):
            raise InvalidInputError(
                f"The problem is of {wanted}. Say which the file holds.", "quantity"
            )
    elif answers.quantity in (None, "all") and not all(said[x].quantity for x in labels):
        findings.ask(
            "quantity",
            f"The file does not name the quantity in {what}. Is it `absorbance` (1 − R − T), "
            "`reflectance`, `transmittance`, a phase or `other`? Also give `scale`, unless the "
            "values are power fractions: percent and optical density can lie from 0 to 1 too.",
            get_args(Quantity),
        )
    elif (asked := wanted or answers.quantity) and asked != "all" and not findings.questions:
        doubt = f"{what} is not named as {asked}. What does it hold?"
        findings.ask("holds", doubt, get_args(Quantity))
    return _named(
        [Recipe(said[x].name or x, "other", {x: Meaning("other", detail=x)}) for x in labels]
    )
