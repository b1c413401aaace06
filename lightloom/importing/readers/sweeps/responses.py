"""Choose the responses to read, and say how each follows from the file's labelled values."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from lightloom.importing.readers.curves import Findings
from lightloom.importing.readers.limits import listed
from lightloom.importing.readers.spelling.headings import find_named, unknown_name
from lightloom.importing.readers.spelling.meanings import Meaning, bare_label, read_meaning
from lightloom.importing.readers.spelling.units import folded
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.responses import Quantity

POWERS: tuple[Quantity, ...] = ("absorbance", "reflectance", "transmittance")
_Channels = dict[str, list[Meaning]]


@dataclass(frozen=True)
class Plan:
    """Each response is the sum of its `terms`, or that sum taken from `whole` if there is one."""

    quantity: Quantity
    meanings: dict[str, Meaning]
    terms: _Channels
    whole: float | None = None


def plan_responses(
    labels: list[str], wanted: Quantity | None, has_parameters: bool, findings: Findings
) -> Plan:
    answers = findings.answers
    labels = _chosen(labels, findings)
    meanings = {label: read_meaning(label) for label in labels}
    is_any_named = any(each.quantity in POWERS for each in meanings.values())
    # Only a solver writes A beside both R and T as fractions.
    alone = not {each.quantity for each in meanings.values() if not each.scale} >= set(POWERS)
    powers = {
        label: answered
        for label, meaning in meanings.items()
        if meaning.quantity in POWERS or answers.columns or not is_any_named
        if (answered := _answered(label, meaning, has_parameters, alone, findings)).quantity
        in POWERS
    }
    powers = _of_one_port(_whole(powers, findings), findings)
    if not powers or "other" in (answers.quantity, answers.holds):
        return as_written(labels, wanted, has_parameters, findings)

    held = {
        quantity: channels
        for quantity in POWERS
        if (channels := _channels({k: v for k, v in powers.items() if v.quantity == quantity}))
    }
    given = {"reflectance": answers.reflectance, "transmittance": answers.transmittance}
    known = {name: value for name, value in given.items() if value is not None}
    can_absorb = len({*held, *known} - {"absorbance"}) == 2
    quantity = wanted or answers.quantity or ("absorbance" if can_absorb else next(iter(held)))
    sources = [each for each in POWERS if each != quantity and each not in known]
    if quantity in held or not sources or not set(sources) <= held.keys():
        if quantity not in held:
            _ask_for_the_other(quantity, list(held), findings)
            quantity = next(iter(held))
        plan = Plan(quantity, powers, held[quantity])
    else:
        whole = 1 - sum(value for name, value in known.items() if name != quantity)
        plan = Plan(quantity, powers, _paired([held[each] for each in sources], findings), whole)
    return _checked(plan, has_parameters, findings)


def _chosen(labels: list[str], findings: Findings) -> list[str]:
    """A column number has already left only its own column in a table."""
    names = [bare_label(name) for name in findings.answers.columns]
    if all(name.replace(",", "").isdecimal() for name in names) and len(labels) <= len(
        ",".join(names).split(",")
    ):
        return labels
    for name in names:
        if not find_named([name], labels):
            raise unknown_name(name, labels, "columns")
    return [labels[place] for place in dict.fromkeys(find_named(names, labels))] or labels


def _answered(
    label: str, meaning: Meaning, has_parameters: bool, alone: bool, findings: Findings
) -> Meaning:
    """Apply the answers. "Absorbance" is optical density on a spectrometer, and A in a solver."""
    answers = findings.answers
    quantity = answers.holds or meaning.quantity or answers.quantity
    scale = answers.scale or meaning.scale
    words = set(meaning.words)
    if meaning.quantity == "absorbance" and not scale and answers.holds != "absorbance":
        is_short = "abs" in words
        if is_short and not has_parameters and alone:
            scale = "optical_density"
        elif alone and (is_short or (words & {"a", "absorbance"} and not has_parameters)):
            doubt = f"{listed([label])} is 1 − R − T in a solver, but OD on a spectrometer."
            if answers.quantity == "absorbance":
                findings.warn(f"{doubt} It is read as the first. If not, set `scale`.")
            else:
                findings.ask("scale", f"{doubt} Is it a `fraction` or `optical_density`?")
    if scale == "optical_density" and quantity in ("absorbance", None):
        if answers.holds == "absorbance" and not answers.scale:
            scale = None
        else:
            quantity = "transmittance"
            findings.warn("The values are optical density, so T = 10^−OD. It is not 1 − R − T.")
    return replace(meaning, quantity=quantity, scale=scale)


def _whole(powers: dict[str, Meaning], findings: Findings) -> dict[str, Meaning]:
    """Keep a real or an imaginary part only beside the other, and where there is no magnitude."""
    if not any(each.part == "im" for each in powers.values()):
        # CST writes a power as a real part. Re S11 or Re t alone is no power.
        powers = powers | {
            label: replace(each, part="", scale=findings.answers.scale)
            for label, each in powers.items()
            if each.part
            and (findings.answers.holds or re.search("absor|ance|ivity", label.lower()))
        }
    meanings = set(powers.values())
    return {
        label: each
        for label, each in powers.items()
        if not each.part
        or {replace(each, part=part) for part in ("re", "im", "")} - meanings
        == {replace(each, part="")}
    }


def _of_one_port(powers: dict[str, Meaning], findings: Findings) -> dict[str, Meaning]:
    ports = list(dict.fromkeys(each.port for each in powers.values() if each.port))
    if not ports:
        return powers
    port = folded(findings.answers.port or ("1" if "1" in ports else ports[0]))
    if port not in ports:
        raise unknown_name(port, ports, "port")
    if len(ports) > 1 and not findings.answers.port:
        findings.warn(f"Port {port} is taken as lit. Set `port` for another of {listed(ports)}.")
    # Powers that the solver names have already summed every mode.
    named = {each.quantity for each in powers.values() if not each.port}
    return {
        label: each
        for label, each in powers.items()
        if not each.port or (each.port == port and each.quantity not in named)
    }


def _channels(powers: dict[str, Meaning]) -> _Channels:
    """Name the responses of one quantity. The modes that light leaves by add up to one."""
    totals = {each.polarization for each in powers.values() if "total" in each.words}
    signals = {
        each: label
        for label, each in powers.items()
        if "total" in each.words or each.polarization not in totals
    }
    details = defaultdict(set)
    for each in signals:
        details[each.polarization].add(each.detail)
    channels: _Channels = defaultdict(list)
    for each, label in signals.items():
        channels[each.polarization if len(details[each.polarization]) == 1 else label].append(each)
    return dict(channels)


def _paired(sources: list[_Channels], findings: Findings) -> _Channels:
    names = [name for name in sources[0] if all(name in source for source in sources)]
    if any(len(source) > len(names) for source in sources):
        found = listed(dict.fromkeys(name for source in sources for name in source if name))
        findings.ask("columns", f"R and T do not pair up among {found}. Which two belong together?")
    pairs = {name: [term for source in sources for term in source[name]] for name in names}
    return pairs or {"": [term for source in sources for term in next(iter(source.values()))]}


def _ask_for_the_other(quantity: Quantity, held: list[Quantity], findings: Findings) -> None:
    missing = next((each for each in POWERS[1:] if each not in held and each != quantity), None)
    found = f"The file holds {' and '.join(held)}, not {quantity}."
    if missing:
        example = "0 for an opaque sample" if missing == "transmittance" else "0 to neglect it"
        findings.ask(missing, f"{found} What is the {missing}? Give a fraction, such as {example}.")
    else:
        findings.ask("holds", f"{found} If it is named wrongly, what does it hold?")


def _checked(plan: Plan, has_parameters: bool, findings: Findings) -> Plan:
    """Several responses are a question in a sweep, unless they are its polarizations."""
    terms = plan.terms
    is_clear = all(name == each[0].polarization for name, each in terms.items())
    is_sum_in_doubt = plan.whole is not None or has_parameters
    if not is_clear and is_sum_in_doubt and not findings.answers.columns:
        findings.ask("columns", f"Which of {listed(terms)} are the responses to read?")
        terms = dict([next(iter(terms.items()))])
    used = {term for each in terms.values() for term in each}
    meanings = {label: each for label, each in plan.meanings.items() if each in used}
    if plan.whole is not None:
        findings.warn(
            f"The {plan.quantity} is {plan.whole:g} less the power in {listed(meanings)}. "
            "That must be all the rest, in every order and mode."
        )
    elif any(len({term.leaves for term in each}) > 1 for each in terms.values()):
        findings.warn(f"The {plan.quantity} is the sum of the power in {listed(meanings)}.")
    named = {name or plan.quantity: each for name, each in terms.items()}
    return Plan(plan.quantity, meanings, named, plan.whole)


def as_written(
    labels: list[str], wanted: Quantity | None, has_parameters: bool, findings: Findings
) -> Plan:
    answers = findings.answers
    is_sweep_of_many = has_parameters and not all(read_meaning(x).polarization for x in labels)
    if len(labels) > 1 and is_sweep_of_many and not answers.columns:
        findings.ask("columns", f"Which of {listed(labels)} are the responses to read?")
        labels = [max(labels, key=lambda label: "absor" in label.lower())]
    what = listed(filter(None, labels)) or "its values"
    if "other" in (answers.quantity, answers.holds, wanted):
        if wanted not in (None, "other"):
            raise InvalidInputError(
                f"The model needs {wanted}. Say which the file holds.", "quantity"
            )
    elif any(read_meaning(label).quantity is None for label in labels):
        findings.ask(
            "quantity",
            f"The file does not name the quantity in {what}. Is it `absorbance` (1 − R − T), "
            "`reflectance`, `transmittance` or `other`? Also give `scale`, unless the values are "
            "power fractions: percent and optical density can lie from 0 to 1 too.",
        )
    elif (wanted or answers.quantity) and not findings.questions:
        findings.ask("holds", f"{what} is no fraction of the power. If it is, of which quantity?")
    meanings = {label: Meaning("other", detail=label) for label in labels}
    return Plan("other", meanings, {label or "other": [each] for label, each in meanings.items()})
