"""Tell what kind of file an upload is, and read it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

import numpy as np

from lightloom.importing.contract.files import Answers, Prompt, Wanted
from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.array_files import Arrays, read_arrays
from lightloom.importing.readers.containers.touchstone import is_touchstone, read_network
from lightloom.importing.readers.containers.zips import Members, packing, unpacked
from lightloom.importing.readers.curves import Curves, Findings, Upload
from lightloom.importing.readers.layouts.arrays import array_curves
from lightloom.importing.readers.layouts.conditions import by_condition
from lightloom.importing.readers.layouts.parts import MAX_PARTS, read_parts
from lightloom.importing.readers.layouts.patterns import read_patterns, table_arrays
from lightloom.importing.readers.layouts.run_folders import folder_curves, listed_runs
from lightloom.importing.readers.layouts.tables import table_curves
from lightloom.importing.readers.spelling.headings import stem
from lightloom.importing.readers.sweeps.building import build_sweep
from lightloom.importing.readers.tables.blocks import Table
from lightloom.importing.readers.tables.scanner import all_tables, read_sheets, read_tables
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.sweeps import Patterns, Sweep

MAX_SAMPLES_APART = 200
_UNREAD = {
    rb"\x80[\x02-\x05]": "a pickle, which is never read. Save the arrays with np.savez",
    rb"\x1f\x8b": "a gzip file. Send it unpacked, or in a zip",
}


@dataclass(frozen=True)
class Reading:
    """The best reading so far of a file, or of one measured `sample` in it.

    `questions` are keyed by the field that answers them. `labels` name all the responses.
    """

    runs: Sweep | Patterns
    questions: dict[str, Prompt]
    sample: str = ""
    labels: tuple[str, ...] = ()

    def check_settled(self) -> None:
        if self.questions:
            first, *others = self.questions.values()
            raise InvalidInputError(" ".join([first.text, *map(str, others)]), first.field)


def survey_uploads(
    uploads: Sequence[Upload], answers: Answers, wanted: Wanted | None = None
) -> list[Reading]:
    """Read as far as the answers allow, and convert to the `wanted` quantity where they do."""
    findings = Findings(answers)
    with blaming_the_file():
        found = _read_all(unpacked(uploads), findings)
    if isinstance(found, Patterns):
        return [Reading(found, findings.questions)]
    return survey_curves(found, findings, wanted)


def survey_curves(found: list[Curves], findings: Findings, wanted: Wanted | None) -> list[Reading]:
    """Measured samples are read apart, each with its own axis and quantity."""
    samples: dict[str, list[Curves]] = defaultdict(list)
    is_sweep = any(each.parameters for each in found)
    readings = []
    with blaming_the_file():
        for each in (found := by_condition(found, findings)):
            samples["" if is_sweep else each.sample].append(each)
        for name, curves in samples.items() if len(samples) <= MAX_SAMPLES_APART else [("", found)]:
            own = findings.fork()
            labels = tuple(dict.fromkeys(each.label for each in curves if each.label))
            readings.append(Reading(build_sweep(curves, wanted, own), own.questions, name, labels))
    return readings


@contextmanager
def blaming_the_file() -> Iterator[None]:
    """A refusal that names no answer's field is about the field `file`."""
    try:
        with np.errstate(all="ignore"):  # What overflows is dropped later.
            yield
    except InvalidInputError as error:
        error.location = error.location or ("file",)
        raise


def _read_all(members: Members, findings: Findings) -> list[Curves] | Patterns:
    if len(members) == 1:
        ((path, member),) = members.items()
        return _read(member, path, findings)

    def read_part(path: str) -> Arrays | list[Table]:
        file = members[path]
        return read_arrays(file, "") or read_tables(file, limits.MAX_BYTES, findings)

    runs = listed_runs(members, findings)
    if not runs and (arrays := read_parts(members, read_part, findings)):
        return read_patterns(arrays, findings) or array_curves(arrays, findings)
    if sum(path.lower().endswith(".mat") for path in members) > MAX_PARTS:
        raise InvalidInputError(f"It has over {MAX_PARTS} MAT files. Save all the runs in one.")

    def read_run(member: IO[bytes], path: str) -> list[Curves]:
        if isinstance(found := _read(member, path, findings), Patterns):
            raise InvalidInputError("It holds far fields. Send them as one file.")
        return found

    return folder_curves(members, runs, read_run, findings)


def _read(file: IO[bytes], path: str, findings: Findings) -> list[Curves] | Patterns:
    file.seek(0)
    head = file.read(8)
    for start, what in _UNREAD.items():
        if re.match(start, head):
            raise InvalidInputError(f"This is {what}.")
    if (kind := packing(file)) == "folder":
        raise InvalidInputError("This is a zip inside a zip, or beside other files. Unpack it.")
    if (arrays := read_arrays(file, stem(PurePosixPath(path).name))) is None:
        if not kind and is_touchstone(file, path):
            return read_network(file, path, findings).curves()
        sheets = read_sheets(file, limits.MAX_BYTES, findings)
        tables = all_tables(sheets.values())
        arrays = table_arrays(tables[0]) or read_parts(sheets, sheets.__getitem__, findings)
        if not arrays:
            return table_curves(tables, findings)
    return read_patterns(arrays, findings) or array_curves(arrays, findings)
