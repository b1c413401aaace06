"""How a text separates its cells, and which mark is decimal."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass

from lightloom.formats.readers.spelling.numbers import GROUPED, read_number

SPACES = " "
_SAMPLE_LINES = 24
_TWO_NUMBERS = re.compile(r"""\d["']?[\t,;| ]+["']?[-+.]?\d""")


@dataclass(frozen=True)
class Dialect:
    """`decimal` is the mark that is decimal in 1,234 or 1.234, or "" if nothing shows it."""

    separator: str
    decimal: str = "."

    def split(self, line: str) -> list[str]:
        if '"' in line:
            with suppress(csv.Error):
                line = line.replace("\t", " ").strip() if self.separator == SPACES else line
                return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        return line.split(None if self.separator == SPACES else self.separator)


def find_dialect(text: str) -> Dialect:
    """Choose the separator that leaves most cells numbers, and the decimal mark that they show."""
    lines = [line[:400] for line in text.split("\n", 3000)[:3000] if re.search(r"\d", line)]
    lines = [line for line in lines if _TWO_NUMBERS.search(line)] or lines
    lines = lines[:: len(lines) // _SAMPLE_LINES + 1]
    rows = {each: [Dialect(each).split(line) for line in lines] for each in "\t;|," + SPACES}
    scores = {each: sum(map(_share_of_numbers, rows[each])) for each in rows}
    scores[SPACES] *= 0.8  # Spaces also split at tabs, and within a cell such as `run 1`.
    separator = max(scores, key=scores.__getitem__)
    numbers = [cell.strip() for row in rows[separator] for cell in row if read_number(cell)]
    marks = [
        max(",.", key=number.rfind)
        for number in numbers
        if re.search("[.,]", number) and not any(g.fullmatch(number) for g in GROUPED.values())
    ]
    if marks:
        return Dialect(separator, max(".,", key=marks.count))
    if not any("," in number for number in numbers) or any("." in number for number in numbers):
        return Dialect(separator)
    return Dialect(separator, "," if separator == ";" else "")


def _share_of_numbers(cells: list[str]) -> float:
    filled = [cell for cell in cells if cell.strip()]
    return sum(bool(read_number(cell)) for cell in filled) / len(filled) if len(filled) > 1 else 0
