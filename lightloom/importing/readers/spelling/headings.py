"""What a column's heading says: a name, a unit, parameters' values, a place on the axis."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from lightloom.importing.readers.limits import listed
from lightloom.importing.readers.spelling.numbers import NUMBER, folded, known_unit, plain
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import find_unit, is_length, unit_name
from lightloom.problems.values import Floats

# What is read of a name, and of a text that may list a run's parameters.
MAX_HEADING_CHARACTERS, MAX_NOTE_CHARACTERS = 300, 20_000
# A bracket straight after a name is a unit only if it is a known one, unlike that of mag(S11).
_BRACKETED = re.compile(r"(.*?)( ?)[(\[]([^()\[\]]*)[)\]](, .*)?")
_SUFFIXED = re.compile(r"(.+?)(?: in | ?[/,] ?|[ _])([^ /,_]+|1/\w+|rad/s)")
_ASSIGNMENT = re.compile(
    rf"(?<![^\W_])([^\W\d_]\w{{0,40}}) ?= ?'?({NUMBER})"
    r" ?\[?([a-zμ°]{0,8})\]?'?(?=$|[\s,;)}\]\"]|_(?!\d))",
    re.I,
)
# A line of nothing but `w=80`, perhaps in a comment or in CST's braces.
_AROUND_PARAMETERS = re.compile(
    r"[\W_]*((parameters?|params|run \d+|variation)\W.*|pol\w* ?= ?t[em]\W*)?", re.I
)
_AXIS = re.compile(
    r"(\w+\.)?((vacuum|free.?space|photon) ?_?)?"
    r"(wave( ?_?(length|number)s?)?|wellenl(ä|ae)nge|lambdas?|lam|lda|λ|wls?|wvl"
    r"|freq(uency|uencies|s)?|omega|ω|energy|energies|axis)_?0?"
    # Only a medium or a response may follow: a `wavelength shift` is no wavelength.
    r"(\W+(in|vacuum|air|free.space|axis|sample|(refl|trans|abs)\w*|t[em]|[a-z]|\d+))*"
    r"( ?[(\[*/^×].*|\W*)"
)
_ANGLE = re.compile(r"(inciden(t|ce).)?(angles?|thetas?|θ|aoi)(.of.incidence|_?(0|i|in|inc))?")
_ORDER = re.compile(r" (\([-+]?\d+\))")
_INDEX = re.compile(
    r"|#|unnamed.*|((3d )?run|sample|design|case|sim|row)?[ _]?(id|index|no\.?|number)?"
)


@lru_cache(maxsize=4096)
def split_heading(text: str) -> tuple[str, str]:
    """Return the name and unit of `w (nm)`, `w [nm]`, `w / nm` or `w_nm`. No unit gives ""."""
    text = plain(text[:MAX_HEADING_CHARACTERS]).removeprefix("'")
    # Shimadzu ends `nm` with a point, and pandas numbers a heading that comes again.
    text = re.sub(r"(?<= nm)\.$|(?<=[)\]])\.\d+$", "", text)
    name, unit = text, ""
    if (match := _BRACKETED.fullmatch(text)) and (match[2] or known_unit(match[3])):
        name, unit = match[1] + (match[4] or ""), match[3].strip()
    elif (match := _SUFFIXED.fullmatch(text)) and known_unit(match[2]) and match[2] not in "mM":
        name, unit = match[1], match[2]
    elif match := re.fullmatch(r"(.+) / (m)|(wavelengths?|lambda)[_/ ](m)", text, re.I):
        name, unit = match[1] or match[3], match[2] or match[4]
    return name.strip(), "" if unit in ("1", "-") else unit_name(unit) or unit


def assignments(text: str) -> tuple[dict[tuple[str, str], float], str]:
    """Return each `w=80` or `w='2mm'` by its name and unit, and the rest of the text."""
    if "=" not in text:
        return {}, text
    found = {}

    def take(match: re.Match[str]) -> str:
        has_unit = known_unit(match[3])
        unit = unit_name(match[3]) or match[3] * has_unit
        found[match[1], unit] = float(match[2].replace(",", "."))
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
    """Return the unit of a spectrum's axis, which may be "", or None if this is no such axis."""
    name, unit = split_heading(heading)
    if not unit and find_unit(name) and name not in "mM":
        name, unit = "", name
    if (known := find_unit(unit)) and known.base == "deg":
        return None
    if _AXIS.fullmatch(folded(name)) and re.search(r"[*/^×]", name):
        return heading  # `freq/1e12 (Hz)` is not in Hz, so its unit is a question.
    is_frequency = not is_length(unit) and folded(name) in ("f", "e", "nu", "x")
    return unit if (known and (not name or is_frequency)) or _AXIS.fullmatch(folded(name)) else None


def is_angle(heading: str) -> bool:
    """Say whether a column is the angle of incidence."""
    return bool(_ANGLE.fullmatch(folded(split_heading(heading)[0])))


def is_axis(heading: str) -> bool:
    return axis_heading(heading) is not None or is_angle(heading)


def unique_labels(headings: Sequence[str], columns: Sequence[int]) -> list[str]:
    """Keep the columns' names apart. Beside `T (0)`, the 1 in `T (1)` is an order and no unit."""
    stems, counts = Counter(_ORDER.sub("", each) for each in headings), Counter(headings)
    return [
        f"{heading} column {column + 1}".strip()
        if counts[heading] > 1
        else _ORDER.sub(r"\1", heading)
        if stems[_ORDER.sub("", heading)] > 1
        else heading
        for heading, column in zip(headings, columns, strict=True)
    ]


def is_index(heading: str) -> bool:
    """Say whether a column is named as one that numbers its rows or runs."""
    return bool(_INDEX.fullmatch(folded(heading)))


def is_numbering(heading: str, column: Floats) -> bool:
    """A bare `ID` or `index` may be a size or a refractive index, unless its values count."""
    if not is_index(heading) or (column.real % 1 > 0).any():
        return False
    steps = np.diff(np.unique(column.real))
    return folded(heading) not in ("id", "index") or not len(steps) or bool(np.median(steps) == 1)


def find_named(
    names: Sequence[str], headings: Sequence[str], numbers: Sequence[int] = ()
) -> list[int]:
    """Return where each name stands, by its heading with or without the unit, or its number."""
    places: list[int] = []
    for name in names:
        found = [at for at, each in enumerate(headings) if each == name]
        found = found or [at for at, each in enumerate(headings) if _is_named(each, name)]
        own = numbers or range(1, len(headings) + 1)
        found = found or [at for at, number in enumerate(own) if str(number) == name]
        places += found or (find_named(name.split(","), headings, own) if "," in name else [])
    return places


def _is_named(heading: str, name: str) -> bool:
    return folded(plain(name)) in (folded(plain(heading)), folded(split_heading(heading)[0]))


def stem(path: str) -> str:
    return re.sub(r"\.[a-z]\w{0,4}$", "", path, flags=re.I)


def unknown_name(name: str, headings: Sequence[str], field: str) -> InvalidInputError:
    return InvalidInputError(
        f"The file has no {listed([name])}. It has {listed(headings) or 'none'}.", field
    )
