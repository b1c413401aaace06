"""Tables of n and k: a plain one, or refractiveindex.info's CSV or YAML."""

import re
from itertools import islice
from typing import IO

import numpy as np

from lightloom.importing.contract.files import Answers
from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.text import size_bytes, text_chunks
from lightloom.importing.readers.containers.zips import is_zip
from lightloom.importing.readers.curves import Findings
from lightloom.importing.readers.numerics import LARGEST, is_number, rounded
from lightloom.importing.readers.spelling.headings import axis_heading, split_heading
from lightloom.importing.readers.spelling.units import folded, known_unit
from lightloom.importing.readers.sweeps.axes import stated_unit
from lightloom.importing.readers.tables.blocks import Table
from lightloom.importing.readers.tables.scanner import read_tables, scan_tables
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import AxisUnit, to_wavelength_nm
from lightloom.problems.values import Floats

MAX_BYTES, MAX_YAML_ITEMS = 8 * 2**20, 1000
_NAMES = {
    "k": r"k|κ|kappa|.*extinction.*|im(ag)?\W*n\W*|n\W*_?im(ag)?\W*",
    "n": r"n|(.*refractive.)?index.*|re(al)?\W*n\W*|n\W*_?re(al)?\W*|n ?\+ ?[ij]k",
}
_Samples = tuple[Floats, Floats]


def read_optical_constants(
    file: IO[bytes], filename: str, axis_unit: AxisUnit | None
) -> tuple[Floats, Floats, Floats]:
    """Return ascending wavelengths in nm, n and k. Without a column of k, it is 0."""
    limits.check_size(size_bytes(file), MAX_BYTES)
    text = "" if is_zip(file) else "".join(text_chunks(file, MAX_BYTES))
    is_yaml = re.search(r"^DATA *:\s*-", text, re.M) or filename.lower().endswith((".yml", ".yaml"))
    tables = _yaml_tables(text) if is_yaml else read_tables(file, MAX_BYTES)
    # refractiveindex.info heads its CSV `wl,n` and `wl,k`, and always means micrometres.
    is_database = [table.headings for table in tables] == [("wl", "n"), ("wl", "k")]
    findings = Findings(Answers(axis_unit=axis_unit))
    found: dict[str, _Samples] = {}
    for table in tables:
        table.check_unbroken()
        axis, spelling, columns = _columns(table)
        unit, factor = stated_unit("um" if is_database else spelling, findings)
        if findings.questions:
            raise InvalidInputError(findings.questions["axis_unit"])
        for name, values in columns.items():
            if name in found:
                raise InvalidInputError(f"It has more than one table of {name}. Send one material.")
            found[name] = _sorted(name, axis * factor, unit, values)
    if "n" not in found:
        raise InvalidInputError("It has no column of n. Head the columns `wavelength (nm),n,k`.")
    return _checked(found["n"], found.get("k", (found["n"][0], np.zeros_like(found["n"][1]))))


def _yaml_tables(text: str) -> list[Table]:
    import yaml

    tables = []
    with limits.refusing_damage("YAML file"):
        # The loader would overflow its stack on deep nesting. It builds only texts and lists.
        events = islice(yaml.parse(text, yaml.CBaseLoader), MAX_YAML_ITEMS + 1)
        limits.check_count(len(list(events)), MAX_YAML_ITEMS, "keys and values")
        for entry in yaml.load(text, yaml.CBaseLoader)["DATA"][:3]:
            kind, rows = entry["type"].lower()[:40], entry.get("data")
            if kind.startswith("formula"):
                raise InvalidInputError(
                    "It gives a formula, not a table. Use the material from the database by its "
                    "name, or send the CSV from its page."
                )
            header = " ".join(["wl(um)", *kind.split()[-1]])
            tables += scan_tables([f"{header}\n{rows.strip()}\n"])
    return tables


def _columns(table: Table) -> tuple[Floats, str, dict[str, Floats]]:
    """Return the axis, its unit as written, and n or k or both."""
    headings = table.headings
    if not any(headings) and len(headings) <= 3:
        headings = ("wavelength", "n", "k")[: len(headings)]
    axis = next((n for n, each in enumerate(headings) if axis_heading(each) is not None), None)
    columns: dict[str, Floats] = {}
    unknown = []
    for place, (heading, column) in enumerate(zip(headings, table.columns, strict=True)):
        bare, unit = split_heading(heading)
        # n and k have no unit. An extinction in 1/cm is another quantity.
        spellings = () if known_unit(unit) else (folded(heading), folded(bare))
        name = next((k for k, v in _NAMES.items() for s in spellings if re.fullmatch(v, s)), None)
        if name in columns:
            raise InvalidInputError(f"It has more than one column of {name}. Send one material.")
        if name and np.iscomplexobj(column):
            columns |= {"n": column.real, "k": column.imag}
        elif name:
            columns[name] = column
        elif place != axis and np.isfinite(column).any():
            unknown.append(heading)
    # A column that is not understood may be k, which must not pass for 0.
    if axis is None or not columns or (unknown and len(columns) < 2):
        raise InvalidInputError(
            f"Its columns are {limits.listed(headings)}. Head them `wavelength (nm),n,k`. "
            "From a permittivity, take n + ik = √ε."
        )
    return table.columns[axis].real, axis_heading(headings[axis]) or "", columns


def _sorted(name: str, axis: Floats, unit: AxisUnit, values: Floats) -> _Samples:
    is_bad = ~((axis > 1 / LARGEST) & (axis < LARGEST) & is_number(values))
    if is_bad.any():
        raise InvalidInputError(
            f"Row {is_bad.argmax() + 1} of its numbers lacks {name}, or an axis value above 0. "
            "Fill it in, or remove the row."
        )
    wavelength_nm, places = np.unique(rounded(to_wavelength_nm(axis, unit)), return_inverse=True)
    means = np.bincount(places, values) / np.bincount(places)
    # A few points come twice where the ranges of two instruments meet.
    if (~np.isclose(means[places], values)).sum() > max(2, len(values) / 2):
        raise InvalidInputError(f"Most wavelengths have several {name}. Send one material.")
    return wavelength_nm, means


def _checked(n: _Samples, k: _Samples) -> tuple[Floats, Floats, Floats]:
    if k[1].min() < 0:
        cause = (
            "The table probably writes the index as n − ik. Change the sign of k"
            if k[1].max() <= 0
            else "That is probably the noise of a fit. Set those values to 0"
        )
        raise InvalidInputError(
            f"k is {k[1].min():g} at {k[0][k[1].argmin()]:g} nm, which would be gain. {cause}."
        )
    if n[1].min() <= 0:
        raise InvalidInputError(
            f"n goes down to {n[1].min():g}. If this is a permittivity, give n + ik = √ε."
        )
    both = np.union1d(n[0], k[0])
    wavelength_nm = both[(both >= max(n[0][0], k[0][0])) & (both <= min(n[0][-1], k[0][-1]))]
    if len(wavelength_nm) < 2:
        raise InvalidInputError("It has n and k at fewer than two wavelengths. Give a range.")
    return wavelength_nm, np.interp(wavelength_nm, *n), np.interp(wavelength_nm, *k)
