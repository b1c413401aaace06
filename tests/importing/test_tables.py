"""The general table reader gives the same table however a file was saved."""

from unittest import mock

import numpy as np
import pytest

from lightloom.importing.readers import Findings
from lightloom.importing.readers.containers import text
from lightloom.importing.readers.spelling.headings import split_heading
from lightloom.importing.readers.tables import scanner
from lightloom.importing.readers.tables.blocks import Block
from lightloom.importing.readers.tables.scanner import read_tables
from lightloom.problems.errors import InvalidInputError
from tests.importing.helpers import as_file, unzipped, xlsx, zipped

CLEAN = "size (µm),Re a,loss\n0.5,1250.5,-0.25\n0.75,2,0.5\n1,3,0.125\n"
HEADINGS = ("size (µm)", "Re a", "loss")
ROWS = [[0.5, 1250.5, -0.25], [0.75, 2, 0.5], [1, 3, 0.125]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": "% " + CLEAN.replace(",", "    "),
    "decimal comma": EUROPEAN,
    "thousands points": EUROPEAN.replace("1250", "1.250"),
    "thousands spaces": EUROPEAN.replace("1250", "1\xa0250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "broken heading": CLEAN.replace("size (µm)", '"size\n(µm)"'),
    "titles": "sep=,\nRun 12 of 40,,\nPoints,3,\nRange,1,2\n\n" + CLEAN,
    "date below": CLEAN + "2024-01-05 10:30\n",
    "empty rows": CLEAN.replace("\n", "\n,,\n \n"),
    "comment": CLEAN.replace("0.75", "# lamp change\n0.75"),
    "header again": CLEAN.replace("0.75", "size (µm),Re a,loss\n0.75"),
    "total": CLEAN + "Total,1255.5,0.375\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "no last line end": CLEAN.strip(),
    "units row": CLEAN.replace(" (µm)", "").replace("loss\n", "loss\nµm,,-\n"),
    "minus sign": CLEAN.replace("-", "−"),
    "accounts": CLEAN.replace("-0.25", "(0.25)"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows": CLEAN.encode("cp1252"),
    "xlsx": xlsx(Notes=[["Read me"]], Data=[[], [None, *HEADINGS], *([None, *r] for r in ROWS)]),
}


def with_stray_cell():
    members = unzipped(SAVED["xlsx"])
    return zipped({k: v.replace(b'r="D5"', b'r = "XFD1048576"') for k, v in members.items()})


def table_of(content):
    (table,) = read_tables(as_file(content), 2**20, Findings())
    return table


@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_the_same_however_it_was_saved(way):
    table = table_of(SAVED[way])
    assert table.headings == HEADINGS
    assert np.transpose(table.columns).tolist() == ROWS


def test_chunks_may_end_anywhere(monkeypatch):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 50)
    rows = np.random.default_rng(0).random((60, 2))
    table = table_of("a,b\n" + "".join(f"{a},{b}\n" for a, b in rows))
    np.testing.assert_array_equal(np.transpose(table.columns), rows)


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "#DIV/0!", "inf", "about 3"])
@pytest.mark.parametrize("row", [0, 1, 2])
@pytest.mark.parametrize("column", [0, 1])
def test_a_failed_cell_is_nan_and_moves_no_other(cell, row, column):
    cells, expected = [["1", "2"], ["3", "4"], ["5", "6"]], np.arange(1.0, 7).reshape(3, 2)
    cells[row][column], expected[row, column] = cell, np.nan
    table = table_of("a,b\n" + "".join(",".join(each) + "\n" for each in cells))
    assert table.headings == ("a", "b")
    np.testing.assert_array_equal(np.transpose(table.columns), expected)


def test_a_long_table_keeps_its_empty_cells_in_place():
    rows = np.random.default_rng(0).random((3000, 3)).round(6)
    rows[[5, 900], [1, 2]] = np.nan
    table = table_of("a;b;c\n" + "".join(f"{a};{b};{c}\n" for a, b, c in rows).replace("nan", ""))
    np.testing.assert_array_equal(np.transpose(table.columns), rows)


@pytest.mark.parametrize(
    ("separator", "row"),
    [(",", "TE|%d|0.5"), (" ", "%d|tm|0.25"), ("\t", "Si|%dnm|true"), (";", "%d|1+2i|TE")],
)
@pytest.mark.parametrize("odd", ["# lamp 2|3|4", "total|1|2", "TM|#DIV/0!|7", "a|b|c"])
def test_rows_read_together_are_those_read_one_by_one(monkeypatch, separator, row, odd):
    lines = ["a|b|c", *(row % number for number in range(420))]
    content = "\n".join([*lines[:400], odd, *lines[400:], ""]).replace("|", separator)
    together = read_tables(as_file(content), 2**20, Findings())
    monkeypatch.setattr(Block, "add_lines", lambda *_: False)
    apart = read_tables(as_file(content), 2**20, Findings())
    np.testing.assert_equal(list(map(vars, together)), list(map(vars, apart)))


def test_many_rows_with_words_are_not_read_one_by_one(monkeypatch):
    rows = np.random.default_rng(0).random((3000, 2)) ** 40
    content = "pol,a,b\n" + "".join(f"T{'EM'[n % 2]},{a},{b}\n\n" for n, (a, b) in enumerate(rows))
    add_row = mock.create_autospec(Block.add_row, side_effect=Block.add_row)
    monkeypatch.setattr(Block, "add_row", add_row)
    table = table_of(content)
    assert add_row.call_count < 30
    np.testing.assert_array_equal(np.transpose(table.columns[1:]), rows)
    assert np.flatnonzero(table.words[0] == "TM").tolist() == list(range(1, 3000, 2))


def test_one_table_too_many_is_refused(monkeypatch):
    monkeypatch.setattr(scanner, "MAX_TABLES", 5)
    runs = [f"w = {number}\n\n400,0.3\n500,0.4\n" for number in range(6)]
    assert len(read_tables(as_file("".join(runs[:5])), 2**20, Findings())) == 5
    with pytest.raises(InvalidInputError, match="over 5 tables"):
        read_tables(as_file("".join(runs)), 2**20, Findings())


def test_only_columns_with_complex_cells_are_complex():
    size, alpha = table_of("size,alpha\n1,1+2i\n2,3\n3,(1e-3-4.5j)\n4,2 - 1i\n").columns
    assert size.dtype == float
    assert alpha.tolist() == [1 + 2j, 3, 0.001 - 4.5j, 2 - 1j]


def test_a_unit_in_the_cells_joins_the_heading():
    table = table_of("w,R\n80 nm,41%\n90nm,42%\n")
    assert (table.headings, table.columns[0].tolist()) == (("w (nm)", "R (%)"), [80, 90])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows of numbers"),
        ("a,b\n", "no rows of numbers"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "truncated"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 2 of its numbers has more cells"),
        ("a,b,c\n1;2;3\n4,5,6\n7,8,9\n", "`1;2;3` is not written like the others"),
        ("a,b,c\n1,2,3\n4,5,6\n7 8 9\n", "`7 8 9` is not written like the others"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8*,9*\n", "no marks around its numbers"),
        ("a,b\n1 nm,2\n3 um,4\n", "mixes the units nm and um"),
        ("a\tb\n1,234\t2\n1,500\t4\n", "1,234 could be decimal"),
        ("a;b\n1.234;2,5\n900;4,5\n", "1.234 could be decimal"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "Save it as xlsx"),
        (SAVED["xlsx"][:-100], "truncated or damaged"),
        (with_stray_cell(), "over 10,000,000 cells"),
        ("a,b\n1,2\n" + "1," * 20_000 + "\n" + "1,2\n" * 20_000, "over 100,000,000 values"),
    ],
    ids=range(14),
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        table_of(content)


@pytest.mark.parametrize(
    ("heading", "parts"),
    [
        ("w", ("w", "")),
        ("w (nm)", ("w", "nm")),
        ("W [NM]", ("W", "nm")),
        ("lambda(m)", ("lambda", "m")),
        ("Frequency / THz", ("Frequency", "THz")),
        ("size_µm", ("size", "um")),
        ("alpha (um^3)", ("alpha", "um^3")),
        ("Absorptance (1)", ("Absorptance", "")),
        ("t_m", ("t_m", "")),
        ("Re(alpha)", ("Re(alpha)", "")),
        ("mag(S(1,1)) []", ("mag(S(1,1))", "")),
    ],
)
def test_a_heading_splits_into_name_and_unit(heading, parts):
    assert split_heading(heading) == parts
