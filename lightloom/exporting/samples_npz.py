"""Samples as NPZ: the shards in the file store, and whole datasets for download and upload."""

import io
import math
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from lightloom.importing.readers.containers.array_files import read_npy
from lightloom.importing.readers.containers.zips import open_zip
from lightloom.importing.readers.limits import refusing_damage
from lightloom.problems.datasets import Dataset, Samples
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import Problem, SpectralProblem, upgraded_problem
from lightloom.problems.values import Value, parse, read_stored

MAX_EXPANDED_BYTES = 3 * 2**30
MAX_SLICE_BYTES = 256 * 2**20
# The names of a family's designs, responses and dipoles.
_NAMES = {"spectral": ("designs", "spectra"), "array": ("geometry", "amplitude", "dipoles_um3")}


class _Definition(Value):
    problem: Problem


def write_shard(samples: Samples) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **_arrays(samples))
    return buffer.getvalue()


def read_shard(problem: Problem, content: bytes) -> Samples:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return _samples(problem, arrays)


class _Pipe(io.RawIOBase):
    """A stream that cannot seek, which makes `zipfile` write strictly in order."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(self._chunks[-1])

    def drain(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def export_chunks(
    dataset: Dataset, first: Samples, shards: Callable[[], Iterable[Samples]]
) -> Iterator[bytes]:
    """Yield a whole dataset. It reads the shards once for each array, and holds one at a time."""
    problem = first.problem
    labels: dict[str, Any] = {
        "dataset": dataset.model_dump_json(),
        "definition": _Definition(problem=problem).model_dump_json(),
        "parameters": [parameter.name for parameter in problem.parameters],
        "units": [parameter.unit for parameter in problem.parameters],
    }
    if isinstance(problem, SpectralProblem):
        labels |= {"axis": problem.axis, "axis_unit": problem.axis_unit}
        labels |= {"responses": problem.responses} if problem.responses else {}
    else:
        labels |= {"theta_deg": problem.angles_deg, "block": problem.block}

    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, label in labels.items():
            with archive.open(f"{name}.npy", "w") as entry:
                np.save(entry, label, allow_pickle=False)
        for name, array in _arrays(first).items():
            header = {"descr": array.dtype.str, "shape": (dataset.samples, *array.shape[1:])}
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array_header_1_0(entry, header | {"fortran_order": False})
                for shard in shards():
                    entry.write(_arrays(shard)[name].tobytes())
                    yield pipe.drain()
    yield pipe.drain()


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
        names = [name for name in _NAMES[problem.family] if f"{name}.npy" in archive.namelist()]
        for arrays in zip(*(_slices(archive, name, rows_each) for name in names), strict=True):
            samples = _samples(problem, dict(zip(names, arrays, strict=True)))
            samples.check()
            yield samples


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


def _arrays(samples: Samples) -> dict[str, NDArray[Any]]:
    arrays = (samples.designs, samples.responses, samples.dipoles_um3)
    named = zip(_NAMES[samples.problem.family], arrays, strict=False)
    return {name: array for name, array in named if array is not None}


def _samples(problem: Problem, arrays: Mapping[str, Any]) -> Samples:
    def read(name: str, dtype: type[np.generic]) -> NDArray[Any]:
        return np.asarray(arrays[name]).astype(dtype, casting="same_kind", copy=False)

    designs, responses, *optional = _NAMES[problem.family]
    dipoles = [read(name, np.complex64) for name in optional if name in arrays]
    return Samples(problem, read(designs, np.float64), read(responses, np.float32), *dipoles)
