"""A program for `isolation`: it writes a workbook's sheets as 0.txt, 1.txt, … and titles.json."""

import csv
import json
import sys
from pathlib import Path

from python_calamine import CalamineWorkbook


def _text(cell: object) -> str:
    text = str(cell)
    return (text if isinstance(cell, float) else " ".join(text.split())).removesuffix(".0")


def convert(source: Path, most_cells: int) -> None:
    with source.open("rb") as file:
        workbook, cells = CalamineWorkbook.from_filelike(file), 0
    for number, title in enumerate(workbook.sheet_names):
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
        if (cells := cells + sheet.height * sheet.width) > most_cells:
            raise MemoryError
        with source.with_name(f"{number}.txt").open("w", encoding="utf-8", newline="") as text:
            rows = (map(_text, row) for row in sheet.to_python())
            csv.writer(text, "excel-tab", lineterminator="\n").writerows(rows)
    source.with_name("titles.json").write_text(json.dumps(workbook.sheet_names))


if __name__ == "__main__":
    path, most = json.load(sys.stdin)
    convert(Path(path), most)
