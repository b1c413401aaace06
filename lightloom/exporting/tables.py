"""What every CSV download shares."""

import csv
import io
from collections.abc import Iterable


def heading(name: str, unit: str) -> str:
    """Return a column's name. A spreadsheet never takes it for a formula."""
    text = f"{name} ({unit})" if unit else name
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def csv_start(rows: Iterable[Iterable[object]]) -> str:
    """Return a file's first lines. Excel reads them as UTF-8 only behind a byte-order mark."""
    return "\N{BYTE ORDER MARK}" + csv_lines(rows)
