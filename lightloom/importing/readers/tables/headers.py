"""Find a table's headings in the lines above its numbers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from lightloom.importing.readers.spelling.headings import MAX_NOTE_CHARACTERS
from lightloom.importing.readers.spelling.numbers import known_unit
from lightloom.importing.readers.tables.dialects import Dialect

# %R is a heading and #N/A a failed cell, but any other % or # starts a comment.
COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A)+|%(?![RTArta]\b)|!|//)[#%!]*")
_UNIT = re.compile(r"|-|1|[(\[].*[)\]]|%[RT]|a\.u\.|units?", re.I)
_OUTSIDE_BRACKETS = r"(?![^(\[]{0,80}[)\]])"
# Solvers align their columns with spaces, and put spaces in the names too.
_SPLITTERS = [
    re.compile(pattern)
    for pattern in (
        r"\s{2,}",
        rf"\s*,(?<!S\d,)\s*{_OUTSIDE_BRACKETS}",
        r"\s{2,}|(?<=[\d)\]']) (?![@(\[/]|(?:[nuµμmc]?m|[kMGT]?Hz|eV|deg)\b)",
        r"(?<![/@,\s])\s+(?![\s@(\[/]|(?:[nuµμm]m|[GT]Hz|eV)\b)",
    )
]


class Header(NamedTuple):
    """`groups` is the row above the headings, such as the names of samples."""

    headings: list[str]
    groups: list[str]


def uncommented(line: str) -> str:
    mark = COMMENT.match(line)
    return line[mark.end() :] if mark else line


@lru_cache(maxsize=16)
def split_header(line: str, dialect: Dialect, fewest: int, most: int) -> list[str] | None:
    """Return a line as `most` cells, if it can be split into a fitting number."""
    line = uncommented(line)
    if "= {" in line:  # CST's parameters.
        return None
    spaced = re.sub(r"\s{2,}|\t", "  ", line.strip())
    for splitter in (None, *_SPLITTERS):
        parts = splitter.split(spaced) if splitter else dialect.split(line)
        cells = [" ".join(part.split()).strip('"').removeprefix('#"') for part in parts]
        cells = [cell[:MAX_NOTE_CHARACTERS] for cell in cells]
        is_torn = dialect.separator == " " and any(cell[:1] in "([/@" for cell in cells)
        if len(cells) >= fewest and not any(cells[most:]) and not is_torn:
            return (cells + [""] * most)[:most]
    return None


def find_header(lines: Sequence[str], dialect: Dialect, fewest: int, most: int) -> Header | None:
    """Read the last line as headings, or as a second row under them with units or parameters."""
    if not lines:
        return None
    last = split_header(lines[-1], dialect, fewest, most)
    above = split_header(lines[-2], dialect, fewest, most) if len(lines) > 1 else None
    if above and sum(map(bool, above)) > 1:
        # Spaces cannot mark the empty cell under the axis.
        second = last or ["", *(split_header(lines[-1], dialect, most - 1, most - 1) or ["?"])]
        pairs = list(zip(above, second, strict=False))
        is_units = all(_UNIT.fullmatch(cell) or known_unit(cell) for cell in second)
        if last and is_units and all(name or not unit for name, unit in pairs):
            return Header([_with_unit(*pair) for pair in pairs], [])
        if not second[0] and all("=" in cell for cell in second[1:fewest]):
            return Header([" ".join(pair).strip() for pair in pairs], [])
    return Header(last, above or []) if last else None


def _with_unit(name: str, unit: str) -> str:
    unit = unit.strip("()[]")
    is_new = unit.lower() not in ("", "-", "unit", "units") and not name.endswith((")", "]"))
    return f"{name} ({unit})" if is_new else name
