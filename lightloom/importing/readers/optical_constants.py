"""Optical constants: tables or arrays of n and k or of a permittivity, in one file or in two."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from pathlib import PurePosixPath
from typing import IO

import numpy as np

from lightloom.importing.contract.files import Answers, MaterialAnswers
from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.array_files import read_arrays
from lightloom.importing.readers.containers.text import size_bytes, text_chunks
from lightloom.importing.readers.containers.zips import unpacked
from lightloom.importing.readers.curves import Findings, Upload
from lightloom.importing.readers.layouts.arrays import as_table
from lightloom.importing.readers.numerics import LARGEST, is_number, rounded
from lightloom.importing.readers.spelling.headings import axis_heading, split_heading, stem
from lightloom.importing.readers.spelling.numbers import folded, known_unit
from lightloom.importing.readers.sweeps.axes import stated_unit
from lightloom.importing.readers.tables.blocks import Table
from lightloom.importing.readers.tables.scanner import read_tables, scan_tables
from lightloom.importing.readers.uploads import blaming_the_file
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.materials import MAX_TABLE_ROWS
from lightloom.problems.units import AxisUnit, find_unit, to_wavelength_nm
from lightloom.problems.values import Floats

MAX_BYTES, MAX_YAML_ITEMS, MAX_FILES = 16 * 2**20, 1000, 2
_EPS = r"(?:e|ε|eps|epsilon|(?:relative.)?permittivity)(?:_?r)?"
_INDEX = r"(?:n|(?:refractive.)?index(?:.of.refraction)?(?:\W+n)?)"
_REAL, _IMAGINARY = r"re(?:al)?(?:.part)?", r"im(?:ag|aginary)?(?:.part)?"
_PART = r"{0}[\W_]*{1}\W*|{1}[\W_]*{0}\W*".format
_NAMES = {
    "k": rf"k|κ|kappa|extinction(.coeff\w*)?(\W+k)?|{_PART(_IMAGINARY, _INDEX)}",
    "n": rf"{_INDEX}|n ?\+ ?[ij]k|nk|{_PART(_REAL, _INDEX)}",
    "e2": rf"{_EPS}(_?[2i]|''|\")|{_PART(_IMAGINARY, _EPS)}",
    "e1": rf"{_EPS}(_?1|')?|e1e2|{_PART(_REAL, _EPS)}",
}
_PAIRS = (("n", "k"), ("e1", "e2"))
_Samples = tuple[Floats, Floats]


def read_optical_constants(
    uploads: Sequence[Upload], answers: MaterialAnswers
) -> tuple[Floats, Floats, Floats]:
    """Return ascending wavelengths in nm, n and k. Without k or Im ε, there is no loss."""
    findings = Findings(Answers(axis_unit=answers.axis_unit, encoding=answers.encoding))
    found: dict[str, _Samples] = {}
    with blaming_the_file():
        limits.check_count(len(members := unpacked(uploads)), MAX_FILES, "files")
        tables = [
            (path, each) for path, file in members.items() for each in _tables(file, path, findings)
        ]
        for path, table in tables:
            table.check_unbroken()
            for name, axis, spelling, values in _columns(
                table, _headings(table, path, answers.holds)
            ):
                # refractiveindex.info heads its CSV `wl,n` and `wl,k`, and means micrometres.
                is_database = table.headings in (("wl", "n"), ("wl", "k")) and bool(axis[0] < 100)
                unit, factor = stated_unit(spelling or "um" * is_database, findings)
                if findings.questions:
                    raise InvalidInputError(findings.questions["axis_unit"].text, "axis_unit")
                if name in found:
                    raise InvalidInputError(f"It gives {name} more than once. Send one material.")
                found[name] = _sorted(name, axis * factor, unit, values)
        if not (names := next((x for x in _PAIRS if x[0] in found), None)):
            raise InvalidInputError(
                f"It has only {' and '.join(found)}. Send the file of the real part with it."
            )
        return _index(names, found)


def _tables(file: IO[bytes], path: str, findings: Findings) -> list[Table]:
    limits.check_size(size_bytes(file), MAX_BYTES)
    if (arrays := read_arrays(file, "")) is not None:
        matrices = [each for each in arrays.values() if each.dtype.kind in "fiuc" and each.size > 1]
        if len(matrices) == 1 and matrices[0].ndim == 2 and 1 < min(matrices[0].shape) <= 3:
            columns = [*min(matrices[0].T, matrices[0], key=len) * 1.0]
            return [Table(("",) * len(columns), columns)]
        if not (found := as_table(arrays)):
            raise InvalidInputError(
                "Give vectors of one length, named `wavelength_nm`, `n` and `k`."
            )
        return [found[0]]
    file.seek(0)
    if re.search(rb"^DATA *:\s*-", file.read(), re.M) or path.lower().endswith((".yml", ".yaml")):
        return _yaml_tables("".join(text_chunks(file, MAX_BYTES, findings)))
    return read_tables(file, MAX_BYTES, findings)


def _constant(heading: str) -> str | None:
    """n and k have no unit or factor. An extinction in 1/cm is another quantity."""
    bare, unit = split_heading(heading)
    is_plain = not known_unit(unit) and not re.search(r"\d\d|\d$|squared|log", unit)
    spellings = (folded(heading), folded(bare)) if is_plain else ()
    return next((k for k, v in _NAMES.items() for s in spellings if re.fullmatch(v, s)), None)


def _headings(table: Table, path: str, holds: str | None) -> tuple[str, ...]:
    """With no header, the lines above, as Woollam's, or the file's name may say what it holds."""
    notes = [folded(note).strip(",;\t ") for note in table.notes]
    if len(table.columns) > 3 or (any(table.headings[1:]) and notes[-1:] not in (["nk"], ["e1e2"])):
        return table.headings
    words = re.split(r"[\W_]", stem(PurePosixPath(path).name))[::-1]
    phrases = [holds or "", *notes, *(f"{a} {b}" for b, a in pairwise(words)), *words]
    said = next(filter(None, (_constant(x) for x in phrases if x.lower() != "e")), None)
    is_pair = len(table.columns) == 3 or np.iscomplexobj(table.columns[-1])
    if not said and (not is_pair or re.search(r"permittiv|\beps|ε", " ".join(notes))):
        raise InvalidInputError(
            f"{limits.listed([path])} does not say what it holds. Is it `n` or a `permittivity`? "
            "To send n and k apart, end the files' names in `_n` and `_k`.",
            "holds",
        )
    names = _PAIRS[said in _PAIRS[1]] if is_pair else (said or "",)
    axis = f"axis ({next((note for note in notes if find_unit(note)), '')})"
    return (axis, *names)[: len(table.columns)]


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


def _columns(table: Table, headings: tuple[str, ...]) -> list[tuple[str, Floats, str, Floats]]:
    """Return each constant's name, the axis before it, that axis's unit as written, and values."""
    axes = [place for place, each in enumerate(headings) if axis_heading(each) is not None]
    constants, unknown = [], []
    for place, (heading, column) in enumerate(zip(headings, table.columns, strict=True)):
        name = None if place in axes else _constant(heading)
        if not name and place not in axes and np.isfinite(column).any():
            unknown.append(heading or f"column {place + 1}")
        if name and axes:
            own = max((at for at in axes if at < place), default=axes[0])
            rows = np.isfinite(table.columns[own]) | np.isfinite(column)
            axis = table.columns[own].real[rows], axis_heading(headings[own]) or ""
            constants.append((name, *axis, column.real[rows]))
            if np.iscomplexobj(column):
                constants.append(("k" if name == "n" else "e2", *axis, column.imag[rows]))
    # A column that is not understood may be k, or the index along another direction.
    if unknown or not constants or not all(len(each[1]) for each in constants):
        raise InvalidInputError(
            f"Its columns are {limits.listed(headings)}. Head them `wavelength (nm),n,k`, "
            "or `wavelength (nm),e1,e2` for a permittivity."
            + f" Rename or remove what is not understood: {limits.listed(unknown)}."
            * bool(unknown)
        )
    return constants


def _sorted(name: str, axis: Floats, unit: AxisUnit, values: Floats) -> _Samples:
    if unit == "deg":
        raise InvalidInputError("An index needs a wavelength, not an angle.", "axis_unit")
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


def _index(names: tuple[str, str], found: dict[str, _Samples]) -> tuple[Floats, Floats, Floats]:
    """Return n and k wherever either part has a point, in the range that both cover."""
    real = found[names[0]]
    if names[1] not in found and len(found) > 1:
        raise InvalidInputError(f"It mixes {' and '.join(found)}. Give n and k, or e1 and e2.")
    loss = found.get(names[1], (real[0], np.zeros_like(real[1])))
    if loss[1].min() < 0:
        cause = (
            f"The table probably writes {names[0]} − i{names[1]}. Change the sign of {names[1]}"
            if loss[1].max() <= 0
            else "That is probably the noise of a fit. Set those values to 0"
        )
        raise InvalidInputError(
            f"{names[1]} is {loss[1].min():g} at {loss[0][loss[1].argmin()]:g} nm, which would be "
            f"gain. {cause}."
        )
    if names[0] == "n" and real[1].min() <= 0:
        raise InvalidInputError(
            f"n goes down to {real[1].min():g}. If this is a permittivity, head it `e1,e2`."
        )
    both = np.union1d(real[0], loss[0])
    wavelength_nm = both[
        (both >= max(real[0][0], loss[0][0])) & (both <= min(real[0][-1], loss[0][-1]))
    ]
    if len(wavelength_nm) < 2:
        raise InvalidInputError("It has values at fewer than two wavelengths. Give a range.")
    limits.check_count(len(wavelength_nm), MAX_TABLE_ROWS, "wavelengths")
    value = np.interp(wavelength_nm, *real) + 1j * np.interp(wavelength_nm, *loss)
    index = value if names[0] == "n" else np.sqrt(value)
    return wavelength_nm, index.real, index.imag
