"""The one reader of tables: it sorts a text's lines into rows, and the notes around them."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from typing import IO

from lightloom.importing.readers.containers.workbooks import texts
from lightloom.importing.readers.curves import Findings
from lightloom.importing.readers.limits import MAX_TABLES, MAX_VALUES, check_count, listed
from lightloom.importing.readers.spelling.meanings import titled_quantity
from lightloom.importing.readers.spelling.numbers import MARKED
from lightloom.importing.readers.tables.blocks import Block, Table, is_damaged_row
from lightloom.importing.readers.tables.dialects import Dialect, find_dialect
from lightloom.importing.readers.tables.headers import COMMENT, split_header, uncommented
from lightloom.importing.readers.tables.rows import Row
from lightloom.problems.errors import InvalidInputError

MAX_NOTES = 300
_HEAD_CHUNKS = 4
MAX_TEXT_LINES = 500_000
# So many lines of text between two rows mean that another table starts.
_LINES_BETWEEN_TABLES = 5
# So many lines that start with a word may be a table with names in its first column.
_NAMED_LINES = 24
_NUMERIC_LINE = r"""\n[ \t]*+"?[-+]?\.?\d.*"""
_NUMERIC_LINES = re.compile(f"({_NUMERIC_LINE}(?:{_NUMERIC_LINE})*+)")
_RULES = re.compile(r"\n[-=_+*|:#%`,;\s]*(?=\n|\Z)")  # Also empty lines and empty rows.
_BROKEN_CELL = re.compile(r'"(?<![^,;\t\n]")[^"\n]{0,200}\n[^"]{0,200}"(?![^,;\t\n])')


class _Scanner:
    """Sort lines into rows and the text around them."""

    def __init__(self, dialect: Dialect, title: str) -> None:
        self.tables: list[Table] = []
        self._dialect, self._text = dialect, [title] if title else []
        self._block: Block | None = None
        self._text_lines = self._values = 0

    def _read(self, chunk: str) -> None:
        if '"' in chunk:
            chunk = _BROKEN_CELL.sub(lambda cell: cell[0].replace("\n", " "), chunk)
        # With each line's break in front of it, the patterns can skip from line to line.
        ended, _, unended = f"\n{chunk}".rpartition("\n")
        for place, text in enumerate(_NUMERIC_LINES.split(_RULES.sub("", ended))):
            if text:
                self._read_lines(f"{text[1:]}\n", 0 if place % 2 else _NAMED_LINES)
        if not _RULES.fullmatch(f"\n{unended}"):
            self._read_line(unended, is_ended=False)

    def _read_lines(self, text: str, singly: float) -> None:
        """Read so many lines `singly`, and then try once to take the rest together."""
        start = 0
        while start < len(text):
            if singly <= 0 and self._block and not self._text:
                if self._block.add_lines(text[start:]):
                    return
                singly = math.inf
            stop = text.index("\n", start)
            self._read_line(text[start:stop])
            start, singly = stop + 1, singly - 1

    def _read_line(self, line: str, *, is_ended: bool = True) -> None:
        block, row = self._block, None if COMMENT.match(line) else Row(line, self._dialect)
        if row and not row.numbers and not row.words:
            return
        if row and block and block.is_headed_again(row):
            self._open(row)
        elif row and block and (row.starts_table if self._text else row.continues_table):
            if self._text and self._is_new_table(block, row):
                self._open(row)
                return
            if not is_ended and block.is_cut_short(row):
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
            if block and not self._text and (block.rows or not block.first.words):
                _check_not_a_row(line, block.first)
            self._text_lines += 1
            check_count(self._text_lines, MAX_TEXT_LINES, "lines without numbers")
            self._text.append(line)
            del self._text[:-MAX_NOTES]

    def _is_new_table(self, block: Block, row: Row) -> bool:
        width = len(row.cells)
        if len(self._text) >= _LINES_BETWEEN_TABLES or (not block.rows and not block.header(width)):
            return True
        if any("=" in line or titled_quantity(line) for line in self._text):
            return True
        last, own = self._text[-1], block.notes[-1] if block.notes else ""
        is_heading = not COMMENT.match(last) or uncommented(last)[:6] == uncommented(own)[:6]
        cells = split_header(last, self._dialect, width - (not row.cells[-1]), width)
        return last != own and is_heading and cells is not None and sum(map(bool, cells)) > 1

    def _open(self, row: Row) -> None:
        self._close(is_last=False)
        notes, self._text = self._text, []
        self._block = Block(row, notes, self._dialect)
        if notes and not COMMENT.match(notes[-1]):
            # A first row with one failed cell looks like text, until the next shows its shape.
            damaged, width = Row(notes[-1], self._dialect), len(row.cells)
            above = Row(notes[-2] if len(notes) > 1 else "", self._dialect)
            is_headed = (
                damaged.numbers == 1 and len(damaged.cells) == len(above.words) == width == 2
            )
            if is_headed or is_damaged_row(damaged, row.values):
                self._block = Block(damaged, notes[:-1], self._dialect)
                self._block.add_row(row)
                return
        if notes and not row.words:
            _check_not_a_row(notes[-1], row)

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
        if block.rows > 1 if self._dialect.is_narrow else block.rows and len(table.columns) > 1:
            self.tables.append(table)
        check_count(len(self.tables), MAX_TABLES, "tables")

    def scan(self, chunks: Iterable[str]) -> list[Table]:
        for chunk in chunks:
            self._read(chunk)
        self._close(is_last=True)
        return self.tables


def _check_not_a_row(line: str, row: Row) -> None:
    """Text that touches a table and has only numbers, as many as its `row`, is one of its rows."""
    cells = re.findall(r"[^\s,;|]+", "" if COMMENT.match(line) else line)
    if len(cells) >= max(2, row.numbers) and all(map(MARKED.fullmatch, cells)):
        raise InvalidInputError(
            f"The row {listed([line])} is not written like the others. Give it their separator, "
            "and no marks around its numbers."
        )


def _is_stray(line: str, block: Block) -> bool:
    return not COMMENT.match(line) and line not in block.notes and len(block.skipped) < MAX_NOTES


def scan_tables(chunks: Iterable[str], title: str = "") -> list[Table]:
    """Return the tables of a text. One of a single column counts only if there is no other."""
    rest = iter(chunks)
    head = list(islice(rest, _HEAD_CHUNKS))
    dialect = find_dialect("".join(head[:2]))  # A header may fill the first.
    tables = _Scanner(dialect, title).scan(chain(head, rest))
    if tables or len(head) == _HEAD_CHUNKS:
        return tables
    tables = _Scanner(replace(dialect, is_narrow=True), title).scan(head)
    return [replace(table, is_narrow=True) for table in tables]


def read_sheets(file: IO[bytes], most_bytes: int, findings: Findings) -> dict[str, list[Table]]:
    """Return the tables of a text file or a workbook, by the title of each sheet that has any."""
    sheets: dict[str, list[Table]] = {}
    for title, chunks in texts(file, most_bytes, findings):
        if tables := scan_tables(chunks, title):
            sheets.setdefault(title, []).extend(tables)
    return sheets


def read_tables(file: IO[bytes], most_bytes: int, findings: Findings) -> list[Table]:
    return all_tables(read_sheets(file, most_bytes, findings).values())


def all_tables(sheets: Iterable[list[Table]]) -> list[Table]:
    if not (tables := list(chain(*sheets))):
        raise InvalidInputError(
            "It has no rows of numbers. Send the solver's or the instrument's export as text or "
            "CSV, xlsx, Touchstone, JCAMP-DX, NPZ or MAT."
        )
    return [table for table in tables if not table.is_narrow] or tables
