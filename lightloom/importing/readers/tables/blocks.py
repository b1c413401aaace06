"""Gather the rows of one table, and settle its header once they are all known."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lightloom.importing.readers.limits import MAX_COLUMNS, MAX_VALUES, check_count, listed
from lightloom.importing.readers.numerics import is_monotonic
from lightloom.importing.readers.spelling.headings import find_named, split_heading
from lightloom.importing.readers.spelling.meanings import titled_quantity
from lightloom.importing.readers.spelling.numbers import NUMBER, read_number
from lightloom.importing.readers.tables.dialects import Dialect
from lightloom.importing.readers.tables.headers import Header, find_header
from lightloom.importing.readers.tables.rows import Row, Rows, Texts, read_rows
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Flags, Floats

_Y_UNIT = re.compile(r'\W{0,9}y[ _-]?(?:axis[ _])?units? ?[:=][\s,;"]*+([^\t,;"]{1,40})', re.I)


@dataclass(frozen=True)
class Table:
    """Columns of floats, or of complex numbers, with NaN for an empty or failed cell.

    `headings` are as written, or "" without a header. They gain a unit that stands in a second
    row or in the cells. `notes` are the lines above, and `groups` the cells above the headings.
    `words` has the cells of a column that are no numbers. `skipped` has the text between the rows.
    `numbers` count the columns as the file has them, from 1.
    """

    headings: tuple[str, ...]
    columns: list[NDArray[Any]]
    notes: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    words: dict[int, Texts] = field(default_factory=dict)
    skipped: tuple[str, ...] = ()
    is_narrow: bool = False
    numbers: tuple[int, ...] = ()
    decimal: str = "."

    @property
    def title(self) -> str:
        return next(filter(None, map(titled_quantity, reversed(self.notes))), "")

    @property
    def y_unit(self) -> str:
        return next((found[1].strip() for found in map(_Y_UNIT.match, self.notes) if found), "")

    def name(self, place: int) -> str:
        return self.headings[place] or f"column {self.numbers[place]}"

    def find(self, names: Sequence[str]) -> list[int]:
        return find_named(names, self.headings, self.numbers)

    def check_unbroken(self) -> None:
        """Text between the rows may be a damaged row, or the title of another table."""
        if self.skipped:
            first = listed(self.skipped[:1])
            raise InvalidInputError(f"{first} stands between its rows. Remove it.")

    def with_columns(self, kept: Sequence[int]) -> Self:
        return replace(
            self,
            headings=tuple(self.headings[place] for place in kept),
            columns=[self.columns[place] for place in kept],
            numbers=tuple(self.numbers[place] if self.numbers else place + 1 for place in kept),
            groups=tuple(self.groups[place] for place in kept) if self.groups else (),
            words={new: self.words[old] for new, old in enumerate(kept) if old in self.words},
        )


class Block:
    """The rows of one table. Its first line may prove to be a header such as `w,p,400,403`."""

    def __init__(self, first: Row, notes: list[str], dialect: Dialect) -> None:
        self.first, self.notes, self._dialect = first, notes, dialect
        self.skipped: list[str] = []
        self.rows = self.width = 0
        self._has_names = False  # In its first column.
        self._parts: list[Rows] = []
        self._loose: list[list[str]] = []

    def add_row(self, row: Row) -> None:
        self._has_names |= not self.rows and 0 in row.words
        if self._loose and (len(self._loose) > 99 or len(self._loose[0]) != len(row.cells)):
            self._gather()
        self._loose.append(row.cells)
        self._grow(1, len(row.cells))

    def add_lines(self, text: str) -> bool:
        """Take many lines at once, if they are all rows."""
        if (part := read_rows(text, self._dialect, has_names=self._has_names)) is None:
            return False
        self._gather()
        self._parts.append(part)
        self._grow(*part.values.T.shape)
        return True

    def _grow(self, rows: int, width: int) -> None:
        self.rows, self.width = self.rows + rows, max(self.width, width)
        check_count(self.width, MAX_COLUMNS, "columns")
        check_count(self.rows * self.width, MAX_VALUES, "values")

    def _gather(self) -> None:
        if self._loose:
            self._parts.append(Rows.of(self._loose, self._dialect.decimal))
            self._loose = []

    def header(self, width: int) -> Header | None:
        return find_header(self.notes, self._dialect, width, width)

    def is_headed_again(self, row: Row) -> bool:
        """Say whether a header such as `w,400,403` has come a second time."""
        is_alike = row.numbers > 1 and row.words.get(0, "") == self.first.words.get(0)
        return is_alike and self.rows > 0 and not self._has_names

    def is_cut_short(self, row: Row) -> bool:
        """Say whether a file's last row lacks cells, other than an empty last one."""
        first = self.first.cells
        is_last_needed = len(first) == self.width and bool(first[-1].strip())
        return len(row.cells) < min(self.width, len(first) - 1) + is_last_needed

    @property
    def is_note(self) -> bool:
        """Say whether this is only text with numbers in it, such as `Range,400,700`."""
        if 0 in self.first.words and (self._has_names or not self.rows) and self.rows < 20:
            header = self.header(len(self.first.cells))
            return not header or any(read_number(each) for each in header.headings)
        return not self.rows and not self.header(len(self.first.cells))

    def _starts_with_header(self) -> bool:
        above = self.header(self.width)
        if above and len(set(above.headings) - {""}) == self.width:
            return False
        if not self._parts:
            return bool(self.first.words) and not self.header(len(self.first.cells))
        if is_damaged_row(self.first, self._parts[0].values[:, 0]):
            return False
        if self.first.words:
            filled = (np.isfinite(part.values[:, :9]).any(1) for part in self._parts[:9])
            numeric = {place for each in filled for place in np.flatnonzero(each).tolist()}
            return any(place >= self.width or place in numeric for place in self.first.words)
        if self.first.is_in_one_unit and not self._parts[0].texts:  # Such as `400 nm,500 nm`.
            return is_monotonic(self.first.values.real) and not above
        points = self.first.values[1:].real
        is_axis = is_monotonic(points) if len(points) > 2 else points.tolist() == [0, 1]
        return is_axis and not self.first.cells[0].strip() and not above

    def close(self) -> Table:
        self._gather()
        notes = self.notes
        if self._starts_with_header():
            notes = [*notes, self.first.line]
        else:
            self._parts.insert(0, Rows.of([self.first.cells], self._dialect.decimal))
            self._grow(1, len(self.first.cells))
        narrowest = min((len(part.values) for part in self._parts), default=0)
        texts = self._texts()
        columns, is_used = self._columns()
        fewest = int(np.flatnonzero(is_used).max(initial=-1)) + 1
        header = find_header(notes, self._dialect, fewest, self.width)
        if not header and 1 < narrowest < fewest and self.header(narrowest):
            row = int(np.isfinite(columns[fewest - 1]).argmax()) + 1
            raise InvalidInputError(
                f"Row {row} of its numbers has more cells than the header. "
                "Remove the extra separator, or give each column a heading."
            )
        names, groups = header or Header([""] * self.width, [])
        headings, words = list(names), {}
        for place, own in texts.items():
            is_gap = np.isnan(columns[place])
            # A 0 needs no unit.
            headings[place] = _with_unit(
                names[place], set(own[~is_gap & (columns[place] != 0)]), place
            )
            if any(own[is_gap]):
                words[place] = own if is_gap.all() else np.where(is_gap, own, "")
                is_used[place] |= all(own)
        table = Table(tuple(headings), columns, tuple(notes), tuple(groups), words)
        table = replace(table, skipped=tuple(self.skipped), decimal=self._dialect.decimal)
        return table.with_columns([at for at in range(self.width) if names[at] or is_used[at]])

    def _texts(self) -> dict[int, Texts]:
        parts = self._parts
        return {
            at: np.concatenate(
                [part.texts.get(at, np.full(len(part.values.T), "", object)) for part in parts]
            )
            for at in sorted({at for part in parts for at in part.texts})
        }

    def _columns(self) -> tuple[list[NDArray[Any]], Flags]:
        """Return the columns, and which have a number. Each part is freed once it is copied."""
        real, is_used = np.empty((self.width, self.rows)), np.zeros(self.width, bool)
        imaginary: dict[int, Floats] = defaultdict(lambda: np.zeros(self.rows))
        stop = self.rows
        while self._parts:
            part = self._parts.pop().values
            rows, stop = slice(stop - part.shape[1], stop), stop - part.shape[1]
            is_finite = np.isfinite(part)
            real[: len(part), rows] = np.where(is_finite, part.real, np.nan)
            real[len(part) :, rows] = np.nan
            is_used[: len(part)] |= is_finite.any(1)
            for place in np.flatnonzero(part.imag.any(1)).tolist() if np.iscomplexobj(part) else ():
                imaginary[place][rows] = np.nan_to_num(part.imag[place])
        columns = [
            column + 1j * imaginary[place] if place in imaginary else column
            for place, column in enumerate(real)
        ]
        return columns, is_used


def is_damaged_row(line: Row, below: NDArray[Any]) -> bool:
    """Say whether a line's one word stands for a number like that below it, as `about 200` does."""
    if len(line.words) != 1 or not line.numbers or len(line.cells) != len(below):
        return False
    ((place, word),) = line.words.items()
    numbers = re.findall(rf"(?<![\w.]){NUMBER}", word)
    return any(
        abs(float(each.replace(",", ".")) - below[place]) < 0.7 * abs(below[place])
        for each in numbers
    )


def _with_unit(heading: str, in_cells: set[str], place: int) -> str:
    own = split_heading(heading)[1]
    units = sorted({split_heading(f"x ({unit})")[1] or own for unit in in_cells} | {own} - {""})
    if len(units) > 1:
        named = " and ".join(unit or "none" for unit in units)
        raise InvalidInputError(f"Column {place + 1} mixes the units {named}. Write it in one.")
    return heading if own or not any(units) else f"{heading} ({units[0]})".strip()
