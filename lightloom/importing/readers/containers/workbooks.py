"""The sheets of an xlsx workbook as text, so that one reader serves both."""

import json
from collections.abc import Iterator
from typing import IO

from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.isolation import converted
from lightloom.importing.readers.containers.text import text_chunks
from lightloom.importing.readers.containers.zips import is_zip, open_zip
from lightloom.problems.errors import InvalidInputError

WORKBOOK_MEMBER = "xl/workbook.xml"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def texts(file: IO[bytes], most_bytes: int) -> Iterator[tuple[str, Iterator[str]]]:
    """Yield the title and the text of each sheet. A text file is one sheet without a title."""
    file.seek(0)
    if file.read(4) == _OLD_OFFICE:
        raise InvalidInputError("This is an xls or a locked workbook. Save it as xlsx or CSV.")
    if not is_zip(file):
        yield "", text_chunks(file, most_bytes)
        return
    with open_zip(file, limits.MAX_PARSED_BYTES) as archive:
        if WORKBOOK_MEMBER not in archive.namelist():
            raise InvalidInputError("This zip is not an xlsx workbook. Send one table.")
    most = limits.MAX_SHEET_CELLS
    too_large = (
        f"It has over {most:,} cells up to the furthest that is used, or too much text in them. "
        "Clear any stray cell, or save it as CSV."
    )
    with converted("xlsx_to_text.py", file, "workbook", most, too_large) as folder:
        paths = list(folder.glob("*.txt"))
        limits.check_size(sum(path.stat().st_size for path in paths), most_bytes, "expands to")
        for number, title in enumerate(json.loads((folder / "titles.json").read_text())):
            with (folder / f"{number}.txt").open("rb") as sheet:
                yield title, text_chunks(sheet, most_bytes, "utf-8")
