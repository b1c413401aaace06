"""Named arrays as curves: find the axis, the parameters, the responses and their masks."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from lightloom.importing.readers.containers.array_files import Arrays
from lightloom.importing.readers.curves import Curves, Findings, Named, not_a_spectrum
from lightloom.importing.readers.layouts.masks import bad_places, covers, is_mask, masked
from lightloom.importing.readers.limits import MAX_PARAMETERS, listed
from lightloom.importing.readers.spelling.headings import (
    MAX_HEADING_CHARACTERS,
    axis_heading,
    find_named,
    is_index,
    split_heading,
    unknown_name,
)
from lightloom.importing.readers.spelling.meanings import bare_label, read_meaning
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
        if array.dtype.kind in "biufc" and array.size > 1
    }


def _texts(arrays: Arrays, pattern: str) -> list[str]:
    words = {name: each for name, each in arrays.items() if each.dtype.kind in "US"}
    if not (name := find_array(words, pattern)):
        return []
    texts = words[name].ravel()[: MAX_PARAMETERS + 1].tolist()
    texts = texts if name == "definition" else [text[:MAX_HEADING_CHARACTERS] for text in texts]
    return [(t.decode(errors="replace") if isinstance(t, bytes) else t).strip() for t in texts]


def array_curves(arrays: Arrays, findings: Findings) -> list[Curves]:
    numbers = {name: array.squeeze() for name, array in numeric(arrays).items()}
    shapes = listed(f"{name} {array.shape}" for name, array in numbers.items())
    masks = {name: numbers.pop(name) for name in list(numbers) if is_mask(name, numbers[name])}
    axis, unit = _take_axis(numbers, findings)
    unit = unit or "".join(_texts(arrays, _AXIS_UNIT)[:1])
    points = axis.shape[-1] if axis is not None else None
    matrix = numbers.pop(name, None) if (name := find_array(numbers, _DESIGNS)) else None
    responses = _responses(numbers, points, matrix, findings)
    if not responses:
        raise not_a_spectrum(
            f"no array has a row for each run along an axis. It has {shapes or 'none'}"
        )
    vectors = {
        name: each.real
        for name, each in numbers.items()
        if each.ndim == 1 and name not in responses and not is_index(name)
    }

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
    return _as_defined(curves, arrays)


def _take_axis(numbers: Arrays, findings: Findings) -> tuple[Floats | None, str]:
    names = [name for name in numbers if axis_heading(name) is not None]
    if given := findings.answers.axis_column:
        if not (places := find_named([given], list(numbers))):
            raise unknown_name(given, list(numbers), "axis_column")
        names.insert(0, list(numbers)[places[0]])
    elif not names and "f" in numbers and numbers["f"].min() > 1e6:  # Lumerical's, in Hz.
        names = ["f"]
    elif not names and "x" in numbers and all(each.ndim == 1 for each in numbers.values()):
        names = ["x"]
    if not names:
        return None, ""
    axis = numbers[names[0]].real
    for name in set(names):
        if numbers[name].shape == axis.shape:
            del numbers[name]
    if axis.ndim == 2 and (axis == axis[:, :1]).all():
        axis = axis.T
    if axis.ndim == 2 and (axis == axis[0]).all():
        axis = axis[0]
    return axis, axis_heading(names[0]) or split_heading(names[0])[1]


def _responses(
    numbers: Arrays, points: int | None, matrix: NDArray[Any] | None, findings: Findings
) -> Arrays:
    """Return the arrays that run along the axis. A vector does so only in a file of one run."""
    fitting = {name: each for name, each in numbers.items() if not points or points in each.shape}
    several = {
        name: each
        for name, each in fitting.items()
        if each.ndim == 2 or (each.ndim > 2 and matrix is None)
    }
    if matrix is not None:
        several = {k: v for k, v in several.items() if set(v.shape) & set(matrix.shape)} or several
    if points is None and several and not findings.answers.columns:
        largest = max(each.size for each in several.values())
        named = {k: v for k, v in several.items() if read_meaning(bare_label(k)).quantity}
        return named or {name: each for name, each in several.items() if each.size == largest}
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
        scalars = {k: v for k, v in arrays.items() if v.size == 1 and v.dtype.kind in "iuf"}
        row = [float(each.item()) for each in scalars.values()]
        return tuple(map(split_heading, scalars)), np.array([row]), 0
    if values.ndim > 2:
        return _grid(shape, points, vectors)
    lengths = [len(each) for each in vectors.values()] if matrix is None else list(matrix.shape)
    if points and shape[0] != shape[1]:
        along = shape.index(points)
    else:
        is_by_columns = matrix is not None and matrix.shape[-1] == shape[1] != len(matrix)
        along = 0 if shape[1] in lengths and (shape[0] not in lengths or is_by_columns) else 1
        if shape[0] == shape[1] and (matrix is None or matrix.ndim == 1):
            along = int(findings.answers.runs_in != "columns")
            if not findings.answers.runs_in:
                findings.ask("runs_in", "It is square. Are the runs its `rows` or its `columns`?")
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
    if not points or len(set(shape)) < len(shape) or any(len(each) != 1 for each in names):
        raise InvalidInputError(
            f"The lengths of its vectors do not show what each dimension of {shape} is. "
            "Save `params` as (runs, parameters), and each response as (runs, points)."
        )
    grids = np.meshgrid(*(vectors[name] for (name,) in names), indexing="ij")
    designs = np.stack(grids, -1).reshape(-1, len(names))
    return tuple(split_heading(name) for (name,) in names), designs, shape.index(points)


def _parameter_names(arrays: Arrays, count: int) -> tuple[Named, ...]:
    names = _texts(arrays, _NAMES) or [f"p{number + 1}" for number in range(count)]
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
    flags = np.zeros(len(curves.axis), bool) if curves.masked is None else curves.masked
    return [
        replace(curves, axis=axis, values=values[None], designs=design[None], masked=flag[None])
        for axis, values, design, flag in zip(
            curves.axis, curves.values, curves.designs, flags, strict=True
        )
    ]


def _as_defined(curves: list[Curves], arrays: Arrays) -> list[Curves]:
    """lightloom's own downloads name their quantity in the problem's definition."""
    quantity = "".join(_texts(arrays, "quantity")[:1])
    with suppress(ValueError, LookupError, TypeError):
        quantity = str(from_json(_texts(arrays, "definition")[0])["problem"]["quantity"])
    return [
        each
        if read_meaning(each.label).quantity or not quantity
        else replace(each, label=bare_label(f"{quantity} {each.label}"))
        for each in curves
    ]
