"""What a column's heading says: a name, a unit, parameters' values, a place on the axis."""

import re
from collections.abc import Sequence
from functools import lru_cache

from lightloom.importing.readers.limits import listed
from lightloom.importing.readers.spelling.numbers import NUMBER, plain
from lightloom.importing.readers.spelling.units import LENGTHS, axis_unit, folded, known_unit
from lightloom.problems.errors import InvalidInputError

# What is read of a name, and of a text that may list a run's parameters.
MAX_HEADING_CHARACTERS, MAX_NOTE_CHARACTERS = 300, 20_000
# A bracket straight after a name is a unit only if it is a known one, unlike that of mag(S11).
_BRACKETED = re.compile(r"(.*?)( ?)[(\[]([^()\[\]]*)[)\]](, .*)?")
_SUFFIXED = re.compile(r"(.+?)(?: in | ?[/,] ?|[ _])([^ /,_]+|1/cm)")
_ASSIGNMENT = re.compile(
    rf"(?<![^\W_])([^\W\d_]\w{{0,40}}) ?= ?'?({NUMBER})"
    r" ?\[?([a-zμ°]{0,8})\]?'?(?=$|[\s,;_)}\]\"])",
    re.I,
)
# A line of nothing but `w=80`, perhaps in a comment or in CST's braces.
_AROUND_PARAMETERS = re.compile(r"[\W_]*((parameters?|params|run \d+|variation)\W.*)?", re.I)
_AXIS = re.compile(
    r"(\w+\.)?((vacuum|free.?space|photon) ?_?)?"
    r"(wave ?_?(length|number)s?|wellenl(ä|ae)nge|lambdas?|lam|lda|λ|wls?|wvl"
    r"|freq(uency|uencies|s)?|energy|energies|axis)_?0?(\W.*)?"
)
_INDEX = re.compile(r"|#|unnamed.*|(run|sample|design|case|sim|row)?[ _]?(id|index|no\.?|number)?")


@lru_cache(maxsize=4096)
def split_heading(text: str) -> tuple[str, str]:
    """Return the name and unit of `w (nm)`, `w [nm]`, `w / nm` or `w_nm`. No unit gives ""."""
    text = plain(text[:MAX_HEADING_CHARACTERS]).removeprefix("'")
    text = re.sub(r" nm\.$", " nm", text)  # As Shimadzu writes it.
    name, unit = text, ""
    if (match := _BRACKETED.fullmatch(text)) and (match[2] or known_unit(match[3])):
        name, unit = match[1] + (match[4] or ""), match[3].strip()
    elif (match := _SUFFIXED.fullmatch(text)) and known_unit(match[2]) and match[2] not in "mM":
        name, unit = match[1], match[2]
    elif match := re.fullmatch(r"(.+) / (m)|(wavelengths?|lambda)[_/ ](m)", text, re.I):
        name, unit = match[1] or match[3], match[2] or match[4]
    return name.strip(), "" if unit in ("1", "-") else _spelled(unit)


def _spelled(unit: str) -> str:
    known = axis_unit(unit)
    return known[0] if known and known[1] == 1 else unit


def assignments(text: str) -> tuple[dict[tuple[str, str], float], str]:
    """Return each `w=80` or `w='2mm'` by its name and unit, and the rest of the text."""
    if "=" not in text:
        return {}, text
    found = {}

    def take(match: re.Match[str]) -> str:
        has_unit = known_unit(match[3])
        found[match[1], _spelled(match[3]) * has_unit] = float(match[2].replace(",", "."))
        return "" if has_unit else match[3]

    rest = _ASSIGNMENT.sub(take, plain(text))
    return found, re.sub(r" ?\([ ,;]*\)", "", rest).strip(" ,;@-_")


def noted_parameters(notes: tuple[str, ...]) -> dict[tuple[str, str], float]:
    found = (assignments(note) for note in notes if "=" in note and len(note) < MAX_NOTE_CHARACTERS)
    return {
        named: value
        for values, rest in found
        if _AROUND_PARAMETERS.fullmatch(rest)
        for named, value in values.items()
    }


def axis_heading(heading: str) -> str | None:
    """Return the unit of an axis, which may be "", or None if this is no axis."""
    name, unit = split_heading(heading)
    if axis_unit(name) and len(name) > 1 and not unit:
        return name
    known = axis_unit(unit)
    if known and not name:
        return unit
    is_frequency = known and known[0] not in LENGTHS and folded(name) in ("f", "e", "nu", "x")
    return unit if is_frequency or _AXIS.fullmatch(folded(name)) else None


def is_index(heading: str) -> bool:
    """Say whether a column only numbers its rows or runs."""
    return bool(_INDEX.fullmatch(folded(heading)))


def find_named(names: Sequence[str], headings: Sequence[str]) -> list[int]:
    """Return where each name stands, by its heading with or without the unit, or its number."""
    places: list[int] = []
    for name in names:
        found = [place for place, each in enumerate(headings) if is_named(each, name)]
        if not found and name.isdecimal() and len(name) < 9 and 0 < int(name) <= len(headings):
            found = [int(name) - 1]
        places += found or (find_named(name.split(","), headings) if "," in name else [])
    return places


def is_named(heading: str, name: str) -> bool:
    return folded(plain(name)) in (folded(plain(heading)), folded(split_heading(heading)[0]))


def unknown_name(name: str, headings: Sequence[str], field: str) -> InvalidInputError:
    return InvalidInputError(
        f"The file has no {listed([name])}. It has {listed(headings) or 'none'}.", field
    )
