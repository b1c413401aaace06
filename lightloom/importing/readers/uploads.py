"""Tell what kind of file an upload is, and read it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Literal

import numpy as np

from lightloom.importing.contract.files import Answers
from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.array_files import is_mat, read_mat, read_npz
from lightloom.importing.readers.containers.touchstone import is_touchstone, read_network
from lightloom.importing.readers.containers.workbooks import WORKBOOK_MEMBER
from lightloom.importing.readers.containers.zips import is_zip, open_zip, zip_members
from lightloom.importing.readers.curves import Curves, Findings
from lightloom.importing.readers.layouts.arrays import array_curves
from lightloom.importing.readers.layouts.networks import network_curves
from lightloom.importing.readers.layouts.patterns import read_patterns, table_arrays
from lightloom.importing.readers.layouts.run_folders import folder_curves
from lightloom.importing.readers.layouts.tables import table_curves
from lightloom.importing.readers.sweeps.building import build_sweep
from lightloom.importing.readers.tables.scanner import read_tables
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.responses import Quantity
from lightloom.problems.sweeps import Patterns, Sweep

MAX_SAMPLES_APART = 200
_UNREAD = {
    rb"\x93NUMPY": "a single .npy array. Save the parameters, axis and spectra with np.savez",
    rb"\x80[\x02-\x05]": "a pickle, which is never read. Save the arrays with np.savez",
    rb"\x1f\x8b": "a gzip file. Send it unpacked, or in a zip",
}


@dataclass(frozen=True)
class Reading:
    """The best reading so far of a file, or of one measured `sample` in it.

    `questions` are keyed by the field that answers them. `labels` name all the responses.
    """

    runs: Sweep | Patterns
    questions: dict[str, str]
    sample: str = ""
    labels: tuple[str, ...] = ()

    def check_settled(self) -> None:
        if self.questions:
            raise InvalidInputError(" ".join(self.questions.values()))


def read_upload(file: IO[bytes], filename: str, answers: Answers) -> Sweep | Patterns:
    """Return all the runs in a file, or refuse it with the questions that are still open."""
    (reading,) = survey_upload(file, filename, answers, most_samples=1)
    reading.check_settled()
    return reading.runs


def survey_upload(
    file: IO[bytes],
    filename: str,
    answers: Answers,
    wanted: Quantity | None = None,
    most_samples: int = MAX_SAMPLES_APART,
) -> list[Reading]:
    """Read as far as the answers allow, and convert to the `wanted` quantity where they do.

    Up to `most_samples` measured samples are read apart, each with its own axis and quantity.
    """
    findings = Findings(answers)
    with _blaming_the_file(), np.errstate(all="ignore"):  # What overflows is dropped later.
        found = _read(file, filename, findings, is_member=False)
        if isinstance(found, Patterns):
            return [Reading(found, findings.questions)]
        samples: dict[str, list[Curves]] = defaultdict(list)
        is_sweep = any(each.parameters for each in found)
        for each in found:
            samples["" if is_sweep else each.sample].append(each)
        readings = []
        for name, curves in samples.items() if len(samples) <= most_samples else [("", found)]:
            own = findings.fork()
            labels = tuple(dict.fromkeys(each.label for each in curves if each.label))
            readings.append(Reading(build_sweep(curves, wanted, own), own.questions, name, labels))
    return readings


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    """A refusal that names no answer's field is about the field `file`."""
    try:
        yield
    except InvalidInputError as error:
        error.location = error.location or ("file",)
        raise


def _read(
    file: IO[bytes], filename: str, findings: Findings, *, is_member: bool
) -> list[Curves] | Patterns:
    file.seek(0)
    head = file.read(8)
    for start, what in _UNREAD.items():
        if re.match(start, head):
            raise InvalidInputError(f"This is {what}.")
    packing = _packing(file)
    if packing == "folder":
        if is_member:
            raise InvalidInputError("This is a zip inside a zip. Unpack it first.")
        return _read_zip(file, findings)
    if packing == "npz":
        arrays = read_npz(file)
    elif is_mat(file):
        arrays = read_mat(file)
    elif not packing and is_touchstone(file, filename):
        return network_curves(read_network(file, filename))
    else:
        tables = read_tables(file, limits.MAX_BYTES)
        if not (arrays := table_arrays(tables[0])):
            return table_curves(tables, findings)
    return read_patterns(arrays, findings) or array_curves(arrays, findings)


def _packing(file: IO[bytes]) -> Literal["xlsx", "npz", "folder"] | None:
    """Say which kind of zip a file is."""
    if not is_zip(file):
        return None
    with open_zip(file, limits.MAX_BYTES) as archive:
        names = archive.namelist()
    if WORKBOOK_MEMBER in names:
        return "xlsx"
    return "npz" if names and all(name.endswith(".npy") for name in names) else "folder"


def _read_zip(file: IO[bytes], findings: Findings) -> list[Curves] | Patterns:
    members = zip_members(file)
    if len(members) == 1:
        ((path, member),) = members.items()
        return _read(member, path, findings, is_member=True)
    if sum(map(is_mat, members.values())) > 1:
        raise InvalidInputError("The zip has several MAT files. Save all the runs in one.")

    def read_run(member: IO[bytes], path: str) -> list[Curves]:
        found = _read(member, path, findings, is_member=True)
        if isinstance(found, Patterns):
            raise InvalidInputError("It holds far fields. Send them as one file, outside the zip.")
        return found

    return folder_curves(members, read_run, findings)
