"""The one reader of tables: it finds each block of numbers in a text, and its headings."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightloom.domain.errors import InvalidInputError
from lightloom.formats.readers.cells import SPACES, Dialect, find_dialect, read_number, read_numbers
from lightloom.formats.readers.header_lines import (
    COMMENT,
    RULE,
    Header,
    find_header,
    split_header,
    uncommented,
)
from lightloom.formats.readers.headings import split_heading
from lightloom.formats.readers.limits import MAX_COLUMNS, MAX_TABLES, MAX_VALUES, check_count
from lightloom.formats.readers.meanings import titled_quantity

MAX_NOTES = 300
MAX_TEXT_LINES = 1_000_000
# So many lines of text between two rows mean that another table starts.
_LINES_BETWEEN_TABLES = 5
_NUMERIC_LINES = re.compile(r"""((?:^[ \t]*+"?[-+]?\.?\d.*\n)++)""", re.M)
_BROKEN_CELL = re.compile(r'"(?<![^,;\t\n]")[^"\n]{0,200}\n[^"]{0,200}"(?![^,;\t\n])')
_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average", re.I)


@dataclass(frozen=True)
class Table:
    """Columns of floats, or of complex numbers, with NaN for an empty or failed cell.

    `headings` are as written, or "" without a header. They gain a unit that stands in a second
    row or in the cells. `notes` are the lines above, and `groups` the cells above the headings.
    `polarizations` has the rows that say TE or TM. `skipped` has the text between the rows.
    """

    headings: tuple[str, ...]
    columns: list[NDArray[Any]]
    notes: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    polarizations: dict[str, list[int]] = field(default_factory=dict)
    skipped: tuple[str, ...] = ()


class _Row:
    """A line's cells as values, with NaN in place of its `words`."""

    def __init__(self, line: str, dialect: Dialect) -> None:
        self.line, self.cells = line, dialect.split(line)
        check_count(len(self.cells), MAX_COLUMNS, "columns")
        self.values: list[complex] = []
        self.words: dict[int, str] = {}
        self.units: dict[int, str] = {}
        for place, cell in enumerate(self.cells):
            try:
                is_plain = dialect.decimal == "." or "." not in cell
                self.values.append(float(cell if is_plain else ""))
            except ValueError:
                number = read_number(cell, dialect.decimal)
                self.values.append(number.value if number else np.nan)
                if not number:
                    self.words[place] = cell.strip()
                elif number.unit:
                    self.units[place] = number.unit
        self.numbers = sum(value == value for value in self.values)
        self._are_words_cells = dialect.separator != SPACES

    @property
    def starts_table(self) -> bool:
        if self.numbers == 1:
            return not self.words and len(self.cells) > 1
        return self.continues_table and (self._are_words_cells or self.numbers > len(self.words))

    @property
    def continues_table(self) -> bool:
        if any(map(_SUMMARY.fullmatch, self.words.values())):
            return False
        return self.numbers >= max(1, min(len(self.words), 2 if self._are_words_cells else 99))


class _Block:
    """The rows of one table. Its first line may prove to be a header such as `w,p,400,403`."""

    def __init__(self, first: _Row, notes: list[str], dialect: Dialect) -> None:
        self.first, self.notes, self._dialect = first, notes, dialect
        self.skipped: list[str] = []
        self.rows = self.width = 0
        self._has_names = False  # In its first column.
        self._parts: list[NDArray[Any]] = []
        self._loose: list[list[complex]] = []
        self._units: dict[int, set[str]] = {}
        self._polarizations: dict[str, list[int]] = {}

    def add_row(self, row: _Row) -> None:
        self._describe(row, self.rows)
        self._has_names |= not self.rows and 0 in row.words
        if self._loose and (len(self._loose) > 999 or len(self._loose[0]) != len(row.values)):
            self._gather()
        self._loose.append(row.values)
        self._grow(1, len(row.values))

    def add_lines(self, text: str) -> bool:
        """Take many lines at once, if they hold nothing but plain numbers."""
        if (part := read_numbers(text, self._dialect)) is None:
            return False
        self._gather()
        self._parts.append(part)
        self._grow(*part.shape)
        return True

    def _grow(self, rows: int, width: int) -> None:
        self.rows, self.width = self.rows + rows, max(self.width, width)
        check_count(self.width, MAX_COLUMNS, "columns")
        check_count(self.rows * self.width, MAX_VALUES, "values")

    def _describe(self, row: _Row, number: int) -> None:
        for place, unit in row.units.items():
            self._units.setdefault(place, set()).add(split_heading(f"x ({unit})")[1])
        for word in {"TE", "TM"}.intersection(map(str.upper, row.words.values())):
            self._polarizations.setdefault(word, []).append(number)

    def _gather(self) -> None:
        if self._loose:
            self._parts.append(np.array(self._loose))
            self._loose = []

    def header(self, width: int) -> Header | None:
        return find_header(self.notes, self._dialect, width, width)

    def is_headed_again(self, row: _Row) -> bool:
        """Say whether a header such as `w,400,403` has come a second time."""
        is_alike = row.numbers > 1 and row.words.get(0, "") == self.first.words.get(0)
        return is_alike and self.rows > 0 and not self._has_names

    @property
    def is_note(self) -> bool:
        """Say whether this is only text with numbers in it, such as `Range,400,700`."""
        header = self.header(len(self.first.cells))
        if 0 in self.first.words and (self._has_names or not self.rows) and self.rows < 20:
            return not header or any(read_number(each) for each in header.headings)
        return not self.rows and not header

    def _starts_with_header(self) -> bool:
        above = self.header(self.width)
        if above and len(set(above.headings) - {""}) == self.width:
            return False
        if not self._parts:
            return bool(self.first.words) and not self.header(len(self.first.cells))
        if self.first.words:
            has_numbers = np.any([_filled(part[:9], self.width) for part in self._parts[:9]], 0)
            return any(place >= self.width or has_numbers[place] for place in self.first.words)
        steps = np.diff(np.real(self.first.values[1:]))
        is_axis = len(steps) > 1 and ((steps > 0).all() or (steps < 0).all())
        return bool(is_axis and not self.first.cells[0].strip() and not above)

    def close(self) -> Table:
        self._gather()
        notes, shift = self.notes, 0
        if self._starts_with_header():
            notes = [*notes, self.first.line]
        else:
            self._describe(self.first, -1)
            self._parts.insert(0, np.array([self.first.values]))
            self._grow(1, len(self.first.values))
            shift = 1
        narrowest = min((part.shape[1] for part in self._parts), default=0)
        columns = self._columns()
        used = [place for place, column in enumerate(columns) if not np.isnan(column).all()]
        fewest = used[-1] + 1 if used else 0
        header = find_header(notes, self._dialect, fewest, self.width)
        if not header and 1 < narrowest < fewest and self.header(narrowest):
            row = int(np.isfinite(columns[fewest - 1]).argmax()) + 1
            raise InvalidInputError(
                f"Row {row} of its numbers has more cells than the header. "
                "Remove the extra separator, or give each column a heading."
            )
        headings, groups = header or Header([""] * self.width, [])
        kept = [place for place in range(self.width) if headings[place] or place in set(used)]
        return Table(
            tuple(self._with_unit(headings[place], place) for place in kept),
            [columns[place] for place in kept],
            tuple(notes),
            tuple(groups[place] for place in kept) if groups else (),
            {word: [row + shift for row in rows] for word, rows in self._polarizations.items()},
            tuple(self.skipped),
        )

    def _columns(self) -> list[NDArray[Any]]:
        """Move the parts into one array, freeing each, so that a large file is held once."""
        real = np.empty((self.rows, self.width))
        imaginary: dict[int, NDArray[Any]] = {}
        stop = self.rows
        while self._parts:
            part = self._parts.pop()
            rows, stop = slice(stop - len(part), stop), stop - len(part)
            real[rows] = np.nan
            real[rows, : part.shape[1]] = np.where(np.isfinite(part), part.real, np.nan)
            for place in np.flatnonzero(part.imag.any(0)) if np.iscomplexobj(part) else ():
                column = imaginary.setdefault(int(place), np.zeros(self.rows))
                column[rows] = np.nan_to_num(part.imag[:, place])
        return [
            column + 1j * imaginary[place] if place in imaginary else column
            for place, column in enumerate(real.T)
        ]

    def _with_unit(self, heading: str, place: int) -> str:
        if place not in self._units:
            return heading
        own = split_heading(heading)[1]
        units = sorted((self._units[place] | {own}) - {""})
        if len(units) > 1:
            raise InvalidInputError(
                f"Column {place + 1} mixes the units {' and '.join(units)}. Write it in one."
            )
        return heading if own else f"{heading} ({units[0]})".strip()


def _filled(part: NDArray[Any], width: int) -> NDArray[np.bool_]:
    return np.pad(np.isfinite(part).any(0), (0, width - part.shape[1]))


class _Scanner:
    """Sort lines into rows and the text around them."""

    def __init__(self, dialect: Dialect, title: str) -> None:
        self.tables: list[Table] = []
        self._dialect, self._text = dialect, [title] if title else []
        self._block: _Block | None = None
        self._text_lines = self._values = 0

    def read(self, chunk: str) -> None:
        if '"' in chunk:
            chunk = _BROKEN_CELL.sub(lambda cell: cell[0].replace("\n", " "), chunk)
        for place, text in enumerate(_NUMERIC_LINES.split(chunk)):
            if place % 2:
                while text and (self._text or not self._block):
                    line, _, text = text.partition("\n")
                    self._read_line(line)
                if not text or (self._block and self._block.add_lines(text)):
                    continue
            *lines, unended = text.split("\n")
            for line in lines:
                self._read_line(line)
            if unended:
                self._read_line(unended, is_ended=False)

    def _read_line(self, line: str, *, is_ended: bool = True) -> None:
        if RULE.fullmatch(line):
            return
        block, row = self._block, None if COMMENT.match(line) else _Row(line, self._dialect)
        if row and not row.numbers and not row.words:
            return
        if row and block and block.is_headed_again(row):
            self._open(row)
        elif row and block and (row.starts_table if self._text else row.continues_table):
            if self._text and self._is_new_table(block, row):
                self._open(row)
                return
            if not is_ended and len(row.cells) < min(block.width, len(block.first.cells) - 1) + (
                len(block.first.cells) == block.width and bool(block.first.cells[-1].strip())
            ):
                raise InvalidInputError(
                    "The file is truncated: it ends in the middle of a row. "
                    "Export it again, or remove that row."
                )
            if self._text:
                block.skipped += [each for each in self._text if _is_stray(each, block)]
                self._text = []
            block.add_row(row)
        elif row and row.starts_table:
            self._open(row)
        else:
            self._text_lines += 1
            check_count(self._text_lines, MAX_TEXT_LINES, "lines without numbers")
            self._text.append(line)
            del self._text[:-MAX_NOTES]

    def _is_new_table(self, block: _Block, row: _Row) -> bool:
        width = len(row.cells)
        if len(self._text) >= _LINES_BETWEEN_TABLES or (not block.rows and not block.header(width)):
            return True
        if any("=" in line or titled_quantity(line) for line in self._text):
            return True
        last, own = self._text[-1], block.notes[-1] if block.notes else ""
        is_heading = not COMMENT.match(last) or uncommented(last)[:6] == uncommented(own)[:6]
        cells = split_header(last, self._dialect, width - (not row.cells[-1]), width)
        return last != own and is_heading and cells is not None and sum(map(bool, cells)) > 1

    def _open(self, row: _Row) -> None:
        self._close(is_last=False)
        notes, self._text = self._text, []
        self._block = _Block(row, notes, self._dialect)
        if len(notes) > 1 and not COMMENT.match(notes[-1]):
            # A first row with one failed cell looks like text, until the next shows its shape.
            damaged, width = _Row(notes[-1], self._dialect), len(row.cells)
            above = _Row(notes[-2], self._dialect)
            if damaged.numbers == 1 and len(damaged.cells) == len(above.words) == width == 2:
                self._block = _Block(damaged, notes[:-1], self._dialect)
                self._block.add_row(row)

    def _close(self, *, is_last: bool) -> None:
        block, self._block = self._block, None
        if not block:
            return
        if (self.tables or not is_last) and block.is_note:
            self._text = [*block.notes, block.first.line, *self._text][-MAX_NOTES:]
            return
        table = block.close()
        self._values += block.rows * block.width
        check_count(self._values, MAX_VALUES, "values")
        check_count(len(self.tables), MAX_TABLES, "tables")
        if block.rows and len(table.columns) > 1:
            self.tables.append(table)

    def finish(self) -> list[Table]:
        self._close(is_last=True)
        return self.tables


def _is_stray(line: str, block: _Block) -> bool:
    return not COMMENT.match(line) and line not in block.notes and len(block.skipped) < MAX_NOTES


def scan_tables(chunks: Iterable[str], title: str = "") -> list[Table]:
    """Return the tables of a text, each with at least two columns and one row."""
    rest: Iterator[str] = iter(chunks)
    first = next(rest, "")
    scanner = _Scanner(find_dialect(first), title)
    for chunk in chain([first], rest):
        scanner.read(chunk)
    return scanner.finish()
