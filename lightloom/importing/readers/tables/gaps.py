"""The empty rows and columns that the scanner passes over. In a grid, they may be sites."""

import io
import re

import numpy as np

from lightloom.importing.readers.limits import check_count, listed
from lightloom.importing.readers.spelling.numbers import MARKED
from lightloom.importing.readers.tables.dialects import find_dialect
from lightloom.importing.readers.tables.headers import COMMENT
from lightloom.importing.readers.tables.rows import Row
from lightloom.importing.readers.tables.scanner import MAX_TEXT_LINES
from lightloom.problems.errors import InvalidInputError

EMPTY_SITE = "An empty site is 0."


def check_gaps(sheets: list[str], shape: tuple[int, ...]) -> list[str]:
    """Refuse a gap within the grids that were read, (C, N, M), and warn of one around them."""
    kinds, has_size = _survey(sheets, shape[2])
    if inside := re.search("r *+e[e ]*+r", kinds):
        row = kinds.count("r", 0, inside.start()) + 1
        raise InvalidInputError(
            f"The row after row {row} of its numbers has no sizes. Remove it, or fill it in. "
            f"{EMPTY_SITE}"
        )
    if between := re.search("10+1", has_size):
        raise InvalidInputError(
            f"Column {between.start() + 2} has no sizes. Remove it, or fill it in. {EMPTY_SITE}"
        )
    parts = re.findall("r+", kinds)
    if len(parts) > shape[0] and len(set(parts)) == 1 and len(parts[0]) > 1:
        raise InvalidInputError(
            f"Its rows come in {len(parts)} equal parts. For one grid, remove the lines between "
            "them. For a grid of each size, put a line such as `# size = 1` above each."
        )
    edges = {
        "above": re.search("(?<!h)e *+r", kinds),
        "below": re.search("r *+e", kinds),
        "left of": has_size.startswith("0"),
        "right of": has_size.endswith("0"),
    }
    sides = " and ".join(side for side, is_empty in edges.items() if is_empty)
    return [
        f"The cells {sides} its sizes are left out, so it has {shape[1]} rows and {shape[2]} "
        f"columns. If they are sites, fill them in. {EMPTY_SITE}"
    ] * bool(sides)


def _survey(sheets: list[str], width: int) -> tuple[str, str]:
    """Return a letter for each line, and a digit for each column.

    A line is a whole `r`ow, a row with `e`mpty cells, a space if it is blank or a comment, a
    `h`eadline of one cell, or else `t`ext. A column is 1 if it has sizes, and 0 if not. The first
    may be of `n`ames.
    """
    kinds, filled, has_names, others = [], np.zeros(0, bool), False, 0
    for text in sheets:
        dialect = find_dialect(text)
        for line in io.StringIO(text):
            row = Row("" if COMMENT.match(line) else line.rstrip("\n"), dialect)
            if row.numbers >= width:
                if marked := list(filter(MARKED.fullmatch, row.words.values())):
                    raise InvalidInputError(f"Remove the marks around {listed(marked[:1])}.")
                kinds.append("r")
                if len(row.values) > len(filled):
                    filled = np.pad(filled, (0, len(row.values) - len(filled)))
                filled[: len(row.values)] |= ~np.isnan(row.values)
                has_names |= 0 in row.words
                continue
            check_count(others := others + 1, MAX_TEXT_LINES, "lines without numbers")
            is_empty = len(row.cells) >= width and (row.numbers or not row.words)
            text_kind = "h" if len(row.words) == 1 else "t" if row.words or row.numbers else " "
            kinds.append("e" if is_empty else text_kind)
        kinds.append("t")
    digits = "".join("01"[each] for each in filled.tolist())
    return "".join(kinds), f"n{digits[1:]}" if has_names else digits
