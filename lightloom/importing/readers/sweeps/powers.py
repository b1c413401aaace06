"""Which values are fractions of the power, and how absorbance, R and T follow from each other."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple, get_args

from lightloom.importing.contract.files import Wanted
from lightloom.importing.readers.curves import Findings
from lightloom.importing.readers.limits import listed
from lightloom.importing.readers.spelling.meanings import Meaning, read_meaning
from lightloom.problems.responses import Power, Quantity

POWERS: tuple[Quantity, ...] = get_args(Power)
Labelled = dict[str, Meaning]
_Channels = dict[str, Labelled]


class Recipe(NamedTuple):
    """A response is the sum of its `terms`, or that sum taken from `whole` if there is one."""

    name: str
    quantity: Quantity
    terms: Labelled
    whole: float | None = None


def find_powers(said: Labelled, has_parameters: bool, findings: Findings) -> Labelled:
    """Return the labels that are powers, with the answers applied to their meanings."""
    said = {label: each for label, each in said.items() if each.part != "phase"}
    is_any_named = any(each.quantity in POWERS for each in said.values())
    # Only a solver writes A beside both R and T as fractions.
    alone = not {each.quantity for each in said.values() if not each.scale} >= set(POWERS)
    powers = {
        label: answered
        for label, each in said.items()
        if each.quantity in POWERS or findings.answers.columns or not is_any_named
        if (answered := _answered(label, each, has_parameters, alone, findings)).quantity in POWERS
    }
    # Powers that the solver names have already summed every mode.
    named = {each.quantity for each in powers.values() if not each.port and each.is_sure}
    return {
        k: v for k, v in _whole(powers, findings).items() if not v.port or v.quantity not in named
    }


def _answered(
    label: str, meaning: Meaning, has_parameters: bool, alone: bool, findings: Findings
) -> Meaning:
    """Apply the answers. "Absorbance" is optical density on a spectrometer, and A in a solver."""
    answers = findings.answers
    told = (answers.holds, meaning.quantity, answers.quantity)
    quantity = next((own for x in told for own in (*POWERS, "other") if own == x), None)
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
                choices = ["fraction", "optical_density"]
                findings.ask("scale", f"{doubt} Is it a `fraction` or `optical_density`?", choices)
    if scale == "optical_density" and quantity in ("absorbance", None):
        if answers.holds == "absorbance" and not answers.scale:
            scale = None
        else:
            quantity = "transmittance"
            findings.warn("The values are optical density, so T = 10^−OD. It is not 1 − R − T.")
    return replace(meaning, quantity=quantity, scale=scale)


def _whole(powers: Labelled, findings: Findings) -> Labelled:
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


def power_recipes(
    powers: Labelled, asked: Wanted | None, has_parameters: bool, findings: Findings
) -> list[Recipe]:
    """Read a quantity where the file holds it, and else take it from the other two."""
    answers = findings.answers
    given = {"reflectance": answers.reflectance, "transmittance": answers.transmittance}
    known = {name: value for name, value in given.items() if value is not None}
    sure = {label: each for label, each in powers.items() if each.is_sure}
    enough = {each.quantity for each in sure.values()}
    if (
        sure
        and not answers.columns
        and (asked in (None, "all", *enough) or len({*enough, *known}) > 1)
    ):
        powers = sure
    held = {
        quantity: channels
        for quantity in POWERS
        if (channels := _channels({k: v for k, v in powers.items() if v.quantity == quantity}))
    }
    if asked == "all":
        return [Recipe(name, q, terms) for q, own in held.items() for name, terms in own.items()]
    can_absorb = len({*held, *known} - {"absorbance"}) == 2
    quantity = asked or ("absorbance" if can_absorb else next(iter(held)))
    sources = [each for each in POWERS if each != quantity and each not in known]
    if quantity in held or not sources or not set(sources) <= held.keys():
        if quantity not in held:
            _ask_for_the_other(quantity, list(held), findings)
            quantity = next(iter(held))
        channels, whole = held[quantity], None
    else:
        whole = 1 - sum(value for name, value in known.items() if name != quantity)
        channels = _paired([held[each] for each in sources], findings)

    # Several responses are a question, unless the file says how they differ: as TE, or order −1.
    firsts = {name: next(iter(terms.values())) for name, terms in channels.items()}
    are_polarizations = all(name in (each.polarization, each.name) for name, each in firsts.items())
    are_named = all(
        read_meaning(label).quantity and own.is_sure
        for label, own in powers.items()
        if own.quantity == quantity
    )
    is_in_doubt = whole is not None or (has_parameters and not are_named)
    if not are_polarizations and is_in_doubt and not answers.columns:
        findings.ask("columns", f"Which of {listed(channels)} are the responses to read?", powers)
        channels = dict([next(iter(channels.items()))])
    used = listed(label for terms in channels.values() for label in terms)
    if whole is not None:
        findings.warn(
            f"The {quantity} is {whole:g} less the power in {used}. "
            "That must be all the rest, in every order and mode."
        )
    elif any(len({term.leaves for term in each.values()}) > 1 for each in channels.values()):
        findings.warn(f"The {quantity} is the sum of the power in {used}.")
    return [Recipe(name, quantity, terms, whole) for name, terms in channels.items()]


def _channels(powers: Labelled) -> _Channels:
    """Name the responses of one quantity. The modes that light leaves by add up to one."""
    totals = {each.polarization for each in powers.values() if "total" in each.words}
    kept = {k: v for k, v in powers.items() if "total" in v.words or v.polarization not in totals}
    details: dict[str, dict[str, str]] = defaultdict(dict)
    for label, each in kept.items():
        details[each.polarization].setdefault(each.detail, label)
    channels: _Channels = defaultdict(dict)
    for label, each in kept.items():
        own = details[each.polarization]
        name = each.polarization if len(own) == 1 else own[each.detail]
        channels[each.name or name][label] = each
    return dict(channels)


def _paired(sources: list[_Channels], findings: Findings) -> _Channels:
    names = [name for name in sources[0] if all(name in source for source in sources)]
    if any(len(source) > len(names) for source in sources):
        labels = [label for source in sources for terms in source.values() for label in terms]
        doubt = f"R and T do not pair up among {listed(labels)}. Which two belong together?"
        findings.ask("columns", doubt, labels)
    pairs = {name: [source[name] for source in sources] for name in names}
    pairs = pairs or {"": [next(iter(source.values())) for source in sources]}
    return {name: {k: v for terms in own for k, v in terms.items()} for name, own in pairs.items()}


def _ask_for_the_other(quantity: Quantity, held: list[Quantity], findings: Findings) -> None:
    missing = next((each for each in POWERS[1:] if each not in held and each != quantity), None)
    found = f"The file holds {' and '.join(held)}, not {quantity}."
    if missing:
        example = "0 for an opaque sample" if missing == "transmittance" else "0 to neglect it"
        findings.ask(missing, f"{found} What is the {missing}? Give a fraction, such as {example}.")
    else:
        findings.ask("holds", f"{found} If it is named wrongly, what does it hold?", POWERS)
