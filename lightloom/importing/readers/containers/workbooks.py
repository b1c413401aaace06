"""The sheets of a workbook and the spectra of JCAMP-DX as text, so that one reader serves all."""

import json
import re
from collections.abc import Iterator
from typing import IO

from lightloom.importing.contract.files import Answers
from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.isolation import converted
from lightloom.importing.readers.containers.text import text_chunks
from lightloom.importing.readers.containers.zips import packing
from lightloom.importing.readers.curves import Findings
from lightloom.problems.errors import InvalidInputError

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_JCAMP = re.compile(rb"##(JCAMP.?DX|XYDATA|XYPOINTS) *=", re.I)


def texts(
    file: IO[bytes], most_bytes: int, findings: Findings
) -> Iterator[tuple[str, Iterator[str]]]:
    """Yield the title and the text of each sheet. A text file is one sheet without a title."""
    file.seek(0)
    if (head := file.read(2**14)).startswith(_OLD_OFFICE):
        raise InvalidInputError("This is an xls or a locked workbook. Save it as xlsx or CSV.")
    if packing(file, limits.MAX_PARSED_BYTES) == "xlsx":
        program, kind = "xlsx_to_text.py", "workbook"
    elif packing(file):
        raise InvalidInputError("This zip is not an xlsx workbook. Send one table.")
    elif _JCAMP.search(head):
        program, kind = "jcamp_to_text.py", "JCAMP-DX file"
    else:
        yield "", text_chunks(file, most_bytes, findings)
        return
    most = limits.MAX_SHEET_CELLS
    too_large = (
        f"It has over {most:,} cells up to the furthest that is used, or too much text in them. "
        "Clear any stray cell, or save it as CSV."
    )
    with converted(program, file, kind, most, too_large) as folder:
        paths = list(folder.glob("*.txt"))
        limits.check_size(sum(path.stat().st_size for path in paths), most_bytes, "expands to")
        for number, title in enumerate(json.loads((folder / "titles.json").read_text())):
            with (folder / f"{number}.txt").open("rb") as sheet:
                yield title, text_chunks(sheet, most_bytes, Findings(Answers(encoding="utf-8")))
