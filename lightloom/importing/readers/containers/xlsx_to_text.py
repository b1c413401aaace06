"""A program for `isolation`: it writes a workbook's sheets as 0.txt, 1.txt, … and titles.json."""

import csv
import json
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook


def _text(cell: object) -> str:
    text = str(cell)
    return (text if isinstance(cell, float) else " ".join(text.split())).removesuffix(".0")


def _show_percent(source: Path, title: str, rows: list[list[Any]], start: tuple[int, int]) -> None:
    """A cell that shows 40 % holds 0.4. Calamine is many times faster, but knows no formats."""
    from openpyxl import load_workbook  # type: ignore[import-untyped, unused-ignore]

    with source.open("rb") as file:
        sheet = load_workbook(file, read_only=True, data_only=True)[title]
        top, left = start[0] + 1, start[1] + 1
        written = sheet.iter_rows(top, top + len(rows) - 1, left, left + len(rows[0]) - 1)
        for row, cells in zip(rows, written, strict=False):
            for place, cell in enumerate(cells):
                if "%" not in (form := cell.number_format or ""):
                    continue
                if type(row[place]) in (int, float):
                    is_scaled = "%" in re.sub(r'"[^"]*"|\\.', "", form)  # Not only a label.
                    row[place] = f"{row[place] * 100**is_scaled:.15g}%"
                elif re.fullmatch(r"\d[^%]*", str(row[place])):
                    raise ValueError(f"{cell.coordinate} is text in a percent format; retype it")


def convert(source: Path, most_cells: int) -> None:
    with source.open("rb") as file:
        workbook, cells = CalamineWorkbook.from_filelike(file), 0
    with zipfile.ZipFile(source) as archive:
        styles = [archive.read(name) for name in archive.namelist() if name.endswith("styles.xml")]
    has_percent = re.search(rb'numFmtId="(9|10)"|formatCode="[^"]*%', b"".join(styles))
    for number, title in enumerate(workbook.sheet_names):
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
        if (cells := cells + sheet.height * sheet.width) > most_cells:
            raise MemoryError
        rows = sheet.to_python()
        if has_percent and sheet.start:
            _show_percent(source, title, rows, sheet.start)
        with source.with_name(f"{number}.txt").open("w", encoding="utf-8", newline="") as text:
            csv.writer(text, "excel-tab", lineterminator="\n").writerows(
                map(_text, r) for r in rows
            )
    source.with_name("titles.json").write_text(json.dumps(workbook.sheet_names))


if __name__ == "__main__":
    path, most = json.load(sys.stdin)
    convert(Path(path), most)
