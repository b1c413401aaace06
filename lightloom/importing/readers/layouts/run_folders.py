"""A zip with a file for each run, and their parameters in a table, the names or the files."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import PurePosixPath
from statistics import mode
from typing import IO

import numpy as np

from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.workbooks import texts
from lightloom.importing.readers.curves import Curves, Findings, Named
from lightloom.importing.readers.spelling.headings import assignments, is_index, split_heading
from lightloom.importing.readers.spelling.meanings import read_meaning
from lightloom.importing.readers.spelling.numbers import read_number
from lightloom.importing.readers.spelling.units import folded, known_unit
from lightloom.importing.readers.tables.dialects import Dialect, find_dialect
from lightloom.importing.readers.tables.headers import find_header, uncommented
from lightloom.problems.errors import InvalidInputError

Members = dict[str, IO[bytes]]
_Row = tuple[list[str], dict[Named, float]]
_LIKELY_TABLE = re.compile(r"param|design|manifest|index|table|runs|sweep", re.I)
_MOST_TRIED, _MOST_TITLES = 12, 100
_ALSO_HEADINGS = ("", "-", "error", "failed")
# NumPy and MATLAB write the run 12 as 12.0 or 1.2e+01.
_WHOLE = re.compile(r"\d{1,9}[.,]\d+(e\+?0?\d)?", re.I)
MAX_TABLE_BYTES, MAX_CURVES = 8 * 2**20, 400_000


def folder_curves(
    members: Members, read: Callable[[IO[bytes], str], list[Curves]], findings: Findings
) -> list[Curves]:
    """`read` gives the curves of one file."""
    table_path, rows = _find_table(members)
    paths = [path for path in members if path != table_path]
    if not rows:
        rows = [([path], assignments(_without_suffix(path).replace("/", " "))[0]) for path in paths]
    elif unlisted := sorted(set(paths) - {path for own, _ in rows for path in own}):
        findings.warn(
            f"Files that {table_path} does not list are left out: {limits.listed(unlisted)}."
        )

    @cache  # Many rows may name one file.
    def curves_or_fault(path: str) -> list[Curves] | str:
        try:
            return read(members[path], path)
        except InvalidInputError as error:
            if error.location:  # An answer is at fault, not the file.
                raise
            return f"{limits.listed([path])}: {error}"

    curves: list[Curves] = []
    failures: dict[int, str] = {}
    values = 0
    for number, (own, parameters) in enumerate(rows):
        found = []
        for path in own:
            if isinstance(held := curves_or_fault(path), str):
                failures[number] = held
                break
            found += [_placed(each, path, parameters) for each in held]
        else:
            curves += found
        values += sum(each.values.size for each in found)
        limits.check_count(values, limits.MAX_VALUES, "values")
        limits.check_count(len(curves), MAX_CURVES, "curves")
    if not curves:
        cause = next(iter(failures.values()), "It is empty. Add a file for each run.")
        raise InvalidInputError(f"No file in the zip can be read. {cause}")
    if failures:
        reason = f"Its file cannot be read. The first is {next(iter(failures.values()))}"
        findings.drop(reason, np.array(list(failures)))
    findings.drop("Its file is not in the zip.", np.flatnonzero([not own for own, _ in rows]))
    if not any(each.parameters for each in curves):
        findings.warn(
            "The runs have no parameters. Add a table with their files' names in one column."
        )
    return curves


def _placed(curves: Curves, path: str, parameters: dict[Named, float]) -> Curves:
    """The table outranks the file. A name such as run1_TE or run1/R.txt adds to the label."""
    own = read_meaning(curves.label)
    word = re.split(r"[\W_]", _without_suffix(path))[-1]
    said = read_meaning(word)
    is_new = (said.polarization and not own.polarization) or (said.quantity and not own.quantity)
    if is_new and (len(word) > 1 or word in "RT"):
        curves = replace(curves, label=f"{word} {curves.label}".strip())
    given = {name for name, _ in parameters}
    kept = [place for place, (name, _) in enumerate(curves.parameters) if name not in given]
    curves = replace(
        curves,
        parameters=tuple(curves.parameters[place] for place in kept),
        designs=curves.designs[:, kept],
    ).with_parameters(parameters)
    return (
        curves if curves.parameters else replace(curves, sample=f"{path} {curves.sample}".strip())
    )


def _without_suffix(path: str) -> str:
    return re.sub(r"\.[a-z]\w{0,4}$", "", path, flags=re.I)


def _find_table(members: Members) -> tuple[str, list[_Row]]:
    """Return the parameter table's path, and each of its rows' files and parameters."""
    patterns = {path: re.sub(r"[\d.]+", "", path) for path in members}
    counts = Counter(patterns.values())
    candidates = [path for path in members if counts[patterns[path]] == 1]
    candidates.sort(key=lambda path: not _LIKELY_TABLE.search(PurePosixPath(path).name))
    for path in candidates[:_MOST_TRIED]:
        try:
            sheets = ["".join(chunks) for _, chunks in texts(members[path], MAX_TABLE_BYTES)]
        except InvalidInputError:
            continue
        for text in sheets:
            if rows := _read_rows(text, [each for each in members if each != path]):
                return path, rows
        if re.search("param", PurePosixPath(path).name, re.I) and len(members) > 2:
            raise InvalidInputError(
                f"{limits.listed([path])} does not say which file each row is for. Add a column "
                "with the files' names, or a column `run` with the numbers in those names."
            )
    return "", []


class _FileIndex:
    """The files that a cell can mean, by a name or by the last number in one."""

    def __init__(self, paths: list[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_number: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            parts, stem = PurePosixPath(path).parts, _without_suffix(path)
            names = {"/".join(parts[start:]) for start in range(len(parts))} | set(parts[:-1])
            names |= {_without_suffix(name) for name in names}
            for name in names | {re.sub(r"[_-](TE|TM|[RT])$", "", name) for name in names}:
                self._by_name[folded(name)].append(path)
            for number in re.findall(r"\d{1,9}", re.sub(r"[sS]\d\d$", "", stem))[-1:]:
                self._by_number[str(int(number))].append(path)

    def find(self, cell: str, heading: str) -> list[str]:
        name = folded(cell.replace("\\", "/")).removeprefix("./")
        if not name.isdecimal():
            return self._by_name.get(name) or self._by_name.get(name.rpartition("/")[2], [])
        is_numbering = is_index(heading) or "file" in heading.lower()
        return self._by_number.get(name.lstrip("0") or "0", []) if is_numbering else []


def _read_cells(text: str, dialect: Dialect) -> list[list[str]]:
    """Return the header and the rows as text, all of one width, or nothing if it has no header."""
    lines, rows, ends = [], [], []  # A row ends at its last number.
    for line in text.split("\n", limits.MAX_MEMBERS + 100)[: limits.MAX_MEMBERS + 100]:
        row = [cell.strip() for cell in dialect.split(uncommented(line))]
        if len(row) > limits.MAX_PARAMETERS:
            return []
        if sum(map(bool, row)) > 1 or any(map(known_unit, row)):
            lines.append(line)
            rows.append(row)
            is_number = [cell.lower() not in _ALSO_HEADINGS and read_number(cell) for cell in row]
            ends.append(max(compress(range(1, len(row) + 1), is_number), default=0))
    usual = mode([*filter(None, ends)] or [0])
    for start in range(1, min(len(rows), _MOST_TITLES)):
        if ends[start] and not ends[start - 1]:
            width = max(map(len, rows[start:]))
            header = find_header(lines[:start], dialect, usual, width)
            if header and header.headings[usual - 1]:
                return [header.headings, *(row + [""] * (width - len(row)) for row in rows[start:])]
    return []


def _read_rows(text: str, paths: list[str]) -> list[_Row]:
    dialect, files = find_dialect(text), _FileIndex(paths)
    header, *rows = _read_cells(text, dialect) or [[]]
    places = range(len(header))
    for column in (column for column in places if is_index(header[column])):
        for row in rows:
            if _WHOLE.fullmatch(row[column]):
                row[column] = f"{float(row[column].replace(',', '.')):.10g}"
    listing = [[files.find(row[column], header[column]) for row in rows] for column in places]
    # A column that says the same in every row, such as the folder, tells no run from another.
    varying = [c for c in places if len({row[c] for row in rows}) > 1] or places
    naming = [column for column in varying if any(listing[column])]
    by_words = [c for c in naming if not all(row[c].isdecimal() for row in rows)]
    if not (naming := by_words or naming[:1]):
        return []
    count = sum(len(own) for column in naming for own in listing[column])
    limits.check_count(count, 2 * limits.MAX_MEMBERS, "files in its table")
    numbers = [[read_number(cell, dialect.decimal) for cell in row] for row in rows]
    for row, own in zip(rows, numbers, strict=True):
        if any(row[column] and own[column] and not header[column] for column in places[1:]):
            raise InvalidInputError(
                f"In its table of runs, the row of {limits.listed([row[naming[0]]])} has a number "
                "with no heading. Remove the extra separator, or give each column a heading."
            )
    columns = [
        column
        for column in places
        if column not in naming and not is_index(header[column])
        if any(row[column] and numbers[n][column] for n, row in enumerate(rows))
    ]
    return [
        (
            list(dict.fromkeys(path for column in naming for path in listing[column][place])),
            {
                _named(header[column], cell.unit): cell.value.real
                for column in columns
                if (cell := row[column]) and cell.value == cell.value
            },
        )
        for place, row in enumerate(numbers)
    ]


def _named(heading: str, cell_unit: str) -> Named:
    name, unit = split_heading(heading)
    return split_heading(f"{name} ({cell_unit or unit})")
