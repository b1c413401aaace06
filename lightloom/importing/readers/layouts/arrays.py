"""Named arrays as curves: find the axis, the parameters, the responses and their masks."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightloom.importing.readers.containers.array_files import Arrays
from lightloom.importing.readers.curves import Curves, Findings, Named, not_a_spectrum
from lightloom.importing.readers.layouts.masks import bad_places, covers, is_mask, masked
from lightloom.importing.readers.layouts.tables import table_curves
from lightloom.importing.readers.limits import MAX_PARAMETERS, listed
from lightloom.importing.readers.spelling.headings import (
    MAX_HEADING_CHARACTERS,
    axis_heading,
    find_named,
    is_angle,
    split_heading,
    unknown_name,
)
from lightloom.importing.readers.spelling.meanings import bare_label, read_meaning, titled
from lightloom.importing.readers.tables.blocks import Table
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Floats

_DESIGNS = r"param(eter)?s?|designs?|inputs?|geometr(y|ies)|x"
_NAMES = r"((param(eter)?s?|design|input|x)_?)?(names|labels)|parameters|columns"
_UNITS = r"(param(eter)?s?_?)?units"
_AXIS_UNIT = r"(axis|wavelengths?|wl|lambda|freq(uency)?)_?units?"


def find_array(arrays: Arrays, pattern: str) -> str | None:
    return next((name for name in arrays if re.fullmatch(pattern, name, re.I)), None)


def numeric(arrays: Arrays) -> Arrays:
    return {
        name: array.astype(complex if array.dtype.kind == "c" else float, copy=False)
        for name, array in arrays.items()
        if array.dtype.kind in "biufc" and array.size
    }


def _texts(arrays: Arrays, pattern: str) -> list[str]:
    words = {name: each for name, each in arrays.items() if each.dtype.kind in "US"}
    if not (name := find_array(words, pattern)):
        return []
    texts = [text[:MAX_HEADING_CHARACTERS] for text in words[name].flat[: MAX_PARAMETERS + 1]]
    return [(t.decode(errors="replace") if isinstance(t, bytes) else t).strip() for t in texts]


def as_table(arrays: Arrays) -> tuple[Table, dict[Named, float]] | None:
    """Return vectors of one length as a table, and the other single numbers, or else None."""
    numbers = {name: each.squeeze() for name, each in numeric(arrays).items()}
    name = find_array({k: v for k, v in numbers.items() if k != "x" or v.ndim > 1}, _DESIGNS)
    matrix = numbers.pop(name).real if name else np.empty(0)
    lengths = {each.size for each in numbers.values()} - {1}
    if len(lengths) != 1 or matrix.ndim > 2 or any(each.ndim > 1 for each in numbers.values()):
        return None
    (rows,), shared, columns = lengths, {}, {}
    is_spectrum = any(axis_heading(k) is not None and v.size > 1 for k, v in numbers.items())
    if matrix.ndim < 2 and (is_spectrum or matrix.size != rows):  # The parameters of one run.
        shared = dict(zip(_parameter_names(arrays, matrix.size), matrix.flat, strict=True))
    elif rows in matrix.shape:
        own = (matrix.T if len(matrix) == rows else matrix).reshape(-1, rows)
        names = (f"{k} ({unit})" if unit else k for k, unit in _parameter_names(arrays, len(own)))
        columns = dict(zip(names, own, strict=True))
    else:
        return None
    unit = "".join(_texts(arrays, _AXIS_UNIT)[:1])
    for key, each in numbers.items():
        heading = f"{key} ({unit})" if unit and axis_heading(key) == "" else key
        if each.size > 1 or axis_heading(key) is not None:
            columns[heading] = np.broadcast_to(each, rows)
        else:
            shared[split_heading(key)] = float(each.real)
    texts = {k: v.ravel() for k, v in arrays.items() if v.dtype.kind == "U" and v.size == rows}
    texts = {k: v for k, v in texts.items() if not re.fullmatch(f"{_NAMES}|{_UNITS}", k, re.I)}
    words = {at: each.astype(object) for at, each in enumerate(texts.values(), len(columns))}
    cells = [*columns.values(), *(np.full(rows, np.nan) for _ in texts)]
    return Table((*columns, *texts), cells, words=words).with_columns(range(len(cells))), shared


def array_curves(arrays: Arrays, findings: Findings) -> list[Curves]:
    odd = (k for k, v in arrays.items() if not v.size or v.dtype.kind not in "biufcUS")
    findings.leave_out(odd, "as neither numbers nor names")
    if "f" in (numbers := numeric(arrays)) and numbers["f"].real.min() > 1e6:  # As in Lumerical.
        arrays = {"f (Hz)" if name == "f" else name: each for name, each in arrays.items()}
    if found := as_table(arrays):
        curves = [each.with_parameters(found[1]) for each in table_curves([found[0]], findings)]
    else:
        curves = _matrix_curves(arrays, findings)
    title = "".join(_texts(arrays, "quantity")[:1])
    return [replace(each, label=titled(each.label, title)) for each in curves]


def _matrix_curves(arrays: Arrays, findings: Findings) -> list[Curves]:
    numbers = {name: each.squeeze() for name, each in numeric(arrays).items()}
    shapes = listed(f"{name} {array.shape}" for name, array in numbers.items())
    masks = {name: numbers.pop(name) for name in list(numbers) if is_mask(name, numbers[name])}
    axis, unit = _take_axis(numbers, findings)
    unit = unit or "".join(_texts(arrays, _AXIS_UNIT)[:1])
    if axis is not None and axis.size == 1:  # Each value is then a run.
        numbers = {
            k: v[..., None] if v.ndim > 1 and read_meaning(k).is_optical else v
            for k, v in numbers.items()
        }
    points = axis.shape[-1] if axis is not None else None
    matrix = numbers.pop(name, None) if (name := find_array(numbers, _DESIGNS)) else None
    responses = _responses(numbers, points, matrix)
    if not responses:
        raise not_a_spectrum(
            f"no array has a row for each run along an axis. It has {shapes or 'none'}"
        )
    vectors = {k: v.real for k, v in numbers.items() if v.ndim == 1 and k not in responses}

    curves = []
    for label, written in responses.items():
        parameters, designs, along = _designs(written, points, matrix, vectors, arrays, findings)
        values = np.moveaxis(written, along, -1).reshape(len(designs), -1)
        own = axis if axis is not None else findings.missing_axis(values.shape[1])
        each = Curves(bare_label(label), own, unit, values, parameters, designs)
        for name, flags in masks.items():
            if covers(name, label):
                bad = bad_places(name, flags, findings)
                each = masked(each, _like(name, bad, written.shape, along, values.shape))
        curves += _on_own_axes(each) if own.ndim > 1 else [each]
    used = {*responses, *(name for each in curves[:1] for name, _ in each.parameters)}
    unused = (name for name in numbers if not {name, split_heading(name)[0]} & used)
    findings.leave_out(unused, "as neither the runs' parameters nor a response")
    return curves


def _take_axis(numbers: Arrays, findings: Findings) -> tuple[Floats | None, str]:
    names = [name for name in numbers if axis_heading(name) is not None]
    names.sort(key=lambda name: numbers[name].size == 1)
    if not names or numbers[names[0]].size == 1:
        names = [name for name in numbers if is_angle(name) and numbers[name].size > 1][:1] or names
    if given := findings.answers.axis_column:
        if not (places := find_named([given], list(numbers))):
            raise unknown_name(given, list(numbers), "axis_column")
        names.insert(0, list(numbers)[places[0]])
    if not names:
        return None, ""
    axis = np.atleast_1d(numbers.pop(names[0]).real)
    for name in names[1:]:
        if name in numbers and numbers[name].shape == axis.shape:
            findings.leave_out([name], "as the axis again")
            del numbers[name]
    if axis.ndim == 2 and (axis == axis[:, :1]).all():
        axis = axis.T
    if axis.ndim == 2 and (axis == axis[0]).all():
        axis = axis[0]
    return axis, axis_heading(names[0]) or split_heading(names[0])[1]


def _responses(numbers: Arrays, points: int | None, matrix: NDArray[Any] | None) -> Arrays:
    """Return the arrays that run along the axis. A vector does so only in a file of one run."""
    fitting = {name: each for name, each in numbers.items() if not points or points in each.shape}
    may_nest = points and matrix is None
    several = {k: v for k, v in fitting.items() if v.ndim == 2 or (v.ndim > 2 and may_nest)}
    if matrix is not None:
        several = {k: v for k, v in several.items() if set(v.shape) & set(matrix.shape)} or several
    return several or {name: each for name, each in fitting.items() if each.ndim == 1}


def _designs(
    values: NDArray[Any],
    points: int | None,
    matrix: NDArray[Any] | None,
    vectors: Arrays,
    arrays: Arrays,
    findings: Findings,
) -> tuple[tuple[Named, ...], Floats, int]:
    """Return the parameters, their values, and the dimension of `values` that is the axis."""
    shape = values.shape
    if values.ndim == 1:
        row = np.empty((1, 0)) if matrix is None else matrix.real.reshape(1, -1)
        return _parameter_names(arrays, row.size), row, 0
    if values.ndim > 2:
        return _grid(shape, points, vectors)
    lengths = [len(each) for each in vectors.values()] if matrix is None else list(matrix.shape)
    if points and shape[0] != shape[1]:
        along = shape.index(points)
    else:
        is_by_columns = matrix is not None and matrix.shape[-1] == shape[1] != len(matrix)
        along = 0 if shape[1] in lengths and (shape[0] not in lengths or is_by_columns) else 1
        if shape[0] == shape[1] and (matrix is None or len(set(matrix.shape)) == 1):
            along = int(findings.answers.runs_in != "columns")
            if not findings.answers.runs_in:
                doubt = "It is square. Are the runs its `rows` or its `columns`?"
                findings.ask("runs_in", doubt, ["rows", "columns"])
    runs = shape[1 - along]
    if matrix is None:
        own = {name: each for name, each in vectors.items() if len(each) == runs}
        designs = np.array(list(own.values())).T.reshape(runs, len(own))
        return tuple(map(split_heading, own)), designs, along
    if matrix.ndim > 2 or runs not in matrix.shape:
        raise InvalidInputError(
            f"The parameters have shape {matrix.shape}, but there are {runs} spectra. "
            "Give one row of parameters for each."
        )
    is_transposed = len(matrix) != runs or (matrix.shape[-1] == runs and along == 0)
    designs = (matrix.T if is_transposed else matrix).real.reshape(runs, -1)
    return _parameter_names(arrays, designs.shape[1]), designs, along


def _grid(
    shape: tuple[int, ...], points: int | None, vectors: Arrays
) -> tuple[tuple[Named, ...], Floats, int]:
    """A nested sweep has a dimension for each parameter, known by its length."""
    names = [[name for name in vectors if len(vectors[name]) == n] for n in shape if n != points]
    if len(set(shape)) < len(shape) or any(len(each) != 1 for each in names):
        raise InvalidInputError(
            f"The lengths of its vectors do not show what each dimension of {shape} is. "
            "Save `params` as (runs, parameters), and each response as (runs, points)."
        )
    grids = np.meshgrid(*(vectors[name] for (name,) in names), indexing="ij")
    designs = np.stack(grids, -1).reshape(-1, len(names))
    return tuple(split_heading(name) for (name,) in names), designs, shape.index(points)


def _parameter_names(arrays: Arrays, count: int) -> tuple[Named, ...]:
    names = _texts(arrays, _NAMES) * bool(count) or [f"p{number + 1}" for number in range(count)]
    if len(names) != count:
        raise InvalidInputError(f"It has {len(names)} names for {count} parameters. Give one each.")
    units = _texts(arrays, _UNITS)
    if len(units) == count:
        return tuple(zip(names, units, strict=True))
    return tuple(map(split_heading, names))


def _like(
    name: str, bad: NDArray[np.bool_], written: tuple[int, ...], along: int, shape: tuple[int, ...]
) -> NDArray[np.bool_]:
    if bad.shape == written:
        return np.moveaxis(bad, along, -1).reshape(shape)
    if bad.size in shape:
        return bad.reshape(-1, 1) if bad.size == shape[0] else bad.reshape(1, -1)
    raise InvalidInputError(
        f"{listed([name])} has shape {bad.shape}. Give a flag for each run, or for each value."
    )


def _on_own_axes(curves: Curves) -> list[Curves]:
    if curves.axis.shape != curves.values.shape:
        raise InvalidInputError(
            f"The axis has shape {curves.axis.shape}, and the spectra {curves.values.shape}. "
            "Give one axis, or a row for each run."
        )
    return [replace(curves.with_runs([run]), axis=axis) for run, axis in enumerate(curves.axis)]
