"""How a text separates its cells, and which mark is decimal."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass

from lightloom.importing.readers.spelling.numbers import GROUPED, read_number

SPACES = " "
_SAMPLE_LINES = 24
_DIGIT = re.compile(r"\d")
_ANY_GROUPED = re.compile("|".join(each.pattern for each in GROUPED.values()))
_TWO_NUMBERS = re.compile(r"""\d["']?[\t,;| ]+["']?[-+.]?\d""")


@dataclass(frozen=True)
class Dialect:
    """`decimal` is the mark that is decimal in 1,234 or 1.234, or "" if nothing shows it.

    If a text `is_narrow`, one number makes a row, as in an axis or a list of files.
    """

    separator: str
    decimal: str = "."
    is_narrow: bool = False

    @property
    def enough_numbers(self) -> int:
        """With so many, a line is a row whatever its words. Spaces also split a sentence."""
        return 1 if self.is_narrow else 99 if self.separator == SPACES else 2

    def split(self, line: str) -> list[str]:
        if '"' in line:
            with suppress(csv.Error):
                line = line.replace("\t", " ").strip() if self.separator == SPACES else line
                return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        return line.split(None if self.separator == SPACES else self.separator)


def find_dialect(text: str) -> Dialect:
    """Choose the separator that leaves most cells numbers, and the decimal mark that they show."""
    lines = [line[:400] for line in text.split("\n", 3000)[:3000]]
    lines = list(filter(_TWO_NUMBERS.search, lines)) or list(filter(_DIGIT.search, lines))
    lines = lines[:: len(lines) // _SAMPLE_LINES + 1]
    sample = "".join(lines).replace("\t", "\t ")
    numbers_by = {
        each: [_numbers(Dialect(each).split(line)) for line in lines] if each in sample else []
        for each in "\t;|," + SPACES
    }
    scores = {each: sum(share for _, share in rows) for each, rows in numbers_by.items()}
    scores[SPACES] *= 0.8  # Spaces also split at tabs, and within a cell such as `run 1`.
    separator = max(scores, key=scores.__getitem__)
    numbers = [number for own, _ in numbers_by[separator] for number in own]
    marks = [
        max(",.", key=number.rfind)
        for number in numbers
        if ("." in number or "," in number) and not _ANY_GROUPED.fullmatch(number)
    ]
    if marks:
        return Dialect(separator, max(".,", key=marks.count))
    if not any("," in number for number in numbers) or any("." in number for number in numbers):
        return Dialect(separator)
    return Dialect(separator, "," if separator == ";" else "")


def _numbers(cells: list[str]) -> tuple[list[str], float]:
    """Return the cells that are numbers, and their share of those that are filled."""
    filled = list(filter(None, map(str.strip, cells)))
    numbers = list(filter(read_number, filled))
    return numbers, len(numbers) / len(filled) if len(filled) > 1 else 0
