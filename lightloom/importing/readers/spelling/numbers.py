"""Cells as numbers and units, however they are spelled."""

import math
import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import unit_name

NUMBER = r"[-+]?(?:\d{1,40}(?:[.,]\d{1,40}|\.)?|\.\d{1,40})(?:[eE][-+]?\d{1,3})?"
_FAILED = re.compile(r"|-+|n/?a|null|none|failed|error|nan.*|#[a-z/0]+[!?]?|-?1\.#\w+", re.I)
_PLAIN = re.compile(r"[-+]?[0-9]++\.?[0-9]*+(?:[eE][-+]?[0-9]+)?")
_FLAGS = {"true": 1.0, "false": 0.0}
_WITH_UNIT = re.compile(r"([-+]?[\d.,][\d.,' ]*(?:[eEdD][-+]?\d+)?) ?(\D{0,12})")
_NEGATIVE = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
# A number, perhaps with marks around it, as in `[0.5` or `0.5*`.
MARKED = re.compile(rf"[^\w\s]{{0,3}}{NUMBER}[^\w\s]{{0,3}}")
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


class Number(NamedTuple):
    value: complex
    unit: str = ""


def plain(text: str) -> str:
    """Undo a word processor's spelling: full-width letters, typographic signs and odd spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").split())


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def known_unit(spelling: str) -> bool:
    return bool(unit_name(spelling)) or folded(spelling) in ("%", "db", "mil", "ohm")


def read_number(cell: str, decimal: str = ".") -> Number | None:
    """Return NaN for an empty or failed cell, and None for words."""
    if len(cell) > 200:
        return None if cell.strip() else Number(math.nan)
    text = cell.strip() if cell.isascii() else plain(cell)
    if decimal == "." and _PLAIN.fullmatch(text):
        return Number(float(text))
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
    if GROUPED[","].fullmatch(digits) and decimal == ".":
        return digits.replace(",", "")
    if GROUPED["," if not decimal else "."].fullmatch(digits) and decimal != ".":
        raise InvalidInputError(
            f"The mark in {digits} could be decimal or stand between thousands. "
            "Save the numbers with one decimal mark and no thousands separators."
        )
    return digits.replace(",", ".")
