"""Spectrometers that describe their two columns in a header of their own."""

import re
from dataclasses import replace

from lightloom.importing.readers.curves import Findings
from lightloom.importing.readers.tables.blocks import Table
from lightloom.problems.errors import InvalidInputError

# Each matches the lines above the numbers, and may find the `unit`, `label` and `points`.
_HEADERS = {
    "JASCO": r"^XUNITS (?P<unit>.+)\nYUNITS (?P<label>.+)\n(.*\n){0,4}?NPOINTS (?P<points>\d{1,9})",
    "PerkinElmer ASCII": r"^#GR\n(?P<unit>.+)\n(?P<label>.+)\n"
    r"((.+\n){4}(?P<points>\d{1,9})\n)?(.+\n){0,12}#DATA",
    "PerkinElmer CSV": r"^Created as New Dataset",
    "Ocean Optics": r"Begin (Processed )?Spectral Data",
    "CRAIC": r"^Time1=\d+ms:Average1=",
}
_IMPLIED_UNITS = {"Ocean Optics": "nm", "CRAIC": "nm"}
# What every spectrometer means by these.
_OPTICAL_DENSITY = ("a", "abs", "absorbance")


def described(tables: list[Table], findings: Findings) -> list[Table]:
    """Return the tables that an instrument wrote, with headings. Without any, return them all."""
    found = [each for table in tables[:50] if (each := _described(table, findings))]
    return found if found and len(tables) <= 50 else tables


def _described(table: Table, findings: Findings) -> Table | None:
    notes = "\n".join(re.sub(r'[\s,;"]+', " ", note[:200]).strip() for note in table.notes)
    for name, header in _HEADERS.items():
        if not (match := re.search(header, notes, re.M | re.I)):
            continue
        said = {key: text for key, text in match.groupdict().items() if text}
        if len(table.columns[0]) < int(said.get("points", 0)):
            raise InvalidInputError(
                f"The file is truncated: its {name} header promises {said['points']} points, "
                f"but it has {len(table.columns[0])}. Export it again."
            )
        if name == "Ocean Optics":
            findings.warn(f"{name} files often hold raw detector counts, which are not R, T or A.")
        headings = table.headings
        if (unit := said.get("unit", _IMPLIED_UNITS.get(name))) and len(headings) == 2:
            headings = f"axis ({unit})", said.get("label", "")
        headings = tuple("OD" if each.lower() in _OPTICAL_DENSITY else each for each in headings)
        return replace(table, headings=headings, groups=())
    return None
