"""A file for each run, and their parameters in a table, in the names or the files."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath
from typing import IO, NamedTuple

import numpy as np

from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.workbooks import texts
from lightloom.importing.readers.containers.zips import Members
from lightloom.importing.readers.curves import Curves, Findings, Named
from lightloom.importing.readers.layouts.conditions import without_words
from lightloom.importing.readers.spelling.headings import assignments, is_index, split_heading, stem
from lightloom.importing.readers.spelling.meanings import titled, titled_quantity
from lightloom.importing.readers.spelling.numbers import folded
from lightloom.importing.readers.tables.blocks import Table
from lightloom.importing.readers.tables.scanner import scan_tables
from lightloom.problems.errors import InvalidInputError

_LIKELY_TABLE = re.compile(r"param|design|manifest|index|table|runs|sweep|list", re.I)
_BREAK = re.compile(r"/|(?<=\bT[EM])_")  # `TE_w=1` is a polarization and a parameter.
_MOST_TRIED = 12
MAX_TABLE_BYTES, MAX_CURVES = 8 * 2**20, 400_000


class Run(NamedTuple):
    paths: list[str]
    parameters: dict[Named, float]
    condition: str = ""


def folder_curves(
    members: Members,
    runs: list[Run],
    read: Callable[[IO[bytes], str], list[Curves]],
    findings: Findings,
) -> list[Curves]:
    """`read` gives the curves of one file. With no `runs` listed, each file is one."""
    runs = runs or [Run([path], assignments(_BREAK.sub(" ", stem(path)))[0]) for path in members]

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
    for number, run in enumerate(runs):
        found = []
        for path in run.paths:
            if isinstance(held := curves_or_fault(path), str):
                failures[number] = held
                break
            found += [_placed(each, path, run) for each in held]
        else:
            curves += found
        values += sum(each.values.size for each in found)
        limits.check_count(values, limits.MAX_VALUES, "values")
        limits.check_count(len(curves), MAX_CURVES, "curves")
    if not curves:
        cause = next(iter(failures.values()), "It is empty. Add a file for each run.")
        raise InvalidInputError(f"None of the files can be read. {cause}")
    if failures:
        reason = f"Its file cannot be read. The first is {next(iter(failures.values()))}"
        findings.drop(reason, np.array(list(failures)))
    findings.drop("Its file is missing.", np.flatnonzero([not run.paths for run in runs]))
    if not any(each.parameters for each in curves):
        findings.warn("The runs have no parameters. If a file has them, name it in `parameters`.")
    return curves


def _placed(curves: Curves, path: str, run: Run) -> Curves:
    """The table outranks the file. A path such as run1_TE, TE/run1 or run1/R adds to the label."""
    words = re.split(r"[\W_]", stem(path))[-1], *re.findall(r"\b(T[EM])_", path)
    for word in (*words, *PurePosixPath(path).parts[:-1]):
        if title := titled_quantity(word.upper() if len(word) == 2 else word):
            curves = replace(curves, label=titled(curves.label, title))
    given = {name for name, _ in run.parameters}
    kept = [place for place, (name, _) in enumerate(curves.parameters) if name not in given]
    curves = curves.with_only(kept).with_parameters(run.parameters)
    sample = curves.sample if curves.parameters else f"{path} {curves.sample}".strip()
    return replace(curves, sample=sample, condition=f"{run.condition} {curves.condition}".strip())


def listed_runs(members: Members, findings: Findings) -> list[Run]:
    """Return the rows of the table that names the other files, if there is one."""
    patterns = {path: re.sub(r"[\d.]+", "", path) for path in members}
    counts = Counter(patterns.values())
    candidates = [path for path in members if counts[patterns[path]] == 1]
    is_likely = {path: _LIKELY_TABLE.search(PurePosixPath(path).name) for path in candidates}
    for path in sorted(candidates, key=lambda path: not is_likely[path])[:_MOST_TRIED]:
        others, sheets = [each for each in members if each != path], []
        with suppress(InvalidInputError):  # It is no text, or too large for such a table.
            sheets = [[*chunks] for _, chunks in texts(members[path], MAX_TABLE_BYTES, findings)]
        tables = []
        with limits.in_file(path) if is_likely[path] else suppress(InvalidInputError):
            tables = [table for chunks in sheets for table in scan_tables(chunks)]
        for table in tables:
            if runs := _runs(table, _FileIndex(others), findings):
                unlisted = set(others) - {each for run in runs for each in run.paths}
                findings.leave_out(sorted(unlisted), f"as files that {path} does not list")
                return runs
    return []


class _FileIndex:
    """The files that a cell can mean, by a name or by the last number in one."""

    def __init__(self, paths: list[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_number: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            parts = PurePosixPath(path).parts
            names = {"/".join(parts[start:]) for start in range(len(parts))} | set(parts[:-1])
            names |= {stem(name) for name in names}
            for name in names | {re.sub(r"[_-](TE|TM|[RT])$", "", name) for name in names}:
                self._by_name[folded(name)].append(path)
            for number in re.findall(r"\d{1,9}", re.sub(r"[sS]\d\d$", "", stem(path)))[-1:]:
                self._by_number[str(int(number))].append(path)

    def find(self, table: Table, column: int) -> list[list[str]]:
        """Return the files that each cell of a column means."""
        if column in table.words:
            names = (
                folded(cell.replace("\\", "/")).removeprefix("./") for cell in table.words[column]
            )
            return [
                self._by_name.get(x) or self._by_name.get(x.rpartition("/")[2], []) for x in names
            ]
        if is_index(table.headings[column]) or "file" in table.headings[column].lower():
            return [self._by_number.get(f"{cell:.10g}", []) for cell in table.columns[column].real]
        return []


def _runs(table: Table, files: _FileIndex, findings: Findings) -> list[Run]:
    rows, places = len(table.columns[0]), range(len(table.columns))
    if rows > limits.MAX_MEMBERS or not any(table.headings):
        return []
    listing = {column: files.find(table, column) for column in places}
    # A column that means the same in every row, such as the folder, tells no run from another.
    naming = [
        at for at, own in listing.items() if len({*map(id, filter(None, own))}) >= min(rows, 2)
    ]
    if not (naming := [at for at in naming if at in table.words] or naming[:1]):
        return []
    count = sum(len(own) for column in naming for own in listing[column])
    limits.check_count(count, 2 * limits.MAX_MEMBERS, "files in its table")
    numbers, conditions = without_words(
        table.with_columns([at for at in places if at not in naming]), findings
    )
    columns = dict(zip(map(split_heading, numbers.headings), numbers.columns, strict=True))
    if len(columns) < len(numbers.columns):
        raise InvalidInputError("Two columns of its table of runs have one name. Rename one.")
    said = np.full(rows, "", object)
    for condition, own in conditions.items():
        said[own] = condition
    runs = []
    for row in range(rows):
        paths = dict.fromkeys(path for column in naming for path in listing[column][row])
        given = {k: cells[row].real for k, cells in columns.items() if not np.isnan(cells[row])}
        runs.append(Run(list(paths), given, said[row]))
    return runs
