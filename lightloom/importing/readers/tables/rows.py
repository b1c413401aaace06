"""Lines as rows of numbers. Every cell that is not a plain number goes through one parser."""

import io
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lightloom.importing.readers.limits import MAX_COLUMNS, check_count
from lightloom.importing.readers.spelling.numbers import Number, read_number
from lightloom.importing.readers.tables.dialects import SPACES, Dialect
from lightloom.importing.readers.tables.headers import COMMENT

Texts = NDArray[np.object_]
# Without pandas a large table takes five times as long, and with it CST's many short ones twice.
_FEW_CHARACTERS = 20_000
_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average", re.I)


def _read_cells(cells: Sequence[str], decimal: str) -> tuple[NDArray[Any], Texts | None]:
    """Return the values, and any texts: the unit of each number, or the word in place of one."""
    with suppress(ValueError):
        if decimal == "." or "." not in (joined := "\n".join(cells)):
            plain = joined.replace(",", ".").split("\n") if decimal == "," else cells
            return np.fromiter(map(float, plain), float, len(cells)), None
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    read = [read_number(cell, decimal) or Number(math.nan, cell.strip()) for cell in places]
    values, texts = zip(*read, strict=True)
    codes = np.fromiter(map(places.__getitem__, cells), int, len(cells))
    return np.array(values)[codes], np.array(texts, object)[codes] if any(texts) else None


class Row:
    """A line's cells as values, with NaN in place of its `words`."""

    def __init__(self, line: str, dialect: Dialect) -> None:
        self.line, self.cells, self._dialect = line, dialect.split(line), dialect
        check_count(len(self.cells), MAX_COLUMNS, "columns")
        self.values, texts = _read_cells(self.cells, dialect.decimal)
        gaps = np.isnan(self.values).nonzero()[0].tolist()
        self.words: dict[int, str] = (
            {} if texts is None else {n: texts[n] for n in gaps if texts[n]}
        )
        self.is_in_one_unit = texts is not None and not gaps and len(set(texts)) == 1
        self.numbers = len(self.cells) - len(gaps)

    @property
    def starts_table(self) -> bool:
        if self._dialect.is_narrow:
            return self.continues_table
        if self.numbers == 1:
            return not self.words and len(self.cells) > 1
        is_prose = self._dialect.separator == SPACES and self.numbers <= len(self.words)
        return self.continues_table and not is_prose

    @property
    def continues_table(self) -> bool:
        if any(map(_SUMMARY.fullmatch, self.words.values())):
            return False
        return self.numbers >= max(1, min(len(self.words), self._dialect.enough_numbers))


@dataclass
class Rows:
    """`values` is (columns, rows). Each column that has any words or units has its `texts`."""

    values: NDArray[Any]
    texts: dict[int, Texts]

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], decimal: str) -> Self:
        read = [_read_cells(cells, decimal) for cells in zip(*rows, strict=True)]
        texts = {place: own for place, (_, own) in enumerate(read) if own is not None}
        return cls(np.array([values for values, _ in read]), texts)


def read_rows(text: str, dialect: Dialect, *, has_names: bool) -> Rows | None:
    """Return whole lines as rows, or None if any may be no row, such as a comment or a header.

    Unless the table `has_names` in its first column, a word there may start a header.
    """
    check_count(width := len(dialect.split(text[: text.index("\n")])), MAX_COLUMNS, "columns")
    # pandas would fill every line up to the width of the first.
    if text.count("\n") * width > 2 * len(text) or text.count('"') % 2:
        return None
    try:
        if len(text) > _FEW_CHARACTERS:
            rows = _read_many(text, dialect)
        else:
            rows = Rows.of(list(map(dialect.split, text[:-1].split("\n"))), dialect.decimal)
    except (ValueError, OverflowError):
        return None
    words = np.zeros(rows.values.shape[1], int)
    for place, texts in rows.texts.items():
        words += (is_word := np.isnan(rows.values[place]) & texts.astype(bool))
        own = set(texts[is_word])
        is_header = not place and own and (not has_names or any(map(COMMENT.match, own)))
        if is_header or any(map(_SUMMARY.fullmatch, own)):
            return None
    numbers = (rows.values == rows.values).sum(0)
    return rows if (numbers >= words.clip(1, dialect.enough_numbers)).all() else None


def _read_many(text: str, dialect: Dialect) -> Rows:
    """pandas reads the columns of plain numbers. Each distinct other cell is then read once."""
    import pandas as pd

    separator = r"\s+" if dialect.separator == SPACES else dialect.separator
    options: Any = {"header": None, "decimal": dialect.decimal or ".", "low_memory": False}
    frame = pd.read_csv(io.BytesIO(text.encode()), sep=separator, **options)
    is_plain = np.array([kind.kind in "fiub" for kind in frame.dtypes])
    rows = Rows(np.empty(frame.shape[::-1]), {})
    rows.values[is_plain] = frame.loc[:, is_plain].to_numpy(float).T
    for place in np.flatnonzero(~is_plain).tolist():
        codes, distinct = frame[place].factorize(use_na_sentinel=False)
        values, texts = _read_cells(list(map(str, distinct.tolist())), dialect.decimal)
        rows.values = rows.values.astype(np.result_type(rows.values, values), copy=False)
        rows.values[place] = values[codes]
        rows.texts |= {} if texts is None else {place: texts[codes]}
    return rows
