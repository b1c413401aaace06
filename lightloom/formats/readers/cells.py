"""Lines as cells, and cells as numbers, however they are separated and spelled."""

import csv
import io
import math
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lightloom.domain.errors import InvalidInputError
from lightloom.formats.readers.units import known_unit

NUMBER = r"[-+]?(?:\d{1,40}(?:[.,]\d{1,40}|\.)?|\.\d{1,40})(?:[eE][-+]?\d{1,3})?"
SPACES = " "
_SAMPLE_LINES = 24
_MANY_LINES, _MANY_CHARACTERS = 1200, 4000
_FAILED = re.compile(r"|-+|n/?a|null|none|failed|error|nan.*|#[a-z/0]+[!?]?|-?1\.#\w+", re.I)
_FLAGS = {"true": 1.0, "false": 0.0}
_WITH_UNIT = re.compile(r"([-+]?[\d.,][\d.,' ]*(?:[eEdD][-+]?\d+)?) ?(\D{0,12})")
_NEGATIVE = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_TWO_NUMBERS = re.compile(r"""\d["']?[\t,;| ]+["']?[-+.]?\d""")


class Number(NamedTuple):
    value: complex
    unit: str = ""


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


def plain(text: str) -> str:
    """Undo a word processor's spelling: full-width letters, typographic signs and odd spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").split())


@lru_cache(maxsize=4096)
def read_number(cell: str, decimal: str = ".") -> Number | None:
    """Return NaN for an empty or failed cell, and None for words."""
    if len(cell) > 200:
        return None if cell.strip() else Number(math.nan)
    text = cell.strip() if cell.isascii() else plain(cell)
    if _FAILED.fullmatch(text):
        return Number(math.nan)
    if text.lower() in _FLAGS:
        return Number(_FLAGS[text.lower()])
    if text != "(1)" and (negative := _NEGATIVE.fullmatch(text)):  # (1) is COMSOL's empty unit.
        text = f"-{negative[1] or negative[2]}"
    with suppress(ValueError):
        if re.search(r"[\d.] ?\*?[ij]\)?$", text):
            return Number(complex(re.sub("[ *]", "", text).replace("i", "j").replace(",", ".")))
        if not (match := _WITH_UNIT.fullmatch(text)):
            return Number(float(text)) if text.lstrip("+-").isalpha() else None
        if not match[2] or known_unit(match[2]):
            return Number(float(_with_point(match[1].strip(), decimal)), match[2])
    return None


def _with_point(digits: str, decimal: str) -> str:
    digits = re.sub(r"(?<=\d)[ '](?=\d{3}(?!\d))", "", digits).lower().replace("d", "e")
    if "," in digits and "." in digits:
        thousands = min(",.", key=digits.index)
        return digits.replace(thousands, "").replace(",", ".")
    if _GROUPED[","].fullmatch(digits) and decimal == ".":
        return digits.replace(",", "")
    if _GROUPED["," if not decimal else "."].fullmatch(digits) and decimal != ".":
        raise InvalidInputError(
            f"The mark in {digits} could be decimal or stand between thousands. "
            "Save the numbers with one decimal mark and no thousands separators."
        )
    return digits.replace(",", ".")


def read_numbers(text: str, dialect: Dialect) -> NDArray[Any] | None:
    """Return many lines as (rows, columns), or None if they must be read cell by cell."""
    if dialect.decimal == ",":
        if "." in text or dialect.separator == ",":
            return None
        text = text.replace(",", ".")
    separator = None if dialect.separator == SPACES else dialect.separator
    text = text.replace(f"{dialect.separator}\n", "\n")
    # pandas is four times faster on many short lines, and takes empty cells. NumPy starts faster,
    # takes complex cells, and is exact in the 17th digit, as a wide table's designs must be.
    is_complex = "i" in text or "j" in text
    if is_complex or text.count("\n") < _MANY_LINES:
        with suppress(ValueError):
            lines, kind = text.replace("i", "j").split("\n"), complex if is_complex else float
            return np.loadtxt(lines, kind, None, separator, quotechar='"', ndmin=2)
    if len(text) > _MANY_CHARACTERS and text.count('"') % 2 == 0:
        import pandas as pd

        with suppress(ValueError):
            frame = pd.read_csv(
                io.StringIO(text), sep=separator or r"\s+", header=None, dtype=float
            )
            return frame.to_numpy()
    return None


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
        if re.search("[.,]", number) and not any(g.fullmatch(number) for g in _GROUPED.values())
    ]
    if marks:
        return Dialect(separator, max(".,", key=marks.count))
    if not any("," in number for number in numbers) or any("." in number for number in numbers):
        return Dialect(separator)
    return Dialect(separator, "," if separator == ";" else "")


def _share_of_numbers(cells: list[str]) -> float:
    filled = [cell for cell in cells if cell.strip()]
    return sum(bool(read_number(cell)) for cell in filled) / len(filled) if len(filled) > 1 else 0
