"""Read a dataset that lightloom wrote as NPZ."""

import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from lightloom.catalog.shards import ARRAY_NAMES, from_arrays
from lightloom.exporting.samples_csv import response_label
from lightloom.importing.readers import Curves
from lightloom.importing.readers.containers.array_files import read_npy
from lightloom.importing.readers.containers.zips import open_zip
from lightloom.importing.readers.limits import refusing_damage
from lightloom.problems.datasets import Dataset, Samples
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem, upgraded_problem
from lightloom.problems.sweeps import Patterns
from lightloom.problems.values import Value, parse, read_stored

MAX_EXPANDED_BYTES = 3 * 2**30
MAX_SLICE_BYTES = 256 * 2**20


class _Definition(Value):
    problem: Problem


def is_export(file: IO[bytes]) -> bool:
    with suppress(InvalidInputError), refusing_damage("zip"), zipfile.ZipFile(file) as archive:
        return {"dataset.npy", "definition.npy"} <= set(archive.namelist())
    return False


def read_export(file: IO[bytes]) -> tuple[Dataset, Problem]:
    """Return what a file from `export_chunks` is a dataset of, and refuse any other file."""
    with open_zip(file, MAX_EXPANDED_BYTES, "dataset") as archive:
        dataset, definition = _fields(archive, "dataset"), _fields(archive, "definition")
        if dataset.get("format_version") == 1:
            definition = {**definition, "problem": upgraded_problem(definition.get("problem"))}
        return read_stored(Dataset, dataset), parse(_Definition, definition).problem


def export_shards(file: IO[bytes], problem: Problem, rows_each: int) -> Iterator[Samples]:
    """Yield that file's rows, checked, with only one shard in memory."""
    with open_zip(file, MAX_EXPANDED_BYTES, "dataset") as archive:
        names = [
            name for name in ARRAY_NAMES[problem.family] if f"{name}.npy" in archive.namelist()
        ]
        for arrays in zip(*(_slices(archive, name, rows_each) for name in names), strict=True):
            samples = from_arrays(problem, dict(zip(names, arrays, strict=True)))
            samples.check()
            yield samples


def export_curves(samples: Samples, problem: SpectralProblem) -> list[Curves]:
    """Return spectra as any file's, under labels that state what they are."""
    axis, table = np.array(problem.axis), problem.whole_table(samples.designs)
    responses = samples.responses.astype(np.float64).swapaxes(0, 1)
    parameters = tuple(problem.units.items())
    return [
        Curves(response_label(each), axis, problem.axis_unit, values, parameters, table)
        for each, values in zip(problem.observed, responses, strict=True)
    ]


def export_patterns(samples: Samples, problem: ArrayProblem) -> Patterns:
    geometry = samples.designs.repeat(problem.block, -1).repeat(problem.block, -2)
    lost = ["It is of another problem or multipole order, so its dipoles are left out."]
    amplitude, angles = samples.responses.astype(np.float64), np.array(problem.angles_deg)
    return Patterns(geometry, amplitude, angles, warnings=lost * (samples.dipoles_um3 is not None))


def _fields(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    with archive.open(f"{name}.npy") as entry:
        return dict(from_json(str(read_npy(io.BytesIO(entry.read(MAX_SLICE_BYTES)), name))))


def _slices(archive: zipfile.ZipFile, name: str, rows_each: int) -> Iterator[NDArray[Any]]:
    with archive.open(f"{name}.npy") as entry:
        np.lib.format.read_magic(entry)
        (rows, *shape), is_transposed, dtype = np.lib.format.read_array_header_1_0(entry)
        row_bytes = dtype.itemsize * math.prod(shape)
        if dtype.hasobject or is_transposed or rows < 1 or rows_each * row_bytes > MAX_SLICE_BYTES:
            raise ValueError(f"`{name}` is not rows of plain numbers in C order")
        for start in range(0, rows, rows_each):
            count = min(rows_each, rows - start)
            yield np.frombuffer(entry.read(count * row_bytes), dtype).reshape(count, *shape)
