"""Lines as rows of numbers: one at a time, or many at once, which is ten times faster."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from lightloom.importing.readers.limits import MAX_COLUMNS, check_count
from lightloom.importing.readers.spelling.numbers import read_number
from lightloom.importing.readers.tables.dialects import SPACES, Dialect
from lightloom.importing.readers.tables.headers import COMMENT

if TYPE_CHECKING:
    from pandas import DataFrame

POLARIZATIONS = ("TE", "TM")
_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average", re.I)
# Beyond these, pandas is the faster: than NumPy, and than reading cell by cell.
_MANY_LINES, _MANY_CHARACTERS, _FEW_CHARACTERS = 150, 40_000, 4000


class Row:
    """A line's cells as values, with NaN in place of its `words`."""

    def __init__(self, line: str, dialect: Dialect) -> None:
        self.line, self.cells, self._dialect = line, dialect.split(line), dialect
        check_count(len(self.cells), MAX_COLUMNS, "columns")
        self.values, self.words, self.units = _read_cells(self.cells, dialect)
        self.numbers = sum(value == value for value in self.values)

    @property
    def starts_table(self) -> bool:
        if self.numbers == 1:
            return not self.words and len(self.cells) > 1
        is_prose = self._dialect.separator == SPACES and self.numbers <= len(self.words)
        return self.continues_table and not is_prose

    @property
    def continues_table(self) -> bool:
        if any(map(_SUMMARY.fullmatch, self.words.values())):
            return False
        return self.numbers >= max(1, min(len(self.words), _enough_numbers(self._dialect)))

    @property
    def polarization(self) -> int:
        return max(map(_polarization, self.words.values()), default=0)


@dataclass
class Rows:
    """`values` is (rows, columns). `units` has the columns and units of cells such as `80 nm`.

    `polarizations` is 1 for a row that says TE, 2 for TM, and else 0.
    """

    values: NDArray[Any]
    polarizations: NDArray[np.int8]
    units: set[tuple[int, str]] = field(default_factory=set)

    @classmethod
    def unlabelled(cls, values: NDArray[Any]) -> Self:
        return cls(values, np.zeros(len(values), np.int8))

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        return cls(
            np.array([row.values for row in rows]),
            np.array([row.polarization for row in rows], np.int8),
            {each for row in rows for each in row.units.items()},
        )


def read_rows(text: str, dialect: Dialect, *, has_names: bool) -> Rows | None:
    """Return whole lines as rows, or None if any may be no row, such as a comment or a header.

    Unless the table `has_names` in its first column, a word there may start a header.
    """
    text = text.replace(f"{dialect.separator}\n", "\n")
    # Only NumPy takes complex cells, and only pandas takes words and empty cells.
    count, width = text.count("\n"), len(dialect.split(text[: text.find("\n")]))
    check_count(width, MAX_COLUMNS, "columns")
    is_few = len(text) < _MANY_CHARACTERS or count < _MANY_LINES
    is_complex = "i" in text or "j" in text
    is_comma = dialect.decimal == ","
    if (is_few or is_complex) and not (is_comma and ("." in text or dialect.separator == ",")):
        lines = (text.replace(",", ".") if is_comma else text).replace("i", "j").split("\n")
        separator = None if dialect.separator == SPACES else dialect.separator
        with suppress(ValueError):
            kind = complex if is_complex else float
            return Rows.unlabelled(np.loadtxt(lines, kind, None, separator, quotechar='"', ndmin=2))
    # pandas would fill every line up to the width of the first.
    if not max(_FEW_CHARACTERS, count * width // 2) < len(text) or text.count('"') % 2:
        return None
    import pandas as pd

    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if dialect.separator == SPACES else dialect.separator,
            header=None,
            decimal=dialect.decimal or ".",
            low_memory=False,
        )
    except (ValueError, OverflowError):
        return None
    return _rows_of(frame, dialect, has_names)


def _rows_of(frame: "DataFrame", dialect: Dialect, has_names: bool) -> Rows | None:
    """Read each distinct cell once, in the columns that pandas has left as text."""
    is_plain = np.array([kind.kind in "fiub" for kind in frame.dtypes])
    if is_plain.all():
        return Rows.unlabelled(frame.to_numpy(float))
    rows, words = Rows.unlabelled(np.empty(frame.shape)), np.zeros(len(frame), int)
    rows.values[:, is_plain] = frame.loc[:, is_plain].to_numpy(float)
    for place in np.flatnonzero(~is_plain).tolist():
        codes, distinct = frame[place].factorize(use_na_sentinel=False)
        cells = list(map(str, distinct.tolist()))
        values, own, units = _read_cells(cells, dialect)
        if any(map(_SUMMARY.fullmatch, own.values())):
            return None
        if not place and own and (not has_names or any(map(COMMENT.match, own.values()))):
            return None
        column = np.array(values)[codes]
        rows.values = rows.values.astype(np.result_type(rows.values, column), copy=False)
        rows.values[:, place] = column
        rows.units |= {(place, unit) for unit in units.values()}
        if own:
            marks = np.full(len(cells), -1, np.int8)
            marks[list(own)] = list(map(_polarization, own.values()))
            words += marks[codes] >= 0
            rows.polarizations = np.maximum(rows.polarizations, marks[codes])
    numbers = (rows.values == rows.values).sum(1)
    return rows if (numbers >= words.clip(1, _enough_numbers(dialect))).all() else None


def _read_cells(
    cells: list[str], dialect: Dialect
) -> tuple[list[complex], dict[int, str], dict[int, str]]:
    """Return the values, and the words and the units by their places."""
    values: list[complex] = []
    words, units = {}, {}
    for place, cell in enumerate(cells):
        try:
            values.append(float(cell if dialect.decimal == "." or "." not in cell else ""))
        except ValueError:
            number = read_number(cell, dialect.decimal)
            values.append(number.value if number else np.nan)
            if not number:
                words[place] = cell.strip()
            elif number.unit:
                units[place] = number.unit
    return values, words, units


def _enough_numbers(dialect: Dialect) -> int:
    """With so many, a line is a row whatever its words. Spaces also split a sentence."""
    return 99 if dialect.separator == SPACES else 2


def _polarization(word: str) -> int:
    return POLARIZATIONS.index(word.upper()) + 1 if word.upper() in POLARIZATIONS else 0
