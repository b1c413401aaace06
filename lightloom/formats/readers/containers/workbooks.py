"""The sheets of an xlsx workbook as text, so that one reader serves both."""

import csv
import io
import re
from collections.abc import Iterator
from typing import IO

from lightloom.domain.errors import InvalidInputError
from lightloom.formats.readers import limits
from lightloom.formats.readers.containers.text import text_chunks
from lightloom.formats.readers.containers.zips import is_zip, open_zip

WORKBOOK_MEMBER = "xl/workbook.xml"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_CELL_PLACE = re.compile(rb"""\br=["']([A-Za-z]{0,9})(\d{1,12})["']""")


def texts(file: IO[bytes], most_bytes: int) -> Iterator[tuple[str, Iterator[str]]]:
    """Yield the title and the text of each sheet. A text file is one sheet without a title."""
    file.seek(0)
    if file.read(4) == _OLD_OFFICE:
        raise InvalidInputError("This is an xls or a locked workbook. Save it as xlsx or CSV.")
    if not is_zip(file):
        yield "", text_chunks(file, most_bytes)
        return
    from python_calamine import CalamineWorkbook

    _check_extent(file)
    with limits.refusing_damage("workbook"):
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            sheet, text = workbook.get_sheet_by_name(name, load_merged_cells=False), io.StringIO()
            csv.writer(text, "excel-tab", lineterminator="\n").writerows(
                [" ".join(str(cell).split()).removesuffix(".0") for cell in row]
                for row in sheet.to_python()
            )
            yield name, iter([text.getvalue()])


def _check_extent(file: IO[bytes]) -> None:
    """Calamine allocates every cell up to the furthest, so one stray cell can take gigabytes."""
    cells = 0
    with open_zip(file, limits.MAX_PARSED_BYTES) as archive:
        if WORKBOOK_MEMBER not in archive.namelist():
            raise InvalidInputError("This zip is not an xlsx workbook. Send one table.")
        for member in archive.infolist():
            letters, rows = set(), 0
            for place in _CELL_PLACE.finditer(archive.read(member)):
                letters.add(place[1].upper())
                rows = max(rows, int(place[2]))
            cells += rows * max(map(_column_number, letters), default=0)
    limits.check_count(cells, limits.MAX_SHEET_CELLS, "cells up to the furthest that is used")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
